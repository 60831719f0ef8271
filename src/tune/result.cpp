// SPDX-License-Identifier: GPL-2.0-or-later
#include "tune/result.h"

#include <fmt/format.h>

#include <algorithm>

#include "io/format.h"
#include "replay/trust.h"

namespace priority::tune {
namespace {

std::string figure_text(double value, std::size_t figure) {
  return is_wait(figure) ? format_span(value) : fmt::format("{:.4g}", value);
}

std::string broken_constraints(const Goal& goal, const Figures& figures, const Figures& baseline) {
  std::vector<std::string> broken;
  for (const Constraint& each : goal.constraints) {
    if (each.excess(figures, baseline) > 0) broken.push_back(each.text);
  }
  return join(broken, " and ");
}

bool wins_when_resized(const TuneResult& result, std::size_t figure) {
  const replay::ReplayOutcome& current = result.outcomes[0];
  const replay::ReplayOutcome& trial = result.outcomes[1];
  const auto change = [&](const auto& before, const auto& after) {
    return figures_of(after.mean)[figure] - figures_of(before.mean)[figure];
  };
  return std::ranges::all_of(replay::on_resized(current, trial), [&](const auto& each) {
    return replay::holds_again(change(current.metrics, trial.metrics),
                               change(each.first, each.second));
  });
}

}  // namespace

std::string TuneResult::conclusion() const {
  const Goal& goal = search.goal;
  const auto keep = [](const std::string& why) {
    return "Found nothing better: " + why + ". Keep your settings.";
  };
  if (trials == 0 && !left_alone.empty()) return keep("this trace can judge none of the settings");
  if (!evidence) {
    const std::string broken = broken_constraints(goal, training.first, training.first);
    if (!broken.empty()) {
      return keep("no trial kept the constraints, and the current settings break " + broken +
                  " too");
    }
    return keep(fmt::format("no trial improved {}{}", kFigureNames[goal.objective],
                            goal.constraints.empty() ? "" : " within the constraints"));
  }
  const Figures before = figures_of(outcomes[0].metrics.mean);
  const Figures after = figures_of(outcomes[1].metrics.mean);
  const std::size_t figure = evidence->figure;
  const std::string change =
      fmt::format("{} goes from {} to {}", kFigureNames[figure],
                  figure_text(before[figure], figure), figure_text(after[figure], figure));
  if (improved())
    return "On the later jobs, " + change + ", which is beyond the noise. For slurm.conf:";
  const std::string start = "the best trial won on the earlier jobs, but on the later ones ";
  const std::string broken = broken_constraints(goal, after, before);
  if (!broken.empty()) return keep(start + "it breaks " + broken);
  if (evidence->gain <= 0) return keep(start + change);
  if (evidence->gain <= evidence->noise) {
    return keep(fmt::format("{}{}, which is within the noise of {}", start, change,
                            figure_text(evidence->noise, figure)));
  }
  if (evidence->convinces() && !wins_when_resized(*this, figure)) {
    return keep(fmt::format("{}{}, which does not hold on {}", start, change, replay::kResized));
  }
  return keep(fmt::format(
      "{}{}, which is within the noise: it gains in {} of {} stretches of time, too few or too "
      "unevenly to rule out chance",
      start, change, evidence->stretches_won, evidence->stretches));
}

bool TuneResult::improved() const {
  return evidence && evidence->convinces() && wins_when_resized(*this, evidence->figure) &&
         search.goal.improves(figures_of(outcomes[1].metrics.mean),
                              figures_of(outcomes[0].metrics.mean));
}

std::vector<std::string> TuneResult::warnings() const {
  std::vector<std::string> sentences = outcomes[0].warnings();
  sentences.insert(sentences.end(), notes.begin(), notes.end());
  const auto fairshare = [&](std::size_t i) {
    return outcomes[i].policy->settings().weights[kFairshare];
  };
  if (improved() && fairshare(0) > 0 && fairshare(1) == 0) {
    sentences.emplace_back(
        "the best trial switches fair share off; to keep it, give its --vary a lower bound");
  }
  return sentences;
}

}  // namespace priority::tune

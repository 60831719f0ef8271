// SPDX-License-Identifier: GPL-2.0-or-later
#include "tune/result.h"

#include <fmt/format.h>

#include <algorithm>

#include "io/format.h"

namespace priority {
namespace {

std::string figure_text(const Figures& figures, std::size_t figure) {
  return is_wait(figure) ? format_span(figures[figure]) : fmt::format("{:.4g}", figures[figure]);
}

std::string broken_constraints(const Goal& goal, const Figures& figures, const Figures& baseline) {
  std::vector<std::string> broken;
  for (const Constraint& each : goal.constraints) {
    if (each.excess(figures, baseline) > 0) broken.push_back(each.text);
  }
  return join(broken, " and ");
}

}  // namespace

std::string TuneResult::conclusion() const {
  const Goal& goal = search.goal;
  const std::string_view objective = kFigureNames[goal.objective];
  if (outcomes.size() == 1) {
    const Figures& base = trials[0].figures;
    const std::string broken = broken_constraints(goal, base, base);
    return "Found nothing better: " +
           (broken.empty()
                ? fmt::format("no trial improved {}{}. Keep the current settings.", objective,
                              goal.constraints.empty() ? "" : " within the constraints")
                : "no trial kept the constraints, and the current settings break " + broken +
                      " too.");
  }
  const Figures before = figures_of(outcomes[0].metrics);
  const Figures after = figures_of(outcomes[1].metrics);
  const std::string change =
      fmt::format("{} goes from {} to {}", objective, figure_text(before, goal.objective),
                  figure_text(after, goal.objective));
  if (improved()) return "On the later jobs, " + change + ". For slurm.conf:";
  const std::string broken = broken_constraints(goal, after, before);
  return "Found nothing better: the best trial won on the earlier jobs, but on the later ones " +
         (broken.empty() ? change : "it breaks " + broken) + ". Keep the current settings.";
}

bool TuneResult::improved() const {
  return outcomes.size() > 1 &&
         search.goal.improves(figures_of(outcomes[1].metrics), figures_of(outcomes[0].metrics));
}

std::vector<std::string> TuneResult::warnings() const {
  std::vector<std::string> sentences = outcomes[0].warnings();
  const auto fairshare = [&](std::size_t i) {
    return outcomes[i].policy->settings().weights[kFairshare];
  };
  if (improved() && fairshare(0) > 0 && fairshare(1) == 0) {
    sentences.emplace_back(
        "the best trial switches fair share off; to keep it, give its --vary a lower bound");
  }
  return sentences;
}

}  // namespace priority

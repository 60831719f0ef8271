// SPDX-License-Identifier: GPL-2.0-or-later
#include "tune/result.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/output/text.h"

namespace priority {
namespace {

// The varied settings, as slurm.conf spells them.
std::vector<std::pair<std::string, std::string>> varied_settings(const Search& search,
                                                                 const ReplayOutcome& outcome) {
  auto settings = describe_settings(outcome.policy->settings());
  std::erase_if(settings, [&](const auto& setting) {
    return std::none_of(search.ranges.begin(), search.ranges.end(),
                        [&](const Range& range) { return range.key() == setting.first; });
  });
  return settings;
}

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

std::string conclusion(const TuneResult& verdict) {
  const Goal& goal = verdict.search.goal;
  const std::string_view objective = kFigureNames[goal.objective];
  if (verdict.outcomes.size() == 1) {
    const Figures& base = verdict.trials[0].figures;
    const std::string broken = broken_constraints(goal, base, base);
    return "Found nothing better: " +
           (broken.empty()
                ? fmt::format("no trial improved {}{}. Keep the current settings.", objective,
                              goal.constraints.empty() ? "" : " within the constraints")
                : "no trial kept the constraints, and the current settings break " + broken +
                      " too.");
  }
  const Figures before = figures_of(verdict.outcomes[0].metrics);
  const Figures after = figures_of(verdict.outcomes[1].metrics);
  const std::string change =
      fmt::format("{} goes from {} to {}", objective, figure_text(before, goal.objective),
                  figure_text(after, goal.objective));
  if (verdict.improved()) return "On the later jobs, " + change + ". For slurm.conf:";
  const std::string broken = broken_constraints(goal, after, before);
  return "Found nothing better: the best trial won on the earlier jobs, but on the later ones " +
         (broken.empty() ? change : "it breaks " + broken) + ". Keep the current settings.";
}

void write_figures(std::string_view name, const Figures& figures, JsonWriter& json) {
  json.object(name);
  for (std::size_t i = 0; i < figures.size(); ++i) json.field(kFigureNames[i], figures[i]);
  json.end();
}

void print_verdict_json(const TuneResult& verdict) {
  const ReplayOutcome& best = verdict.outcomes[verdict.improved() ? 1 : 0];
  JsonWriter json;
  json.object()
      .field("improved", verdict.improved())
      .field("message", conclusion(verdict))
      .field("objective", kFigureNames[verdict.search.goal.objective])
      .field("trials", verdict.trials.size() - 1)
      .field("resumed", verdict.resumed)
      .field("split", verdict.split)
      .object("settings");
  for (const auto& [key, value] : varied_settings(verdict.search, best)) json.field(key, value);
  write_outcome(verdict.outcomes[0], json.end().object("baseline"));
  write_outcome(best, json.end().object("best"));
  json.end();
  if (&best != &verdict.outcomes.back()) {
    write_outcome(verdict.outcomes.back(), json.object("rejected"));
    json.end();
  }
  json.object("training").field("jobs", verdict.earlier_jobs);
  write_figures("baseline", verdict.trials[0].figures, json);
  write_figures("best", verdict.trials[verdict.outcomes.size() - 1].figures, json);
  json.end().array("warnings");
  for (const auto& warning : verdict.study.warnings) json.object().field("message", warning).end();
  json.print();
}

}  // namespace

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

void TuneResult::print(const Invocation& call) const {
  if (call.json) return print_verdict_json(*this);
  if (!call.prose()) {
    TextTable table({"<SETTING", "<CURRENT", "<BEST"});
    const auto current = varied_settings(search, outcomes[0]);
    const auto best = varied_settings(search, outcomes[improved() ? 1 : 0]);
    for (std::size_t i = 0; i < best.size(); ++i) {
      table.add({best[i].first, current[i].second, best[i].second});
    }
    table.print(call);
    if (!improved()) print_notice("tune", conclusion(*this));
    return;
  }
  print_line(fmt::format("Made {} on the {} before {}. On the {} since:",
                         count_of(trials.size() - 1, "trial"), count_of(earlier_jobs, "job"),
                         format_time(split), count_of(outcomes[0].schedule.size(), "job")));
  print_line();
  print_overview(outcomes, false, call);
  print_line();
  print_line(conclusion(*this), improved() ? Style::kGood : Style::kWarning);
  if (!improved()) return;
  print_line();
  for (const auto& [key, value] : varied_settings(search, outcomes[1])) {
    print_line(fmt::format("{}={}", key, value));
  }
}

}  // namespace priority

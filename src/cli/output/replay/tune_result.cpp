// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/replay/tune_result.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/output/replay/outcome_json.h"
#include "cli/output/replay/outcome_text.h"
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
      .field("message", verdict.conclusion())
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

void print_tune_result(const TuneResult& result, const Invocation& call) {
  if (call.json) return print_verdict_json(result);
  if (!call.prose()) {
    TextTable table({"<SETTING", "<CURRENT", "<BEST"});
    const auto current = varied_settings(result.search, result.outcomes[0]);
    const auto best = varied_settings(result.search, result.outcomes[result.improved() ? 1 : 0]);
    for (std::size_t i = 0; i < best.size(); ++i) {
      table.add({best[i].first, current[i].second, best[i].second});
    }
    table.print(call);
    if (!result.improved()) print_notice("tune", result.conclusion());
    return;
  }
  print_line(fmt::format(
      "Made {} on the {} before {}. On the {} since:", count_of(result.trials.size() - 1, "trial"),
      count_of(result.earlier_jobs, "job"), format_time(result.split),
      count_of(result.outcomes[0].schedule.size(), "job")));
  print_line();
  print_overview(result.outcomes, false, call);
  print_line();
  print_line(result.conclusion(), result.improved() ? Style::kGood : Style::kWarning);
  if (!result.improved()) return;
  print_line();
  for (const auto& [key, value] : varied_settings(result.search, result.outcomes[1])) {
    print_line(fmt::format("{}={}", key, value));
  }
}

}  // namespace priority

// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/replay/tune_result.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/output/replay/outcome_json.h"
#include "cli/output/replay/outcome_text.h"
#include "cli/output/text.h"

namespace priority::cli {
namespace {

// The varied settings, as slurm.conf spells them.
std::vector<std::pair<std::string, std::string>> varied_settings(
    const tune::Search& search, const replay::ReplayOutcome& outcome) {
  auto settings = describe_settings(outcome.policy->settings());
  std::erase_if(settings, [&](const auto& setting) {
    return std::none_of(search.ranges.begin(), search.ranges.end(),
                        [&](const tune::Range& range) { return range.key() == setting.first; });
  });
  return settings;
}

void write_figures(std::string_view name, const tune::Figures& figures, JsonWriter& json) {
  json.object(name);
  for (std::size_t i = 0; i < figures.size(); ++i) json.field(tune::kFigureNames[i], figures[i]);
  json.end();
}

// Who would wait longer under the best trial.
struct Losers {
  explicit Losers(const tune::TuneResult& result)
      : noun(result.outcomes[0].workload->has_accounts ? "account" : "user"),
        accounts(who_loses(result.outcomes[0], result.outcomes.back())),
        sizes(which_sizes_lose(result.outcomes[0], result.outcomes.back())) {}

  std::string_view noun;
  std::vector<replay::WaitChange> accounts;
  std::vector<replay::WaitChange> sizes;
};

void write_losses(std::string_view list, std::string_view key,
                  std::span<const replay::WaitChange> losses, JsonWriter& json) {
  json.array(list);
  for (const replay::WaitChange& loss : losses) {
    json.object().field(key, loss.name);
    json.field("jobs", loss.jobs).field("before", loss.before).field("after", loss.after);
    json.field("beyond_spread", loss.beyond_spread).end();
  }
  json.end();
}

void write_reasons(const tune::TuneResult& result, JsonWriter& json) {
  json.array("left_alone");
  for (const auto& [setting, reason] : result.left_alone) {
    json.object().field("setting", setting).field("reason", reason).end();
  }
  const Losers losers(result);
  write_losses("losers", losers.noun, losers.accounts, json.end());
  write_losses("losing_sizes", "cpus", losers.sizes, json);
  json.key("evidence");
  if (!result.evidence) {
    json.null();
    return;
  }
  const tune::Evidence& evidence = *result.evidence;
  json.object().field("figure", tune::kFigureNames[evidence.figure]).field("gain", evidence.gain);
  json.field("noise", evidence.noise).field("stretches", evidence.stretches);
  json.field("stretches_won", evidence.stretches_won).end();
}

void print_tune_json(const replay::ReplayInputs& inputs, const tune::TuneResult& result,
                     const std::optional<replay::Match>& match) {
  const replay::ReplayOutcome& best = result.advised();
  JsonWriter json;
  json.object()
      .field("improved", result.improved())
      .field("message", result.conclusion())
      .field("objective", tune::kFigureNames[result.search.goal.objective])
      .field("trials", result.trials)
      .field("resumed", result.resumed)
      .field("split", result.split)
      .object("settings");
  for (const auto& [key, value] : varied_settings(result.search, best)) json.field(key, value);
  write_reasons(result, json.end());
  write_trust(inputs, match, json);
  write_outcome(result.outcomes[0], json.object("baseline"));
  write_outcome(best, json.end().object("best"));
  json.end();
  if (&best != &result.outcomes.back()) {
    write_outcome(result.outcomes.back(), json.object("rejected"));
    json.end();
  }
  json.object("training").field("jobs", result.earlier_jobs);
  write_figures("baseline", result.training.first, json);
  write_figures("best", result.training.second, json);
  json.end().array("warnings");
  for (const auto& warning : inputs.warnings) json.object().field("message", warning).end();
  json.print();
}

void print_tune_table(const tune::TuneResult& result, const Invocation& call) {
  TextTable table({"<SETTING", "<CURRENT", "<BEST"});
  const auto current = varied_settings(result.search, result.outcomes[0]);
  const auto best = varied_settings(result.search, result.advised());
  for (std::size_t i = 0; i < best.size(); ++i) {
    table.add({best[i].first, current[i].second, best[i].second});
  }
  table.print(call);
  if (!result.improved()) print_notice("tune", result.conclusion());
  for (const auto& [setting, reason] : result.left_alone)
    print_notice("left alone", fmt::format("{}: {}", setting, reason));
  if (!result.improved()) return;
  const auto tell = [](const std::string& who, const replay::WaitChange& loss) {
    print_notice("loses", fmt::format("{}: mean wait from {} to {}", who, format_span(loss.before),
                                      format_span(loss.after)));
  };
  const Losers losers(result);
  for (const replay::WaitChange& loss : losers.accounts) tell(loss.name, loss);
  for (const replay::WaitChange& loss : losers.sizes)
    tell("jobs with a CPU count of " + loss.name, loss);
}

void print_losses(const char* heading, std::span<const replay::WaitChange> losses,
                  const Invocation& call) {
  constexpr std::size_t kMostLosers = 12;
  if (losses.empty()) return;
  print_line();
  TextTable table({heading, "JOBS", "MEAN_WAIT", "BECOMES", "<"});
  for (const replay::WaitChange& loss : losses.first(std::min(losses.size(), kMostLosers))) {
    table.add({loss.name, std::to_string(loss.jobs), format_span(loss.before),
               format_span(loss.after), loss.beyond_spread ? "" : "(no clear change)"});
  }
  table.print(call);
  if (losses.size() > kMostLosers) {
    print_line(
        fmt::format("and {} who lose less, which --json lists", losses.size() - kMostLosers));
  }
}

void print_losers(const tune::TuneResult& result, const Invocation& call) {
  const Losers losers(result);
  print_line();
  if (!losers.accounts.empty()) {
    print_line("Who loses under the best trial:");
  } else {
    print_line(fmt::format("Who loses under the best trial: no {}'s mean wait rises{}", losers.noun,
                           losers.sizes.empty() ? "." : ", but that of these sizes of job does."));
  }
  print_losses(losers.noun == "user" ? "<USER" : "<ACCOUNT", losers.accounts, call);
  print_losses("<CPUS", losers.sizes, call);
}

}  // namespace

void print_tune_result(const replay::ReplayInputs& inputs, const tune::TuneResult& result,
                       const Invocation& call) {
  const replay::ReplayOutcome& current = result.outcomes[0];
  const auto match = inputs.own ? match_with_record(current) : std::nullopt;
  print_trust(inputs, match, current, call);
  if (call.json) return print_tune_json(inputs, result, match);
  if (!call.prose()) return print_tune_table(result, call);
  print_line(fmt::format("Made {} on the {} before {}. The figures are for the {} since.",
                         count_of(result.trials, "trial"), count_of(result.earlier_jobs, "job"),
                         format_time(result.split),
                         count_of(current.metrics.mean.overall.jobs, "job")));
  print_line(describe_runs(current));
  print_line();
  print_overview(result.outcomes, false, call);
  if (result.outcomes.size() > 1) print_losers(result, call);
  if (!result.left_alone.empty()) print_line();
  for (const auto& [setting, reason] : result.left_alone) {
    print_paragraph(fmt::format("Left alone, {}: {}.", setting, reason));
  }
  print_line();
  print_paragraph(result.conclusion(), result.improved() ? Style::kGood : Style::kWarning);
  if (!result.improved()) return;
  print_line();
  for (const auto& [key, value] : varied_settings(result.search, result.advised())) {
    print_line(fmt::format("{}={}", key, value));
  }
}

}  // namespace priority::cli

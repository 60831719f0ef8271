// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/replay/outcome_text.h"

#include <fmt/format.h>
#include <unistd.h>

#include <map>
#include <set>

#include "cli/output/text.h"

namespace priority::cli {
namespace {

using Cells = std::vector<std::string>;

Cells summary_headings(Cells first, const Cells& last = {}) {
  first.insert(first.end(),
               {"JOBS", "MEAN_WAIT", "MEDIAN", "P95", "WORST", "SLOWDOWN", "UTILIZATION"});
  first.insert(first.end(), last.begin(), last.end());
  return first;
}

std::string part_cell(double part, const Invocation& call) {
  return call.prose() ? fmt::format("{:.1f}%", 100 * part) : format_fraction(part);
}

Cells summary_cells(Cells cells, const replay::Summary& summary, const Invocation& call) {
  cells.push_back(std::to_string(summary.jobs));
  for (const double wait :
       {summary.mean_wait, summary.median_wait, summary.p95_wait, summary.max_wait}) {
    cells.push_back(call.prose() ? format_span(wait) : fmt::format("{:.0f}", wait));
  }
  cells.push_back(fmt::format("{:.2f}", summary.mean_bounded_slowdown));
  cells.push_back(part_cell(summary.utilization, call));
  return cells;
}

Cells account_cells(Cells cells, const replay::AccountSummary& account, const Invocation& call) {
  cells = summary_cells(std::move(cells), account.summary, call);
  cells.insert(cells.end(), {part_cell(account.usage, call), part_cell(account.shares, call)});
  return cells;
}

// For people: the spread of the mean wait, beside it.
Cells with_spread(Cells cells, std::size_t names, std::string spread) {
  cells.insert(cells.begin() + static_cast<std::ptrdiff_t>(names) + 2, std::move(spread));
  return cells;
}

Cells spread_cells(Cells cells, const replay::Summary& spread, const Invocation& call) {
  const std::size_t names = cells.size();
  cells = summary_cells(std::move(cells), spread, call);
  cells[names].clear();
  return cells;
}

void print_one_table(std::span<const replay::ReplayOutcome> outcomes, const Invocation& call) {
  TextTable table(summary_headings({"<POLICY", "<GROUP", "<NAME"}, {"USAGE", "SHARES"}));
  for (const replay::ReplayOutcome& outcome : outcomes) {
    const auto& [mean, spread] = outcome.metrics;
    table.add(summary_cells({outcome.name, "all", "all"}, mean.overall, call));
    if (outcome.runs > 1)
      table.add(summary_cells({outcome.name, "spread", "all"}, spread.overall, call));
    const char* group = outcome.workload->has_accounts ? "account" : "user";
    for (const replay::AccountSummary& account : mean.accounts) {
      table.add(account_cells({outcome.name, group, account.name}, account, call));
    }
    for (const replay::SizeSummary& size : mean.sizes) {
      table.add(summary_cells({outcome.name, "cpus", size.name()}, size.summary, call));
    }
  }
  table.print(call);
}

void print_accounts(std::span<const replay::ReplayOutcome> outcomes, const Invocation& call) {
  constexpr std::size_t kMostAccounts = 12;
  const bool spreads = outcomes[0].runs > 1;
  const auto& heaviest = outcomes[0].metrics.mean.accounts;
  const Cells headings = summary_headings(
      {outcomes[0].workload->has_accounts ? "<ACCOUNT" : "<USER", "<POLICY"}, {"USAGE", "SHARES"});
  TextTable table(spreads ? with_spread(headings, 2, "SPREAD") : headings);
  for (std::size_t i = 0; i < std::min(heaviest.size(), kMostAccounts); ++i) {
    for (const replay::ReplayOutcome& outcome : outcomes) {
      const auto& [mean, spread] = outcome.metrics;
      const replay::AccountSummary* account = mean.account(heaviest[i].name);
      if (account == nullptr) continue;
      const Cells cells = account_cells({account->name, outcome.name}, *account, call);
      const double wait = spread.accounts[account - mean.accounts.data()].summary.mean_wait;
      table.add(spreads ? with_spread(cells, 2, format_span(wait)) : cells);
    }
  }
  table.print(call);
  if (heaviest.size() > kMostAccounts) {
    print_line(fmt::format("and {} with less usage, which --parsable2 and --json list",
                           heaviest.size() - kMostAccounts));
  }
}

void print_sizes(std::span<const replay::ReplayOutcome> outcomes, const Invocation& call) {
  const bool spreads = outcomes[0].runs > 1;
  std::multimap<std::int64_t, Cells> rows;
  for (const replay::ReplayOutcome& outcome : outcomes) {
    const auto& [mean, spread] = outcome.metrics;
    for (std::size_t i = 0; i < mean.sizes.size(); ++i) {
      const replay::SizeSummary& size = mean.sizes[i];
      const Cells cells = summary_cells({size.name(), outcome.name}, size.summary, call);
      const std::string wait = format_span(spread.sizes[i].summary.mean_wait);
      rows.emplace(size.max_cpus, spreads ? with_spread(cells, 2, wait) : cells);
    }
  }
  const Cells headings = summary_headings({"<CPUS", "<POLICY"});
  TextTable table(spreads ? with_spread(headings, 2, "SPREAD") : headings);
  for (const auto& [cpus, cells] : rows) table.add(cells);
  table.print(call);
}

}  // namespace

void print_paragraph(std::string_view text, Style style) {
  constexpr std::size_t kWidth = 100;
  for (std::size_t cut = 0; isatty(STDOUT_FILENO) != 0 && text.size() > kWidth &&
                            (cut = text.rfind(' ', kWidth)) != std::string_view::npos;) {
    print_line(text.substr(0, cut), style);
    text.remove_prefix(cut + 1);
  }
  print_line(text, style);
}

void print_trust(const replay::ReplayInputs& inputs, const std::optional<replay::Match>& match,
                 const replay::ReplayOutcome& first, const Invocation& call) {
  const bool warms_up = first.workload->counted_from != 0;
  if (!call.prose()) {
    if (match && match->grade != replay::Match::Grade::kClose) print_notice("note", match->text);
    if (warms_up) print_notice("note", describe_warm_up(*first.workload));
    for (const std::string& what : inputs.not_modelled()) print_notice("not modelled", what);
    return;
  }
  if (match) {
    print_paragraph(match->text,
                    match->grade == replay::Match::Grade::kClose ? Style::kGood : Style::kWarning);
  } else {
    print_paragraph(why_no_match(first));
  }
  if (warms_up) print_paragraph(describe_warm_up(*first.workload));
  if (!inputs.not_modelled().empty()) print_line("Not modelled, though this cluster uses it:");
  for (const std::string& what : inputs.not_modelled()) print_line("  - " + what);
  print_line();
}

std::string describe_runs(const replay::ReplayOutcome& outcome) {
  const std::string shares =
      outcome.workload->shares_assumed ? " No shares were given, so equal shares are assumed." : "";
  if (!outcome.workload->slurm)
    return "One replay with EASY backfill over pooled resources." + shares;
  if (outcome.runs == 1) return "One replay with the model of Slurm's schedulers." + shares;
  return fmt::format(
      "Means of {} replays with the model of Slurm's schedulers; a spread is their standard "
      "deviation.{}",
      outcome.runs, shares);
}

void print_overview(std::span<const replay::ReplayOutcome> outcomes, bool recorded,
                    const Invocation& call) {
  TextTable table(summary_headings({"<POLICY"}, {"FAIRNESS"}));
  const auto add = [&](Cells cells, const replay::Metrics& metrics) {
    cells.push_back(fmt::format("{:.3f}", metrics.fairness));
    table.add(cells);
  };
  for (const replay::ReplayOutcome& each : outcomes) {
    const auto& [mean, spread] = each.metrics;
    add(summary_cells({each.name}, mean.overall, call), mean);
    if (each.runs > 1) add(spread_cells({"  spread"}, spread.overall, call), spread);
  }
  if (const auto& record = outcomes[0].recorded; recorded && record) {
    add(summary_cells({"(as recorded)"}, record->overall, call), *record);
  }
  table.print(call);
}

void print_breakdown(std::span<const replay::ReplayOutcome> outcomes, const Invocation& call) {
  if (!call.prose()) return print_one_table(outcomes, call);
  print_line();
  print_accounts(outcomes, call);
  print_line();
  print_sizes(outcomes, call);
}

void print_caveats(const replay::ReplayInputs& study) {
  std::set<std::string> said;
  for (const replay::ComparedPolicy& compared : study.policies) {
    for (const Tally::Entry& entry : compared.workload.skipped.entries) {
      const std::string text = fmt::format("{}: {} (first: {})", count_of(entry.count, "job"),
                                           entry.reason, entry.first);
      if (said.insert(text).second) print_notice("skipped", text);
    }
  }
  if (study.trace.steps > 0) {
    print_notice("note",
                 fmt::format("{} left out: a job includes its steps (first: line {})",
                             count_of(study.trace.steps, "job step"), study.trace.first_step_line));
  }
  for (const std::string& warning : study.warnings) print_notice("note", warning);
}

}  // namespace priority::cli

// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/replay/outcome_text.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "cli/output/text.h"

namespace priority {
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

Cells summary_cells(Cells cells, const Summary& summary, const Invocation& call) {
  cells.push_back(std::to_string(summary.jobs));
  for (const double wait :
       {summary.mean_wait, summary.median_wait, summary.p95_wait, summary.max_wait}) {
    cells.push_back(call.prose() ? format_span(wait) : fmt::format("{:.0f}", wait));
  }
  cells.push_back(fmt::format("{:.2f}", summary.mean_bounded_slowdown));
  cells.push_back(part_cell(summary.utilization, call));
  return cells;
}

Cells account_cells(Cells cells, const AccountSummary& account, const Invocation& call) {
  cells = summary_cells(std::move(cells), account.summary, call);
  cells.insert(cells.end(), {part_cell(account.usage, call), part_cell(account.shares, call)});
  return cells;
}

std::string size_name(const SizeSummary& size) {
  return size.max_cpus == 1 ? "1" : fmt::format("{}-{}", size.min_cpus, size.max_cpus);
}

void print_one_table(std::span<const ReplayOutcome> outcomes, const Invocation& call) {
  TextTable table(summary_headings({"<POLICY", "<GROUP", "<NAME"}, {"USAGE", "SHARES"}));
  for (const ReplayOutcome& outcome : outcomes) {
    table.add(summary_cells({outcome.name, "all", "all"}, outcome.metrics.overall, call));
    const char* group = outcome.workload->has_accounts ? "account" : "user";
    for (const AccountSummary& account : outcome.metrics.accounts) {
      table.add(account_cells({outcome.name, group, account.name}, account, call));
    }
    for (const SizeSummary& size : outcome.metrics.sizes) {
      table.add(summary_cells({outcome.name, "cpus", size_name(size)}, size.summary, call));
    }
  }
  table.print(call);
}

}  // namespace

void print_overview(std::span<const ReplayOutcome> outcomes, bool recorded,
                    const Invocation& call) {
  TextTable table(summary_headings({"<POLICY"}));
  for (const ReplayOutcome& each : outcomes) {
    table.add(summary_cells({each.name}, each.metrics.overall, call));
  }
  if (const auto& agreement = outcomes[0].agreement; recorded && agreement) {
    table.add(summary_cells({"(as recorded)"}, agreement->recorded, call));
  }
  table.print(call);
}

void print_breakdown(std::span<const ReplayOutcome> outcomes, const Invocation& call) {
  if (!call.prose()) return print_one_table(outcomes, call);
  constexpr std::size_t kMostAccounts = 12;
  const auto& heaviest = outcomes[0].metrics.accounts;
  const bool has_accounts = outcomes[0].workload->has_accounts;
  TextTable accounts(
      summary_headings({has_accounts ? "<ACCOUNT" : "<USER", "<POLICY"}, {"USAGE", "SHARES"}));
  for (std::size_t i = 0; i < std::min(heaviest.size(), kMostAccounts); ++i) {
    for (const ReplayOutcome& outcome : outcomes) {
      for (const AccountSummary& account : outcome.metrics.accounts) {
        if (account.name != heaviest[i].name) continue;
        accounts.add(account_cells({account.name, outcome.name}, account, call));
      }
    }
  }
  print_line();
  accounts.print(call);
  if (heaviest.size() > kMostAccounts) {
    print_line(fmt::format("and {} with less usage, which --parsable2 and --json list",
                           heaviest.size() - kMostAccounts));
  }

  std::multimap<std::int64_t, Cells> rows;
  for (const ReplayOutcome& outcome : outcomes) {
    for (const SizeSummary& size : outcome.metrics.sizes) {
      rows.emplace(size.max_cpus,
                   summary_cells({size_name(size), outcome.name}, size.summary, call));
    }
  }
  TextTable sizes(summary_headings({"<CPUS", "<POLICY"}));
  for (const auto& [cpus, cells] : rows) sizes.add(cells);
  print_line();
  sizes.print(call);
}

void print_caveats(const ReplayInputs& study) {
  std::set<std::string> said;
  for (const Contender& contender : study.contenders) {
    for (const Tally::Entry& entry : contender.workload.skipped.entries) {
      const std::string text = fmt::format("{}: {} (first: {})", count_of(entry.count, "job"),
                                           entry.reason, entry.first);
      if (said.insert(text).second) print_notice("skipped", text);
    }
  }
  if (study.trace.steps > 0) {
    print_notice("note",
                 count_of(study.trace.steps, "job step") + " left out: a job includes its steps");
  }
  for (const std::string& warning : study.warnings) print_notice("note", warning);
}

}  // namespace priority

// SPDX-License-Identifier: GPL-2.0-or-later
// Other usage than the controller's: what a rebuild would make of it.
#include "analysis/setup/comparison.h"
#include "analysis/setup/setup_parts.h"
#include "analysis/usage/rebuild.h"
#include "io/format.h"

namespace priority::inline analysis {

Result<void> LiveComparison::try_rebuild(JobRecords* records, const Trace* trace) {
  // With no database, multifactor has no usage of its own that the trace would have to join.
  const bool needs_recorded = running_.custom || view_.conf.has_database();
  const bool usage_hidden =
      (wanted_.no_usage && needs_recorded) || view_.hidden.jobs || view_.hidden.partitions;
  if (running_.custom) cluster_.read_saved();
  if (usage_hidden || wanted_.no_formulas) {
    return failure("past usage cannot be priced here, for want of " +
                   join(wanted_.caveats(true).unseen, "; "));
  }
  if (auto whole = check_prices_are_known(wanted_); !whole) return whole;

  // Without the plugin's own state, all of Slurm's usage is an opening balance.
  const bool has_receipts = running_.custom && cluster_.saved.state && !cluster_.saved.copy_header;
  if (!has_receipts && trace == nullptr && records == nullptr) {
    return failure("there are no receipts to be read here, and no slurmdbd; give --history TRACE");
  }
  UsageState usage;
  RebuildOptions options;
  if (has_receipts) {
    usage = cluster_.saved.state->usage;
    if (!usage.books.has_rules()) usage.books.configure(running_.policy());
    Pricer pricer(running_.context, usage.books);
    usage.runs.settle(usage.books, pricer, view_.now + usage.books.lead());
  } else {
    usage.books = controllers_books(running_);
    if (running_.custom)
      cluster_.caveats.add_unseen(
          "the receipts, refunds and adjustments, which only the controller has");
  }
  for (const LiveJob& job : view_.jobs) {
    if (job.state == LiveJob::State::kRunning) options.running.push_back(run_so_far(view_, job));
  }
  UsageBooks books(std::move(usage), wanted_.context, view_.holder_kind());
  books.records = records;
  books.trace = trace;
  if (has_receipts) {
    auto journal = JournalReader::open(view_.conf.state_save_location, books.usage);
    if (!journal) return failure(journal.error());
    books.journal = std::move(*journal);
  }
  auto change = rebuild_usage(books, options);
  if (!change) return failure(change.error());
  for (std::string& warning : change->warnings) cluster_.caveats.add_note(std::move(warning));
  cluster_.caveats.add_note("the new usage is that of 'spolicy usage rebuild': " +
                            change->request.entry.details);

  wanted_.rebuilt = std::make_shared<const Books>(books_after(books, *change));
  wanted_.context.tree = tree_with_users(wanted_.context, *wanted_.rebuilt, view_.holder_kind());
  find_usage(wanted_);
  wanted_.unseen = wanted_.unseen.without(Need::kHistory | Need::kLedger);
  if (wanted_.has_all_grants()) wanted_.unseen = wanted_.unseen.without(Need::kGrants);
  if (!wanted_.no_usage) wanted_.unseen = wanted_.unseen.without(Need::kShares | Need::kUsage);
  for (std::size_t i = 0; i < kColumns; ++i) {
    const auto column = static_cast<Column>(i);
    if (!wanted_.can_compute(column) && wanted_.policy().needs(column).any(Need::kUsage)) {
      return failure("a formula that reads usage cannot be worked out here, for want of " +
                     join(wanted_.caveats(true).unseen, "; "));
    }
  }
  return {};
}

}  // namespace priority::inline analysis

// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/usage/refund.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/usage/importer.h"
#include "analysis/usage/job_choice.h"
#include "io/format.h"
#include "priority/text.h"

namespace priority::inline analysis {
namespace {

class Refund {
 public:
  explicit Refund(UsageBooks& books) : books_(books), refunds_(books.usage.log), importer_(books) {}

  Result<UsageChange> run(const std::vector<JobName>& names, std::optional<Time> before) && {
    for (const JobName& name : names) {
      if (wanted_.insert(name.id, static_cast<std::uint32_t>(ids_.size())) == ids_.size()) {
        ids_.push_back(name.id);
      }
    }
    if (auto read = find_receipts(); !read) return failure(read.error());
    if (auto read = find_records(); !read) return failure(read.error());
    const JobChoice choice(runs_, before);
    for (const JobName& name : names) {
      if (auto added = add(name, choice.runs_of(name)); !added) return failure(added.error());
    }
    if (chosen_.empty()) return failure(change_.warnings.back());
    if (auto valued = take_back(); !valued) return failure(valued.error());
    for (const auto& more : {importer_.warnings(), books_.journal.damage()}) {
      change_.warnings.insert(change_.warnings.end(), more.begin(), more.end());
    }
    return std::move(change_);
  }

 private:
  [[nodiscard]] bool is_wanted(std::uint32_t job_id, std::uint32_t leader) const {
    return wanted_.find(job_id) != kNoIndex || wanted_.find(leader) != kNoIndex;
  }
  [[nodiscard]] bool is_wanted(std::uint32_t job_id, const RunDetails& details) const {
    return is_wanted(job_id, std::max(details.array_id, details.het_id));
  }

  void note(Receipt run, bool ended) {
    if (!ended) running_.insert(runs_.size());
    runs_.push_back(std::move(run));
  }

  Result<void> find_receipts() {
    books_.usage.runs.revise(books_.usage.books, [&](const Receipt& run, bool ended) {
      if (is_wanted(run.job_id, run.details)) note(run, ended);
    });
    auto read = books_.journal.read_all(
        [&](const Receipt& run) { note(run, true); },
        [&](std::uint32_t job_id, std::uint32_t leader) { return is_wanted(job_id, leader); });
    with_receipt_ = runs_.size();
    return read;
  }

  // slurmdbd also tells of a later job with the same id that never ran.
  Result<void> find_records() {
    KnownRuns known;
    for (const Receipt& run : runs_) known.add(run);
    known.seal();
    std::map<std::pair<std::uint32_t, Time>, std::size_t> last_pieces;
    for (std::size_t at = 0; at < runs_.size(); ++at)
      last_pieces[{runs_[at].job_id, runs_[at].start}] = at;
    const auto import = [&](PastJob job) {
      if (!is_wanted(job.job_id, job.details)) return;
      if (job.start != 0 && !known.is_missing(job)) {
        // Only the record shows that a run was requeued, and so that a later record is of its job.
        const auto own = last_pieces.find({job.job_id, job.start});
        if (own != last_pieces.end()) runs_[own->second].flags |= job.flags & Receipt::kInterrupted;
        return;
      }
      if (job.start == 0) job.seconds = 0;
      if (auto run = importer_.receipt_of(job))
        note(std::move(*run), job.start == 0 || job.end != 0);
    };
    Time unconfirmed_before = std::numeric_limits<Time>::max();
    if (books_.records != nullptr) {
      const auto kept_since = books_.records->with_ids(ids_, import).and_then([&] {
        return books_.trace != nullptr
                   ? books_.records->kept_since(books_.books().controller_time())
                   : 0;
      });
      if (!kept_since) no_records_ = kept_since.error();
      unconfirmed_before = kept_since.value_or(0);
      for (const Receipt& run : std::span(runs_).subspan(with_receipt_)) known.add(run);
      known.seal();
    }
    if (books_.trace == nullptr) return {};
    const Trace& trace = *books_.trace;
    for (const TraceJob& row : trace.jobs) {
      if (row.start == 0 || row.start + row.run >= unconfirmed_before ||
          wanted_.find(static_cast<std::uint32_t>(row.number >> 32U)) == kNoIndex) {
        continue;
      }
      PastJob job = past_job_of(trace, row, false, books_.books().tres());
      if (known.is_shifted(job)) return failure(kOtherZone);
      import(std::move(job));
    }
    return {};
  }

  Result<void> add(const JobName& name, const std::vector<std::size_t>& runs) {
    const std::string job = "job " + printable(name.text);
    if (runs.empty()) {
      const std::string other = books_.records != nullptr || books_.trace != nullptr
                                    ? ""
                                    : "; for one from before the receipts, give --trace FILE";
      return failure(no_records_.empty() ? "there is no such job as " + printable(name.text) + other
                                         : job + " has no receipt, and " + no_records_);
    }
    bool ran = false;
    for (const std::size_t at : runs) {
      const Receipt& run = runs_[at];
      if (running_.contains(at)) {
        return failure("job " + run.job() + " is still running; refund it once it has ended");
      }
      if (run.start == 0) continue;
      ran = true;
      if (const UsageEntry* entry = refunds_.of(run)) {
        change_.warnings.push_back("job " + run.job() + " was already refunded on " +
                                   format_time(entry->time) + ", by " + printable(entry->by));
      } else {
        chosen_.insert(at);
      }
    }
    return ran ? Result<void>() : failure(job + " has no run that has ended");
  }

  Result<void> take_back() {
    const Books& books = books_.books();
    Valuation left(books);
    Valuation imported(books);
    UsageEntry& entry = change_.request.entry;
    std::set<std::string> jobs;
    std::vector<std::string> listed;
    for (const std::size_t at : chosen_) {
      const Receipt& run = runs_[at];
      (at < with_receipt_ ? left : imported).add(run);
      if (at >= with_receipt_ && books_.drafts != nullptr) books_.drafts->add(run);
      entry.refunds.push_back({run.job(), run.start, run.ended()});
      constexpr std::size_t kListed = 10;
      if (jobs.insert(run.job()).second && listed.size() <= kListed) {
        listed.push_back(listed.size() < kListed ? run.job() : "...");
      }
    }
    entry.action = "refund";
    entry.details = count_of(jobs.size(), "job") + ": " + join(listed);
    BookSet& differences = change_.request.correction.differences;
    add_books(differences, left.total(), -1, books);
    if (*chosen_.rbegin() < with_receipt_) return {};

    Valuation held(books);
    add_open_runs(books_, refunds_, held);
    auto read = books_.journal.read_all([&](const Receipt& run) {
      if (refunds_.of(run) == nullptr) held.add(run);
    });
    add_books(differences, within_opening_balances(books, imported.total(), held.total()).books, -1,
              books);
    for (const std::string& ledger : importer_.unfit()) {
      change_.warnings.push_back(unfit_trace(ledger));
    }
    return read;
  }

  UsageBooks& books_;
  const Refunds refunds_;
  Importer importer_;
  IdIndex wanted_;
  std::vector<std::uint32_t> ids_;
  std::vector<Receipt> runs_;  // those that have a receipt come first
  std::size_t with_receipt_ = 0;
  std::set<std::size_t> running_;
  std::set<std::size_t> chosen_;
  std::string no_records_;  // why slurmdbd could not be asked
  UsageChange change_;
};

}  // namespace

Result<UsageChange> refund_jobs(UsageBooks& books, const std::vector<std::string>& jobs,
                                std::optional<Time> before) {
  std::vector<JobName> names;
  for (const std::string& job : jobs) {
    auto name = JobName::parse(job);
    if (!name) return failure(name.error());
    names.push_back(std::move(*name));
  }
  return Refund(books).run(names, before);
}

}  // namespace priority::inline analysis

// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/blockers/opening_finder.h"
#include "analysis/quote/job_cost.h"
#include "cli/output/explain/blocker_words.h"
#include "cli/output/explain/job_remarks.h"
#include "cli/output/json_writer.h"

namespace priority::cli {

/// A change to the job that would start it sooner.
struct Sooner {
  Time time_limit = 0;
  std::string message;
};

/// What a job's owner wants to know of it, in one partition and QOS.
struct RowAnswer {
  std::uint32_t row = 0;
  std::optional<BlockerWords> blocker{};
  std::vector<Blocker::OtherJob> other_jobs{};  ///< of the blocker
  bool could_start = false;                     ///< now, and as it is
  std::optional<Sooner> sooner{};
  std::vector<const SiteRule*> rules{};  ///< that apply to it, as far as can be seen
};

/// The three lines, and what did not fit in them.
struct PlainAnswer {
  std::string why;
  std::string when;
  std::string remedy;
  std::vector<std::string> details{};
};

/// Answers for some pending jobs of the view, which `explain` and `quote` share.
class Answers {
 public:
  /// `rows` are those of all the jobs that will be asked about.
  Answers(const Setup& setup, const RankedQueue& queue, std::span<const std::uint32_t> rows);
  Answers(const Answers&) = delete;
  Answers& operator=(const Answers&) = delete;

  /// One for each of the job's rows, in their order.
  std::vector<RowAnswer> of(const LiveJob& job);
  /// The one where the job has its best chance.
  [[nodiscard]] const RowAnswer& best(std::span<const RowAnswer> answers) const;

  [[nodiscard]] PlainAnswer in_words(const RowAnswer& answer) const;
  /// The first line without the job's name, for a table.
  [[nodiscard]] std::string briefly(const RowAnswer& answer) const;
  /// A sentence for each ledger in which the job costs something.
  [[nodiscard]] std::vector<std::string> cost_words(std::uint32_t row) const;

  /// Adds `blocked_by`, `could_start`, `rules`, `costs` and `sooner` to the open object.
  void write(const RowAnswer& answer, JsonWriter& json) const;

  /// Why there is no advice on a shorter time limit, as a clause; empty if there can be some.
  [[nodiscard]] std::string why_no_advice() const;

  [[nodiscard]] bool sees_all_stops() const { return blockers_.sees_all_stops(); }
  [[nodiscard]] const JobRemarks& remarks() const { return remarks_; }

 private:
  [[nodiscard]] std::string when_words(const RowAnswer& answer) const;

  const Setup& setup_;
  const LiveView& view_;
  const RankedQueue& queue_;
  QueueStops stops_;
  BlockerFinder blockers_;
  JobRemarks remarks_;
  OpeningFinder openings_;
};

/// What the site says in each rule.
void print_rules(std::span<const SiteRule* const> rules);

/// The three lines, of which the first stands out if something stops the job.
void print_answer(const PlainAnswer& words, bool blocked);

}  // namespace priority::cli

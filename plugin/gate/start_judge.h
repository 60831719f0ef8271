// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "plugin/scoring/job_scorer.h"
#include "priority/admission.h"

namespace priority::plugin {

/// The real time limits of the waiting jobs whose limit backfill cuts while it tries them.
class FullTimeLimits {
 public:
  /// For a job that backfill is not trying.
  void note(const job_record_t& record);
  /// In minutes, as Slurm has them; nothing if the limit may be cut and was never noted.
  [[nodiscard]] std::optional<std::uint32_t> of(const job_record_t& record) const;
  /// Forgets the jobs that were not noted since the last call.
  void forget_unnoted();

 private:
  struct Entry {
    std::uint32_t minutes = 0;
    bool noted = true;
  };
  std::unordered_map<std::uint32_t, Entry> entries_;  // by job id
};

/// Puts the question of Admission for Slurm's records, on one basis. It needs the job and partition
/// read locks.
class StartJudge {
 public:
  explicit StartJudge(Basis basis);

  [[nodiscard]] const JobReader& reader() const { return reader_; }
  /// The balances are for one day.
  [[nodiscard]] bool holds_at(Time now) const {
    return day_began_ <= static_cast<double>(now) && static_cast<double>(now) < day_ends_;
  }
  /// Whether an answer can change with nothing but the clock.
  [[nodiscard]] bool reads_clock() const { return reads_clock_; }

  /// Counts a job that has started since the basis was made.
  void book(job_record_t& record, Time now);

  struct Verdict {
    std::optional<Stop> stop{};
    bool unknown = false;  ///< the job knows something that the basis does not
  };
  /// For the row that Slurm is trying to start the job in.
  Verdict on_start(job_record_t& record, const FullTimeLimits& limits, Time now);
  /// For all its rows. A heterogeneous job is stopped if any of its components is.
  Verdict on_job(job_record_t& record, Time now);

  [[nodiscard]] std::string reason(const Stop& stop) const {
    return stop.reason(basis_.snapshot->policy());
  }

 private:
  [[nodiscard]] bool is_stranger(const job_record_t& record) const;
  [[nodiscard]] bool passes_freely(const job_record_t& record) const;
  bool copy(job_record_t& record, bool present_row, bool with_components, Time now);

  Basis basis_;
  Admission admission_;
  JobReader reader_;
  double day_began_ = -kInfinity;
  double day_ends_ = kInfinity;
  bool reads_clock_;
  Time partitions_read_ = 0;
  JobBatch batch_;
  std::vector<job_record_t*> records_;  // the job, then its other waiting components
  std::vector<Job> jobs_;               // the same
};

}  // namespace priority::plugin

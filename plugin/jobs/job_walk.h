// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <vector>

#include "plugin/jobs/job_cursor.h"
#include "plugin/jobs/job_index.h"
#include "plugin/jobs/job_reader.h"

namespace priority::plugin {

/// Gives each of the controller's jobs once, outside a Turn of the worker's.
///
/// Following Slurm's list means waiting for one link after another. So it goes by the worker's
/// index and the ids after that, and only if some jobs are then missing does it look in the list.
class JobWalk {
 public:
  explicit JobWalk(JobIndex& index) : loan_(index) {}

  [[nodiscard]] bool done() const { return stage_ == Stage::kDone; }

  /// Takes one short step, which may find no job. Needs the job read lock, but that may be dropped
  /// between steps. Prefetches what `reader` will read, if there is one.
  job_record_t* next(const JobReader* reader) {
    const auto entries = loan_.entries();
    if (stage_ != Stage::kIndex || at_ == entries.size()) [[unlikely]] {
      return next_beyond_index();
    }
    constexpr std::size_t kRun = 64;
    if (at_ % kRun == 0 && at_ + 2 * kRun <= entries.size()) {
      JobIndex::approach(entries.subspan(at_ + kRun, kRun));
    }
    if (reader != nullptr) JobIndex::prefetch_ahead(entries.subspan(at_), *reader);
    if (at_ + kLookAhead < entries.size()) {
      prefetch(entries[at_ + kLookAhead].hints.record, offsetof(job_record_t, user_id));
    }
    return look_up(entries[at_++].id);
  }

 private:
  enum class Stage : std::uint8_t { kProbe, kIndex, kNewer, kList, kDone };

  job_record_t* look_up(std::uint32_t id) {
    job_record_t* record = find_job_record(id);
    found_ += static_cast<std::size_t>(record != nullptr);
    return record;
  }
  job_record_t* next_beyond_index();
  void probe();
  [[nodiscard]] bool was_given(std::uint32_t id) const;

  JobIndex::Loan loan_;
  Stage stage_ = Stage::kProbe;
  std::vector<std::uint32_t> newer_;  // than the index, in order
  std::uint32_t gap_ = 0;             // since the last of those
  std::size_t at_ = 0;
  std::size_t expected_ = 0;
  std::size_t found_ = 0;
  JobCursor cursor_;
};

}  // namespace priority::plugin

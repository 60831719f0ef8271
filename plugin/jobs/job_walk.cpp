// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/jobs/job_walk.h"

#include <algorithm>

namespace priority::plugin {

job_record_t* JobWalk::next_beyond_index() {
  switch (stage_) {
    case Stage::kProbe:
      probe();
      break;
    case Stage::kIndex:
      stage_ = Stage::kNewer;
      at_ = 0;
      break;
    case Stage::kNewer:
      if (at_ < newer_.size()) return look_up(newer_[at_++]);
      stage_ = found_ == expected_ ? Stage::kDone : Stage::kList;
      break;
    case Stage::kList:
      if (job_record_t* record = cursor_.next()) {
        return was_given(record->job_id) ? nullptr : record;
      }
      stage_ = Stage::kDone;
      break;
    case Stage::kDone:
      break;
  }
  return nullptr;
}

// The ids are settled before the jobs are counted, so a job that comes later cannot make up for one
// that is missed.
void JobWalk::probe() {
  if (loan_.entries().empty()) {
    stage_ = Stage::kList;
    return;
  }
  const std::uint32_t id = (newer_.empty() ? loan_.entries().back().id : newer_.back()) + ++gap_;
  if (find_job_record(id) != nullptr) {
    newer_.push_back(id);
    gap_ = 0;
  } else if (gap_ == JobIndex::kLongestGap) {
    expected_ = job_list != nullptr ? static_cast<std::size_t>(list_count(job_list)) : 0;
    stage_ = Stage::kIndex;
  }
}

bool JobWalk::was_given(std::uint32_t id) const {
  const auto entries = loan_.entries();
  const auto entry = std::partition_point(
      entries.begin(), entries.end(), [&](const JobIndex::Entry& each) { return each.id < id; });
  return (entry != entries.end() && entry->id == id) ||
         std::binary_search(newer_.begin(), newer_.end(), id);
}

}  // namespace priority::plugin

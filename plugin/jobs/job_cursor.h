// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "plugin/slurm/compat.h"

namespace priority::plugin {

/// A place in Slurm's list of jobs. Slurm keeps its iterators right as jobs come and go, and holds
/// one across an unlock itself, so this may outlive a hold of the job lock; a record may not.
class JobCursor {
 public:
  /// Needs the job lock. Null at the end.
  job_record_t* next() {
    if (job_list == nullptr) return nullptr;
    if (iterator_ == nullptr) iterator_ = list_iterator_create(job_list);
    return static_cast<job_record_t*>(list_next(iterator_));
  }

  JobCursor() = default;
  ~JobCursor() {
    if (iterator_ != nullptr) list_iterator_destroy(iterator_);
  }
  JobCursor(const JobCursor&) = delete;
  JobCursor& operator=(const JobCursor&) = delete;

 private:
  decltype(list_iterator_create(nullptr)) iterator_ = nullptr;
};

}  // namespace priority::plugin

// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>

#include "io/trace/sacct_job.h"

namespace priority::inline io {

/// Reads the log of JobCompType=jobcomp/filetxt, which a site has without slurmdbd.
class JobcompReader {
 public:
  JobcompReader(std::string cluster, TraceBuilder& builder);

  /// Whether `line` starts a record.
  static bool holds_job(std::string_view line);

  void read(std::string_view line, std::size_t number);
  void finish();

  [[nodiscard]] std::uint64_t of_other_clusters() const { return jobs_.of_other_clusters(); }

 private:
  Result<void> add_record();
  void end_record();

  TraceBuilder& builder_;
  SacctJobs jobs_;
  std::string record_;  // a job's name or folder may hold a line break
  std::size_t number_ = 0;
};

}  // namespace priority::inline io

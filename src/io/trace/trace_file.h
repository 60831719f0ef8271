// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>

#include "io/line_reader.h"
#include "priority/trace.h"

namespace priority::inline io {

/// Writes what read_trace() reads best.
inline constexpr std::string_view kSacctCommand =
    "sacct --allusers --allocations --duplicates --parsable2 --starttime=now-90days --endtime=now "
    "--format=JobID,JobIDRaw,User,Account,Partition,QOS,Submit,Eligible,Start,End,Elapsed,"
    "Timelimit,NCPUS,NNodes,ReqTRES,AllocTRES,Reservation,WCKey,Constraints,State,SubmitLine";

/// The same with a delimiter that is new each time. A user can put a line that is shaped like a row
/// in their command line, but not with a delimiter that they cannot know.
std::string sacct_command();

struct TraceOptions {
  std::string columns;    ///< sacct's --format, for a file with no header or its own
  std::string delimiter;  ///< empty: work it out
  std::string cluster;    ///< empty: take every job
  std::size_t max_jobs = 20'000'000;
  /// To add up what happened, not to replay it: keep the billing that Slurm recorded, and take a
  /// file whose jobs are all still running.
  bool as_recorded = false;
  std::string own_cluster{};      ///< if the file names clusters at all, take only this one's jobs
  bool may_lack_cluster = false;  ///< `cluster` has another use, so a file that names none is taken
};

/// Reads `sacct -P` output, the log of jobcomp/filetxt, or Standard Workload Format. Records that
/// cannot be replayed are counted in Trace::skipped; it is an error if no other is left.
Result<Trace> read_trace(ByteSource source, const TraceOptions& options = {});

}  // namespace priority::inline io

// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "priority/cluster.h"
#include "priority/tree.h"

// A site's past, as plain data: src/io reads it and src/replay runs it again.
namespace priority {

/// How often each thing happened, in the order first met.
struct Tally {
  struct Entry {
    std::string reason;
    std::uint64_t count = 0;
    std::string first;  ///< where it first happened; printable
  };
  std::vector<Entry> entries;

  /// Calls `describe` only for the first of each reason.
  template <class Describe>
  void add(std::string_view reason, const Describe& describe, std::uint64_t count = 1) {
    const auto found = std::find_if(entries.begin(), entries.end(),
                                    [&](const Entry& entry) { return entry.reason == reason; });
    if (found == entries.end()) {
      entries.push_back({std::string(reason), count, describe()});
    } else {
      found->count += count;
    }
  }

  [[nodiscard]] std::uint64_t total() const {
    std::uint64_t sum = 0;
    for (const Entry& entry : entries) sum += entry.count;
    return sum;
  }
};

/// One run of one job. Names and resources are positions in the lists of its Trace.
struct TraceJob {
  static constexpr std::uint32_t kLongestRun = 366 * kDay;
  static constexpr std::uint32_t kNotRecorded = 0;
  static constexpr std::uint32_t kUnlimited = 0xffffffff;

  enum class Ending : std::uint8_t { kOther, kRequeued, kPreempted, kResized };

  std::string id;
  std::uint64_t number = 0;  ///< orders jobs that were submitted in one second
  Time submit = 0;
  Time eligible = 0;  ///< not before `submit`
  Time start = 0;     ///< as recorded, and not before `eligible`; 0 if unknown
  std::uint32_t run = 0;
  std::uint32_t paused = 0;  ///< seconds between its start and its end in which it did not run
  std::uint32_t limit = kNotRecorded;  ///< seconds
  std::uint32_t user = 0;
  std::uint32_t account = 0;
  std::uint32_t partition = 0;
  std::uint32_t qos = 0;
  std::uint32_t requested = 0;
  std::uint32_t allocated = 0;
  std::uint32_t reservation = 0;
  std::uint32_t wckey = 0;
  std::uint32_t constraints = 0;
  std::uint32_t line = 0;      ///< of the file, from 1
  std::uint16_t throttle = 0;  ///< the N of an array's `%N`; 0 if none is shown
  Ending ending = Ending::kOther;
  bool interactive = false;
  bool in_array = false;
  bool partition_limit = false;  ///< `limit` is kUnlimited only since it is the partition's
  bool tells_tres = false;  ///< whether its row shows more of the allocation than CPUs and nodes
  /// These three are known only from sacct's SubmitLine.
  bool exclusive = false;
  bool several_partitions = false;
  bool nice = false;
};

struct Trace {
  std::vector<TraceJob> jobs;  ///< by submit time, then number
  /// Jobs that had not ended, with their run so far, in the order of `jobs`. `skipped` counts them.
  std::vector<TraceJob> running;
  /// Each list of names starts with the empty one.
  std::vector<std::string> users, accounts, partitions, qos;
  std::vector<std::string> constraints{""};  ///< as for sbatch's --constraint
  /// These too start with the empty name; but they are empty if the file has no such column.
  std::vector<std::string> reservations, wckeys;
  TresNames tres;
  /// The distinct sets of TRES counts, each as long as `tres`. Nodes are 0 if unknown.
  std::vector<std::vector<std::uint64_t>> resources;
  std::uint32_t cpus = 0;   ///< of the machine, if the file says
  std::uint64_t steps = 0;  ///< records that are parts of jobs
  std::uint64_t first_step_line = 0;
  bool tells_interactive = false;  ///< whether the file shows which jobs were
  bool from_swf = false;
  bool tells_eligible = false;  ///< whether the file shows when jobs became eligible
  Tally skipped;
  std::vector<std::string> notes;  ///< what an admin should know of how it was read
};

/// The account tree. Where it comes from files, the ids count from 1 and the root is first.
struct Accounting {
  std::vector<Association> associations;
  std::map<std::string, std::string> default_accounts{};  ///< by user, both in lower case
  bool lacks_shares = false;  ///< its files gave none, so each has one share
};

}  // namespace priority

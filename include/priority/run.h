// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "priority/result.h"

namespace priority {

/// Whose usage a row of a book holds.
struct Holder {
  enum Kind : std::uint8_t {
    kAssociation,
    kUser,  ///< a Unix user, on a site with no database
    kQos,
  };
  Kind kind = kAssociation;
  std::uint32_t id = 0;

  [[nodiscard]] bool is_nobody() const { return id == 0 && kind != kUser; }
  bool operator==(const Holder&) const = default;
};

/// The most that a second can cost, which keeps every sum of charges finite.
inline constexpr double kDearest = 1e18;
/// Seconds. Slurm, too, takes a running job with no time limit to end in a year.
inline constexpr double kLongestRun = 365 * 86400;

/// What each second of a run costs, and who pays.
struct Rate {
  Holder holder;                    ///< association 0 is nobody
  std::uint32_t qos = 0;            ///< id, or 0
  std::uint32_t partition_qos = 0;  ///< id, or 0
  double usage_factor = 1;          ///< of the job's QOS
  double billing = 0;
  std::vector<double> tres;  ///< as allocated; may be short

  bool operator==(const Rate&) const = default;
};

/// What a receipt keeps of a job beyond its Rate: its ids, and all that a `charge` can read.
struct RunDetails {
  std::uint32_t array_id = 0;  ///< 0 if the job is in no array
  std::uint32_t het_id = 0;    ///< 0 if it is no component of a heterogeneous job
  std::uint32_t index = 0;     ///< its task or its offset
  std::uint32_t uid = 0;
  Time submit = 0;
  Time eligible = 0;
  std::string user;
  std::string account;
  std::string partition;
  std::string qos;
  std::string reservation;
  std::string wckey;
  double time_limit = 0;  ///< as in Job
  Time deadline = 0;
  std::uint32_t restarts = 0;
  std::int32_t site_factor = 0;
  bool interactive = false;
  bool in_array = false;

  bool operator==(const RunDetails&) const = default;
};

/// A sighting of one run of a job. Seeing the same thing twice charges nothing more.
struct Run {
  enum class State : std::uint8_t { kRunning, kSuspended, kFinished };

  std::uint32_t job_id = 0;
  State state = State::kRunning;
  Time start = 0;      ///< with the job id, names the run; 0 for a job that is pending again
  Time until = 0;      ///< when it was last running: now, its suspension or its end
  Time seconds = 0;    ///< how long it had run by then, without suspensions
  Time resumed = 0;    ///< when it last resumed, if known
  Time resized = 0;    ///< when `rate` took over from an earlier one, if it did
  Time submitted = 0;  ///< a requeue renews this, so an earlier run had ended by then
  Rate rate;
  bool cancelled = false;  ///< somebody ended it, so its end is no late report of a node's
};

struct DetailedRun {
  Run run;
  RunDetails details;
};

}  // namespace priority

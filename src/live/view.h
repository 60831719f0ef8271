// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/conf/slurm_conf.h"
#include "priority/job.h"
#include "priority/snapshot.h"

// A running cluster as far as the caller may see it, in the core's values. No Slurm type shows.
namespace priority {

/// A job in one partition and QOS.
struct LiveRow {
  std::uint32_t job = 0;  ///< these three are positions in the view
  std::uint32_t partition = 0;
  std::uint32_t qos = kNoIndex;
  bool listed = false;  ///< sprio has columns for it, and `reported` holds them
  Score reported;
};

struct LiveJob {
  enum class State : std::uint8_t { kWaiting, kHeld, kDependent, kDeferred, kRunning, kOther };

  /// With no placements and no names. `accrue` is as Slurm has it, whatever the flags.
  Job job;
  State state = State::kOther;
  bool fixed = false;  ///< an admin set its priority
  std::uint32_t priority = 0;
  std::uint32_t first_row = 0;
  std::uint32_t rows = 0;
  std::uint32_t array_id = 0;  ///< 0 if it is in no array
  std::uint32_t het_id = 0;    ///< 0 if it is no component of a heterogeneous job
  std::uint32_t index = 0;     ///< its task or offset
  Time begin = 0;
  Time end = 0;        ///< of a running job, by its time limit
  double billing = 0;  ///< of a running job
  std::string user;
  std::string account;
  std::string tasks;  ///< of an array's pending record: `4-9%2`
  std::string slurm_state;
  std::string reason;
  std::string dependency;
  std::string reservation;

  [[nodiscard]] bool pending() const { return state < State::kRunning; }
  /// As squeue writes it: `7`, `7_3`, `7_[4-9]` or `7+1`.
  [[nodiscard]] std::string label() const;
  /// Whether a user could mean this job by `name`, as an array's pending record by one of its
  /// tasks.
  [[nodiscard]] bool answers_to(std::string_view name) const;
};

struct LiveAssociation {
  Association association;
  bool is_default = false;
  double raw_usage = 0;  ///< with its children's, and never windowed
  std::vector<double> tres_usage;
  /// As the controller has it, with fractions of usage and LevelFS cut to six decimals.
  Standing standing;
};

/// What PrivateData keeps from the caller.
struct Hidden {
  bool jobs = false;
  bool associations = false;
  bool partitions = false;
  bool nodes = false;
};

/// It can be moved but not copied, since its jobs point into it.
struct LiveView {
  LiveView() = default;
  LiveView(LiveView&&) = default;
  LiveView& operator=(LiveView&&) = default;

  Time now = 0;
  SlurmConf conf;           ///< what the controller runs with; it has no nodes
  std::string conf_folder;  ///< where a table's relative path starts
  bool preempts = false;
  Hidden hidden;
  Cluster cluster;  ///< its partitions are in the order of `conf`'s, which have node positions
  std::vector<LiveAssociation> associations;
  std::vector<LiveJob> jobs;
  std::vector<LiveRow> rows;
  std::deque<std::vector<std::uint64_t>> tres_counts;  ///< jobs that ask alike share one

  [[nodiscard]] const LiveJob& job_of(std::uint32_t row) const { return jobs[rows[row].job]; }
};

/// Each costs the controller more than the one before.
enum class Detail : std::uint8_t { kShares, kJobs, kPriorities };

/// Asks the controller that Slurm's commands would ask, unless it takes over `patience` seconds
/// to answer at all. It changes nothing there. Call it once.
Result<LiveView> read_live(Detail detail, unsigned patience = 30);

/// Whether the Slurm that this was built for takes priority/basic if PriorityType is not set.
bool basic_is_the_default();

/// Counts in Slurm's `cpu=2,mem=4G,gres/gpu=1`, in the order of `tres`.
std::vector<std::uint64_t> parse_tres_counts(std::string_view text, const TresNames& tres);

/// The number if the user has no name here.
std::string user_name(std::uint32_t uid);

}  // namespace priority

// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "live/limit_load.h"
#include "live/past_jobs.h"
#include "live/plugin_record.h"
#include "live/resources.h"
#include "priority/admission.h"
#include "priority/job.h"
#include "priority/snapshot.h"
#include "site/applied_limits.h"

// A running cluster as far as the caller may see it, in the core's values. No Slurm type shows.
namespace priority::inline live {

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

  /// Slurm's reason, from when it last tried the job.
  enum class Wait : std::uint8_t {
    kTurn,  ///< also a dependency, a begin time or a reservation, which the view shows better
    kHeldByUser,
    kHeldByAdmin,
    kNeverSatisfied,
    // The rules of a partition, a QOS or an array, up to kLicenses.
    kPartitionTime,
    kPartitionNodes,
    kPartitionMemory,
    kAccountNotAllowed,
    kQosNotAllowed,
    kInvalidAccount,
    kInvalidQos,
    kUsageThreshold,
    kArrayThrottle,
    kLicenses,
    kPartitionClosed,
    kNoSuchNodes,
    kNodesUnavailable,
    kOther,  ///< a limit, or a reason that only its name describes
  };

  /// With no placements and no names. `accrue` is as Slurm has it, whatever the flags.
  Job job;
  State state = State::kOther;
  Wait wait = Wait::kTurn;
  bool fixed = false;      ///< an admin set its priority
  bool expedited = false;  ///< it is being requeued ahead of all others
  bool quoted = false;     ///< it is not submitted: `spolicy quote` has added it to the view
  bool whole_nodes = false;
  std::uint32_t most_nodes = 1;     ///< that it could be spread over
  std::uint32_t cpus_per_node = 1;  ///< the least that it needs on each
  std::uint32_t priority = 0;
  std::uint32_t first_row = 0;
  std::uint32_t rows = 0;
  std::uint32_t array_id = 0;  ///< 0 if it is in no array
  std::uint32_t het_id = 0;    ///< 0 if it is no component of a heterogeneous job
  std::uint32_t index = 0;     ///< its task or offset
  Time begin = 0;
  Time start = 0;       ///< of a pending job, Slurm's estimate; 0 if it has none
  Time end = 0;         ///< of a running job, by its time limit
  double time_min = 0;  ///< seconds that its time limit may be cut to; 0 if it may not
  double billing = 0;   ///< of a running job
  std::string user;
  std::string account;
  std::string tasks;  ///< of an array's pending record: `4-9%2`
  std::string slurm_state;
  std::string reason;
  std::string reason_detail;  ///< such as `ReqNodeNotAvail, UnavailableNodes:n1`; often empty
  std::string dependency;
  std::string reservation;
  std::string wckey;
  std::string constraint;
  /// These three are positions in SlurmConf::nodes, ascending.
  std::vector<std::size_t> required_nodes;
  std::vector<std::size_t> excluded_nodes;
  std::vector<std::size_t> nodes;  ///< of a running job
  std::string planned_nodes;       ///< `n[1-4]`, which backfill keeps for it from `start`
  JobLayout layout;                ///< of a pending job

  /// Needs `cpus_per_node`. Under --ntasks-per-node the last node takes the tasks that are left.
  void set_most_nodes(std::uint32_t cpus, bool tasks_per_node, std::uint32_t top_nodes) {
    most_nodes = std::max((cpus + (tasks_per_node ? cpus_per_node - 1 : 0)) / cpus_per_node, 1U);
    if (top_nodes > 0) most_nodes = std::min(most_nodes, top_nodes);
  }

  [[nodiscard]] bool pending() const { return state < State::kRunning; }
  /// Whether the plugin has marked it as stopped by a grant or a rule.
  [[nodiscard]] bool is_marked() const { return reason_detail.starts_with(kStopPrefix); }
  /// As in `squeue --start`, but for a held or marked job: Slurm keeps its estimate from before.
  [[nodiscard]] std::optional<Time> expected_start() const {
    return pending() && state != State::kHeld && !is_marked() && start != 0 ? std::optional(start)
                                                                            : std::nullopt;
  }
  /// As squeue writes it: `7`, `7_3`, `7_[4-9]` or `7+1`.
  [[nodiscard]] std::string label() const;
  /// Whether a user could mean this job by `name`, as an array's pending record by one of its
  /// tasks.
  [[nodiscard]] bool answers_to(std::string_view name) const;
};

/// What the controller counts for one of the site's associations.
struct LiveAssociation {
  Association& association;
  bool is_default = false;
  double raw_usage = 0;  ///< with its children's, and never windowed
  std::vector<double> tres_usage{};
  /// As the controller has it, with fractions of usage and LevelFS cut to six decimals.
  Standing standing{};
  LimitLoad load{};  ///< empty if it has no limits
  /// Of the caller's own associations only: the ids of the QOS that its jobs may have.
  std::vector<std::uint32_t> qos{};
  std::uint32_t default_qos = 0;  ///< an id; 0 if none is set
};

/// What PrivateData keeps from the caller.
struct Hidden {
  bool jobs = false;
  bool associations = false;
  bool partitions = false;
  bool nodes = false;
  bool reservations = false;
  bool cloud_nodes = false;  ///< the CPUs of those that are powered down could not be counted
};

/// The site with its state. It can be moved but not copied, since its parts point into it. A node
/// has no name if it is a powered-down cloud node in 22.05, or an unused position.
struct LiveView : site::Site {
  LiveView() = default;
  LiveView(LiveView&&) = default;
  LiveView& operator=(LiveView&&) = default;

  Time now = 0;           ///< by the controller's clock
  Time reading_took = 0;  ///< seconds from `now` until the last answer
  Time booted = 0;        ///< when this run of the controller began
  /// From before the priorities were asked for, so none of them is older than it says.
  PluginRecord plugin;
  std::string conf_folder;  ///< where a table's relative path starts
  /// The caller is root or SlurmUser; or, as far as kOwnShares or PrivateData tell, an operator.
  bool is_admin = false;
  NodeRanges node_ranges;  ///< with no nodes, unless those were read
  Hidden hidden;
  std::vector<LiveAssociation> associations;  ///< in the order of `accounting`'s
  std::vector<QosLoad> qos_loads;             ///< in the order of `qos_rules`
  std::vector<LiveNode> nodes;                ///< in the order of `conf`'s
  std::vector<PartitionTerms> terms;          ///< in the order of the partitions that can be seen
  bool counts_memory = true;                  ///< jobs wait for memory
  bool whole_cores = true;                    ///< a job gets all the threads of its cores
  bool enforces_associations = false;         ///< a job must have one
  bool enforces_qos = false;                  ///< and a QOS that it lists
  std::uint32_t max_array_size = 0;
  std::vector<std::string> submit_filters;  ///< such as `job_submit/lua`
  std::vector<LiveJob> jobs;
  std::vector<LiveRow> rows;
  std::deque<std::vector<std::uint64_t>> tres_counts;  ///< jobs that ask alike share one

  [[nodiscard]] const LiveJob& job_of(std::uint32_t row) const { return jobs[rows[row].job]; }
  [[nodiscard]] site::JobPlace place_of(std::uint32_t row) const {
    return {job_of(row).job.association, rows[row].partition, rows[row].qos};
  }

  /// The seconds that the row's job needs at least: its time limit, or its --time-min.
  [[nodiscard]] double shortest_time(std::uint32_t row) const {
    const LiveJob& live = job_of(row);
    if (live.time_min > 0) return live.time_min;
    return live.job.time_limit > 0 ? live.job.time_limit
                                   : cluster.partitions[rows[row].partition].max_time;
  }

  /// The seconds that the row's partition allows its job.
  [[nodiscard]] double longest_time(std::uint32_t row) const {
    return rules_of_qos(rows[row].qos).over_partition_time
               ? kInfinity
               : cluster.partitions[rows[row].partition].max_time;
  }

  [[nodiscard]] Holder::Kind holder_kind() const {
    return conf.has_database() ? Holder::kAssociation : Holder::kUser;
  }

  /// Null for an association that is hidden or unknown.
  [[nodiscard]] const LiveAssociation* reported(std::uint32_t id) const {
    const std::uint32_t at = position_of(id);
    return at < associations.size() ? &associations[at] : nullptr;
  }

  /// The job that a user means by `name`; see LiveJob::answers_to().
  [[nodiscard]] Result<const LiveJob*> find_job(const std::string& name) const;
};

/// How many tasks a list such as `1,4-20:2%5` has; 0 if it is no such list.
double count_tasks(std::string_view tasks);

/// The job's account and those above it, as far as they can be seen.
std::vector<std::string_view> accounts_above(const LiveView& view, const LiveJob& job);

/// A running job as a record, as if it ended now.
PastJob run_so_far(const LiveView& view, const LiveJob& live);

/// Each costs the controller more than the one before. kOwnShares leaves out other users'
/// associations. kOwnJobs has only the caller's jobs. It has the nodes and reservations, which
/// otherwise come with kNodes.
enum class Detail : std::uint8_t {
  kSettings,
  kOwnShares,
  kShares,
  kOwnJobs,
  kJobs,
  kNodes,
  kPriorities
};

inline constexpr unsigned kUsualPatience = 30;

struct ConnectionFault {
  std::string message;
  bool asked = false;  ///< libslurm could read slurm.conf, and the controller did not answer
};

/// Nothing if a controller answers within `patience` seconds. read_live() begins with this.
std::optional<ConnectionFault> connect_to_controller(unsigned patience);

/// Asks the controller that Slurm's commands would ask, unless it takes over `patience` seconds
/// to answer at all. It changes nothing there.
Result<LiveView> read_live(Detail detail, unsigned patience = kUsualPatience);

/// The caller's jobs, with no TRES. They cost the controller a small part of what the queue does.
Result<std::vector<LiveJob>> read_own_jobs();

/// Whether the Slurm that this was built for counts --cpus-per-gpu in what a job asks for.
bool counts_cpus_per_gpu();

/// Whether the Slurm that this was built for takes priority/basic if PriorityType is not set.
bool basic_is_the_default();

/// Counts in Slurm's `cpu=2,mem=4G,gres/gpu=1`, in the order of `tres`.
std::vector<std::uint64_t> parse_tres_counts(std::string_view text, const TresNames& tres);

/// The number if the user has no name here.
std::string user_name(std::uint32_t uid);
/// Nothing if this host knows no such user.
std::optional<std::uint32_t> user_id(const std::string& name);
/// Whether the caller is in one of a list of groups.
bool is_in_one_of(std::string_view groups);

}  // namespace priority::inline live

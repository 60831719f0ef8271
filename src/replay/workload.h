// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "priority/snapshot.h"
#include "priority/trace.h"
#include "replay/machine.h"
#include "site/site.h"

namespace priority::replay {

struct SlurmModel;

inline constexpr Time kEndOfTime = INT64_MAX;

inline constexpr const char* kQosWeightInVain =
    "PriorityWeightQOS has no effect until --qos gives QOS priorities";

/// A site to replay a trace on, under one policy. With no associations, shares are equal. The TRES
/// of its `cluster` are the policy's.
struct ReplaySetup : site::Site {
  std::shared_ptr<const Policy> policy;
  Tables tables;
  std::size_t default_partition = 0;
  /// The hardware. GPUs or memory that no node has are not limited.
  std::vector<Amount> nodes;
  /// Each partition's nodes. If empty, `nodes[0]` is the whole machine and every partition has it,
  /// those that only the trace names too; Cluster::nodes is then 0 if unknown.
  std::vector<std::vector<std::size_t>> members;
  /// Whether it is for the model of slurmctld, which needs `conf`'s nodes, or for EASY backfill.
  bool models_slurm = false;
  /// Whether preemption was on when the trace was recorded, whatever `conf` says.
  bool preempted_in_trace = false;
};

/// One job's way through the queue and the machine.
struct JobTimeline {
  Time eligible = 0;
  Time start = 0;          ///< of its first run
  Time end = 0;            ///< of its last run
  std::uint32_t run = 0;   ///< the length of its last run
  std::uint32_t lost = 0;  ///< the length of its earlier runs together
  std::uint32_t preemptions = 0;

  [[nodiscard]] Time wait() const { return start - eligible; }
};

/// A trace fitted to a site: all that replays under different weights have in common.
struct Workload {
  struct Shape {
    std::vector<std::uint64_t> tres;  ///< by the policy's TRES
    Amount amount;
    std::uint32_t size_nodes = 1;
  };
  /// Jobs whose usage adds up the same way.
  struct Payer {
    std::uint32_t association = 0;  ///< id
    double usage_factor = 1;
  };
  /// What only formulas read of a job.
  struct Traits {
    std::string reservation;
    std::string wckey;
    bool interactive = false;
    bool in_array = false;

    void copy_to(Job& job) const {
      job.reservation = reservation;
      job.wckey = wckey;
      job.interactive = interactive;
      job.in_array = in_array;
    }
  };
  struct Entry {
    Time submit = 0;
    Time eligible = 0;
    std::uint32_t source = 0;  ///< for source_of()
    std::uint32_t run = 0;
    std::uint32_t limit = 0;  ///< for formulas; 0 takes the partition's. See time_limit().
    std::uint32_t plan = 0;   ///< how long the scheduler expects it to run; at least `run`
    std::uint32_t user = 0;
    std::uint32_t association = 0;  ///< id
    std::uint32_t payer = 0;
    std::uint32_t placement = 0;
    std::uint32_t pool = 0;
    std::uint32_t requested = 0;  ///< positions in `shapes`
    std::uint32_t allocated = 0;
    std::uint32_t traits = 0;
    std::uint32_t kind = 0;
    std::uint32_t array = kNoIndex;   ///< position in `throttles`
    std::uint32_t waited = kNoIndex;  ///< as the trace recorded it, if it did
    bool unfinished = false;          ///< it holds its nodes, but counts in no figure

    /// As Job::time_limit.
    [[nodiscard]] double time_limit() const {
      return limit == TraceJob::kUnlimited ? kInfinity : limit;
    }
    /// 0 if unknown.
    [[nodiscard]] Time recorded_start() const { return waited == kNoIndex ? 0 : eligible + waited; }
    void set_recorded_start(Time start) {
      waited = start == 0 ? kNoIndex
                          : static_cast<std::uint32_t>(std::min<Time>(start - eligible, kNoIndex));
    }
  };

  Context context;
  Machine machine;
  bool has_accounts = true;     ///< if not, users stand directly under the root
  bool shares_assumed = false;  ///< none were given, so they are equal
  bool tells_eligible = true;   ///< as in Trace
  std::vector<Entry> jobs;      ///< in the order that breaks ties: submit time, then id
  std::vector<Shape> shapes;
  std::vector<Placement> placements;
  std::vector<Payer> payers;
  std::vector<Traits> traits;
  /// A job of each kind. Those of one kind differ only in their times, as far as the scheduler and
  /// the policy can tell.
  std::vector<Entry> kinds;
  /// For each array that has a throttle or many tasks: how many may run at once, or 0 for all.
  std::vector<std::uint32_t> throttles;
  std::shared_ptr<const SlurmModel> slurm;  ///< null under the easy model

  /// By Entry::source: the jobs that the trace shows preempted, or held back by a throttle.
  std::unordered_map<std::uint32_t, JobTimeline> recorded_detours;
  /// By Entry::source: the start and end of every run of a job that the trace shows preempted.
  std::unordered_map<std::uint32_t, std::vector<std::pair<Time, Time>>> interrupted_runs;
  /// Jobs that became eligible before this are the warm-up, and count in no figure. Under the model
  /// of slurmctld the replay begins here, with the jobs that were really running.
  Time counted_from = 0;
  std::vector<std::pair<std::uint32_t, double>> usage_held;  ///< at the start, by association id

  Tally skipped;  ///< by the reader too
  std::vector<std::string> notes;
  std::vector<std::string> not_modelled;  ///< what the site uses and the replay leaves out

  /// Adds to `not_modelled`, once.
  void leave_out(const std::string& what);
  [[nodiscard]] bool counts(const Entry& job) const {
    return job.eligible >= counted_from && !job.unfinished;
  }

  [[nodiscard]] const Amount& need(const Entry& job) const { return shapes[job.allocated].amount; }
  /// What each second of the job costs, before its QOS's usage factor.
  [[nodiscard]] double billing(const Entry& job) const;

  /// The same, with only the jobs that became eligible in [from, until).
  [[nodiscard]] Workload between(Time from, Time until) const;
};

inline const TraceJob& source_of(const Trace& trace, const Workload::Entry& job) {
  const std::size_t finished = trace.jobs.size();
  return job.source < finished ? trace.jobs[job.source] : trace.running[job.source - finished];
}

/// Fails if no job can run on the site.
Result<Workload> fit(const Trace& trace, const ReplaySetup& site);

}  // namespace priority::replay

// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "priority/snapshot.h"
#include "priority/trace.h"
#include "replay/machine.h"

namespace priority {

inline constexpr const char* kQosWeightInVain =
    "PriorityWeightQOS has no effect until --qos gives QOS priorities";

/// A cluster to replay a trace on.
struct Site {
  std::shared_ptr<const Policy> policy;
  Tables tables;
  Accounting accounting;  ///< with no associations, shares are equal
  Cluster cluster;        ///< its TRES are the policy's; its QOS are ignored
  std::size_t default_partition = 0;
  /// The hardware. GPUs or memory that no node has are not limited.
  std::vector<Amount> nodes;
  /// Each partition's nodes. If empty, `nodes[0]` is the whole machine and every partition has it,
  /// those that only the trace names too; Cluster::nodes is then 0 if unknown.
  std::vector<std::vector<std::size_t>> members;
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
  struct alignas(64) Entry {  // one cache line
    Time submit = 0;
    Time eligible = 0;
    std::uint32_t source = 0;  ///< position in the trace
    std::uint32_t run = 0;
    std::uint32_t limit = 0;  ///< for formulas; 0 takes the partition's
    std::uint32_t plan = 0;   ///< how long the scheduler expects it to run; at least `run`
    std::uint32_t user = 0;
    std::uint32_t association = 0;  ///< id
    std::uint32_t payer = 0;
    std::uint32_t placement = 0;
    std::uint32_t pool = 0;
    std::uint32_t requested = 0;  ///< positions in `shapes`
    std::uint32_t allocated = 0;
    std::uint32_t traits = 0;
  };

  Context context;
  Machine machine;
  bool has_accounts = true;  ///< if not, users stand directly under the root
  std::vector<Entry> jobs;   ///< in the order that breaks ties: submit time, then id
  std::vector<Shape> shapes;
  std::vector<Placement> placements;
  std::vector<Payer> payers;
  std::vector<Traits> traits;
  Tally skipped;  ///< by the reader too
  std::vector<std::string> notes;

  [[nodiscard]] const Amount& need(const Entry& job) const { return shapes[job.allocated].amount; }
  /// What each second of the job costs, before its QOS's usage factor.
  [[nodiscard]] double billing(const Entry& job) const;

  /// The same, with only the jobs that became eligible in [from, until).
  [[nodiscard]] Workload between(Time from, Time until) const;
};

/// Fails if no job can run on the site.
Result<Workload> fit(const Trace& trace, const Site& site);

}  // namespace priority

// SPDX-License-Identifier: GPL-2.0-or-later
#include "tune/fingerprint.h"

#include <fmt/format.h>

#include "io/conf/slurm_conf.h"
#include "priority/calendar.h"
#include "replay/slurm/model.h"

namespace priority::tune {
namespace {

// Change a model's label whenever its results change, so that its saved trials are not used.
constexpr std::string_view kEasyModel = "1.0.0";
constexpr std::string_view kSlurmModel = "slurm 1";

// FNV-1a over the values as text.
class Digest {
 public:
  template <class... Values>
  void add(const Values&... values) {
    text_.clear();
    (fmt::format_to(std::back_inserter(text_), "{}\n", values), ...);
    for (const char c : text_) hash_ = (hash_ ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  }
  template <class Numbers>
  void add_all(const Numbers& numbers) {
    add(numbers.size());
    for (const auto number : numbers) add(+number);
  }
  void add_nodes(const site::NodeSet& nodes) {
    nodes.for_each([&](std::uint32_t node) { add(node); });
    add("");
  }
  void add_table(const Table* table) {
    if (table == nullptr) return;
    for (const Grant& row : table->grants())
      add(row.account, row.user, row.hours, row.start, row.end, row.months);
    for (const std::string& name : table->names()) {
      for (const std::string& column : table->columns()) {
        add(name, column, table->value(name, column));
        if (const std::string_view cell = table->text(name, column); !cell.empty()) add(cell);
      }
    }
  }
  [[nodiscard]] std::string text() const { return fmt::format("{:016x}", hash_); }

 private:
  std::string text_;
  std::uint64_t hash_ = 0xcbf29ce484222325;
};

void add_beginning_and_traits(const replay::Workload& workload, Digest& digest) {
  for (const auto& [association, usage] : workload.usage_held) digest.add(association, usage);
  const Policy& policy = *workload.context.policy;
  const bool reads_traits =
      (policy.needs() | policy.needs_of_charges()).any(Need::kOrigin | Need::kLabels);
  for (const replay::Workload::Entry& job : workload.jobs) {
    if (workload.counted_from != 0) digest.add(workload.counted_from, job.waited);
    if (!reads_traits) continue;
    const replay::Workload::Traits& traits = workload.traits[job.traits];
    digest.add(traits.reservation, traits.wckey, traits.interactive, traits.in_array);
  }
}

void add_model(const replay::SlurmModel& model, Digest& digest) {
  digest.add(model.settings.text(), model.leaves, model.leaves_by_cpus, model.clearing);
  for (const auto& [room, weight, leaf] : model.nodes) {
    digest.add(weight, leaf);
    digest.add_all(room.parts);
  }
  for (const auto& [nodes, least_loaded] : model.partitions) {
    digest.add(least_loaded);
    digest.add_nodes(nodes);
  }
  for (const auto& [rank, fate, worth, grace, reserves, preempts] : model.standings) {
    digest.add(rank, static_cast<int>(fate), worth, grace, reserves);
    digest.add_all(preempts);
  }
  for (const site::NodeSet& nodes : model.node_sets) digest.add_nodes(nodes);
  for (const auto& [room, whole, preemptor] : model.needs) {
    digest.add(whole, preemptor);
    digest.add_all(room.parts);
  }

  for (const auto& [partition, placement, nodes, short_nodes, usable, need, need_by_force,
                    charges] : model.demands) {
    digest.add(partition, placement, nodes, short_nodes, usable, need, need_by_force);
    for (const auto& [total, kind, enforced, cap, asked, held] : charges) {
      digest.add(total, static_cast<int>(kind), enforced, cap, asked, held);
    }
  }
}

}  // namespace

std::string fingerprint(const replay::Workload& workload, std::span<const Range> ranges,
                        const replay::ReplayPlan& plan) {
  const Context& context = workload.context;
  Digest digest;
  // Midnight stands for the time zone.
  digest.add(workload.slurm ? kSlurmModel : kEasyModel, midnight(workload.jobs[0].submit),
             context.cluster->cpus, context.cluster->nodes);
  Settings settings = context.policy->settings();
  for (const Range& range : ranges) {
    digest.add(range.key());
    range.set(settings, 0);
  }
  for (const auto& [key, value] : describe_settings(settings)) digest.add(key, value);
  for (const std::string& name : context.cluster->tres) digest.add(name);
  if (settings.policy_text) digest.add(*settings.policy_text);
  for (const TableKind& table : kTableKinds) digest.add_table((context.tables.*table.slot).get());
  for (const auto& [ledger, table] : context.tables.grants) digest.add_table(table.get());
  for (const Association& each : context.tree->associations()) {
    digest.add(each.id, each.parent, each.account, each.user, each.shares, each.use_parent,
               each.priority);
  }
  for (const auto& [partition, qos] : workload.placements) {
    digest.add(partition->name, partition->job_factor, partition->normalized, partition->tier,
               partition->max_time, qos->name, qos->priority, qos->normalized, qos->usage_factor);
    digest.add_all(partition->tres);
    digest.add_all(partition->billing_weights);
  }
  for (const replay::Pool& pool : workload.machine.pools) {
    digest.add(pool.capacity.cpus, pool.capacity.gpus, pool.capacity.memory);
    digest.add_all(pool.draws_on);
  }
  for (const replay::Workload::Shape& shape : workload.shapes) {
    digest.add(shape.amount.gpus, shape.size_nodes);
    digest.add_all(shape.tres);
  }
  for (const replay::Workload::Entry& job : workload.jobs) {
    digest.add(job.submit, job.eligible, job.run, job.limit, job.plan, job.user, job.association,
               job.placement, job.pool, job.requested, job.allocated);
  }
  add_beginning_and_traits(workload, digest);
  if (workload.slurm) {
    digest.add(plan.runs, plan.seed);
    add_model(*workload.slurm, digest);
    digest.add_all(workload.throttles);
    for (const replay::Workload::Entry& job : workload.jobs) {
      digest.add(job.kind, job.array, job.unfinished, workload.traits[job.traits].interactive);
    }
  }
  return digest.text();
}

}  // namespace priority::tune

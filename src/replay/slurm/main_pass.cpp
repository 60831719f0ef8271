// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/slurm/main_pass.h"

namespace priority::replay {

MainPass::MainPass(const Workload& workload, Backlog& backlog, Controller& controller)
    : workload_(workload),
      model_(*workload.slurm),
      backlog_(backlog),
      controller_(controller),
      in_partitions_(model_.nodes.size()),
      closed_nodes_(model_.nodes.size()) {
  for (const NodeSet& usable : model_.node_sets) in_partitions_ |= usable;
}

void MainPass::close(std::uint32_t partition) {
  closed_[partition] = 1;
  closed_nodes_ |= model_.partitions[partition].nodes;
}

Backlog::Step MainPass::visit(const Backlog::Waiting& waiting, Moment now, bool whole) {
  using enum Backlog::Step;
  const SchedulerSettings& settings = model_.settings;
  const Workload::Entry& job = workload_.jobs[waiting.job];
  const SlurmModel::Demand& demand = model_.demands[waiting.kind];
  if (settings.partition_job_depth > 0 &&
      depth_in_[demand.partition]++ >= settings.partition_job_depth) {
    cut_short_ = cut_short_ || started_ > 0;
    return kLeaveLane;
  }
  if ((!whole && depth_++ > settings.default_queue_depth) ||
      (settings.sched_max_job_start > 0 && started_ >= settings.sched_max_job_start)) {
    cut_short_ = true;
    return kStop;
  }
  // What holds this job back holds back its lane. But each job uses up depth, and an array once.
  const auto pass_over = whole || job.array != kNoIndex ? kLeaveLane : kLeave;
  if (closed_[demand.partition] != 0 || controller_.at_job_limit(waiting.job)) return pass_over;
  if (controller_.over_limit(waiting.job, now / kSecond)) return pass_over;

  scope_ = model_.node_sets[demand.usable];
  scope_ -= closed_nodes_;
  if (controller_.launch(waiting.job, scope_, now) == Controller::Launch::kStarted) {
    ++started_;
    return kTake;
  }
  if (settings.lets_reserve(waiting.priority, now / kSecond - job.eligible))
    close(demand.partition);
  return closed_nodes_.includes(in_partitions_) ? kStop : pass_over;
}

bool MainPass::run(Moment now, bool whole) {
  closed_nodes_.clear();
  closed_.assign(model_.partitions.size(), 0);
  depth_in_.assign(model_.partitions.size(), 0);
  depth_ = started_ = 0;
  cut_short_ = false;
  backlog_.walk(
      [&](std::uint32_t kind) {
        return whole && closed_[model_.demands[kind].partition] != 0 ? 0 : Backlog::kAnyPlan;
      },
      [&](const Backlog::Waiting& waiting, std::uint32_t) { return visit(waiting, now, whole); });
  return !cut_short_;
}

}  // namespace priority::replay

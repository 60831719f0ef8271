// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/slurm/controller.h"

#include <algorithm>

#include "replay/slurm/victims.h"

namespace priority::replay {

Controller::Controller(const Workload& workload, Priorities& priorities, Chance& chance)
    : workload_(workload),
      model_(*workload.slurm),
      priorities_(priorities),
      chance_(chance),
      occupancy_(model_),
      chooser_(model_),
      limiter_(model_),
      accruals_(workload, priorities),
      arrays_(workload.throttles.size()) {
  schedule_.starts.resize(workload.jobs.size());
}

bool Controller::at_job_limit(std::uint32_t job) const {
  const std::uint32_t array = workload_.jobs[job].array;
  const std::uint32_t throttle = array == kNoIndex ? 0 : workload_.throttles[array];
  return (throttle > 0 && arrays_[array].running >= throttle) ||
         !limiter_.allows_another_job(demand_of(job));
}

bool Controller::over_limit(std::uint32_t job, Time now) {
  const SlurmModel::Demand& demand = demand_of(job);
  if (demand.charges.empty()) return false;
  if (!limiter_.allows_resources(demand)) return true;
  if (!limiter_.allows_run_minutes(demand, workload_.jobs[job].plan, now)) {
    return time_may_help_ = true;
  }
  scratch_ = model_.node_sets[demand.usable];
  return limiter_.narrow(demand, scratch_) &&
         !scratch_.shares(occupancy_.readiness(demand.need).now, demand.nodes);
}

void Controller::record_start(std::uint32_t job, Time start) {
  const Workload::Entry& entry = workload_.jobs[job];
  if (schedule_.starts[job] != 0) {
    JobTimeline& timeline = schedule_.detours.at(job);
    timeline.lost += timeline.run;
    timeline.run = entry.run;
    timeline.end = start + entry.run;
    return;
  }
  schedule_.starts[job] = start;
  if (entry.array != kNoIndex && arrays_[entry.array].freed > entry.eligible) {
    schedule_.detours[job] = {arrays_[entry.array].freed, start, start + entry.run, entry.run};
  }
}

bool Controller::place(std::uint32_t job, const NodeSet& scope, Time start, Moment now) {
  const Workload::Entry& entry = workload_.jobs[job];
  const SlurmModel::Demand& demand = demand_of(job);
  const NodeSet& ready = occupancy_.readiness(demand.need).now;
  if (!scope.shares(ready, demand.nodes)) return false;
  scratch_ = scope;
  (scratch_ &= ready).for_each([&](std::uint32_t node) {
    chooser_.offers.push_back({node, occupancy_.free(node).cpus()});
  });
  Running& running = running_[job];
  running = {chooser_.choose(demand), start, 0, std::max(now, chance_.within(start + entry.run))};
  ends_.emplace(running.leaves, job);
  occupancy_.take(job, demand, running.nodes, start + entry.plan);
  limiter_.count(demand, running.nodes, start + entry.plan, 1);
  record_start(job, start);
  if (entry.array != kNoIndex) ++arrays_[entry.array].running;
  ++starts_;
  return true;
}

bool Controller::resume(std::uint32_t job, Time started, Moment now) {
  return place(job, model_.node_sets[demand_of(job).usable], started, now);
}

Controller::Launch Controller::launch(std::uint32_t job, NodeSet& scope, Moment now) {
  const SlurmModel::Demand& demand = demand_of(job);
  limiter_.narrow(demand, scope);
  if (place(job, scope, now / kSecond, now)) {
    accruals_.leave(job, now / kSecond);
    priorities_.start(job, now / kSecond);
    return Launch::kStarted;
  }
  if (demand.need_by_force == demand.need ||
      !scope.shares(occupancy_.readiness(demand.need_by_force).now, demand.nodes)) {
    return Launch::kNoRoom;
  }
  // Jobs that are on their way out come first, so that a second look claims no more.
  const auto order = [&](std::uint32_t victim) -> std::uint64_t {
    const SlurmModel::Demand& other = demand_of(victim);
    const std::uint64_t worth = model_.standings[other.placement].worth;
    return running_.at(victim).doomed ? 0 : worth << 32U | other.nodes;
  };
  for (const auto victim : choose_victims(model_, occupancy_, demand, scope, order, chooser_)) {
    preempt(victim, now);
  }
  return Launch::kPreempting;
}

void Controller::preempt(std::uint32_t job, Moment now) {
  Running& running = running_.at(job);
  if (std::exchange(running.doomed, true)) return;
  const Time killed = now / kSecond + model_.standings[demand_of(job).placement].grace;
  if (killed >= running.start + workload_.jobs[job].run) return;
  running.preempted = killed;
  running.leaves = std::max(now + 1, chance_.within(killed + model_.clearing));
  ends_.emplace(running.leaves, job);
}

Moment Controller::next_end() {
  for (; !ends_.empty(); ends_.pop()) {
    const auto found = running_.find(ends_.top().second);
    if (found != running_.end() && found->second.leaves == ends_.top().first) break;
  }
  return ends_.empty() ? kNoMoment : ends_.top().first;
}

std::optional<std::uint32_t> Controller::end_next() {
  const auto [moment, job] = ends_.top();
  ends_.pop();
  const Workload::Entry& entry = workload_.jobs[job];
  const SlurmModel::Demand& demand = demand_of(job);
  const Running running = std::move(running_.extract(job).mapped());
  occupancy_.release(job, running.nodes);
  limiter_.count(demand, running.nodes, running.start + entry.plan, -1);
  priorities_.finish(job, moment / kSecond);
  if (entry.array != kNoIndex &&
      arrays_[entry.array].running-- == workload_.throttles[entry.array]) {
    arrays_[entry.array].freed = moment / kSecond;
  }
  if (running.preempted == 0) return std::nullopt;
  JobTimeline& timeline =
      schedule_.detours.try_emplace(job, schedule_.of(workload_, job)).first->second;
  timeline.end = running.preempted;
  timeline.run = static_cast<std::uint32_t>(running.preempted - running.start);
  ++timeline.preemptions;
  const bool requeued =
      model_.standings[demand.placement].fate == SlurmModel::Standing::Fate::kRequeued &&
      !workload_.traits[entry.traits].interactive;
  return requeued ? std::optional(job) : std::nullopt;
}

}  // namespace priority::replay

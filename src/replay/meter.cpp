// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/meter.h"

#include <algorithm>
#include <utility>

namespace priority::replay {

Meter::Meter(const Workload& workload, const Context& context, Time begin)
    : workload_(workload), context_(context) {
  const Policy& policy = *context.policy;
  named_.advance(context_, Holder::kAssociation, {}, begin);
  ledger_.configure(policy);
  ledger_.set_tree(*workload.context.tree);
  for (const Workload::Payer& payer : workload.payers) {
    Run& run = accounts_.emplace_back().run;
    run.job_id = static_cast<std::uint32_t>(accounts_.size());
    run.rate.holder = {Holder::kAssociation, payer.association};
    run.rate.usage_factor = payer.usage_factor;
    run.rate.tres.resize(policy.tres().size());
  }
  if (!workload.usage_held.empty()) ledger_.advance({}, begin);
  for (const auto& [association, usage] : workload.usage_held) {
    ledger_.overwrite({Holder::kAssociation, association}, {&usage, 1});
  }
}

void Meter::start(const Workload::Entry& job, Time now, std::uint32_t restarts) {
  resize(job, 1, now);
  if (!has_named()) return;
  const auto [partition, qos] = workload_.placements[job.placement];
  const auto& counts = workload_.shapes[job.allocated].tres;
  const Workload::Traits& traits = workload_.traits[job.traits];
  running_[id_of(job)] = {{.job_id = id_of(job),
                           .start = now,
                           .submitted = now,
                           .rate = {{Holder::kAssociation, job.association},
                                    qos->id,
                                    0,
                                    qos->usage_factor,
                                    workload_.billing(job),
                                    std::vector<double>(counts.begin(), counts.end())}},
                          {partition->name,
                           "",
                           "",
                           traits.reservation,
                           traits.wckey,
                           job.time_limit(),
                           0,
                           restarts,
                           0,
                           traits.interactive,
                           traits.in_array,
                           {}}};
}

void Meter::finish(const Workload::Entry& job, Time now) {
  resize(job, -1, now);
  if (!has_named()) return;
  Run& run = ended_.emplace_back(std::move(running_.extract(id_of(job)).mapped())).run;
  run.state = Run::State::kFinished;
  run.until = now;
  run.seconds = now - run.start;
}

std::vector<LedgerUsage> Meter::named_usage_at(Time now) {
  std::vector<DetailedRun> runs = std::exchange(ended_, {});
  for (auto& [id, each] : running_) {
    each.run.until = now;
    each.run.seconds = now - each.run.start;
    runs.push_back(each);
  }
  named_.advance(context_, Holder::kAssociation, runs, now);
  named_.forget_runs([&](std::uint32_t id) { return !running_.contains(id); });
  return named_.usage(*context_.policy, *context_.tree, Holder::kAssociation);
}

void Meter::resize(const Workload::Entry& job, int change, Time now) {
  Account& account = accounts_[job.payer];
  Rate& rate = account.run.rate;
  account.jobs += change;
  // Exactly 0 when idle, whatever rounding has left.
  rate.billing = account.jobs == 0 ? 0 : rate.billing + change * workload_.billing(job);
  const auto& counts = workload_.shapes[job.allocated].tres;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    rate.tres[i] += change * static_cast<double>(counts[i]);
  }
  rate.tres[kBilling] = rate.billing;
  if (account.run.start == 0) account.run.start = now;
  account.run.resized = now;
  sight(account, now);
}

void Meter::sight(Account& account, Time now) {
  if (account.sighting == kNoIndex || account.run.until != now) account.sighting = count_++;
  account.run.until = now;
  account.run.seconds = now - account.run.start;
  sightings_.resize(std::max(sightings_.size(), count_));
  sightings_[account.sighting] = account.run;
}

Usage Meter::usage_at(Time now) {
  for (Account& account : accounts_) {
    if (account.jobs > 0) sight(account, now);
    account.sighting = kNoIndex;
  }
  ledger_.advance(std::span(sightings_).first(count_), now);
  count_ = 0;
  const Tree& tree = *context_.tree;
  Usage usage = ledger_.usage(tree);
  // The ledger has one run for all of a payer's jobs.
  if (!usage.running_jobs.empty()) {
    usage.running_jobs.assign(tree.size(), 0);
    for (const Account& account : accounts_) {
      usage.running_jobs[tree.find(account.run.rate.holder.id)] += account.jobs;
    }
  }
  if (has_named()) usage.named = named_usage_at(now);
  return usage;
}

}  // namespace priority::replay

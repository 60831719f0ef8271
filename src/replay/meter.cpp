// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/meter.h"

#include <algorithm>

namespace priority {

Meter::Meter(const Workload& workload, const Policy& policy, Time begin) : workload_(workload) {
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
  return ledger_.usage(*workload_.context.tree);
}

}  // namespace priority

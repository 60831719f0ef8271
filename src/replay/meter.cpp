// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/meter.h"

namespace priority::replay {

Meter::Meter(const Workload& workload, const Context& context, Time begin)
    : workload_(workload), context_(context) {
  books_.advance(begin);
  books_.configure(*context.policy);
  for (const auto& [association, usage] : workload.usage_held) {
    books_.book({}).overwrite({Holder::kAssociation, association}, {&usage, 1});
  }
}

void Meter::start(const Workload::Entry& job, Time now, std::uint32_t restarts) {
  const auto [partition, qos] = workload_.placements[job.placement];
  const auto& counts = workload_.shapes[job.allocated].tres;
  Run run{.job_id = id_of(job), .start = now, .until = now, .submitted = now, .rate = {}};
  run.rate = {{Holder::kAssociation, job.association},
              0,
              0,
              qos->usage_factor,
              workload_.billing(job),
              std::vector<double>(counts.begin(), counts.end())};
  run.rate.tres[kBilling] = run.rate.billing;
  RunDetails details;
  if (!context_.policy->parameters().ledgers.empty()) {
    const Workload::Traits& traits = workload_.traits[job.traits];
    run.rate.qos = qos->id;
    details.partition = partition->name;
    details.reservation = traits.reservation;
    details.wckey = traits.wckey;
    details.time_limit = job.time_limit();
    details.restarts = restarts;
    details.interactive = traits.interactive;
    details.in_array = traits.in_array;
  }
  runs_.see(books_, run, details);
}

void Meter::finish(const Workload::Entry& job, Time now) { runs_.end_at(books_, id_of(job), now); }

Usage Meter::settle(Books& books, OpenRuns& runs, Time now) const {
  Pricer pricer(context_, books);
  runs.settle(books, pricer, now);
  runs.take_receipts();
  Usage usage = books.usage(*context_.policy, *context_.tree, Holder::kAssociation);
  if (context_.policy->has_grants()) {
    grants_.add_balances(context_, books, Holder::kAssociation, day_of(now), {}, usage);
  }
  return usage;
}

Usage Meter::usage_at(Time now) { return settle(books_, runs_, now); }

Usage Meter::usage_ahead(Time time) const {
  Books books = books_;
  OpenRuns runs = runs_.unsettled();
  return settle(books, runs, time);
}

}  // namespace priority::replay

// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/delivery/prices.h"

#include <algorithm>

#include "io/format.h"
#include "priority/text.h"

namespace priority::inline analysis {
namespace {

// A job that names no partition ran in the default one, and a partition that is gone had DEFAULT's.
const std::string& billing_weights_of(const SlurmConf& conf, const std::string& partition) {
  for (const ConfPartition& each : conf.partitions) {
    if (partition.empty() ? each.is_default : equals_ignoring_case(each.name, partition)) {
      return each.billing_weights;
    }
  }
  return conf.partition_defaults.billing_weights;
}

}  // namespace

Result<PastPrices> PastPrices::of(const SitePast& past, const std::string& tres) {
  const Trace& trace = past.trace;
  if (!past.payments.empty()) return PastPrices(past, kBilling);
  std::vector<std::string> held;
  for (std::size_t at = 0; at < trace.tres.size(); ++at) {
    const auto has_some = [&](const auto& counts) { return counts[at] > 0; };
    if (std::any_of(trace.resources.begin(), trace.resources.end(), has_some)) {
      held.push_back(trace.tres[at]);
    }
  }
  const bool is_held = find_tres(held, tres).has_value();
  if (!equals_ignoring_case(tres, "billing")) {
    if (is_held) return PastPrices(past, find_tres(trace.tres, tres).value_or(kCpu));
    return failure("no job of the trace held " + quote(tres) + "; they held " + join(held));
  }
  PastPrices prices(past, is_held ? kBilling : kCpu);
  prices.has_billing_ = is_held;
  if (is_held && std::ranges::all_of(trace.jobs, &TraceJob::tells_tres) &&
      std::ranges::all_of(trace.running, &TraceJob::tells_tres)) {
    return prices;
  }
  return prices.find_weights().map([&] { return std::move(prices); });
}

Result<void> PastPrices::find_weights() {
  const SlurmConf& conf = past_->conf;
  const Trace& trace = past_->trace;
  weights_.resize(trace.partitions.size());
  for (std::size_t at = 0; at < weights_.size(); ++at) {
    const auto given =
        parse_tres_weights(billing_weights_of(conf, trace.partitions[at]), conf.tres);
    if (!given) return failure("TRESBillingWeights: " + given.error());
    if (given->empty()) continue;
    tres_ = kBilling;
    has_weights_ = true;
    for (const std::string& name : trace.tres) {
      const auto known = find_tres(conf.tres, name);
      weights_[at].push_back(known ? (*given)[*known] : 0);
    }
  }
  if (tres_ != kBilling) weights_.clear();
  return {};
}

double PastPrices::rate(const TraceJob& job) const {
  if (!past_->payments.empty()) {
    const SitePast::Payment& paid = past_->payments[job.line];
    return paid.refunded ? 0 : paid.rate;
  }
  const auto& counts = past_->trace.resources[job.allocated];
  if (!works_out(job)) return tres_amount(counts[tres_]);
  return billing(counts, weights_[job.partition], past_->trace.tres, past_->conf.settings.flags);
}

}  // namespace priority::inline analysis

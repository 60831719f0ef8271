// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/pricer.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/scoring/scored_row.h"

namespace priority {
namespace {

std::vector<std::uint64_t> counts_of(const Rate& rate, std::size_t size) {
  std::vector<std::uint64_t> counts(std::max(rate.tres.size(), size));
  std::ranges::transform(rate.tres, counts.begin(), [](double amount) {
    return static_cast<std::uint64_t>(amount > 0 ? std::min(amount, kDearest) : 0);
  });
  return counts;
}

}  // namespace

const Partition* Pricer::partition_of(const Receipt& receipt) const {
  const auto& all = context_.cluster->partitions;
  const auto found = std::ranges::find(all, receipt.details.partition, &Partition::name);
  return found != all.end() ? &*found : nullptr;
}

const Qos* Pricer::qos_of(const Receipt& receipt) const {
  const auto& all = context_.cluster->qos;
  const auto found = std::ranges::find(all, receipt.rate.qos, &Qos::id);
  return found != all.end() ? &*found : nullptr;
}

void Pricer::name(Receipt& receipt) const {
  if (const Qos* qos = qos_of(receipt)) receipt.details.qos = qos->name;
  const Holder holder = receipt.rate.holder;
  const std::uint32_t at = context_.tree->find(holder.id);
  if (at == kNoIndex || !context_.tree->node(at).is_user()) return;
  receipt.details.user = (*context_.tree)[at].user;
  if (holder.kind == Holder::kAssociation) receipt.details.account = (*context_.tree)[at].account;
}

bool Pricer::can_price(const LedgerRule& rule, const Receipt& receipt) {
  const Formula& charge = rule.charge;
  const auto reads_text = [&](TextVariable variable) {
    return std::ranges::any_of(charge.inputs(), [&](const Input& input) {
      return std::ranges::count(input.sides, variable, &Text::kind) > 0;
    });
  };
  return !(receipt.has(Receipt::kLacksTres) &&
           (charge.reads(Variable::kTres) || charge.reads(Variable::kMemGb))) &&
         !(receipt.has(Receipt::kLacksReservation) && reads_text(TextVariable::kReservation)) &&
         !(receipt.has(Receipt::kLacksWckey) && reads_text(TextVariable::kWckey)) &&
         !(receipt.has(Receipt::kLacksOrigin) && charge.reads(Variable::kInteractive));
}

Price Pricer::price(const LedgerRule& rule, const Receipt& receipt, const Rate& rate) {
  if (!snapshot_) snapshot_ = Snapshot(context_, Snapshot::TablesOnly{});
  const RunDetails& details = receipt.details;
  const std::vector<std::uint64_t> counts = counts_of(rate, kNode + 1);
  Job job;
  job.id = receipt.job_id;
  job.association = books_.heir(rate.holder).id;
  job.size_cpus = static_cast<std::uint32_t>(counts[kCpu]);
  job.size_nodes = static_cast<std::uint32_t>(counts[kNode]);
  job.restarts = details.restarts;
  job.site_factor = details.site_factor;
  job.deadline = details.deadline;
  job.time_limit = details.time_limit;
  job.tres = counts;
  job.reservation = details.reservation;
  job.wckey = details.wckey;
  job.interactive = details.interactive;
  job.in_array = details.in_array;
  const Tree& tree = *context_.tree;
  const std::uint32_t at = tree.find(job.association);
  if (at == kNoIndex || !tree.node(at).is_user()) job.user = details.user;
  if (at == kNoIndex || rate.holder.kind == Holder::kUser || tree[at].account != details.account) {
    job.account = details.account;
  }

  // A partition or a QOS may have been removed since the run began.
  Partition named_partition;
  Qos named_qos;
  Placement row{partition_of(receipt), qos_of(receipt)};
  if (row.partition == nullptr) {
    named_partition.name = details.partition;
    row.partition = &named_partition;
  }
  if (row.qos == nullptr && !details.qos.empty()) {
    named_qos.name = details.qos;
    row.qos = &named_qos;
  }
  Price price{rule.name, snapshot_->rate(rule, {job, row, at, receipt.start, kNoIndex, &rate}), 1,
              rule.per_partition};
  if (rule.grants.empty()) return price;
  // A day on record stays, since whoever prices the run again may be in another time zone.
  price.day = receipt.price_in(rule.name).value_or(Price()).day;
  if (price.day == 0) price.day = std::max<Day>(day_of(receipt.start), 1);
  return price;
}

std::optional<double> Pricer::billing_today(const Receipt& receipt) const {
  const Partition* partition = partition_of(receipt);
  if (partition == nullptr) return std::nullopt;
  const Policy& policy = *context_.policy;
  return billing(counts_of(receipt.rate, policy.tres().size()), partition->billing_weights,
                 policy.tres(), policy.settings().flags);
}

void Pricer::reprice(Receipt& receipt, std::span<const std::string> ledgers) {
  const Rate& recorded = receipt.rate;
  const Price paid = receipt.price_in(kMainLedger).value_or(Price());
  Rate today = recorded;
  today.billing =
      receipt.has(Receipt::kLacksTres) ? paid.rate : billing_today(receipt).value_or(paid.rate);
  // Slurm adds the same terms up in another order.
  if (std::abs(today.billing - recorded.billing) <= 1e-9 * recorded.billing) {
    today.billing = recorded.billing;
  } else if (today.tres.size() > kBilling) {
    today.tres[kBilling] = std::floor(today.billing);
  }
  const Qos* qos = qos_of(receipt);
  today.usage_factor = qos != nullptr ? qos->usage_factor : paid.factor;

  for (const std::string& ledger : ledgers) {
    if (ledger == kMainLedger || ledger == kQosLedger) {
      std::erase_if(receipt.prices, [&](const Price& each) { return each.ledger == ledger; });
      if (today.billing == recorded.billing && today.usage_factor == recorded.usage_factor)
        continue;
      receipt.set_price({ledger, today.billing, today.usage_factor});
      continue;
    }
    const auto rule = std::ranges::find(rules(), ledger, &LedgerRule::name);
    if (rule == rules().end() || !can_price(*rule, receipt)) continue;
    Price fresh = price(*rule, receipt, today);
    if (!std::isnan(fresh.rate) || !receipt.price_in(ledger)) receipt.set_price(std::move(fresh));
  }
}

}  // namespace priority

// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/usage/counters.h"

#include <numeric>

namespace priority::plugin {
namespace {

template <class Counters>
void increase(Counters& usage, std::span<const double> values) {
  usage.usage_raw += values[kRawCounter];
  usage.grp_used_wall += values[kWallCounter];
  const auto tres = tres_of(usage);
  for (std::size_t i = 0; i < std::min(tres.size(), values.size() - kFirstTresCounter); ++i) {
    tres[i] += values[kFirstTresCounter + i];
  }
}

template <class Counters>
long double sum_of(const Counters& usage) {
  const auto tres = tres_of(usage);
  return std::accumulate(tres.begin(), tres.end(), usage.usage_raw);
}

slurmdb_assoc_rec_t* find_association(std::uint32_t id) {
  if (assoc_mgr_root_assoc == nullptr) return nullptr;
  slurmdb_assoc_rec_t wanted{};
  wanted.id = id;
  slurmdb_assoc_rec_t* found = nullptr;
  assoc_mgr_fill_in_assoc(acct_db_conn, &wanted, 0, &found, true);
  return found;
}

}  // namespace

slurmdb_assoc_usage_t& make_own_usage(slurmdb_assoc_rec_t& record) {
  if (own_usage(record) == nullptr) {
    record.leaf_usage = slurmdb_create_assoc_usage(static_cast<int>(g_tres_count));
  }
  return *own_usage(record);
}

bool has_counters(Holder holder) {
  return holder.kind != Holder::kAssociation || holder.id == 0 ||
         find_association(holder.id) != nullptr;
}

void add_to_counters(const Books::Counters& charge) {
  if (charge.holder.kind == Holder::kQos) {
    for_each<slurmdb_qos_rec_t>(assoc_mgr_qos_list, [&](slurmdb_qos_rec_t& qos) {
      if (qos.id == charge.holder.id) increase(*qos.usage, charge.values);
    });
  }
  if (charge.holder.kind != Holder::kAssociation) return;
  slurmdb_assoc_rec_t* record = find_association(charge.holder.id);
  if (record != nullptr && record->user == nullptr)
    increase(make_own_usage(*record), charge.values);
  for (; record != nullptr; record = record->usage->parent_assoc_ptr) {
    increase(*record->usage, charge.values);
  }
}

CounterSums CounterSums::read() {
  CounterSums sums;
  if (assoc_mgr_root_assoc == nullptr) return sums;
  sums.root = sum_of(*assoc_mgr_root_assoc->usage);
  sums.associations = list_count(assoc_mgr_assoc_list);
  for_each<slurmdb_qos_rec_t>(
      assoc_mgr_qos_list, [&](const slurmdb_qos_rec_t& qos) { sums.qos += sum_of(*qos.usage); });
  return sums;
}

}  // namespace priority::plugin

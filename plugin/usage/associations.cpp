// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/usage/associations.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "plugin/jobs/prefetch.h"
#include "plugin/slurm/locks.h"

namespace priority::plugin {
namespace {

// Associations and QOS keep usage in different structs with the same three members.

// Slurm does not lengthen the array in an account's leaf_usage when a TRES is added.
template <class Counters>
std::span<long double> tres_of(const Counters& usage) {
  if (usage.usage_tres_raw == nullptr) return {};
  const std::size_t allocated = xsize(usage.usage_tres_raw) / sizeof(long double);
  return {usage.usage_tres_raw, std::min<std::size_t>(allocated, g_tres_count)};
}

bool is_zero(const auto& counters) {
  return std::all_of(counters.begin(), counters.end(), [](auto each) { return each == 0; });
}

template <class Counters>
void store(Counters& usage, std::span<const double> values) {
  const bool stays_empty = usage.usage_raw == 0 && usage.grp_used_wall == 0 && is_zero(values) &&
                           is_zero(tres_of(usage));
  if (stays_empty) return;
  usage.usage_raw = values[kRawCounter];
  usage.grp_used_wall = values[kWallCounter];
  std::copy_n(values.begin() + kFirstTresCounter, tres_of(usage).size(), usage.usage_tres_raw);
}

template <class Counters>
void increase(Counters& usage, std::span<const double> values) {
  usage.usage_raw += values[kRawCounter];
  usage.grp_used_wall += values[kWallCounter];
  const auto tres = tres_of(usage);
  for (std::size_t i = 0; i < std::min(tres.size(), values.size() - kFirstTresCounter); ++i) {
    tres[i] += values[kFirstTresCounter + i];
  }
}

// An account's own usage is that of the users who were removed from it.
slurmdb_assoc_usage_t* own_usage(const slurmdb_assoc_rec_t& record) {
  return record.user != nullptr ? record.usage : record.leaf_usage;
}

slurmdb_assoc_usage_t& make_own_usage(slurmdb_assoc_rec_t& record) {
  if (own_usage(record) == nullptr) {
    record.leaf_usage = slurmdb_create_assoc_usage(static_cast<int>(g_tres_count));
  }
  return *own_usage(record);
}

// RawUsage=0 clears a debit of one TRES too, though there was no RawUsage to clear.
bool has_lost_tres(const Ledger& ledger, Holder holder, const slurmdb_assoc_usage_t& usage) {
  const std::uint32_t at = ledger.find(holder);
  if (at == kNoIndex || usage.usage_raw != 0) return false;
  const auto ours = ledger.counters(at).subspan(kFirstTresCounter);
  // Slurm's own files drop what is under a second.
  return std::ranges::any_of(ours, [](double each) { return each >= 1; }) &&
         is_zero(tres_of(usage));
}

bool agree(double a, double b) { return std::abs(a - b) <= 1e-12 * std::abs(a); }

std::uint32_t parent_of(const slurmdb_assoc_rec_t& record) {
  return &record == assoc_mgr_root_assoc ? kNoParent : record.parent_id;
}

std::uint32_t priority_of(const slurmdb_assoc_rec_t& record) {
  return record.priority < NO_VAL ? record.priority : 0;
}

Association copy_association(const slurmdb_assoc_rec_t& record) {
  return {record.id,
          parent_of(record),
          std::string(text(record.acct)),
          std::string(text(record.user)),
          std::string(text(record.partition)),
          static_cast<double>(record.shares_raw),
          record.shares_raw == SLURMDB_FS_USE_PARENT,
          priority_of(record)};
}

void store_standing(slurmdb_assoc_usage_t& usage, const Standing& standing, bool root,
                    bool fair_tree) {
  usage.shares_norm = standing.norm_shares;
  usage.usage_efctv = standing.effective_usage;
  usage.fs_factor = standing.fairshare;
  if (!root) usage.usage_norm = standing.norm_usage;
  // sshare leaves NO_VAL blank.
  usage.level_fs = !std::isnan(standing.level_fs) ? standing.level_fs : (fair_tree ? NO_VAL : 0);
}

slurmdb_assoc_rec_t* find_association(std::uint32_t id) {
  if (assoc_mgr_root_assoc == nullptr) return nullptr;
  slurmdb_assoc_rec_t wanted{};
  wanted.id = id;
  slurmdb_assoc_rec_t* found = nullptr;
  assoc_mgr_fill_in_assoc(acct_db_conn, &wanted, 0, &found, true);
  return found;
}

void prefetch_record(const void* record) {
  using Record = slurmdb_assoc_rec_t;
  prefetch_fields<Cache::kSecond, offsetof(Record, acct), offsetof(Record, id),
                  offsetof(Record, leaf_usage), offsetof(Record, parent_id),
                  offsetof(Record, priority), offsetof(Record, usage), offsetof(Record, user)>(
      record);
}

void prefetch_usage(const void* usage) {
  using Counters = slurmdb_assoc_usage_t;
  prefetch_fields<Cache::kSecond, offsetof(Counters, grp_used_wall),
                  offsetof(Counters, shares_norm), offsetof(Counters, usage_raw),
                  offsetof(Counters, usage_tres_raw), offsetof(Counters, level_fs)>(usage);
}

}  // namespace

void Associations::list_records() {
  records_.clear();
  for_each<slurmdb_assoc_rec_t>(assoc_mgr_assoc_list,
                                [&](slurmdb_assoc_rec_t& record) { records_.push_back(&record); });
}

void Associations::note(Holder holder, const Ledger& ledger, double raw, double wall,
                        std::span<const long double> tres, double subtree) {
  const std::uint32_t at = ledger.find(holder);
  if (at != kNoIndex && !compare_all_ && agree(raw, ledger.counters(at)[kRawCounter]) &&
      agree(wall, ledger.counters(at)[kWallCounter])) {
    return;
  }
  auto& counters = differences_.emplace_back(Difference{holder, {raw, wall}, subtree}).counters;
  counters.insert(counters.end(), tres.begin(), tres.end());
}

bool Associations::read(Ledger& ledger, const Cluster& cluster, ShareSource source,
                        Authority authority) {
  std::vector<Association> changed;
  seen_.clear();
  differences_.clear();
  {
    const AssociationLock lock(AssociationLock::kWorker,
                               {.assoc = READ_LOCK, .qos = READ_LOCK, .tres = READ_LOCK});
    if (assoc_mgr_root_assoc == nullptr) return false;
    if (g_tres_count != cluster.tres.size()) throw std::runtime_error("the TRES changed under it");
    list_records();
    bool same = records_.size() == tree_->size() && source == tree_->source();
    for (std::size_t i = 0; i < records_.size(); ++i) {
      if (i + 2 * kLookAhead < records_.size()) prefetch_record(records_[i + 2 * kLookAhead]);
      if (i + kLookAhead < records_.size()) {
        const slurmdb_assoc_rec_t& coming = *records_[i + kLookAhead];
        prefetch_usage(coming.usage);
        prefetch(coming.user);
      }
      const slurmdb_assoc_rec_t& record = *records_[i];
      same = same && is_in_tree(record);
      const slurmdb_assoc_usage_t* own = own_usage(record);
      Seen& seen = seen_.emplace_back();
      seen = {{Holder::kAssociation, record.id}, 0, 0, record.usage, record.usage->usage_tres_raw};
      if (has_lost_tres(ledger, seen.holder, own != nullptr ? *own : *record.usage)) {
        seen.wall = own != nullptr ? own->grp_used_wall : 0;
        differences_.push_back({seen.holder, {0, seen.wall}, 0});
      } else if (own != nullptr) {
        seen.raw = static_cast<double>(own->usage_raw);
        seen.wall = own->grp_used_wall;
        note(seen.holder, ledger, seen.raw, seen.wall, tres_of(*own), 0);
      } else {
        note(seen.holder, ledger, 0, 0, {}, static_cast<double>(record.usage->usage_raw));
      }
    }
    for (std::size_t i = 0; !same && i < records_.size(); ++i) {
      changed.push_back(copy_association(*records_[i]));
    }
    for_each<slurmdb_qos_rec_t>(assoc_mgr_qos_list, [&](const slurmdb_qos_rec_t& qos) {
      const Seen& seen = seen_.emplace_back(Seen{{Holder::kQos, qos.id},
                                                 static_cast<double>(qos.usage->usage_raw),
                                                 qos.usage->grp_used_wall});
      note(seen.holder, ledger, seen.raw, seen.wall, tres_of(*qos.usage), 0);
    });
  }

  if (authority == Authority::kLedger) {
    std::erase_if(differences_,
                  [&](const Difference& each) { return ledger.find(each.holder) != kNoIndex; });
  }
  if (!changed.empty()) {
    tree_ = std::make_shared<Tree>(std::move(changed), source);
    ledger.set_tree(*tree_);
  }
  ledger.set_qos(cluster.qos);
  for (const Difference& each : differences_) {
    // When slurmdbd comes back, Slurm keeps an account's total but forgets its own part of it.
    const double own = ledger.counters(ledger.row(each.holder))[kRawCounter];
    if (!(own > 0 && each.subtree >= own)) ledger.overwrite(each.holder, each.counters);
  }
  compare_all_ = false;
  return true;
}

bool Associations::is_in_tree(const slurmdb_assoc_rec_t& record) const {
  const std::uint32_t at = tree_->find(record.id);
  if (at == kNoIndex) return false;
  const Association& known = (*tree_)[at];
  // A user can be renamed; an account or a partition cannot.
  return known.parent == parent_of(record) && known.shares == record.shares_raw &&
         known.priority == priority_of(record) && known.user == text(record.user);
}

void Associations::total(const Ledger& ledger) {
  const Tree& tree = *tree_;
  const std::size_t width = ledger.width();
  account_slot_.resize(tree.size());
  std::uint32_t accounts = 0;
  for (std::uint32_t at = 0; at < tree.size(); ++at) {
    account_slot_[at] = tree.node(at).is_user() ? kNoIndex : accounts++;
  }
  account_totals_.assign(accounts * width, 0);
  const auto add = [&](std::uint32_t account, const double* values) {
    double* sums = &account_totals_[account_slot_[account] * width];
    for (std::size_t i = 0; i < width; ++i) sums[i] += values[i];
  };
  for (std::uint32_t at = tree.size(); at-- > 0;) {
    const Tree::Node& node = tree.node(at);
    const std::uint32_t row = ledger.find({Holder::kAssociation, tree[at].id});
    if (row != kNoIndex) add(tree.account_of(at), ledger.counters(row).data());
    if (at > 0 && !node.is_user()) add(node.parent, &account_totals_[account_slot_[at] * width]);
  }
}

Associations::Written Associations::write(const Ledger& ledger, const Snapshot& snapshot) {
  if (g_tres_count != ledger.state().tres.size()) return Written::kNone;
  const bool fair_tree = snapshot.policy().algorithm() == Algorithm::kFairTree;
  bool all = true;
  std::size_t next = 0;
  // The ledger's counters for a record, unless it is new or has changed since read().
  const auto counters_for = [&](Holder holder, const auto* own) -> std::span<const double> {
    if (next >= seen_.size() || seen_[next].holder != holder) {
      next = static_cast<std::size_t>(
          std::find_if(seen_.begin(), seen_.end(),
                       [&](const Seen& each) { return each.holder == holder; }) -
          seen_.begin());
    }
    const std::uint32_t row = ledger.find(holder);
    const Seen* seen = next < seen_.size() ? &seen_[next++] : nullptr;
    if (seen != nullptr && row != kNoIndex &&
        seen->raw == (own != nullptr ? static_cast<double>(own->usage_raw) : 0) &&
        seen->wall == (own != nullptr ? own->grp_used_wall : 0)) {
      return ledger.counters(row);
    }
    all = false;
    return {};
  };

  list_records();
  for (std::size_t i = 0; i < records_.size(); ++i) {
    if (const std::size_t ahead = i + kLookAhead; ahead < std::min(records_.size(), seen_.size())) {
      prefetch_record(records_[ahead]);
      prefetch_usage(seen_[ahead].usage);
      prefetch_bytes(seen_[ahead].tres, g_tres_count * sizeof(long double));
    }
    slurmdb_assoc_rec_t& record = *records_[i];
    const auto own = counters_for({Holder::kAssociation, record.id}, own_usage(record));
    const std::uint32_t at = tree_->find(record.id);
    if (own.empty() || at == kNoIndex) continue;
    if (own_usage(record) != nullptr || !is_zero(own)) {
      store(make_own_usage(record), own);
    }
    if (account_slot_[at] != kNoIndex) {
      store(*record.usage, {&account_totals_[account_slot_[at] * own.size()], own.size()});
    }
    store_standing(*record.usage, snapshot.standing(at), at == 0, fair_tree);
  }
  for_each<slurmdb_qos_rec_t>(assoc_mgr_qos_list, [&](slurmdb_qos_rec_t& qos) {
    const auto own = counters_for({Holder::kQos, qos.id}, qos.usage);
    if (!own.empty()) store(*qos.usage, own);
  });
  return all ? Written::kAll : Written::kSome;
}

bool has_counters(Holder holder) {
  return holder.kind != Holder::kAssociation || holder.id == 0 ||
         find_association(holder.id) != nullptr;
}

void add_to_counters(const Ledger::Charge& charge) {
  if (charge.holder.kind == Holder::kQos) {
    for_each<slurmdb_qos_rec_t>(assoc_mgr_qos_list, [&](slurmdb_qos_rec_t& qos) {
      if (qos.id == charge.holder.id) increase(*qos.usage, charge.counters);
    });
  }
  if (charge.holder.kind != Holder::kAssociation) return;
  slurmdb_assoc_rec_t* record = find_association(charge.holder.id);
  if (record != nullptr && record->user == nullptr)
    increase(make_own_usage(*record), charge.counters);
  for (; record != nullptr; record = record->usage->parent_assoc_ptr) {
    increase(*record->usage, charge.counters);
  }
}

}  // namespace priority::plugin

// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/usage/associations.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <thread>

#include "plugin/jobs/prefetch.h"
#include "plugin/slurm/locks.h"
#include "plugin/usage/counters.h"
#include "plugin/usage/run_minute_counters.h"

namespace priority::plugin {
namespace {

// RawUsage=0 clears a debit of one TRES too, though there was no RawUsage to clear.
bool has_lost_tres(const Book& main, Holder holder, const slurmdb_assoc_usage_t& usage) {
  const std::uint32_t at = usage.usage_raw == 0 ? main.find(holder) : kNoIndex;
  if (at == kNoIndex) return false;
  const auto ours = main.counters(at).subspan(kFirstTresCounter);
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

// Brings `records_` up to date as far as `end`, and the look ahead from there. Returns whether
// Slurm's list is as long as it was, and still begins with the `visited` records.
bool Associations::list_records(std::size_t count, std::size_t visited, std::size_t end) {
  bool same = visited == 0 || count == records_.size();
  records_.resize(count);
  std::size_t at = 0;
  for_each<slurmdb_assoc_rec_t>(assoc_mgr_assoc_list, [&](slurmdb_assoc_rec_t& record) {
    same &= std::exchange(records_.at(at), &record) == &record || at >= visited;
    return ++at <= end + kLookAhead;
  });
  return same;
}

// Calls `visit(first, end)` under the lock for one slice of `records_` after another. If Slurm's
// list changes between two, it starts again and takes all at once. `visit` returns where to go on,
// or kNoIndex to stop. Returns false if it has stopped.
template <class Visit>
bool Associations::in_slices(AssociationLock::Levels levels, Visit visit) {
  constexpr std::size_t kOneSlice = 12000;
  for (std::size_t next = 0;; std::this_thread::sleep_for(std::chrono::microseconds(50))) {
    const AssociationLock lock(AssociationLock::kWorker, levels);
    const auto count = static_cast<std::size_t>(
        assoc_mgr_assoc_list != nullptr ? list_count(assoc_mgr_assoc_list) : 0);
    // Each hold walks the list up to its slice, which is how it knows that the records are still
    // there. So the slices shrink, and all holds take about as long.
    const std::size_t left = count - std::min(next, count);
    std::size_t end = count <= kOneSlice ? count : std::min(count, next + (left + count / 12) / 6);
    if (!list_records(count, next, end)) list_records(count, next = 0, end = count);
    next = visit(next, end);
    if (next >= count) return next != kNoIndex;
  }
}

void Associations::note(const Book& book, const Seen& seen, std::span<const long double> tres,
                        double subtree) {
  const std::uint32_t at = book.find(seen.holder);
  if (at != kNoIndex && !compare_all_ && agree(seen.raw, book.counters(at)[kRawCounter]) &&
      agree(seen.wall, book.counters(at)[kWallCounter])) {
    return;
  }
  auto& values = found_.emplace_back(Found{{seen.holder, {seen.raw, seen.wall}}, subtree}).values;
  values.insert(values.end(), tres.begin(), tres.end());
}

void Associations::compare(const Book& main, const slurmdb_assoc_rec_t& record) {
  const slurmdb_assoc_usage_t* own = own_usage(record);
  Seen& seen = seen_.emplace_back();
  seen = {{Holder::kAssociation, record.id}, 0, 0, record.usage, record.usage->usage_tres_raw};
  if (own != nullptr) {
    seen.raw = static_cast<double>(own->usage_raw);
    seen.wall = own->grp_used_wall;
  }
  if (has_lost_tres(main, seen.holder, own != nullptr ? *own : *record.usage)) {
    found_.push_back({{seen.holder, {0, seen.wall}}});
  } else if (own != nullptr) {
    note(main, seen, tres_of(*own), 0);
  } else {
    note(main, seen, {}, static_cast<double>(record.usage->usage_raw));
  }
}

std::optional<std::vector<Associations::Found>> Associations::read(const Books& books,
                                                                   const Cluster& cluster,
                                                                   ShareSource source) {
  std::vector<Association> copies;
  bool copying = source != tree_->source();
  const auto read_slice = [&](std::size_t first, std::size_t end) -> std::size_t {
    if (assoc_mgr_root_assoc == nullptr) return kNoIndex;
    if (g_tres_count != cluster.tres.size()) {
      throw std::runtime_error("a TRES was added while the associations were read");
    }
    if (first == 0) {
      copying |= records_.size() != tree_->size();
      copies.clear();
      if (copying) copies.reserve(records_.size());
      seen_.clear();
      found_.clear();
    }
    for (std::size_t i = first; i < end; ++i) {
      if (i + 2 * kLookAhead < records_.size()) prefetch_record(records_[i + 2 * kLookAhead]);
      if (i + kLookAhead < records_.size()) {
        prefetch_usage(records_[i + kLookAhead]->usage);
        prefetch(records_[i + kLookAhead]->user);
      }
      if (copying) {
        copies.push_back(copy_association(*records_[i]));
      } else if (!is_in_tree(*records_[i])) {
        copying = true;
        return 0;
      }
      compare(books.main(), *records_[i]);
    }
    if (end < records_.size()) return end;
    for_each<slurmdb_qos_rec_t>(assoc_mgr_qos_list, [&](const slurmdb_qos_rec_t& qos) {
      const auto raw = static_cast<double>(qos.usage->usage_raw);
      seen_.push_back({{Holder::kQos, qos.id}, raw, qos.usage->grp_used_wall});
      note(books.qos(), seen_.back(), tres_of(*qos.usage), 0);
    });
    return end;
  };
  if (!in_slices({.assoc = READ_LOCK, .qos = READ_LOCK, .tres = READ_LOCK}, read_slice)) {
    return std::nullopt;
  }
  if (copying) tree_ = std::make_shared<Tree>(std::move(copies), source);
  compare_all_ = false;
  return std::exchange(found_, {});
}

bool Associations::is_in_tree(const slurmdb_assoc_rec_t& record) const {
  const std::uint32_t at = tree_->find(record.id);
  if (at == kNoIndex) return false;
  const Association& known = (*tree_)[at];
  // A user can be renamed; an account or a partition cannot.
  return known.parent == parent_of(record) && known.shares == record.shares_raw &&
         known.priority == priority_of(record) && known.user == text(record.user);
}

void Associations::total(const Book& main) {
  const Tree& tree = *tree_;
  const std::size_t width = main.width();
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
    const std::uint32_t row = main.find({Holder::kAssociation, tree[at].id});
    if (row != kNoIndex) add(tree.account_of(at), main.counters(row).data());
    if (at > 0 && !node.is_user()) add(node.parent, &account_totals_[account_slot_[at] * width]);
  }
}

// The book's counters for a record, unless it is new or has changed since read().
std::span<const double> Associations::counters_for(const Book& book, Holder holder, double raw,
                                                   double wall) {
  if (next_seen_ >= seen_.size() || seen_[next_seen_].holder != holder) {
    next_seen_ =
        static_cast<std::size_t>(std::ranges::find(seen_, holder, &Seen::holder) - seen_.begin());
  }
  const std::uint32_t row = book.find(holder);
  Seen* seen = next_seen_ < seen_.size() ? &seen_[next_seen_++] : nullptr;
  if (seen == nullptr || row == kNoIndex || seen->raw != raw || seen->wall != wall) {
    wrote_all_ = false;
    return {};
  }
  seen->raw = book.counters(row)[kRawCounter];
  seen->wall = book.counters(row)[kWallCounter];
  return book.counters(row);
}

void Associations::write_record(const Book& main, const Snapshot* snapshot,
                                slurmdb_assoc_rec_t& record) {
  const slurmdb_assoc_usage_t* now = own_usage(record);
  const auto own = counters_for(main, {Holder::kAssociation, record.id},
                                now != nullptr ? static_cast<double>(now->usage_raw) : 0,
                                now != nullptr ? now->grp_used_wall : 0);
  const std::uint32_t at = tree_->find(record.id);
  if (own.empty() || at == kNoIndex) return;
  if (now != nullptr || !is_zero(own)) store(make_own_usage(record), own);
  if (at != 0 && account_slot_[at] != kNoIndex) {
    store(*record.usage, {&account_totals_[account_slot_[at] * own.size()], own.size()});
  }
  if (snapshot == nullptr) return;
  store_standing(*record.usage, snapshot->standing(at), at == 0,
                 snapshot->policy().algorithm() == Algorithm::kFairTree);
}

Associations::Written Associations::write(const Books& books, const Snapshot* snapshot,
                                          RunMinutes* run_minutes, CounterSums& sums) {
  const Book& main = books.main();
  total(main);
  wrote_all_ = true;
  std::vector<slurmdb_assoc_rec_t*> busy;
  const auto write_slice = [&](std::size_t first, std::size_t end) -> std::size_t {
    if (g_tres_count != books.tres().size() || assoc_mgr_root_assoc == nullptr) return kNoIndex;
    if (first == 0) {
      // These come first, so that a RawUsage=0 between two slices still shows in the sums.
      for_each<slurmdb_qos_rec_t>(assoc_mgr_qos_list, [&](slurmdb_qos_rec_t& qos) {
        const auto own =
            counters_for(books.qos(), {Holder::kQos, qos.id},
                         static_cast<double>(qos.usage->usage_raw), qos.usage->grp_used_wall);
        if (!own.empty()) store(*qos.usage, own);
      });
      store(*assoc_mgr_root_assoc->usage, {account_totals_.data(), main.width()});
      sums = CounterSums::read();
      busy.clear();
    }
    for (std::size_t i = first; i < end; ++i) {
      if (const std::size_t ahead = i + kLookAhead;
          ahead < std::min(records_.size(), seen_.size())) {
        prefetch_record(records_[ahead]);
        prefetch_usage(seen_[ahead].usage);
        prefetch_bytes(seen_[ahead].tres, g_tres_count * sizeof(long double));
      }
      slurmdb_assoc_rec_t& record = *records_[i];
      write_record(main, snapshot, record);
      if (run_minutes == nullptr) continue;
      record.usage->used_jobs > 0 ? busy.push_back(&record) : clear_run_minutes(record);
    }
    if (end == records_.size() && run_minutes != nullptr) {
      store_run_minutes(*run_minutes, *tree_, busy);
    }
    return end;
  };
  if (!in_slices(kChargingLocks, write_slice)) return Written::kNone;
  return wrote_all_ ? Written::kAll : Written::kSome;
}

}  // namespace priority::plugin

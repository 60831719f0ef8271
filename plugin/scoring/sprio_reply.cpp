// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/scoring/sprio_reply.h"

#include <algorithm>
#include <bit>
#include <ctime>
#include <deque>
#include <map>
#include <memory_resource>
#include <optional>

#include "plugin/jobs/job_walk.h"
#include "plugin/scoring/job_scores.h"
#include "priority/text.h"

namespace priority::plugin {
namespace {

// Owns all that the rows point to, and goes when Slurm frees the last of them.
struct Reply {
  struct Row {
    SprioRow row;  // first, since Slurm takes a Row for this
    Reply* owner;
  };

  // Blocks this small come from the heap, which has them mapped already; large ones would not.
  static constexpr std::size_t kBlock = 60'000;
  std::deque<std::pmr::monotonic_buffer_resource> blocks;
  std::size_t room = 0;
  std::shared_ptr<const Cluster> cluster;
  std::vector<double> tres_weights;
  std::vector<Row*> rows;
  std::size_t listed = 0;

  template <class T>
  T* make(std::size_t count = 1) {
    if (room < count * sizeof(T)) blocks.emplace_back(room = kBlock + count * sizeof(T));
    room -= count * sizeof(T);
    T* items = std::pmr::polymorphic_allocator<T>(&blocks.back()).allocate(count);
    std::uninitialized_value_construct_n(items, count);
    return items;
  }

  static void release(void* row) {
    Reply* owner = static_cast<Row*>(row)->owner;
    if (--owner->listed == 0) delete owner;
  }
};

std::optional<std::vector<std::uint32_t>> sorted_ids(SlurmList* list) {
  if (list == nullptr) return std::nullopt;
  std::vector<std::uint32_t> ids;
  for_each<std::uint32_t>(list, [&](std::uint32_t id) { ids.push_back(id); });
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

// PrivateData=jobs.
class Privacy {
 public:
  explicit Privacy(uid_t uid)
      : uid_(uid),
        sees_all_((slurm_conf.private_data & PRIVATE_DATA_JOBS) == 0 || validate_operator(uid)) {}

  bool allows(const job_record_t& record) {
    if (sees_all_ || record.user_id == uid_) return true;
    const bool by_label = slurm_mcs_get_privatedata() != 0;
    char* group = by_label ? record.mcs_label : record.account;
    auto known = groups_.find(text(group));
    if (known == groups_.end()) {
      const bool allowed =
          by_label ? mcs_g_check_mcs_label(uid_, group, false) == 0 : is_coordinator(uid_, group);
      known = groups_.emplace(text(group), allowed).first;
    }
    return known->second;
  }

 private:
  uid_t uid_;
  bool sees_all_;
  std::map<std::string, bool, std::less<>> groups_;
};

class ReplyBuilder {
 public:
  ReplyBuilder(Scoring& scoring, const SprioFilter& filter, uid_t uid)
      : scoring_(scoring), basis_(scoring.basis()), privacy_(uid), uids_(sorted_ids(filter.uids)) {
    if (filter.partitions != nullptr) partitions_ = split(filter.partitions, ',');
    if (!policy().settings().tres_weights.empty()) {
      reply_->tres_weights.resize(policy().tres().size());
      for (const auto& each : policy().tres_weights())
        reply_->tres_weights[each.tres] = each.weight;
    }
  }

  template <class Walk>
  [[gnu::flatten]] void add_all(Walk&& walk) {
    constexpr std::size_t kStepsPerHold = 1024;
    while (!walk.done()) {
      const auto slice = [&] {
        if (!reader_) copy_cluster();
        reader_->refresh();
        const Time now = std::time(nullptr);
        for (std::size_t step = 0; step < kStepsPerHold && !walk.done(); ++step) {
          job_record_t* record = walk.next(&*reader_);
          if (record != nullptr && is_listed(*record, now)) add(*record, now);
        }
      };
      if (kSprioHoldsLocks) {
        slice();
      } else {
        slices_.hold(READ_LOCK, slice);
      }
    }
  }

  SlurmList* finish() {
    if (reply_->rows.empty()) return nullptr;
    SlurmList* list = list_create(Reply::release);
    Reply* reply = reply_.release();
    reply->listed = reply->rows.size();
    for (Reply::Row* row : reply->rows) list_append(list, row);
    return list;
  }

 private:
  [[nodiscard]] const Policy& policy() const { return basis_.snapshot->policy(); }

  // Not the snapshot's, which lacks a new partition, and all of them just after a start.
  void copy_cluster() {
    const AssociationLock lock(AssociationLock::kEntryPoint,
                               {.qos = kSprioHoldsLocks ? NO_LOCK : READ_LOCK});
    reply_->cluster = read_cluster(policy().tres(), basis_.snapshot->context().cluster->nodes);
    reader_.emplace(policy(), reply_->cluster, basis_.with_database, JobReader::Purpose::kScores);
  }

  void add(job_record_t& record, Time now) {
    Job& job = simple_;
    Placement row;
    if (reader_->read_simple(record, now, job, row)) {
      job.placements = {&row, 1};
      return add_rows(record, job);
    }
    batch_.begin({&*reader_, basis_.names.get(), false, now}, 1);
    batch_.add(record);
    add_rows(record, batch_.finish()[0]);
  }

  bool is_listed(const job_record_t& record, Time now) {
    const Flags& flags = policy().settings().flags;
    if (record.details == nullptr || record.priority == 0 || IS_JOB_REVOKED((&record)) ||
        (!IS_JOB_PENDING((&record)) && !flags.calculate_running)) {
      return false;
    }
    const Time eligible =
        flags.accrue_always ? record.details->submit_time : record.details->begin_time;
    if (eligible == 0 || eligible > now) return false;
    if (uids_ && !std::binary_search(uids_->begin(), uids_->end(), record.user_id)) return false;
    return privacy_.allows(record);
  }

  void add_rows(const job_record_t& record, const Job& job) {
    for (std::size_t i = 0; i < job.placements.size(); ++i) {
      const Placement& placement = job.placements[i];
      if (placement.partition == nullptr) continue;
      const std::string& partition = placement.partition->name;
      if (partitions_ &&
          std::find(partitions_->begin(), partitions_->end(), partition) == partitions_->end()) {
        continue;
      }
      Reply::Row& row = *reply_->rows.emplace_back(reply_->make<Reply::Row>());
      row.owner = reply_.get();
      Factors& factors =
          row.row.describe(record, partition.c_str(),
                           placement.qos != nullptr ? placement.qos->name.c_str() : nullptr);
      if (record.direct_set_prio == 0) fill(factors, record, job, i);
    }
  }

  void fill(Factors& factors, const job_record_t& record, const Job& job, std::size_t row) {
    const Placement& placement = job.placements[row];
    Columns columns{};
    if (!load_columns(record, row, job.placements.size(), columns)) {
      columns = scoring_.peek(job, placement).columns;
    }
    set_factors(factors, columns);
    factors.nice = record.details->nice;
    if (reply_->tres_weights.empty()) return;
    // Slurm sends its own TRES names with these, so there must be no more of them than it has.
    factors.tres_cnt = std::min<std::uint32_t>(reply_->tres_weights.size(), g_tres_count);
    factors.tres_weights = reply_->tres_weights.data();
    factors.priority_tres = tres_columns(job, placement);
  }

  // Many jobs ask for the same, and fresh memory is the dearest part of a reply, so rows share
  // these.
  double* tres_columns(const Job& job, const Placement& placement) {
    scratch_.resize(reply_->tres_weights.size());
    std::uint64_t hash = 0;
    for (const auto& weight : policy().tres_weights()) {
      scratch_[weight.tres] = basis_.snapshot->tres_column(job, placement, weight);
      hash = (hash + std::bit_cast<std::uint64_t>(scratch_[weight.tres])) * 0x9e3779b97f4a7c15ULL;
      hash ^= hash >> 32U;
    }
    double*& known = recent_[hash % recent_.size()];
    if (known == nullptr || !std::equal(scratch_.begin(), scratch_.end(), known)) {
      known = reply_->make<double>(scratch_.size());
      std::copy(scratch_.begin(), scratch_.end(), known);
    }
    return known;
  }

  Scoring& scoring_;
  Scoring::Basis basis_;
  std::optional<JobReader> reader_;
  Privacy privacy_;
  std::optional<std::vector<std::uint32_t>> uids_;
  std::optional<std::vector<std::string_view>> partitions_;
  std::unique_ptr<Reply> reply_ = std::make_unique<Reply>();
  std::vector<double> scratch_;
  std::array<double*, 2048> recent_{};
  Job simple_;
  JobBatch batch_;
  Slices slices_;
};

// As JobWalk, for `sprio -j`.
class NamedJobs {
 public:
  explicit NamedJobs(std::span<const std::uint32_t> ids) : ids_(ids) {}

  [[nodiscard]] bool done() const { return at_ == ids_.size(); }
  job_record_t* next(const JobReader* /*reader*/) { return find_job_record(ids_[at_++]); }

 private:
  std::span<const std::uint32_t> ids_;
  std::size_t at_ = 0;
};

}  // namespace

SlurmList* sprio_reply(Scoring& scoring, JobIndex& jobs, const SprioFilter& filter, uid_t uid) {
  ReplyBuilder builder(scoring, filter, uid);
  if (const auto ids = sorted_ids(filter.job_ids)) {
    builder.add_all(NamedJobs(*ids));
  } else {
    builder.add_all(JobWalk(jobs));
  }
  return builder.finish();
}

}  // namespace priority::plugin

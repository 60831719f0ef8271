// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/job_batch.h"

#include <algorithm>

#include "plugin/sighting.h"

namespace priority::plugin {
namespace {

std::int32_t without_offset(std::uint32_t value) {
  return static_cast<std::int32_t>(value - NICE_OFFSET);
}

// Slurm leaves the accrue time standing in some cases where the job has gone back to waiting for
// its turn: after a requeue, and after ACCRUE_ALWAYS is dropped.
Time accrue_time(const job_record_t& record, const Flags& flags, Time now) {
  const auto& details = *record.details;
  if (details.accrue_time == 0 || (IS_JOB_PENDING((&record)) && IS_JOB_COMPLETING((&record)))) {
    return 0;
  }
  if (!flags.accrue_always && details.begin_time > now) return 0;
  if (record.restart_cnt > 0 && details.accrue_time < details.submit_time) {
    return flags.accrue_always ? details.submit_time : details.begin_time;
  }
  return details.accrue_time;
}

}  // namespace

[[gnu::hot]] void JobBatch::begin(const Source& source, std::size_t most) {
  source_ = source;
  const Policy& policy = *source.policy;
  tres_count_ = std::min(policy.tres().size(), static_cast<std::size_t>(slurmctld_tres_cnt));
  reads_queue_ = policy.reads_queue();
  reads_names_ = policy.reads(Variable::kNameIs) || policy.reads(Variable::kRowNameIs) ||
                 policy.reads(Variable::kAccountColumn) || policy.reads(Variable::kUserColumn) ||
                 policy.reads(Variable::kGroupTotal);
  // Filled in place: clearing an item would cost as much as copying the job.
  if (items_.size() < most) items_.resize(most);
  count_ = 0;
  rows_.clear();
  if (!accounts_.empty()) accounts_.clear();
  if (tres_.size() < most * tres_count_) tres_.resize(most * tres_count_);
}

[[gnu::always_inline]] inline void JobBatch::add_row(const job_record_t& record, Item& item,
                                                     const part_record_t* partition,
                                                     std::uint32_t qos) {
  if (partition == record.part_ptr && qos == record.qos_id) {
    item.main_row = static_cast<std::uint32_t>(rows_.size()) - item.first_row;
  }
  const Placement row{source_.cluster->partition(partition), source_.cluster->qos(qos)};
  rows_.push_back(row);
  item.unknown |= partition != nullptr && row.partition == nullptr;
  item.unknown |= row.qos == nullptr && qos != 0 && record.qos_ptr != nullptr;
}

[[gnu::hot]] void JobBatch::add(job_record_t& record) {
  const auto& details = *record.details;
  const bool pending = IS_JOB_PENDING((&record));
  std::uint64_t* tres = tres_.data() + count_ * tres_count_;
  Item& item = items_[count_++];
  item.main_row = 0;
  item.several = item.reordered = item.unknown = false;
  item.state = record.job_state;
  item.priority = record.priority;

  Job& job = item.job;
  job.id = record.job_id;
  if (reads_queue_ || reads_names_) job.uid = record.user_id;
  job.association = source_.with_database ? record.assoc_id : record.user_id;
  job.size_cpus = record.total_cpus != 0
                      ? record.total_cpus
                      : (details.max_cpus != NO_VAL ? details.max_cpus : details.min_cpus);
  job.size_nodes = details.min_nodes;
  job.restarts = record.restart_cnt;
  job.nice = without_offset(details.nice);
  job.site_factor = without_offset(record.site_factor);
  job.accrue = accrue_time(record, source_.policy->settings().flags, source_.now);
  job.deadline = record.deadline != static_cast<time_t>(NO_VAL) ? record.deadline : 0;
  job.time_limit = record.time_limit < NO_VAL ? 60.0 * record.time_limit
                                              : (record.time_limit == INFINITE ? kInfinity : 0);
  if (reads_queue_) {
    job.submit = details.submit_time;
    job.eligible = is_waiting(record) && !IS_JOB_REVOKED((&record)) &&
                   details.dependency == nullptr && details.begin_time <= source_.now;
  }
  const std::uint64_t* counts =
      !pending && record.tres_alloc_cnt != nullptr ? record.tres_alloc_cnt : record.tres_req_cnt;
  job.tres = {tres, counts != nullptr ? tres_count_ : 0};
  std::transform(counts, counts + job.tres.size(), tres, real_count);
  job.user = {};
  job.account = {};
  if (reads_names_ && (!source_.with_database || record.assoc_id == 0)) add_names(record, job);
  item.first_row = static_cast<std::uint32_t>(rows_.size());
  if (record.part_ptr_list != nullptr || qos_list(record) != nullptr) add_rows(record, item);
  if (!item.several) add_row(record, item, record.part_ptr, record.qos_id);
}

void JobBatch::add_names(const job_record_t& record, Job& job) {
  if (record.account != nullptr) job.account = accounts_.emplace_back(record.account);
  if (!source_.with_database) return;
  if (const auto name = source_.names->find(job.uid); name != source_.names->end()) {
    job.user = name->second;
  }
}

void JobBatch::add_rows(job_record_t& record, Item& item) {
  SlurmList* const several_qos = qos_list(record);
  const auto add_partition = [&](const part_record_t* partition) {
    if (several_qos == nullptr) add_row(record, item, partition, record.qos_id);
    for_each<slurmdb_qos_rec_t>(several_qos, [&](const slurmdb_qos_rec_t& qos) {
      add_row(record, item, partition, qos.id);
    });
  };
  const auto add_partitions = [&] {
    rows_.resize(item.first_row);
    item.main_row = 0;
    if (record.part_ptr_list == nullptr) add_partition(record.part_ptr);
    for_each<part_record_t>(record.part_ptr_list,
                            [&](const part_record_t& partition) { add_partition(&partition); });
  };
  add_partitions();
  // Slurm sorts the list by tier whenever it likes, and does not move the priorities with it.
  const auto higher_tier = [](const Placement& a, const Placement& b) {
    return a.partition != nullptr && b.partition != nullptr &&
           a.partition->tier > b.partition->tier;
  };
  if (kSortsPartitions && source_.may_sort &&
      !std::is_sorted(rows_.begin() + item.first_row, rows_.end(), higher_tier)) {
    list_sort(record.part_ptr_list, [](void* a, void* b) {
      return (*static_cast<part_record_t**>(b))->priority_tier -
             (*static_cast<part_record_t**>(a))->priority_tier;
    });
    item.reordered = true;
    add_partitions();
  }
  item.several = rows_.size() > item.first_row;
}

[[gnu::hot]] std::span<JobBatch::Item> JobBatch::items() {
  const auto filled = std::span(items_).first(count_);
  std::size_t end = rows_.size();
  for (auto item = filled.rbegin(); item != filled.rend(); ++item) {
    item->job.placements = {rows_.data() + item->first_row, end - item->first_row};
    end = item->first_row;
  }
  return filled;
}

}  // namespace priority::plugin

// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/scoring/job_batch.h"

#include <algorithm>

namespace priority::plugin {

void JobBatch::begin(const Source& source, std::size_t most) {
  source_ = source;
  // Filled in place: clearing a job would cost as much as copying it.
  if (items_.size() < most) {
    jobs_.resize(most);
    items_.resize(most);
  }
  count_ = 0;
  rows_.clear();
  if (!texts_.empty()) texts_.clear();
  tres_.resize(std::max(tres_.size(), most * source.reader->most_tres()));
}

[[gnu::always_inline]] inline void JobBatch::add_row(const job_record_t& record, Item& item,
                                                     const part_record_t* partition,
                                                     std::uint32_t qos) {
  if (partition == record.part_ptr && qos == record.qos_id) {
    item.main_row = static_cast<std::uint32_t>(rows_.size()) - item.first_row;
  }
  item.unknown |= !source_.reader->place(record, partition, qos, rows_.emplace_back());
}

void JobBatch::add(job_record_t& record) {
  const JobReader& reader = *source_.reader;
  std::uint64_t* tres = tres_.data() + count_ * reader.most_tres();
  Job& job = jobs_[count_];
  Item& item = items_[count_++];
  item.main_row = 0;
  item.several = item.reordered = item.unknown = false;
  item.state = record.job_state;
  item.priority = record.priority;

  reader.read(record, source_.now, job);
  job.tres = {tres, std::copy(job.tres.begin(), job.tres.end(), tres)};
  job.user = {};
  job.account = {};
  if (reader.needs_names(record)) add_names(record, job);
  if (reader.reads_labels()) [[unlikely]] {
    for (std::string_view* label : {&job.reservation, &job.wckey}) {
      *label = label->empty() ? std::string_view() : texts_.emplace_back(*label);
    }
  }
  item.first_row = static_cast<std::uint32_t>(rows_.size());
  if (!reader.reads_rows()) {
    rows_.emplace_back();
    return;
  }
  if (source_.present_row) [[unlikely]] {
    return add_row(record, item, record.part_ptr, present_qos(record));
  }
  if (record.part_ptr_list != nullptr || qos_list(record) != nullptr) add_rows(record, item);
  if (!item.several) add_row(record, item, record.part_ptr, record.qos_id);
}

void JobBatch::add_names(const job_record_t& record, Job& job) {
  if (record.account != nullptr) job.account = texts_.emplace_back(record.account);
  if (!source_.reader->with_database()) return;
  if (const auto name = source_.names->find(record.user_id); name != source_.names->end()) {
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

std::span<const Job> JobBatch::finish() {
  std::size_t end = rows_.size();
  for (std::size_t at = count_; at-- > 0; end = items_[at].first_row) {
    jobs_[at].placements = {rows_.data() + items_[at].first_row, end - items_[at].first_row};
  }
  return {jobs_.data(), count_};
}

}  // namespace priority::plugin

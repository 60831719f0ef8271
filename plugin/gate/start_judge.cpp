// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/gate/start_judge.h"

#include <algorithm>

#include "plugin/jobs/job_fields.h"
#include "priority/text.h"

namespace priority::plugin {
namespace {

// Under preemption backfill tries such a job with a limit of one minute.
bool takes_no_reservation(const job_record_t& record) {
  return slurm_conf.preempt_mode != 0 && record.qos_ptr != nullptr &&
         (record.qos_ptr->flags & QOS_FLAG_NO_RESERVE) != 0;
}

// From the text, such as `7-9`, since the caller may hold the lock of the list.
void add_waiting_components(const job_record_t& record, std::vector<job_record_t*>& records) {
  const job_record_t* leader = find_job_record(record.het_job_id);
  for (const std::string_view range :
       split(leader != nullptr ? text(leader->het_job_id_set) : "", ',')) {
    const auto first =
        static_cast<std::uint32_t>(parse_number(range.substr(0, range.find('-'))).value_or(1));
    const auto last =
        static_cast<std::uint32_t>(parse_number(range.substr(range.find('-') + 1)).value_or(0));
    for (std::uint32_t id = first; id <= last; ++id) {
      job_record_t* other = id != record.job_id ? find_job_record(id) : nullptr;
      if (other != nullptr && other->details != nullptr && IS_JOB_PENDING(other))
        records.push_back(other);
    }
  }
}

}  // namespace

void FullTimeLimits::note(const job_record_t& record) {
  const bool may_be_cut = record.time_min != 0 || takes_no_reservation(record) ||
                          (slurm_conf.preempt_mode != 0 && qos_list(record) != nullptr);
  if (may_be_cut) entries_[record.job_id] = {record.time_limit};
}

std::optional<std::uint32_t> FullTimeLimits::of(const job_record_t& record) const {
  if (record.time_limit != record.time_min &&
      !(record.time_limit == 1 && takes_no_reservation(record))) {
    return record.time_limit;
  }
  const auto found = entries_.find(record.job_id);
  return found != entries_.end() ? std::optional(found->second.minutes) : std::nullopt;
}

void FullTimeLimits::forget_unnoted() {
  for (auto each = entries_.begin(); each != entries_.end();) {
    each = std::exchange(each->second.noted, false) ? std::next(each) : entries_.erase(each);
  }
}

StartJudge::StartJudge(Basis basis)
    : basis_(std::move(basis)),
      admission_(*basis_.snapshot),
      reader_(basis_.snapshot->policy(), basis_.snapshot->context().cluster, basis_.with_database,
              JobReader::Purpose::kStarts) {
  const Policy& policy = basis_.snapshot->policy();
  Needs needs = policy.needs_of_charges();
  for (const SiteRule& rule : policy.parameters().rules) {
    if (rule.stops) needs |= rule.when.needs();
  }
  reads_clock_ = needs.any(Need::kClock | Need::kWait);
  if (!policy.has_grants()) return;
  const Day today = day_of(basis_.snapshot->time());
  day_began_ = start_of(today);
  day_ends_ = start_of(today + 1);
}

bool StartJudge::is_stranger(const job_record_t& record) const {
  return basis_.snapshot->tree().find(reader_.association_of(record)) == kNoIndex &&
         (record.assoc_ptr != nullptr || !basis_.with_database);
}

bool StartJudge::passes_freely(const job_record_t& record) const {
  return record.het_job_id == 0 && !admission_.concerns(reader_.association_of(record)) &&
         !is_stranger(record);
}

// Fills `jobs_`. Returns false if the basis lacks an association, a partition or a QOS of theirs.
bool StartJudge::copy(job_record_t& record, bool present_row, bool with_components, Time now) {
  if (last_part_update >= partitions_read_ || now < partitions_read_) {
    reader_.refresh();
    partitions_read_ = now;
  }
  admission_.set_time(now);
  records_.assign(1, &record);
  if (with_components && record.het_job_id != 0) add_waiting_components(record, records_);
  batch_.begin({&reader_, basis_.names.get(), false, now, present_row}, records_.size());
  bool known = true;
  for (std::size_t at = 0; at < records_.size(); ++at) {
    batch_.add(*records_[at]);
    known &= !batch_.item(at).unknown && !is_stranger(*records_[at]);
  }
  const std::span<const Job> copies = batch_.finish();
  jobs_.assign(copies.begin(), copies.end());
  return known;
}

void StartJudge::book(job_record_t& record, Time now) {
  // A start can fail after Slurm has told of it.
  if (record.details == nullptr || IS_JOB_PENDING((&record))) return;
  copy(record, true, false, now);
  const Job& job = jobs_[0];
  admission_.book(job, job.placements[0], job.time_limit);
}

StartJudge::Verdict StartJudge::on_start(job_record_t& record, const FullTimeLimits& limits,
                                         Time now) {
  if (passes_freely(record)) return {};
  if (!copy(record, true, true, now) || !holds_at(now)) return {.unknown = true};
  for (std::size_t at = 0; at < jobs_.size(); ++at) {
    const auto minutes = limits.of(*records_[at]);
    if (!minutes) return {.unknown = true};
    jobs_[at].time_limit = seconds_of_limit(*minutes);
  }
  return {admission_.judge(jobs_[0], jobs_[0].placements[0], jobs_)};
}

StartJudge::Verdict StartJudge::on_job(job_record_t& record, Time now) {
  if (passes_freely(record)) return {};
  if (!copy(record, false, true, now)) return {.unknown = true};
  return {admission_.judge_whole(jobs_)};
}

}  // namespace priority::plugin

// SPDX-License-Identifier: GPL-2.0-or-later
#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>

#include "live/libslurm.h"
#include "priority/text.h"

namespace priority::inline live {
namespace {

std::int32_t signed_value(std::uint32_t offset_value) {
  return static_cast<std::int32_t>(offset_value - NICE_OFFSET);
}

LiveJob::State state_of(const slurm_job_info_t& record, Time now) {
  using State = LiveJob::State;
  const std::uint32_t base = record.job_state & JOB_STATE_BASE;
  if (base == JOB_RUNNING) return State::kRunning;
  if (base != JOB_PENDING || (record.job_state & JOB_REVOKED) != 0) return State::kOther;
  if (record.priority == 0) return State::kHeld;
  if (!text(record.dependency).empty()) return State::kDependent;
  return record.eligible_time > now ? State::kDeferred : State::kWaiting;
}

LiveJob::Wait wait_of(std::uint32_t reason) {
  using enum LiveJob::Wait;
  constexpr auto kWaits = std::to_array<std::pair<std::uint32_t, LiveJob::Wait>>({
      {WAIT_NO_REASON, kTurn},
      {WAIT_PRIORITY, kTurn},
      {WAIT_RESOURCES, kTurn},
      {WAIT_DEPENDENCY, kTurn},
      {WAIT_TIME, kTurn},
      {FAIL_DEFER, kTurn},
      {WAIT_HELD_USER, kHeldByUser},
      {WAIT_HELD, kHeldByAdmin},
      {WAIT_DEP_INVALID, kNeverSatisfied},
      {WAIT_PART_TIME_LIMIT, kPartitionTime},
      {WAIT_PART_NODE_LIMIT, kPartitionNodes},
      {WAIT_PN_MEM_LIMIT, kPartitionMemory},
      {WAIT_ACCOUNT, kAccountNotAllowed},
      {WAIT_QOS, kQosNotAllowed},
      {FAIL_ACCOUNT, kInvalidAccount},
      {FAIL_QOS, kInvalidQos},
      {WAIT_QOS_THRES, kUsageThreshold},
      {WAIT_ARRAY_TASK_LIMIT, kArrayThrottle},
      {WAIT_LICENSES, kLicenses},
      {WAIT_PART_DOWN, kPartitionClosed},
      {WAIT_PART_INACTIVE, kPartitionClosed},
      {FAIL_DOWN_PARTITION, kPartitionClosed},
      {FAIL_BAD_CONSTRAINTS, kNoSuchNodes},
      {WAIT_PART_CONFIG, kNoSuchNodes},
      {WAIT_NODE_NOT_AVAIL, kNodesUnavailable},
      {FAIL_DOWN_NODE, kNodesUnavailable},
      {WAIT_RESERVATION, kTurn},
  });
  for (const auto& [code, wait] : kWaits) {
    if (code == reason) return wait;
  }
  return kOther;
}

// The number in `gres/gpu:4`, which is for each GPU.
double amount_per_gpu(const char* list) {
  return count_in(parse_gres(text(list)).value_or(GresCounts()), "gpu");
}

JobLayout layout_of(const slurm_job_info_t& record) {
  const auto gres = [](const char* list) {
    // From 23.02 the list for each task also has its CPUs.
    GresCounts counts = parse_gres(text(list)).value_or(GresCounts());
    std::erase_if(counts, [](const auto& each) { return each.first == "cpu" || each.second <= 0; });
    return counts;
  };
  JobLayout layout;
  if (record.cpus_per_task > 0 && record.cpus_per_task < NO_VAL16) {
    layout.cpus_per_task = record.cpus_per_task;
  }
  layout.tasks = std::max(record.num_cpus / layout.cpus_per_task, 1U);
  if (record.ntasks_per_node < NO_VAL16) layout.tasks_per_node = record.ntasks_per_node;
  layout.top_nodes = record.max_nodes;
  layout.shuns_others = shuns_others(record);
  layout.memory = memory_amount(record.pn_min_memory);
  layout.cpus_per_gpu = amount_per_gpu(record.cpus_per_tres);
  layout.memory_per_gpu = amount_per_gpu(record.mem_per_tres);
  layout.gres_per_node = gres(record.tres_per_node);
  layout.gres_per_task = gres(record.tres_per_task);
  layout.gres_per_job = gres(record.tres_per_job);
  for (const auto& [name, count] : gres(record.tres_per_socket)) {
    const bool counted = record.sockets_per_node > 0 && record.sockets_per_node < NO_VAL16;
    add_to(layout.gres_per_node, name, count * (counted ? record.sockets_per_node : 1));
  }
  return layout;
}

Growth growth_in(const slurm_job_info_t& record, const LiveJob& live) {
  const auto has = [&](std::uint64_t flag) { return (record.bitflags & flag) != 0; };
  Growth growth;
  growth.read(record.pn_min_memory, text(record.mem_per_tres), text(record.cpus_per_tres));
  growth.most_nodes = record.max_nodes < NO_VAL ? record.max_nodes : 0;
  growth.cpus_per_node = live.cpus_per_node;
  growth.tasks_given = has(JOB_NTASKS_SET);
  growth.cpus_given = has(JOB_CPUS_SET);
  growth.memory_given = has(JOB_MEM_SET);
  growth.whole_nodes = live.whole_nodes;
  growth.one_thread_per_core = record.threads_per_core == 1 || record.ntasks_per_core == 1;
  growth.gres_per_node = record.tres_per_node != nullptr || record.tres_per_socket != nullptr;
  growth.has_time_min = live.time_min > 0;
  return growth;
}

// Looks up each distinct text or number once: 100,000 jobs have few of them.
class JobCopier {
 public:
  explicit JobCopier(LiveView& view) : view_(view) {}

  void add(const slurm_job_info_t& record) {
    LiveJob& live = view_.jobs.emplace_back();
    live.state = state_of(record, view_.now);
    live.job = core_job(record, live.pending());
    live.job.eligible = live.state == LiveJob::State::kWaiting;
    live.wait = wait_of(record.state_reason);
    live.expedited = (record.job_state & kExpeditingFlag) != 0;
    live.whole_nodes = linear_ || takes_whole_nodes(record);
    for (const std::uint16_t cpus : {record.pn_min_cpus, record.cpus_per_task}) {
      if (cpus < NO_VAL16) live.cpus_per_node = std::max<std::uint32_t>(live.cpus_per_node, cpus);
    }
    live.set_most_nodes(record.num_cpus,
                        record.ntasks_per_node > 0 && record.ntasks_per_node < NO_VAL16,
                        record.max_nodes);
    live.constraint = text(record.features);
    live.priority = record.priority;
    live.array_id = record.array_job_id;
    live.het_id = record.het_job_id;
    live.index = live.het_id != 0 ? record.het_job_offset : record.array_task_id;
    live.tasks = text(record.array_task_str);
    live.begin = record.eligible_time;
    live.start = record.start_time;
    live.end = record.end_time;
    if (record.time_min < NO_VAL) live.time_min = 60.0 * record.time_min;
    live.required_nodes = node_positions(record.req_node_inx);
    if (live.pending()) {
      live.excluded_nodes = node_positions(record.exc_node_inx);
      live.planned_nodes = text(record.sched_nodes);
      live.layout = layout_of(record);
    } else if (live.state == LiveJob::State::kRunning) {
      live.nodes = node_positions(record.node_inx);
    }
    live.reason_detail = text(record.state_desc);
    live.wckey = wckey_name(text(record.wckey));
    live.billing = record.billable_tres >= 0 && record.billable_tres < NO_VAL ? record.billable_tres
                                                                              : record.num_cpus;
    live.account = text(record.account);
    live.dependency = text(record.dependency);
    live.reservation = text(record.resv_name);
    live.user = remembered(users_, record.user_id, [&] { return user_name(record.user_id); });
    live.slurm_state = remembered(states_, record.job_state, [&] {
      return name_of_code("slurm_job_state_string", nullptr, record.job_state);
    });
    live.reason = remembered(reasons_, record.state_reason, [&] {
      return name_of_code("slurm_job_state_reason_string", "slurm_job_reason_string",
                          record.state_reason);
    });
    live.job.growth = growth_in(record, live);
    add_rows(record, live);
  }

 private:
  template <class Map, class Make>
  static const typename Map::mapped_type& remembered(Map& map, const typename Map::key_type& key,
                                                     Make make) {
    const auto [at, added] = map.try_emplace(key);
    if (added) at->second = make();
    return at->second;
  }

  Job core_job(const slurm_job_info_t& record, bool pending) {
    Job job;
    job.id = job_id_of(record);
    job.uid = record.user_id;
    job.association = view_.conf.has_database() ? record.assoc_id : record.user_id;
    const auto counts = text(pending || record.tres_alloc_str == nullptr ? record.tres_req_str
                                                                         : record.tres_alloc_str);
    job.tres = remembered(counts_, counts, [&] {
      return std::span(view_.tres_counts.emplace_back(parse_tres_counts(counts, view_.conf.tres)));
    });
    job.size_cpus = record.max_cpus != 0 ? record.max_cpus : record.num_cpus;
    job.size_nodes = job.tres[kNode] != 0 ? job.tres[kNode] : record.num_nodes;
    job.restarts = record.restart_cnt;
    job.interactive = record.batch_flag == 0;
    job.in_array = record.array_job_id != 0;
    job.nice = signed_value(record.nice);
    job.site_factor = signed_value(record.site_factor);
    job.submit = record.submit_time;
    job.accrue = record.accrue_time;
    job.deadline = record.deadline != static_cast<time_t>(NO_VAL) ? record.deadline : 0;
    if (record.time_limit != NO_VAL) {
      job.time_limit = record.time_limit == INFINITE ? kInfinity : 60.0 * record.time_limit;
    }
    return job;
  }

  // A partition or QOS that is hidden, or newer than our list, is added with only its name.
  template <class T>
  static std::uint32_t position_of(std::string_view name, std::vector<T>& all) {
    const auto at = static_cast<std::uint32_t>(
        std::find_if(all.begin(), all.end(), [&](const T& each) { return each.name == name; }) -
        all.begin());
    if (at == all.size()) all.emplace_back().name = name;
    return at;
  }

  void add_rows(const slurm_job_info_t& record, LiveJob& live) {
    auto& all = view_.cluster.partitions;
    const auto& partitions = remembered(partitions_, text(record.partition), [&] {
      std::vector<std::uint32_t> found;
      for (const auto name : split(text(record.partition), ',')) {
        found.push_back(position_of(name, all));
        position_of(name, view_.conf.partitions);
      }
      // The controller's order; group totals read a job's first row.
      std::stable_sort(found.begin(), found.end(),
                       [&](std::uint32_t a, std::uint32_t b) { return all[a].tier > all[b].tier; });
      return found;
    });
    const auto& qos = remembered(qos_, text(record.qos), [&] {
      std::vector<std::uint32_t> found;
      for (const auto name : split(text(record.qos), ',')) {
        found.push_back(position_of(name, view_.cluster.qos));
      }
      if (found.empty()) found.push_back(kNoIndex);
      return found;
    });
    live.first_row = static_cast<std::uint32_t>(view_.rows.size());
    live.rows = static_cast<std::uint32_t>(partitions.size() * qos.size());
    const auto job = static_cast<std::uint32_t>(view_.jobs.size() - 1);
    for (const std::uint32_t partition : partitions) {
      for (const std::uint32_t each : qos) view_.rows.push_back({job, partition, each, false, {}});
    }
  }

  LiveView& view_;
  bool linear_ = mentions(view_.conf.value("SelectType"), "linear");
  std::unordered_map<std::uint32_t, std::string> users_;
  std::unordered_map<std::uint32_t, std::string> states_;
  std::unordered_map<std::uint32_t, std::string> reasons_;
  std::unordered_map<std::string_view, std::span<const std::uint64_t>> counts_;
  std::unordered_map<std::string_view, std::vector<std::uint32_t>> partitions_;
  std::unordered_map<std::string_view, std::vector<std::uint32_t>> qos_;
};

template <class Factors>
Score score_of(const Factors& factors) {
  Score score;
  score.columns = {factors.priority_age,
                   factors.priority_assoc,
                   factors.priority_fs,
                   factors.priority_js,
                   factors.priority_part,
                   factors.priority_qos,
                   static_cast<double>(signed_value(factors.priority_site))};
  for (std::size_t i = 0; factors.priority_tres != nullptr && i < factors.tres_cnt; ++i) {
    score.tres += factors.priority_tres[i];
  }
  return score;
}

}  // namespace

Result<void> read_jobs(LiveView& view, std::optional<std::uint32_t> uid) {
  job_info_msg_t* info = nullptr;
  const int result =
      uid ? slurm_load_job_user(&info, *uid, kShowFlags) : slurm_load_jobs(0, &info, kShowFlags);
  if (result != SLURM_SUCCESS) return refused("its jobs");
  const Reply<job_info_msg_t> reply(info, slurm_free_job_info_msg);
  // Waits are measured by the controller's clock.
  if (info->last_update > 0) view.now = info->last_update;
  view.jobs.reserve(info->record_count);
  view.rows.reserve(info->record_count);
  JobCopier copier(view);
  for (const slurm_job_info_t& record : std::span(info->job_array, info->record_count)) {
    copier.add(record);
  }
  return {};
}

Result<void> read_priorities(LiveView& view) {
  priority_factors_response_msg_t* info = nullptr;
  if (load_priorities(&info) != SLURM_SUCCESS) return refused("its priorities");
  if (info == nullptr) return {};
  const Reply<priority_factors_response_msg_t> reply(info,
                                                     slurm_free_priority_factors_response_msg);
  IdIndex index;
  index.reserve(view.jobs.size());
  for (std::uint32_t at = 0; at < view.jobs.size(); ++at) index.insert(view.jobs[at].job.id, at);

  for_each<priority_factors_object_t>(
      info->priority_factors_list, [&](const priority_factors_object_t& sent) {
        const std::uint32_t at = index.find(job_id_of(sent));
        if (at == kNoIndex) return;
        LiveJob& job = view.jobs[at];
        job.fixed = sent.direct_prio > 0;
        if (job.fixed || factors_of(sent) == nullptr) return;
        for (LiveRow& row : std::span(view.rows).subspan(job.first_row, job.rows)) {
          const bool other_qos = row.qos != kNoIndex && !qos_of(sent).empty() &&
                                 view.cluster.qos[row.qos].name != qos_of(sent);
          if (other_qos || view.cluster.partitions[row.partition].name != text(sent.partition)) {
            continue;
          }
          row.listed = true;
          row.reported = score_of(*factors_of(sent));
        }
      });
  return {};
}

}  // namespace priority::inline live

// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <ctime>

#include "io/conf/values.h"
#include "live/libslurm.h"
#include "priority/text.h"

namespace priority::inline live {
namespace {

Flags flags_in(std::uint32_t bits) {
  constexpr std::array<std::pair<std::uint32_t, bool Flags::*>, 11> kBits{{
      {PRIORITY_FLAGS_ACCRUE_ALWAYS, &Flags::accrue_always},
      {PRIORITY_FLAGS_CALCULATE_RUNNING, &Flags::calculate_running},
      {PRIORITY_FLAGS_DEPTH_OBLIVIOUS, &Flags::depth_oblivious},
      {PRIORITY_FLAGS_INCR_ONLY, &Flags::incr_only},
      {PRIORITY_FLAGS_MAX_TRES, &Flags::max_tres},
      {kMaxTresGresFlag, &Flags::max_tres_gres},
      {PRIORITY_FLAGS_NO_NORMAL_ASSOC, &Flags::no_normal_assoc},
      {PRIORITY_FLAGS_NO_NORMAL_PART, &Flags::no_normal_part},
      {PRIORITY_FLAGS_NO_NORMAL_QOS, &Flags::no_normal_qos},
      {PRIORITY_FLAGS_NO_NORMAL_TRES, &Flags::no_normal_tres},
      {PRIORITY_FLAGS_SIZE_RELATIVE, &Flags::small_relative_to_time},
  }};
  Flags flags;
  for (const auto& [bit, member] : kBits) flags.*member = (bits & bit) != 0;
  flags.no_fair_tree = (bits & PRIORITY_FLAGS_FAIR_TREE) == 0;
  return flags;
}

void copy_settings(const slurm_conf_t& from, LiveView& view) {
  SlurmConf& conf = view.conf;
  conf.settings = {
      .weights = {from.priority_weight_age, from.priority_weight_assoc, from.priority_weight_fs,
                  from.priority_weight_js, from.priority_weight_part, from.priority_weight_qos},
      .tres_weights = std::string(text(from.priority_weight_tres)),
      .parameters = std::string(text(from.priority_params)),
      .flags = flags_in(from.priority_flags),
      .half_life = from.priority_decay_hl,
      .max_age = from.priority_max_age,
      .calc_period = from.priority_calc_period,
      .reset_period = static_cast<ResetPeriod>(from.priority_reset_period),
      .favor_small = from.priority_favor_small != 0,
      .dampening = from.fs_dampening_factor};
  conf.priority_type = text(from.priority_type);
  conf.site_factor_plugin = text(from.site_factor_plugin);
  conf.cluster_name = text(from.cluster_name);
  conf.storage_type = text(from.accounting_storage_type);
  conf.state_save_location = text(from.state_save_location);
  apply_setting("AccountingStorageTRES", std::string(text(from.accounting_storage_tres)), {}, conf);
  // The controller has accepted this half-life, so a missing reset period is no error.
  conf.origins["PriorityUsageResetPeriod"] = {};
  const std::string_view path = text(from.slurm_conf);
  view.conf_folder = path.substr(0, path.rfind('/') + 1);
  conf.values.set("SelectType", std::string(text(from.select_type)));
  conf.values.set("SchedulerType", std::string(text(from.schedtype)));
  conf.values.set("SchedulerParameters", std::string(text(from.sched_params)));
  view.counts_memory = (from.select_type_param & kSelectMemory) != 0;
  view.whole_cores = (from.select_type_param & kSelectCoreOrSocket) != 0;
  for (const auto& [kind, names] : {std::pair{"cli_filter/", from.cli_filter_plugins},
                                    {"job_submit/", from.job_submit_plugins}}) {
    for (const std::string_view name : split(text(names), ',')) {
      view.submit_filters.push_back((name.starts_with(kind) ? "" : kind) + std::string(name));
    }
  }
  if (from.preempt_mode != PREEMPT_MODE_OFF)
    view.preemption = site::preemption_in(text(from.preempt_type));
  view.preempt_mode = preempt_mode_text(from.preempt_mode);
  view.enforces_associations = (from.accounting_storage_enforce & kEnforceAssociations) != 0;
  view.max_array_size = from.max_array_sz;
  view.enforces_qos = (from.accounting_storage_enforce & kEnforceQos) != 0;
  view.enforces_limits = (from.accounting_storage_enforce & kEnforceLimits) != 0;
  view.safe_limits = (from.accounting_storage_enforce & kEnforceSafe) != 0;
  conf.values.set("BurstBufferType", std::string(text(from.bb_type)));
  view.is_admin = getuid() == 0 || getuid() == from.slurm_user_id;
  view.booted = from.boot_time;
  view.now = from.last_update;
}

// Slurm does not say that it has hidden anything, so that is worked out from PrivateData and the
// caller.
Result<void> read_accounts(const slurm_conf_t& conf, Detail detail, LiveView& view) {
  bool privileged = conf.private_data == 0 || view.is_admin;
  assoc_mgr_info_request_msg_t request{};
  if (detail > Detail::kSettings)
    request.flags = ASSOC_MGR_INFO_FLAG_ASSOC | ASSOC_MGR_INFO_FLAG_QOS;
  const bool own = detail == Detail::kOwnShares;
  if (!privileged || own) request.flags |= ASSOC_MGR_INFO_FLAG_USERS;
  std::string caller = own ? user_name(getuid()) : "";
  const std::unique_ptr<std::remove_pointer_t<decltype(request.user_list)>,
                        decltype(&slurm_list_destroy)>
      users(slurm_list_create(nullptr), slurm_list_destroy);
  if (own) slurm_list_append(request.user_list = users.get(), caller.data());
  assoc_mgr_info_msg_t* info = nullptr;
  const bool database = view.conf.has_database();
  if (database && slurm_load_assoc_mgr_info(&request, &info) != SLURM_SUCCESS) {
    // Under PrivateData, the controller refuses a user who is not in the database.
    if (privileged || (conf.private_data & (PRIVATE_DATA_USAGE | PRIVATE_DATA_USERS)) == 0) {
      return refused("its associations");
    }
  }
  if (info != nullptr) {
    const Reply<assoc_mgr_info_msg_t> reply(info, slurm_free_assoc_mgr_info_msg);
    if (info->tres_cnt > kBilling) {
      view.conf.tres.assign(info->tres_names, info->tres_names + info->tres_cnt);
    }
    copy_accounts(*info, view);
    for_each<slurmdb_user_rec_t>(info->user_list, [&](const slurmdb_user_rec_t& user) {
      view.is_admin |= user.uid == getuid() && user.admin_level >= SLURMDB_ADMIN_OPERATOR;
    });
    privileged |= view.is_admin;
  }
  const auto hides = [&](std::uint64_t bit) {
    return !privileged && (conf.private_data & bit) != 0;
  };
  view.hidden = {hides(PRIVATE_DATA_JOBS),
                 database && (hides(PRIVATE_DATA_USAGE) || view.associations.empty()),
                 hides(PRIVATE_DATA_PARTITIONS), hides(PRIVATE_DATA_NODES),
                 hides(PRIVATE_DATA_RESERVATIONS)};
  return {};
}

PartitionTerms terms_of(const partition_info_t& record, const slurm_conf_t& conf) {
  const auto either = [](std::uint64_t own, std::uint64_t clusters) {
    return memory_amount(own != 0 ? own : clusters);
  };
  PartitionTerms terms;
  if (record.default_time != NO_VAL) {
    terms.default_time = record.default_time == INFINITE ? kInfinity : 60.0 * record.default_time;
  }
  terms.default_memory = either(record.def_mem_per_cpu, conf.def_mem_per_cpu);
  terms.most_memory = either(record.max_mem_per_cpu, conf.max_mem_per_cpu);
  for (auto* list : {conf.job_defaults_list, record.job_defaults_list}) {
    for_each<job_defaults_t>(list, [&](const job_defaults_t& each) {
      if (each.type == JOB_DEF_CPU_PER_GPU) terms.cpus_per_gpu = static_cast<double>(each.value);
      if (each.type == JOB_DEF_MEM_PER_GPU) terms.memory_per_gpu = static_cast<double>(each.value);
    });
  }
  terms.least_nodes = record.min_nodes;
  if (record.max_nodes < NO_VAL) terms.most_nodes = record.max_nodes;
  terms.whole_nodes = record.max_share == 0 || mentions(text(conf.select_type), "linear");
  terms.takes_jobs = (record.state_up & PARTITION_SUBMIT) != 0;
  terms.starts_jobs = (record.state_up & PARTITION_SCHED) != 0;
  const auto list = [](const char* names) {
    return equals_ignoring_case(text(names), "all") ? "" : lower(text(names));
  };
  if (!list(record.allow_groups).empty()) terms.allow_groups = text(record.allow_groups);
  terms.allow_accounts = list(record.allow_accounts);
  terms.deny_accounts = list(record.deny_accounts);
  terms.allow_qos = list(record.allow_qos);
  terms.deny_qos = list(record.deny_qos);
  return terms;
}

Result<void> read_partitions(const slurm_conf_t& conf, LiveView& view) {
  partition_info_msg_t* info = nullptr;
  if (slurm_load_partitions(0, &info, kShowFlags) != SLURM_SUCCESS) {
    return view.hidden.partitions ? Result<void>() : refused("its partitions");
  }
  const Reply<partition_info_msg_t> reply(info, slurm_free_partition_info_msg);
  for (const partition_info_t& record : std::span(info->partition_array, info->record_count)) {
    ConfPartition& written = view.conf.partitions.emplace_back();
    written.name = text(record.name);
    written.job_factor = record.priority_job_factor;
    written.tier = record.priority_tier;
    written.is_default = (record.flags & PART_FLAG_DEFAULT) != 0;
    view.terms.push_back(terms_of(record, conf));
    if (record.max_time < NO_VAL) written.max_time = 60.0 * record.max_time;
    written.billing_weights = text(record.billing_weights_str);
    written.qos = text(record.qos_char);
    written.node_list = text(record.nodes);
    written.nodes = node_positions(record.node_inx);
    if (record.max_cpus_per_node < NO_VAL) written.max_cpus_per_node = record.max_cpus_per_node;
    NodeRange& range = view.node_ranges[written.name];
    range.read_select_parameters(conf.select_type_param, record.cr_type);
    range.most_nodes = record.max_nodes;
    range.whole_nodes = view.terms.back().whole_nodes;
    range.cpus_per_gpu = view.terms.back().cpus_per_gpu;
    range.megabytes_per_gpu = view.terms.back().memory_per_gpu;
    view.cluster.partitions.push_back({written.name, written.job_factor, written.tier,
                                       written.max_time,
                                       parse_tres_counts(text(record.tres_fmt_str), view.conf.tres),
                                       parse_tres_weights(written.billing_weights, view.conf.tres)
                                           .value_or(std::vector<double>())});
  }
  view.link_partition_qos();
  return {};
}

}  // namespace
}  // namespace priority::inline live

namespace priority::inline live {

bool counts_cpus_per_gpu() { return SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 5, 0); }
bool basic_is_the_default() { return SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(23, 11, 0); }

Result<std::vector<LiveJob>> read_own_jobs() {
  if (const auto fault = connect_to_controller(kUsualPatience)) return failure(fault->message);
  LiveView view;
  return read_jobs(view, getuid()).map([&] {
    for (LiveJob& job : view.jobs) job.job.tres = {};
    return std::move(view.jobs);
  });
}

Result<LiveView> read_live(Detail detail, unsigned patience) {
  if (const auto fault = connect_to_controller(patience)) return failure(fault->message);
  slurm_conf_t* conf = nullptr;
  if (slurm_load_ctl_conf(0, &conf) != SLURM_SUCCESS) return refused("its settings");
  const Reply<slurm_conf_t> reply(conf, free_conf);
  LiveView view;
  copy_settings(*conf, view);
  view.plugin = read_plugin_record(view.conf.state_save_location, view.booted);
  Result<void> done = read_accounts(*conf, detail, view);
  view.cluster.tres = view.tres = view.conf.tres;
  if (done) done = read_partitions(*conf, view);
  const Time asked = std::time(nullptr);
  const bool own = detail == Detail::kOwnJobs;
  if (done && own) done = read_jobs(view, getuid());
  if (done && detail >= Detail::kJobs) done = read_jobs(view);
  if (done && (own || detail >= Detail::kNodes) && view.conf.priority_type != "priority/basic") {
    done = read_nodes(view);
    if (done && detail >= Detail::kPriorities) done = read_priorities(view);
    if (done) done = read_reservations(view);
  }
  if (!done) return failure(done.error());
  view.reading_took = std::time(nullptr) - asked + 1;
  view.cluster.normalize();
  return view;
}

}  // namespace priority::inline live

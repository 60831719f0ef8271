// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/slurm/configuration.h"

#include <algorithm>

#include "plugin/slurm/locks.h"

namespace priority::plugin {
namespace {

Flags read_flags(std::uint32_t bits) {
  const auto has = [&](std::uint64_t flag) { return (bits & flag) != 0; };
  Flags flags;
  flags.accrue_always = has(PRIORITY_FLAGS_ACCRUE_ALWAYS);
  flags.calculate_running = has(PRIORITY_FLAGS_CALCULATE_RUNNING);
  flags.depth_oblivious = has(PRIORITY_FLAGS_DEPTH_OBLIVIOUS);
  flags.no_fair_tree = !has(PRIORITY_FLAGS_FAIR_TREE);
  flags.incr_only = has(PRIORITY_FLAGS_INCR_ONLY);
  flags.max_tres = has(PRIORITY_FLAGS_MAX_TRES);
  flags.max_tres_gres = max_tres_gres(bits);
  flags.no_normal_assoc = has(PRIORITY_FLAGS_NO_NORMAL_ASSOC);
  flags.no_normal_part = has(PRIORITY_FLAGS_NO_NORMAL_PART);
  flags.no_normal_qos = has(PRIORITY_FLAGS_NO_NORMAL_QOS);
  flags.no_normal_tres = has(PRIORITY_FLAGS_NO_NORMAL_TRES);
  flags.small_relative_to_time = has(PRIORITY_FLAGS_SIZE_RELATIVE);
  return flags;
}

Settings read_settings() {
  const slurm_conf_t& conf = slurm_conf;
  Settings settings;
  settings.weights = {conf.priority_weight_age,  conf.priority_weight_assoc,
                      conf.priority_weight_fs,   conf.priority_weight_js,
                      conf.priority_weight_part, conf.priority_weight_qos};
  settings.tres_weights = text(conf.priority_weight_tres);
  settings.parameters = text(conf.priority_params);
  settings.flags = read_flags(conf.priority_flags);
  settings.half_life = conf.priority_decay_hl;
  settings.max_age = conf.priority_max_age;
  settings.calc_period = conf.priority_calc_period;
  static_assert(static_cast<int>(ResetPeriod::kYearly) == PRIORITY_RESET_YEARLY);
  settings.reset_period = static_cast<ResetPeriod>(conf.priority_reset_period);
  settings.favor_small = conf.priority_favor_small != 0;
  settings.dampening = conf.fs_dampening_factor;
  return settings;
}

// The length of one of Slurm's per-TRES arrays, which can lag when a TRES is added.
template <class T>
std::vector<T> copy_array(T* array, std::size_t count) {
  if (array == nullptr) return {};
  return {array, array + std::min(count, xsize(array) / sizeof(T))};
}

}  // namespace

Configuration read_configuration() {
  Configuration result;
  result.settings = read_settings();
  for (std::uint32_t i = 0; assoc_mgr_tres_name_array != nullptr && i < g_tres_count; ++i) {
    result.tres.emplace_back(text(assoc_mgr_tres_name_array[i]));
  }
  if (result.tres.empty()) result.tres = default_tres();
  result.state_folder = text(slurm_conf.state_save_location);
  const std::string_view conf = text(slurm_conf.slurm_conf);
  result.conf_folder = conf.substr(0, conf.rfind('/') + 1);
  result.cluster_name = text(slurm_conf.cluster_name);
  const auto hides = [](unsigned flags) { return (slurm_conf.private_data & flags) != 0; };
  result.withheld = {hides(PRIVATE_DATA_USAGE | PRIVATE_DATA_USERS | PRIVATE_DATA_ACCOUNTS),
                     hides(PRIVATE_DATA_PARTITIONS)};
  result.min_job_age = slurm_conf.min_job_age;
  result.with_database = slurm_with_slurmdbd();
  result.enforces_limits = (accounting_enforce & ACCOUNTING_ENFORCE_LIMITS) != 0;
  result.enforces_associations = (accounting_enforce & ACCOUNTING_ENFORCE_ASSOCS) != 0;
  return result;
}

std::shared_ptr<const Cluster> read_cluster(const TresNames& tres, std::uint32_t nodes) {
  auto cluster = std::make_shared<Cluster>();
  cluster->tres = tres;
  cluster->cpus = cluster_cpus;
  cluster->nodes = nodes;
  for_each<part_record_t>(part_list, [&](part_record_t& record) {
    Partition& partition = cluster->partitions.emplace_back();
    partition.name = text(record.name);
    partition.job_factor = record.priority_job_factor;
    partition.tier = record.priority_tier;
    if (record.max_time < NO_VAL) partition.max_time = 60.0 * record.max_time;
    partition.tres = copy_array(record.tres_cnt, tres.size());
    partition.billing_weights = copy_array(record.billing_weights, tres.size());
    if (record.qos_ptr != nullptr) partition.qos = record.qos_ptr->id;
  });
  for_each<slurmdb_qos_rec_t>(assoc_mgr_qos_list, [&](const slurmdb_qos_rec_t& record) {
    Qos& qos = cluster->qos.emplace_back();
    qos.id = record.id;
    qos.name = text(record.name);
    qos.priority = record.priority;
    if (record.usage_factor >= 0) qos.usage_factor = record.usage_factor;
    qos.no_decay = (record.flags & QOS_FLAG_NO_DECAY) != 0;
  });
  cluster->normalize();
  return cluster;
}

std::shared_ptr<const BalanceReaders> read_balance_readers(const Tree& tree, bool with_database) {
  auto readers = std::make_shared<BalanceReaders>(
      BalanceReaders{{0, "", true}, {slurm_conf.slurm_user_id, "", true}});
  readers->reserve(tree.distinct_users() + 2);
  if (!with_database) {
    for (const Association& each : tree.associations()) {
      if (each.is_user()) readers->push_back({each.id, each.user});
    }
    return readers;
  }
  const AssociationLock lock(AssociationLock::kWorker, {.user = READ_LOCK});
  for_each<slurmdb_user_rec_t>(assoc_mgr_user_list, [&](const slurmdb_user_rec_t& user) {
    if (user.uid == NO_VAL) return;
    readers->push_back(
        {user.uid, std::string(text(user.name)), user.admin_level >= SLURMDB_ADMIN_OPERATOR});
    for_each<slurmdb_coord_rec_t>(user.coord_accts, [&](const slurmdb_coord_rec_t& account) {
      readers->back().coordinates.emplace_back(text(account.name));
    });
  });
  return readers;
}

ClusterIndex::ClusterIndex(std::shared_ptr<const Cluster> cluster) : cluster_(std::move(cluster)) {
  for (std::uint32_t at = 0; at < cluster_->qos.size(); ++at) qos_.insert(cluster_->qos[at].id, at);
}

void ClusterIndex::refresh() {
  const auto& known = cluster_->partitions;
  partitions_.clear();
  for_each<part_record_t>(part_list, [&](const part_record_t& record) {
    const auto same = [&](const Partition& each) { return each.name == text(record.name); };
    auto found = known.begin() + static_cast<std::ptrdiff_t>(partitions_.size());
    if (found == known.end() || !same(*found))
      found = std::find_if(known.begin(), known.end(), same);
    if (found != known.end()) partitions_.emplace_back(&record, &*found);
  });
  std::sort(partitions_.begin(), partitions_.end());
}

}  // namespace priority::plugin

// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/live_comparison.h"

#include <unistd.h>

#include <algorithm>

#include "io/conf/load_policy.h"
#include "io/file.h"
#include "io/format.h"
#include "priority/text.h"

namespace priority {
namespace {

constexpr std::size_t kMaxStateBytes = std::size_t{2} << 30U;

// What multifactor makes of the same slurm.conf.
void limit_to_multifactor(SlurmConf& conf) {
  conf.settings.parameters.clear();
  if (!conf.has_database()) conf.settings.weights[kAge] = conf.settings.weights[kFairshare] = 0;
}

std::shared_ptr<const Cluster> cluster_under(const SlurmConf& conf, Cluster cluster) {
  for (Partition& partition : cluster.partitions) {
    for (const ConfPartition& written : conf.partitions) {
      if (written.name != partition.name) continue;
      partition.job_factor = written.job_factor;
      partition.tier = written.tier;
      partition.max_time = written.max_time;
      partition.billing_weights =
          parse_tres_weights(written.billing_weights, cluster.tres).value_or(std::vector<double>());
    }
  }
  cluster.normalize();
  return std::make_shared<const Cluster>(std::move(cluster));
}

}  // namespace

LiveComparison::LiveComparison(LiveView view,
                               const std::function<SlurmConf(const SlurmConf&)>& change)
    : view_(std::move(view)) {
  for (std::uint32_t at = 0; at < view_.associations.size(); ++at) {
    association_index_.insert(view_.associations[at].association.id, at);
  }
  running_.conf = view_.conf;
  running_.custom = view_.conf.priority_type == kCustomType;
  compile_running();

  SlurmConf before = view_.conf;
  if (running_.custom) before = running_.conf;
  SlurmConf& conf = wanted_.conf = change(before);
  // Usage is kept for the TRES that are tracked now, in the database that is there now.
  conf.tres = view_.conf.tres;
  conf.storage_type = view_.conf.storage_type;
  if (conf.priority_type.empty()) conf.priority_type = view_.conf.priority_type;
  const bool new_formulas =
      conf.settings.parameters != before.settings.parameters && !conf.settings.parameters.empty();
  if (new_formulas && conf.priority_type != kCustomType) {
    conf.priority_type = kCustomType;
    caveats_.add_note(kCustomAssumed);
  }
  const std::string& billing = conf.partition_defaults.billing_weights;
  if (!conf.whole && billing != before.partition_defaults.billing_weights) {
    caveats_.add_note("PartitionName=DEFAULT is left out: the partitions keep their billing");
  }
  wanted_.custom = conf.priority_type == kCustomType;
  wanted_.no_formulas = running_.no_formulas && !new_formulas;
  SlurmConf effective = conf;
  if (!wanted_.custom) limit_to_multifactor(effective);
  wanted_.context.policy = compile_policy(effective);
  conf.errors = effective.errors;
  if (!conf.errors.empty()) return;

  if (running_.custom && !state_ &&
      (!conf.has_database() || running_.policy().parameters().usage_window > 0)) {
    read_state();
  }
  complete(running_, nullptr);
  complete(wanted_, &running_);
  std::swap(before, running_.conf);
  list_changes();
}

void LiveComparison::read_state() {
  const std::string path = view_.conf.state_save_location + "/" + std::string(kStateFileName);
  state_ = read_file(path, kMaxStateBytes).and_then([&](const std::string& bytes) {
    return decode_state(bytes).map_error(
        [&](const StateError& error) { return printable(path) + ": " + error.message; });
  });
  // Such as a copy from when this host was the controller.
  if (state_ && view_.now - state_->ledger.time > 2 * state_->header.period + 600) {
    state_ = failure(printable(path) + " is out of date: it is from " +
                     format_time(state_->ledger.time));
  }
}

// After a reconfigure with a typo the controller shows the text that it refused.
void LiveComparison::compile_running() {
  SlurmConf& conf = running_.conf;
  if (!running_.custom) limit_to_multifactor(conf);
  const auto policy = Policy::compile(conf.settings, conf.tres);
  if (policy) {
    running_.context.policy = *policy;
    return;
  }
  if (running_.custom) read_state();
  const StateHeader accepted = state_ ? state_->header : StateHeader();
  for (const Problem& problem : policy.error()) {
    caveats_.add_note("the controller's " + problem.setting + " is wrong (" + problem.message +
                      ")" + (running_.custom ? ", so the last good one is in force" : ""));
    if (problem.setting == "PriorityParameters") conf.settings.parameters = accepted.parameters;
    if (problem.setting == "PriorityWeightTRES") conf.settings.tres_weights = accepted.tres_weights;
    if (problem.setting.starts_with("FairShare")) conf.settings.dampening = accepted.dampening;
  }
  const auto kept = Policy::compile(conf.settings, conf.tres);
  running_.no_formulas = !state_ || !kept;
  running_.context.policy = kept ? *kept : Policy::compile({}, conf.tres).value();
  if (running_.no_formulas) caveats_.add_unseen("the settings that are in force");
}

void LiveComparison::complete(Setup& setup, const Setup* earlier) {
  setup.context.cluster = cluster_under(setup.conf, view_.cluster);
  if (earlier != nullptr &&
      earlier->policy().settings().parameters == setup.policy().settings().parameters) {
    setup.context.tables = earlier->context.tables;
    setup.context.tree = earlier->context.tree;
    setup.no_account_table = earlier->no_account_table;
    setup.no_user_table = earlier->no_user_table;
  } else {
    load_tables(setup, earlier != nullptr);
    setup.context.tree = make_tree(setup);
  }
  find_usage(setup);
}

void LiveComparison::load_tables(Setup& setup, bool is_new) {
  const Policy& policy = setup.policy();
  const auto load = [&](bool of_users, bool& unseen) -> std::shared_ptr<const Table> {
    const std::string key = of_users ? "user_data" : "account_data";
    const std::string path = table_path(policy, of_users, view_.conf_folder);
    const auto& columns = of_users ? policy.user_columns() : policy.account_columns();
    const auto table = load_table(path, columns, of_users);
    if (table) return *table;
    unseen = true;
    if (is_new && access(path.c_str(), R_OK) == 0) {
      setup.conf.errors.push_back(
          setup.conf.about("PriorityParameters", key + ": " + table.error()));
    } else {
      caveats_.add_unseen("the table " + key + " (" + table.error() + ")");
    }
    return nullptr;
  };
  setup.context.tables = {load(false, setup.no_account_table), load(true, setup.no_user_table)};
}

void LiveComparison::list_changes() {
  const auto compare = [&](const std::string& setting, const std::string& from,
                           const std::string& to) {
    if (from != to) changes_.push_back({setting, from, to});
  };
  compare("PriorityType", running_.conf.priority_type, wanted_.conf.priority_type);
  const auto old = describe_settings(running_.conf.settings);
  const auto fresh = describe_settings(wanted_.conf.settings);
  for (std::size_t i = 0; i < old.size(); ++i)
    compare(old[i].first, old[i].second, fresh[i].second);
  for (const ConfPartition& now : wanted_.conf.partitions) {
    const auto& all = running_.conf.partitions;
    const auto was = std::find_if(all.begin(), all.end(),
                                  [&](const ConfPartition& each) { return each.name == now.name; });
    if (was == all.end()) {
      caveats_.add_note("the cluster has no partition " + quote(now.name));
      continue;
    }
    const std::string start = "PartitionName=" + now.name + " ";
    compare(start + "PriorityJobFactor", std::to_string(was->job_factor),
            std::to_string(now.job_factor));
    compare(start + "PriorityTier", std::to_string(was->tier), std::to_string(now.tier));
    compare(start + "MaxTime", format_span(was->max_time), format_span(now.max_time));
    if (parse_tres_weights(was->billing_weights, view_.conf.tres) !=
        parse_tres_weights(now.billing_weights, view_.conf.tres)) {
      compare(start + "TRESBillingWeights", was->billing_weights, now.billing_weights);
    }
  }
}

std::optional<std::string> LiveComparison::rewrites_history() const {
  const Settings& old = running_.policy().settings();
  const Settings& fresh = wanted_.policy().settings();
  if (old.half_life != fresh.half_life) return "PriorityDecayHalfLife";
  if (running_.policy().parameters().usage_window != wanted_.policy().parameters().usage_window) {
    return "usage_window";
  }
  const auto& partitions = view_.cluster.partitions;
  const bool weighted =
      std::any_of(partitions.begin(), partitions.end(),
                  [](const Partition& each) { return !each.billing_weights.empty(); });
  if (weighted && (old.flags.max_tres != fresh.flags.max_tres ||
                   old.flags.max_tres_gres != fresh.flags.max_tres_gres)) {
    return "MAX_TRES";
  }
  for (const Change& change : changes_) {
    if (change.setting.ends_with("TRESBillingWeights")) return "TRESBillingWeights";
  }
  return std::nullopt;
}

const LiveAssociation* LiveComparison::reported(std::uint32_t id) const {
  const std::uint32_t at = association_index_.find(id);
  return at == kNoIndex ? nullptr : &view_.associations[at];
}

bool LiveComparison::can_see(const Setup& setup, Variable variable) const {
  const Hidden& hidden = view_.hidden;
  switch (variable) {
    case Variable::kJobSizeFactor:
      return !hidden.nodes;
    case Variable::kPartitionFactor:
    case Variable::kBilling:
      return !hidden.partitions;
    case Variable::kQosFactor:
      return !view_.conf.has_database() || !view_.associations.empty();
    case Variable::kAccountRunning:
      return !hidden.jobs && !hidden.associations;
    case Variable::kAssocFactor:
    case Variable::kUserShares:
    case Variable::kAccountShares:
      return view_.conf.has_database() ? !hidden.associations : !setup.no_usage;
    case Variable::kFairshareFactor:
    case Variable::kFairTree:
    case Variable::kClassic:
    case Variable::kDepthOblivious:
    case Variable::kLevelFs:
    case Variable::kUserUsage:
    case Variable::kAccountUsage:
      return !setup.no_usage;
    case Variable::kFairTreeOfTres:
    case Variable::kRawUsage:
    case Variable::kAccountRawUsage:
      return !setup.no_usage && !setup.no_history;
    case Variable::kAccountColumn:
      return !setup.no_account_table && !hidden.associations;
    case Variable::kUserColumn:
      return !setup.no_user_table;
    default:
      return true;
  }
}

bool LiveComparison::can_see(const Setup& setup, const Input& input) const {
  if (input.variable != Variable::kGroupTotal) return can_see(setup, input.variable);
  if (view_.hidden.jobs && input.group != Group::kUser) return false;
  return !input.argument ||
         std::all_of(input.argument->inputs().begin(), input.argument->inputs().end(),
                     [&](const Input& inner) { return can_see(setup, inner); });
}

bool LiveComparison::can_compute(const Setup& setup, Column column) const {
  if (column != kSite && setup.policy().settings().weights[column] == 0) return true;
  if (setup.no_formulas) return false;
  if (const Formula* formula = setup.policy().formula(column)) {
    return std::all_of(formula->inputs().begin(), formula->inputs().end(),
                       [&](const Input& input) { return can_see(setup, input); });
  }
  constexpr std::array<Variable, kColumns> kDefaults{
      Variable::kAgeFactor,     Variable::kAssocFactor,     Variable::kFairshareFactor,
      Variable::kJobSizeFactor, Variable::kPartitionFactor, Variable::kQosFactor,
      Variable::kSiteFactor};
  return can_see(setup, kDefaults[column]);
}

Caveats LiveComparison::caveats(bool jobs) const {
  Caveats all = caveats_;
  const Hidden& hidden = view_.hidden;
  if (jobs && hidden.jobs) all.add_unseen("other people's jobs (PrivateData=jobs)");
  if (hidden.associations) all.add_unseen("other people's shares and usage (PrivateData)");
  if (jobs && hidden.partitions) all.add_unseen("every partition (PrivateData=partitions)");
  if (jobs && hidden.nodes) all.add_unseen("the size of the cluster (PrivateData=nodes)");
  const Policy& policy = wanted_.policy();
  const bool needs_history = policy.reads(Variable::kRawUsage) || !policy.ledgers().empty() ||
                             policy.reads(Variable::kAccountRawUsage);
  if (running_.custom && !state_ &&
      (!view_.conf.has_database() || (wanted_.no_history && needs_history))) {
    all.add_unseen("the usage in the plugin's state file, which only the controller can read (" +
                   state_.error() + ")");
  }
  if (!view_.conf.has_database() && !running_.custom) {
    all.add_note("with no slurmdbd, multifactor keeps no usage and gives no age or fair share");
  }
  return all;
}

void add_fairshare_caveats(const LiveComparison& comparison, Caveats& caveats) {
  const Formula* formula = comparison.wanted().policy().formula(kFairshare);
  if (formula != nullptr && formula->varies_by_job()) {
    caveats.add_note("the fairshare formula differs from job to job, so this is fairshare_factor");
  }
  if (const auto setting = comparison.rewrites_history()) {
    caveats.add_note("usage so far was recorded under the present " + *setting);
  }
}

}  // namespace priority

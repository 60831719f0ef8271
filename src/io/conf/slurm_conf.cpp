// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/conf/slurm_conf.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "io/conf/conf_policy.h"
#include "io/conf/keys.h"
#include "io/conf/values.h"
#include "io/file.h"
#include "priority/parameters.h"
#include "priority/text.h"

namespace priority::inline io {
namespace {

constexpr std::string_view kOverride = "--set";

bool is_whole(const ConfText& text) {
  return std::any_of(text.lines.begin(), text.lines.end(), [&](const ConfLine& line) {
    const std::string key = lower(line.pairs[0].key);
    return key.starts_with("slurmctldhost") || key == "controlmachine" || key == "slurm_version";
  });
}

void apply_pair(const ConfPair& pair, const Origin& origin, bool slurm_has_it, SlurmConf& conf) {
  const auto& keys = setting_keys();
  if (slurm_has_it) conf.values.set(pair.key, pair.value);
  if (!slurm_has_it) conf.unknown_keys.insert(pair.key);
  const auto key = std::find_if(keys.begin(), keys.end(), [&](const std::string& each) {
    return equals_ignoring_case(each, pair.key);
  });
  if (key != keys.end()) return apply_setting(*key, pair.value, origin, conf);
  // Other keys are for `check` to judge: a file of an old release may still serve a replay.
  if (slurm_has_it && origin.file != kOverride) return;
  const std::string name = lower(pair.key);
  const std::string meant = nearest(name, keys).value_or("");
  if (name == "priorityjobfactor" || name == "prioritytier" || name == "tresbillingweights") {
    conf.errors.push_back({origin, "", quote(pair.key) + " belongs after PartitionName=NAME"});
  } else if (name.starts_with("priority") || meant.starts_with("Priority") ||
             meant.starts_with("FairShare") || origin.file == kOverride) {
    conf.errors.push_back(
        {origin, "", quote(pair.key) + " is not a priority setting" + suggestion(name, keys)});
  }
}

// The shell has split the words already, so a value may hold spaces with or without quotes.
Result<ConfLine> parse_override(std::string_view text) {
  const auto equals = text.find('=');
  if (equals == std::string_view::npos) return failure(quote(text) + " is not Key=value");
  ConfLine line{{std::string(kOverride), 0}, {}};
  const std::string_view key = trim(text.substr(0, equals));
  if (opens_record(key)) {
    line.pairs = take_pairs(text);
    if (line.pairs.empty() || !trim(text).empty())
      return failure(quote(trim(text)) + " is not Key=value");
    return line;
  }
  std::string_view value = trim(text.substr(equals + 1));
  if (value.size() > 1 && value.starts_with('"') && value.ends_with('"')) {
    value = value.substr(1, value.size() - 2);
  }
  line.pairs.push_back({std::string(key), std::string(value)});
  return line;
}

void assume_tracked(std::string_view name, TresNames& tres) {
  constexpr std::size_t kMaxAssumed = 256;
  const std::string word = lower(trim(name));
  for (const std::string_view kind : {"gres/", "license/", "bb/", "fs/", "ic/"}) {
    if (word.starts_with(kind) && tres.size() < kMaxAssumed && !find_tres(tres, word)) {
      tres.push_back(word);
    }
  }
}

void assume_tracked(const Formula& formula, TresNames& tres) {
  for (const Input& input : formula.inputs()) {
    assume_tracked(input.name, tres);
    if (input.argument) assume_tracked(*input.argument, tres);
  }
}

// A fragment does not say what Slurm tracks, so any TRES that could be tracked is taken to be.
void assume_named_tres(SlurmConf& conf) {
  const auto from_weights = [&](std::string_view weights) {
    for (const auto item : split(weights, ',')) {
      assume_tracked(item.substr(0, item.find('=')), conf.tres);
    }
  };
  from_weights(conf.settings.tres_weights);
  from_weights(conf.partition_defaults.billing_weights);
  for (const ConfPartition& partition : conf.partitions) from_weights(partition.billing_weights);
  for (const ConfNode& node : conf.nodes) {
    for (const auto& gres : node.gres) assume_tracked(gres.first, conf.tres);
  }
  const auto parameters = Parameters::read(conf.settings);
  if (!parameters) return;
  for (const auto& formula : parameters->formulas) {
    if (formula) assume_tracked(*formula, conf.tres);
  }
  for (const Let& let : parameters->lets) assume_tracked(let.formula, conf.tres);
  for (const LedgerRule& rule : parameters->ledgers) assume_tracked(rule.charge, conf.tres);
}

// From 23.02, Slurm tracks the use of GPUs wherever it tracks GPUs.
void track_gpu_usage(SlurmConf& conf) {
  const Origin origin = conf.about("AccountingStorageTRES", "").origin;
  const auto is_gpu = [](const std::string& name) { return name.starts_with("gres/gpu"); };
  if (origin.file.empty() || std::none_of(conf.tres.begin(), conf.tres.end(), is_gpu)) return;
  const TresNames listed = conf.tres;
  assume_named_tres(conf);
  const TresNames named = std::exchange(conf.tres, listed);
  for (const std::string name : {"gres/gpumem", "gres/gpuutil"}) {
    if (find_tres(listed, name) || !find_tres(named, name)) continue;
    conf.tres.push_back(name);
    conf.needs.push_back(
        {origin, "the TRES " + name + ", which AccountingStorageTRES does not list,", {23, 2}});
  }
}

// A whole configuration's policy file is beside it. A fragment's is where the cluster's would be,
// or failing that beside the fragment.
std::vector<std::string> policy_folders(const std::string& path, bool whole, std::string cluster) {
  const auto folder_of = [](const std::string& file) {
    return file.substr(0, file.rfind('/') + 1);
  };
  std::vector<std::string> folders;
  if (const auto own = find_slurm_conf(); own && cluster.empty()) cluster = folder_of(*own);
  if (!cluster.empty()) folders.push_back(std::move(cluster));
  if (!path.empty() && path != "-") {
    folders.insert(whole ? folders.begin() : folders.end(), folder_of(path));
  }
  return folders;
}

void check_combinations(SlurmConf& conf) {
  if (conf.settings.half_life == 0 && conf.settings.reset_period == ResetPeriod::kNone &&
      !conf.origins.contains("PriorityUsageResetPeriod")) {
    conf.errors.push_back(conf.about("PriorityDecayHalfLife",
                                     "Slurm refuses 0 unless PriorityUsageResetPeriod is set too"));
  }
  for (const ConfPartition& partition : conf.partitions) {
    if (const auto weights = parse_tres_weights(partition.billing_weights, conf.tres); !weights) {
      conf.errors.push_back({partition.origin, "TRESBillingWeights", weights.error()});
    }
  }
}

}  // namespace

std::string Finding::text() const {
  std::string place = printable(origin.file);
  if (origin.line > 0) place += " line " + std::to_string(origin.line);
  if (origin.column > 0) place += ", column " + std::to_string(origin.column);
  if (!place.empty()) place += ": ";
  return place + (setting.empty() ? "" : printable(setting) + ": ") + message;
}

void ConfValues::set(std::string_view key, std::string value) {
  values_[lower(key)] = std::move(value);
}

void ConfValues::erase(std::string_view key) { values_.erase(lower(key)); }

std::string_view ConfValues::get(std::string_view key) const {
  const auto found = values_.find(lower(key));
  return found == values_.end() ? std::string_view() : found->second;
}

std::size_t ConfValues::bytes() const {
  std::size_t sum = 0;
  for (const auto& [key, value] : values_) sum += value.size();
  return sum;
}

bool SlurmConf::counts_memory() const {
  // Both cons_res and cons_tres default to CR_Core_Memory.
  if (select_parameters.empty())
    return lower(value("SelectType")).find("cons_") != std::string::npos;
  return lower(select_parameters).find("memory") != std::string::npos;
}

Finding SlurmConf::about(const std::string& setting, std::string message) const {
  const auto found = origins.find(setting);
  return {found == origins.end() ? Origin{} : found->second, setting, std::move(message)};
}

SlurmConf parse_slurm_conf(std::string_view text, const std::string& path,
                           const IncludeReader& include, std::span<const std::string> overrides,
                           SlurmConf base) {
  ConfText written = split_conf(text, path, include);
  const bool whole = is_whole(written);
  const Settings earlier = base.settings;
  PolicyLookup lookup{policy_folders(path, whole, base.folder), earlier, whole};
  SlurmConf conf = whole ? SlurmConf{} : std::move(base);
  if (whole && !lookup.folders.empty()) conf.folder = lookup.folders[0];
  conf.whole = whole;
  conf.tres_known |= whole;
  conf.errors = written.errors;
  conf.warnings = std::move(written.warnings);
  conf.needs.clear();
  const std::size_t own_lines = written.lines.size();
  for (const std::string& override_text : overrides) {
    if (is_policy_override(override_text)) continue;
    if (auto line = parse_override(override_text)) {
      written.lines.push_back(std::move(*line));
    } else {
      conf.errors.push_back({{std::string(kOverride), 0}, "", line.error()});
    }
  }
  std::size_t unknown = 0;
  for (const ConfLine& line : written.lines) {
    const ConfPair& pair = line.pairs[0];
    const bool slurm_has_it = KeySet::of_settings().find(pair.key) != nullptr;
    if (opens_record(pair.key) || (!slurm_has_it && ++unknown > kMostFindings)) continue;
    apply_pair(pair, line.origin, slurm_has_it, conf);
    lookup.named_anew |= equals_ignoring_case(pair.key, "PriorityParameters");
  }
  attach_policy_file(conf, lookup, overrides, include);
  apply_hardware(written.lines, conf);
  if (!conf.tres_known) assume_named_tres(conf);
  if (!written.from_scontrol) track_gpu_usage(conf);
  check_combinations(conf);
  written.lines.resize(own_lines);
  conf.text = std::make_shared<const ConfText>(std::move(written));
  return conf;
}

SlurmConf read_slurm_conf(const std::string& path, std::span<const std::string> overrides,
                          SlurmConf base) {
  const auto text = path.empty() ? "" : read_file(path, kMaxConfBytes, Streams::kAllow);
  if (!text) {
    base.errors.push_back({{}, "", text.error()});
    return base;
  }
  const auto include = [](const std::string& name) { return read_file(name, kMaxConfBytes); };
  return parse_slurm_conf(*text, path, include, overrides, std::move(base));
}

std::optional<std::string> find_slurm_conf() {
  if (const char* named = std::getenv("SLURM_CONF")) return named;
  // The usual choices for Slurm's sysconfdir, then slurmd's copy on a configless cluster.
  for (const char* path : {"/etc/slurm/slurm.conf", "/etc/slurm-llnl/slurm.conf",
                           "/usr/local/etc/slurm.conf", "/run/slurm/conf/slurm.conf"}) {
    if (access(path, F_OK) == 0) return path;
  }
  return std::nullopt;
}

bool mentions(std::string_view value, std::string_view word) {
  return lower(value).find(word) != std::string::npos;
}

bool is_listed(std::string_view words, std::string_view word) {
  for (auto at = words.find(word); at != words.npos && !word.empty();
       at = words.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' '))
      return true;
  }
  return false;
}

bool is_set(std::string_view value) {
  return value.find_first_not_of("0:.-") != std::string_view::npos &&
         !is_listed("-1 false infinite n/a no none off unlimited", lower(value));
}

}  // namespace priority::inline io

// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "priority/cluster.h"
#include "priority/settings.h"

namespace priority::inline io {

inline constexpr std::size_t kMaxConfBytes = std::size_t{16} << 20U;

/// Where a setting was written. `file` is `--set` for an override, and empty for a default.
struct Origin {
  std::string file;
  std::size_t line = 0;    ///< from 1; 0 if it has none
  std::size_t column = 0;  ///< likewise
};

/// A release of Slurm, such as 24.11.
struct SlurmRelease {
  int year = 0;
  int month = 0;

  /// From `24.11` or `24.11.5`.
  static std::optional<SlurmRelease> parse(std::string_view text);
  [[nodiscard]] std::string text() const;
  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 sees a 0 in the generated code
  auto operator<=>(const SlurmRelease&) const = default;
};

/// Whether a finding is about keys and syntax, where Slurm's own parser has the last word.
enum class Stage : bool { kLater, kParser };

/// Something wrong or unwise.
struct Finding {
  Origin origin;
  std::string setting;  ///< may be empty
  std::string message;
  Stage stage = Stage::kLater;

  /// "slurm.conf line 3: PriorityMaxAge: ..."
  [[nodiscard]] std::string text() const;
};

/// Something written that the older releases refuse.
struct ReleaseNeed {
  Origin origin;
  std::string what;
  SlurmRelease first;
};

/// Values as they are written, by key in any case.
class ConfValues {
 public:
  void set(std::string_view key, std::string value);
  void erase(std::string_view key);
  /// Empty if it is not set.
  [[nodiscard]] std::string_view get(std::string_view key) const;
  [[nodiscard]] std::string_view either(std::string_view key, std::string_view other) const {
    return get(key).empty() ? get(other) : get(key);
  }
  /// By key in lower case.
  [[nodiscard]] const std::map<std::string, std::string>& all() const { return values_; }

  /// Of all the values together.
  [[nodiscard]] std::size_t bytes() const;

 private:
  std::map<std::string, std::string> values_;
};

/// What jobs can have of a node.
struct ConfNode {
  std::string name;
  std::uint64_t cpus = 1;    ///< less those of CoreSpecCount or CPUSpecList
  std::uint64_t memory = 1;  ///< MB, less `system_memory`
  /// As TRES: `gres/gpu`, `gres/gpu:a100`.
  std::vector<std::pair<std::string, std::uint64_t>> gres;
  std::vector<std::string> features = {};
  std::uint32_t weight = 1;
  std::uint32_t threads = 1;        ///< CPUs in a core
  std::uint64_t system_memory = 0;  ///< MemSpecLimit
  // Only a running controller tells these.
  bool out_of_service = false;
  std::string reason{};  ///< the admin's
};

struct ConfPartition {
  std::string name;
  std::uint32_t job_factor = 1;
  std::uint32_t tier = 1;
  double max_time = kInfinity;          ///< seconds
  std::uint32_t max_cpus_per_node = 0;  ///< as a running controller tells it; 0 for no limit
  bool is_default = false;
  std::string billing_weights;  ///< TRESBillingWeights
  std::string qos;
  std::string node_list;           ///< as written
  std::vector<std::size_t> nodes;  ///< positions in SlurmConf::nodes
  Origin origin;
  std::vector<std::size_t> future_nodes;  ///< positions in SlurmConf::future_nodes
  ConfValues values;                      ///< its line's and DEFAULT's; Shared is OverSubscribe

  [[nodiscard]] std::string_view value(std::string_view key) const { return values.get(key); }
};

struct ConfText;

/// What we use of slurm.conf.
struct SlurmConf {
  Settings settings;
  std::string priority_type;  ///< empty if not set
  std::string site_factor_plugin;
  std::string cluster_name;
  std::string storage_type;  ///< AccountingStorageType
  std::string state_save_location = "/var/spool";
  std::string select_parameters;  ///< SelectTypeParameters
  /// Slurm's own, then AccountingStorageTRES. If that is unknown, those that the settings name.
  TresNames tres = default_tres();
  bool tres_known = false;
  std::string folder;  ///< of the whole configuration, where the policy file is looked for
  bool whole = false;  ///< a whole configuration was read, not a fragment
  std::vector<ConfNode> nodes;
  std::vector<ConfNode> future_nodes;  ///< those with State=FUTURE, which `nodes` leaves out
  std::vector<ConfPartition> partitions;
  ConfPartition partition_defaults;  ///< from the last PartitionName=DEFAULT
  ConfValues values;                 ///< of every line that has a single key

  std::shared_ptr<const ConfText> text;  ///< the file's lines, without overrides
  std::vector<ReleaseNeed> needs;
  std::set<std::string> unknown_keys;     ///< that no supported release of Slurm has
  std::vector<Finding> unread;            ///< what Slurm takes and we cannot work out
  std::map<std::string, Origin> origins;  ///< by key as Slurm's manual spells it
  std::vector<Finding> errors;            ///< Slurm would refuse these; the rest was still read
  std::vector<Finding> warnings;          ///< Slurm would read these otherwise than they look

  /// A finding about `setting`, at the place where it was last set.
  [[nodiscard]] Finding about(const std::string& setting, std::string message) const;
  [[nodiscard]] bool has_weights() const {
    return settings.weights != decltype(settings.weights){};
  }
  [[nodiscard]] bool has_database() const { return storage_type.ends_with("slurmdbd"); }
  [[nodiscard]] std::string_view value(std::string_view key) const { return values.get(key); }
  /// Whether jobs wait for memory, as they do under CR_Core_Memory.
  [[nodiscard]] bool counts_memory() const;

  /// The nodes and partitions, normalised. It has no QOS: slurm.conf does not define them.
  [[nodiscard]] Cluster cluster() const;
};

/// Reads slurm.conf as Slurm does, or the output of `scontrol show config`; then `overrides`, each
/// `Key=value` or `PartitionName=NAME Key=value ...`. A fragment goes on top of `base`; a whole
/// configuration replaces it. `path` may be empty, a pipe or `-`.
/// It reads the policy file too, with the overrides that conf_policy.h describes.
SlurmConf read_slurm_conf(const std::string& path, std::span<const std::string> overrides = {},
                          SlurmConf base = {});

/// Gives the text of a file that is included.
using IncludeReader = std::function<Result<std::string>(const std::string& path)>;

/// As read_slurm_conf(), for the text of the file at `path`.
SlurmConf parse_slurm_conf(std::string_view text, const std::string& path,
                           const IncludeReader& include,
                           std::span<const std::string> overrides = {}, SlurmConf base = {});

/// SLURM_CONF, or else the first slurm.conf in one of the usual places.
std::optional<std::string> find_slurm_conf();

/// Each priority setting and its value, as slurm.conf spells them, but with no quotes.
std::vector<std::pair<std::string, std::string>> describe_settings(const Settings& settings);

/// Whether a value of slurm.conf holds `word`, which is in lower case.
bool mentions(std::string_view value, std::string_view word);

/// Whether `word` is one of `words`, which spaces separate.
bool is_listed(std::string_view words, std::string_view word);

/// Whether a value switches something on: it is not empty, 0, -1, NO, NONE, UNLIMITED or the like.
bool is_set(std::string_view value);

/// The flags that Slurm finds in the value of PriorityFlags.
Flags parse_flags(std::string_view text);

/// `7-00:00:00` or `00:05:00`.
std::string format_slurm_time(Time seconds);

}  // namespace priority::inline io

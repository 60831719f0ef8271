// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/conf/syntax.h"

// The keys that the supported releases of Slurm take in slurm.conf.
namespace priority::inline io {

inline constexpr SlurmRelease kOldestRelease{22, 5};
inline constexpr SlurmRelease kNewestRelease{26, 5};

enum class KeyType : std::uint8_t { kText, kYesNo, kUint16, kUint32, kUint64 };

struct ConfKey {
  std::string name;  ///< as Slurm's manual spells it
  KeyType type = KeyType::kText;
  SlurmRelease first = kOldestRelease;
  SlurmRelease last = kNewestRelease;
};

/// The keys that may stand in one place.
class KeySet {
 public:
  /// Those that may start a line.
  static const KeySet& of_settings();
  /// Those that may follow `first_key`, such as NodeName. Null if the line ends with its value.
  static const KeySet* of_record(std::string_view first_key);

  /// Ignores case. Null if no supported release has it.
  [[nodiscard]] const ConfKey* find(std::string_view name) const;
  /// "; did you mean 'x'?", or nothing.
  [[nodiscard]] std::string hint(std::string_view name) const;

 private:
  explicit KeySet(std::string_view list);

  std::map<std::string, ConfKey> keys_;  // by lower-case name
  std::vector<std::string> names_;
};

/// Fails unless Slurm's parser takes `value` as a `type`.
Result<void> check_value(const std::string& value, KeyType type);

/// Reports the first key of a line such as NodeName's that Slurm lacks.
void check_record_keys(const ConfLine& line, SlurmConf& conf);

}  // namespace priority::inline io

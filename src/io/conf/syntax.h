// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/conf/slurm_conf.h"

// slurm.conf as lines of keys and values, whatever they mean.
namespace priority::inline io {

inline constexpr std::size_t kMaxNodes = 500000;

/// After this many, further findings would tell nothing new.
inline constexpr std::size_t kMostFindings = 100;

struct ConfPair {
  std::string key;
  std::string value;
};

struct ConfLine {
  Origin origin;
  std::vector<ConfPair> pairs;  ///< never empty
};

struct ConfText {
  std::string path;
  std::string bytes;            ///< of that file alone
  std::vector<ConfLine> lines;  ///< with those of included files in their place
  bool from_scontrol = false;
  bool has_includes = false;
  std::vector<Finding> errors;
  std::vector<Finding> warnings;
};

ConfText split_conf(std::string_view text, const std::string& path, const IncludeReader& include);

/// Whether the rest of the line describes what this key names. No other line has several pairs.
bool opens_record(std::string_view key);

/// Takes pairs from the front of `line` while there are any.
std::vector<ConfPair> take_pairs(std::string_view& line);

/// The names in a list such as `login,n[01-16,20]`, unless there are over `limit`, which is what
/// is left of kMaxNodes.
Result<std::vector<std::string>> expand_hostlist(std::string_view list, std::size_t limit);

}  // namespace priority::inline io

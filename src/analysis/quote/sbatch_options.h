// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "priority/result.h"

namespace priority::inline analysis {

/// An option of sbatch that a quote counts.
struct CountedOption {
  std::string_view name;
  char letter = 0;
  std::string_view value;  ///< these two are for --help; a flag has no value there
  std::string_view help;
  const char* variable = nullptr;
  bool needs_value = true;
};

std::span<const CountedOption> counted_options();

/// The values of those options, by their long names. As in sbatch, the environment
/// overrides the script and the command line both, so add them in that order.
class SbatchOptions {
 public:
  /// Takes the #SBATCH lines before the first command. An error starts with the line's number.
  Result<void> read_script(std::string_view text);
  /// Takes SBATCH_ACCOUNT and the like.
  void read_environment();
  void set(const std::string& name, std::string value);

  /// Nothing if the option was not given.
  [[nodiscard]] std::optional<std::string> get(const std::string& name) const;

  /// Those that may bear on the job's size or start, and that a quote does not count.
  [[nodiscard]] const std::vector<std::string>& uncounted() const { return uncounted_; }

  /// Of --mem and its like, those in the script and on the command line. sbatch takes only one.
  [[nodiscard]] const std::set<std::string>& memory_options() const { return memory_options_; }

 private:
  Result<void> read_words(const std::vector<std::string>& words);
  void add_uncounted(std::string option);

  std::map<std::string, std::string> values_;
  std::vector<std::string> uncounted_;
  std::set<std::string> memory_options_;
};

}  // namespace priority::inline analysis

// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "control/table_file.h"

namespace priority::inline control {

/// Keeps all the tables of the policy in force up to date. Not thread-safe.
class PolicyTables {
 public:
  explicit PolicyTables(Environment& environment) : environment_(environment) {}

  Tables update(std::vector<TableSource> sources, const std::string& state_folder) {
    sources_ = std::move(sources);
    std::erase_if(files_, [&](const auto& each) {
      return std::ranges::count(sources_, each.first, &TableSource::key) == 0;
    });
    return tables_ = read(state_folder);
  }

  /// Whether update() would now give other tables for the same sources.
  bool changed(const std::string& state_folder) { return read(state_folder) != tables_; }

  [[nodiscard]] std::vector<std::string> faults() const {
    std::vector<std::string> found;
    for (const auto& [key, file] : files_) {
      if (!file.fault().empty()) found.push_back(file.fault());
    }
    return found;
  }

 private:
  Tables read(const std::string& state_folder) {
    Tables tables;
    for (const TableSource& source : sources_) {
      TableFile& file = files_.try_emplace(source.key, environment_).first->second;
      source.in(tables) = file.update(source, state_folder);
    }
    return tables;
  }

  Environment& environment_;
  std::vector<TableSource> sources_;
  std::map<std::string, TableFile> files_;  // by key
  Tables tables_;
};

}  // namespace priority::inline control

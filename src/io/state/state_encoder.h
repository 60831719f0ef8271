// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/state/state_file.h"

namespace priority::inline io {

/// Turns the plugin's state, period after period, into as few bytes as will restore it.
class StateEncoder {
 public:
  /// The most records in a file. A reader decays every row once for each.
  static constexpr std::size_t kMostRecords = 500;

  struct Save {
    enum class Kind : std::uint8_t {
      kWhole,    ///< `bytes` replace the file
      kChanges,  ///< `bytes` go on its end, at `offset`
      kIdle,     ///< the file stays as it is
    };
    Kind kind = Kind::kWhole;
    std::string bytes;
    std::size_t offset = 0;
    /// For the heartbeat: the position that it vouches for, and when idle how time has moved on.
    std::vector<state::Section> vouch;
  };

  /// Numbers its records on from an earlier controller's.
  explicit StateEncoder(std::uint64_t sequence = 0) : position_{sequence, 0} {}

  /// `sections` are saved as they are, whenever they differ from the last time. A save is whole
  /// unless the one before was confirmed.
  Save encode(const StateHeader& header, UsageState& usage, std::vector<state::Section> sections);

  /// The last save is on disk.
  void confirm() { confirmed_ = true; }
  /// The file is not as it was left.
  void start_over() { confirmed_ = false; }

  /// How long the file is once the last save is made.
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  bool encode_changes(const StateHeader& header, const UsageState& usage,
                      const std::vector<state::Section>& sections, Save& save);

  bool confirmed_ = false;
  state::Position position_;
  std::size_t size_ = 0;
  std::size_t whole_size_ = 0;
  std::size_t records_ = 0;
  // What the file holds.
  std::string settings_;
  std::vector<UnixUser> users_;
  std::vector<BookName> names_;
  DailyUsage daily_;
  std::vector<state::Section> sections_;
};

}  // namespace priority::inline io

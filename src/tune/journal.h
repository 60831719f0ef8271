// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "tune/search.h"

namespace priority::tune {

/// `12,0,604800`, and back.
std::string format_candidate(const Candidate& candidate);
std::optional<Candidate> parse_candidate(std::string_view text);

/// The finished trials of a search, kept in a folder. Each process appends to a file of its own,
/// which is safe on NFS too, and reads them all. Files of another fingerprint are left alone.
class Journal {
 public:
  /// With `needs_fairness`, a trial that was saved without that figure counts as not done.
  Journal(std::string folder, std::string fingerprint, bool needs_fairness);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  /// Makes the folder and this process's file. Without this, trials are kept in memory only.
  Result<void> open();

  /// Takes in what other processes have written. A line that was cut short is ignored.
  void refresh();
  /// These three may be called from any thread. What add() could not save is still kept.
  Result<void> add(const Trial& trial);
  [[nodiscard]] std::optional<Figures> find(const Candidate& candidate) const;
  [[nodiscard]] std::vector<Candidate> missing(std::span<const Candidate> candidates) const;

  /// Deletes this search's files, and the folder if that empties it.
  void remove();

  [[nodiscard]] const std::string& folder() const { return folder_; }
  /// What the name of each of this search's files starts with.
  [[nodiscard]] const std::string& prefix() const { return fingerprint_; }
  /// The paths of those whose names end in `suffix`.
  [[nodiscard]] std::vector<std::string> files(std::string_view suffix = "") const;

 private:
  std::string folder_;
  std::string fingerprint_;
  bool needs_fairness_;
  int file_ = -1;
  mutable std::mutex mutex_;
  std::map<Candidate, Figures> trials_;
};

}  // namespace priority::tune

// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "io/state/state_file.h"

// spolicy's end of the journal.
namespace priority::inline control {

/// Reads the receipts that count in one saved state.
class JournalReader {
 public:
  using Visit = std::function<void(Receipt&)>;

  /// A journal with no files.
  JournalReader() = default;
  static Result<JournalReader> open(const std::string& state_folder, const UsageState& usage);

  [[nodiscard]] const std::vector<JournalFile>& files() const { return files_; }

  /// An error means that the file may be sound, but cannot be read here. Damage is only noted.
  Result<void> read(const JournalFile& file, const Visit& visit,
                    const state::JobFilter& wanted = {});
  Result<void> read_all(const Visit& visit, const state::JobFilter& wanted = {});

  /// A line for each file that was found damaged.
  [[nodiscard]] std::vector<std::string> damage() const;

 private:
  std::string folder_;
  TresNames tres_;
  std::vector<JournalFile> files_;
  std::map<std::string, std::string> damage_;  // by path
};

/// Files for the journal, which count only once the plugin has logged the request of this id. It
/// removes them again unless keep() is called.
class JournalDrafts {
 public:
  JournalDrafts(const std::string& state_folder, std::string id, TresNames tres);
  ~JournalDrafts();
  JournalDrafts(const JournalDrafts&) = delete;
  JournalDrafts& operator=(const JournalDrafts&) = delete;

  /// Collects the receipts of one file.
  class Contents {
   public:
    void add(const Receipt& receipt);

   private:
    friend class JournalDrafts;
    std::string records_;
    std::string packed_;
    std::size_t count_ = 0;
  };

  /// Takes the place of the journal's file of this name.
  void replace(const std::string& name, Contents contents);
  /// Adds a receipt that the journal lacks.
  void add(const Receipt& receipt);

  /// Writes what is left. An error is the first that there was.
  Result<void> finish();
  void keep() { paths_.clear(); }

 private:
  void write_added();

  std::string folder_;
  std::string id_;
  TresNames tres_;
  Contents added_;
  Stretch ends_;  // of those
  std::vector<std::string> paths_;
  Result<void> written_;
};

}  // namespace priority::inline control

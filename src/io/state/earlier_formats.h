// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "io/state/state_file.h"

namespace priority::inline io::state {

/// Reads the usage in a state file of format 1 or 2, which had marks in each ledger and no
/// receipts. It throws Damage.
class EarlierUsage {
 public:
  /// Returns false if the tag is none of theirs.
  bool add(const SectionView& section);
  /// The main ledger of format 1, which is in no section.
  void add_ledger(Reader& in, const std::string& name = "");

  UsageState convert() &&;

 private:
  // How far a run was charged.
  struct Mark {
    Run::State state = Run::State::kRunning;
    bool inherited = false;
    Time start = 0;
    Time until = 0;
    Time seconds = 0;
    Time resized = 0;
    Rate rate;
  };
  struct MarkedBook {
    Book book;
    Time last_reset = 0;
    Time cleared = 0;
    std::unordered_map<std::uint32_t, Mark> marks;
  };

  static void read_marks(Reader& in, MarkedBook& target);
  void read_log(Reader& in);
  void split_main_book(const MarkedBook& main, BooksState& books) const;
  [[nodiscard]] OpenRun open_run(std::uint32_t job_id, const Mark& mark) const;

  std::map<BookName, MarkedBook> books_;
  std::map<std::string, Ledger> named_;
  UsageLog log_;
  std::vector<UsageEvent> adjustments_;
};

}  // namespace priority::inline io::state

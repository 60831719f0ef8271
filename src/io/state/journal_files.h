// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/state/receipt_fields.h"
#include "priority/correction.h"

// The journal: the files of receipts in StateSaveLocation. docs/state-file.md gives the format.
namespace priority::inline io {

inline constexpr std::string_view kJournalFolderName = "priority_custom_receipts";
/// A damaged record costs this many receipts at most.
inline constexpr std::size_t kReceiptsInRecord = 256;

/// What the state file says of the journal. Times are on the books' clock.
struct JournalState {
  Time file = 0;           ///< the time in the name of the plugin's newest file
  std::uint64_t size = 0;  ///< how much of that file counts; 0 if it is closed, and all does
  Time complete_from =
      0;  ///< each run that ended since has a receipt, gaps apart; 0: no journal yet
  Time dropped_until = 0;  ///< runs that ended before this may have had receipts that are gone

  bool operator==(const JournalState&) const = default;
};

/// A file is named for a time by which all its runs had ended. One of imported runs has more after
/// a hyphen. A draft has a dot and the id of its request at the end, and counts once that is
/// logged.
struct JournalFile {
  std::string name;  ///< without the draft's ending
  std::string draft;
  Time time = 0;
  std::uint64_t size = 0;

  [[nodiscard]] bool is_plugins() const { return name.find('-') == std::string::npos; }
  [[nodiscard]] std::string on_disk() const { return draft.empty() ? name : name + "." + draft; }
  static std::string name_for(Time time);
};

/// All the files in the journal's folder, oldest first. A folder that is not there has none.
Result<std::vector<JournalFile>> list_journal(const std::string& folder);

/// Those that count, each with the size that counts.
std::vector<JournalFile> files_in_force(std::vector<JournalFile> files, const JournalState& state,
                                        const UsageLog& log);

/// By how much writing this many bytes in the folder would leave too little of its disk free: a
/// tenth must stay, or 1 GiB if that is less.
std::uint64_t bytes_over_reserve(const std::string& folder, std::uint64_t to_write);

/// The start of a file whose receipts have their TRES in this order.
std::string journal_header(const TresNames& tres);
/// Appends a record of receipts that state::pack_receipt() has packed.
void add_journal_record(std::string_view packed, std::string& bytes);

/// Calls `visit` for each wanted receipt of a file, with its TRES in the order of `tres`. Returns
/// why some could not be read, or an empty text. The sound records around a damaged one are read.
/// An error means that a later release wrote the file.
Result<std::string> decode_journal(std::string_view bytes, const TresNames& tres,
                                   const state::JobFilter& wanted,
                                   const std::function<void(Receipt&)>& visit);

}  // namespace priority::inline io

// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/usage/journal_access.h"

#include <fmt/format.h>
#include <unistd.h>

#include <utility>

#include "control/usage/mailbox.h"
#include "io/file.h"
#include "io/state/durable_file.h"
#include "io/state/state_folder.h"
#include "priority/text.h"

namespace priority::inline control {

Result<JournalReader> JournalReader::open(const std::string& state_folder,
                                          const UsageState& usage) {
  JournalReader reader;
  reader.folder_ = path_in(state_folder, kJournalFolderName);
  reader.tres_ = usage.books.tres();
  // Until a controller of this release has run, whatever files there are belong to another state.
  if (usage.journal.complete_from == 0) return reader;
  return list_journal(reader.folder_).map([&](std::vector<JournalFile> files) {
    reader.files_ = files_in_force(std::move(files), usage.journal, usage.log);
    return std::move(reader);
  });
}

Result<void> JournalReader::read(const JournalFile& file, const Visit& visit,
                                 const state::JobFilter& wanted) {
  constexpr std::size_t kLargestFile = std::size_t{1} << 30U;
  // The plugin may have taken a draft up, or removed an old file, since they were listed.
  std::string path = path_in(folder_, file.on_disk());
  if (!file_size(path)) path = path_in(folder_, file.name);
  if (!file_size(path)) return {};
  const auto bytes = read_file(path, kLargestFile);
  if (!bytes) return failure(bytes.error());
  const auto fault =
      decode_journal(std::string_view(*bytes).substr(0, file.size), tres_, wanted, visit);
  if (!fault) return failure(printable(path) + ": " + fault.error());
  if (!fault->empty() || bytes->size() < file.size) {
    damage_[path] = fault->empty() ? "it ends early" : *fault;
  }
  return {};
}

Result<void> JournalReader::read_all(const Visit& visit, const state::JobFilter& wanted) {
  for (const JournalFile& file : files_) {
    if (auto done = read(file, visit, wanted); !done) return done;
  }
  return {};
}

std::vector<std::string> JournalReader::damage() const {
  std::vector<std::string> lines;
  for (const auto& [path, fault] : damage_) {
    lines.push_back(fmt::format("{} is damaged ({}), so some receipts are lost; usage is not",
                                printable(path), fault));
  }
  return lines;
}

JournalDrafts::JournalDrafts(const std::string& state_folder, std::string id, TresNames tres)
    : folder_(path_in(state_folder, kJournalFolderName)),
      id_(std::move(id)),
      tres_(std::move(tres)) {}

JournalDrafts::~JournalDrafts() {
  for (const std::string& path : paths_) unlink(path.c_str());
}

void JournalDrafts::Contents::add(const Receipt& receipt) {
  state::pack_receipt(receipt, packed_);
  if (++count_ % kReceiptsInRecord == 0) add_journal_record(std::exchange(packed_, {}), records_);
}

void JournalDrafts::replace(const std::string& name, Contents contents) {
  if (!written_) return;
  if (!contents.packed_.empty()) add_journal_record(contents.packed_, contents.records_);
  contents.records_.insert(0, journal_header(tres_));
  if (bytes_over_reserve(folder_, contents.records_.size()) > 0) {
    written_ = failure(
        "the disk of StateSaveLocation is too full for the new receipts; a rebuild "
        "needs as much room again as those that it changes");
    return;
  }
  const std::string draft = name + "." + id_;
  written_ = give_file(folder_, draft, contents.records_);
  if (written_) paths_.push_back(path_in(folder_, draft));
}

void JournalDrafts::add(const Receipt& receipt) {
  // A file expires with its latest receipt, so those of one file end close together.
  constexpr Time kLongestSpan = 7 * kDay;
  constexpr std::size_t kLargestFile = std::size_t{16} << 20U;
  const Time end = receipt.ended() + receipt.lead;
  if (added_.count_ > 0 &&
      (end > ends_.from + kLongestSpan || added_.records_.size() > kLargestFile)) {
    write_added();
  }
  ends_ = added_.count_ == 0 ? Stretch{end, end} : Stretch{ends_.from, std::max(ends_.to, end)};
  added_.add(receipt);
}

void JournalDrafts::write_added() {
  replace(fmt::format("{}-{}-{}", JournalFile::name_for(ends_.to), id_, paths_.size()),
          std::exchange(added_, {}));
}

Result<void> JournalDrafts::finish() {
  if (added_.count_ > 0) write_added();
  if (!paths_.empty()) sync_folder(folder_);
  return written_;
}

}  // namespace priority::inline control

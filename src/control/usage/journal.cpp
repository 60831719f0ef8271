// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/usage/journal.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <utility>

#include "io/state/durable_file.h"
#include "io/state/state_folder.h"

namespace priority::inline control {
namespace {

constexpr std::size_t kMostWaiting = 100'000;
// A file holds this part of the limits, so that receipts go a little at a time.
constexpr int kFilesInLimit = 16;
constexpr std::uint64_t kLargestFile = std::uint64_t{16} << 20U;

}  // namespace

std::string Journal::path_of(const JournalFile& file) const {
  return path_in(folder_, file.on_disk());
}

void Journal::open(const std::string& state_folder, JournalState& state, const UsageLog& log,
                   Time now) {
  folder_ = path_in(state_folder, kJournalFolderName);
  file_tres_.clear();
  auto found = list_journal(folder_);
  if (!found) complaint_.raise(environment_, found.error());
  std::vector<JournalFile> all = found.value_or(std::vector<JournalFile>());
  if (state.complete_from == 0) {
    state.complete_from = now;
    if (!all.empty()) {
      const std::string aside = folder_ + ".damaged";
      std::error_code ignored;
      std::filesystem::remove_all(aside, ignored);
      std::rename(folder_.c_str(), aside.c_str());
      environment_.log_error(
          "the receipts belong to a state that is lost, so nothing can be "
          "refunded by them; they are kept as " +
          aside);
    }
    all.clear();
  }
  mkdir(folder_.c_str(), 0700);
  files_ = files_in_force(all, state, log);
  for (const JournalFile& file : all) {
    const auto same = std::ranges::find(files_, file.name, &JournalFile::name);
    if (same == files_.end() || (!file.draft.empty() && same->draft != file.draft)) {
      unlink(path_of(file).c_str());
    }
  }
  for (JournalFile& file : files_) {
    const std::string path = path_of(file);
    if (!std::exchange(file.draft, "").empty()) {
      std::rename(path.c_str(), path_of(file).c_str());
    } else if (file.time == state.file && file_size(path) > file.size) {
      static_cast<void>(write_from(path, file.size, ""));
    }
  }
}

void Journal::drop_oldest(JournalState& state, Time now) {
  const JournalFile& oldest = files_.front();
  unlink(path_of(oldest).c_str());
  state.dropped_until = std::max(state.dropped_until, std::min(oldest.time, now));
  if (oldest.is_plugins() && oldest.time == state.file) state.size = 0;
  files_.erase(files_.begin());
}

bool Journal::make_room(std::uint64_t bytes, std::uint64_t limit, JournalState& state, Time now) {
  std::uint64_t total = bytes;
  for (const JournalFile& file : files_) total += file.size;
  std::uint64_t wanted =
      std::max(total - std::min(total, limit), bytes_over_reserve(folder_, bytes));
  while (wanted > 0 && !files_.empty()) {
    wanted -= std::min(wanted, files_.front().size);
    drop_oldest(state, now);
  }
  return wanted == 0;
}

Result<void> Journal::append(const Parameters& limits, JournalState& state, Time now) {
  std::vector<Receipt>& receipts = waiting_;
  const std::uint64_t largest = std::min(limits.receipts_limit / kFilesInLimit, kLargestFile);
  while (!receipts.empty()) {
    std::string bytes;
    std::size_t count = 0;
    while (count < receipts.size() && bytes.size() < largest) {
      std::string packed;
      for (const std::size_t end = std::min(count + kReceiptsInRecord, receipts.size());
           count < end && packed.size() < largest; ++count) {
        state::pack_receipt(receipts[count], packed);
      }
      add_journal_record(packed, bytes);
    }
    const std::string header = journal_header(waiting_tres_);
    if (!make_room(header.size() + bytes.size(), limits.receipts_limit, state, now)) {
      state.dropped_until = now;
      waiting_.clear();
      return failure("no receipts are kept, since the disk of StateSaveLocation is nearly full");
    }
    JournalFile file{JournalFile::name_for(state.file), "", state.file, state.size};
    const bool is_whole = file_size(path_of(file)) == state.size;
    if (state.size != 0 && !is_whole) state.complete_from = now;
    if (state.size == 0 || !is_whole || state.size >= largest || now > state.file ||
        file_tres_ != waiting_tres_) {
      const Time span = std::clamp<Time>(limits.keep_receipts / kFilesInLimit, 1, kDay);
      file.time = std::max(now + span, state.file + 1);
      file = {JournalFile::name_for(file.time), "", file.time, 0};
      bytes.insert(0, header);
      mkdir(folder_.c_str(), 0700);  // in case it was removed
    }
    if (auto written = write_from(path_of(file), file.size, bytes); !written) {
      file.size == 0 ? unlink(path_of(file).c_str())
                     : truncate(path_of(file).c_str(), static_cast<off_t>(file.size));
      return written;
    }
    if (file.size == 0) sync_folder(folder_);
    file.size += bytes.size();
    std::erase_if(files_, [&](const JournalFile& each) { return each.name == file.name; });
    files_.push_back(file);
    file_tres_ = waiting_tres_;
    state.file = file.time;
    state.size = file.size;
    waiting_.erase(waiting_.begin(), waiting_.begin() + static_cast<std::ptrdiff_t>(count));
  }
  return {};
}

void Journal::add(std::vector<Receipt> receipts, const TresNames& tres, const Parameters& limits,
                  bool expire, JournalState& state, Time now) {
  for (Receipt& receipt : waiting_) receipt.reorder_tres(waiting_tres_, tres);
  waiting_tres_ = tres;
  std::ranges::move(receipts, std::back_inserter(waiting_));
  const bool keeps = limits.keep_receipts != 0;
  while (!files_.empty() && (!keeps || (expire && files_[0].time < now - limits.keep_receipts))) {
    drop_oldest(state, now);
  }
  if (!files_.empty()) make_room(0, limits.receipts_limit, state, now);
  if (!keeps && !std::exchange(waiting_, {}).empty()) state.dropped_until = now;
  if (waiting_.empty()) return;

  const auto written = append(limits, state, now);
  if (written) {
    waiting_ = std::vector<Receipt>();
    complaint_.clear();
    return;
  }
  // A crash would lose those that wait, so a rebuild must look for them elsewhere.
  state.complete_from = now;
  if (waiting_.size() > kMostWaiting) waiting_ = std::vector<Receipt>();
  complaint_.raise(environment_, written.error());
}

}  // namespace priority::inline control

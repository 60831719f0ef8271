// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/state/journal_files.h"

#include <fmt/format.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "io/state/book_fields.h"
#include "io/state/records.h"
#include "priority/text.h"

namespace priority::inline io {
namespace {

constexpr std::string_view kJournalMagic = "PRIORCPT";
constexpr std::uint32_t kJournalVersion = 1;
constexpr std::string_view kTresTag = "tres";
constexpr std::string_view kReceiptsTag = "receipts";

// Takes the record at the start off `rest`, going by its length alone.
void skip_record(std::string_view& rest) {
  constexpr std::size_t kFrame = 2 * sizeof(std::uint32_t);
  const std::size_t length = rest.size() >= kFrame ? state::Reader(rest).count() : 0;
  rest.remove_prefix(length == 0 ? rest.size() : std::min(length + kFrame, rest.size()));
}

}  // namespace

std::string JournalFile::name_for(Time time) { return fmt::format("{:011}", time); }

Result<std::vector<JournalFile>> list_journal(const std::string& folder) {
  std::vector<JournalFile> files;
  std::error_code error;
  for (std::filesystem::directory_iterator each(folder, error), end; !error && each != end;
       each.increment(error)) {
    const std::string whole = each->path().filename();
    const std::size_t dot = std::min(whole.find('.'), whole.size());
    JournalFile file{whole.substr(0, dot), whole.substr(std::min(dot + 1, whole.size()))};
    std::from_chars(whole.data(), whole.data() + dot, file.time);
    std::error_code vanished;
    file.size = each->file_size(vanished);
    if (file.time > 0 && !vanished) files.push_back(std::move(file));
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    return failure(printable(folder) + ": " + error.message());
  }
  std::ranges::sort(files, {}, &JournalFile::on_disk);
  return files;
}

std::vector<JournalFile> files_in_force(std::vector<JournalFile> files, const JournalState& state,
                                        const UsageLog& log) {
  std::vector<JournalFile> kept;
  for (JournalFile& file : files) {
    if (!file.draft.empty()) {
      if (std::ranges::count(log, file.draft, &UsageEntry::id) == 0) continue;
      if (!kept.empty() && kept.back().name == file.name) kept.pop_back();
    } else if (file.is_plugins() && file.time >= state.file) {
      if (file.time > state.file) continue;
      if (state.size != 0) file.size = state.size;
    }
    kept.push_back(std::move(file));
  }
  return kept;
}

std::uint64_t bytes_over_reserve(const std::string& folder, std::uint64_t to_write) {
  struct statvfs disk {};
  if (statvfs(folder.c_str(), &disk) != 0 || disk.f_blocks == 0) return 0;
  const std::uint64_t needed =
      to_write +
      std::min<std::uint64_t>(disk.f_blocks * disk.f_frsize / 10, std::uint64_t{1} << 30U);
  return needed - std::min<std::uint64_t>(needed, disk.f_bavail * disk.f_frsize);
}

std::string journal_header(const TresNames& tres) {
  std::string bytes = state::preamble(kJournalMagic, kJournalVersion);
  state::RecordWriter record(bytes, 0);
  record.add(kTresTag, "", false, [&](state::Writer& out) { state::names_layout(out, tres); });
  record.finish();
  return bytes;
}

void add_journal_record(std::string_view packed, std::string& bytes) {
  std::string own;
  state::RecordWriter record(own, 0);
  record.add({std::string(kReceiptsTag), "", true, std::string(packed)});
  record.finish();
  bytes += own;
}

Result<std::string> decode_journal(std::string_view bytes, const TresNames& tres,
                                   const state::JobFilter& wanted,
                                   const std::function<void(Receipt&)>& visit) {
  TresNames own_tres;
  try {
    state::require(bytes.size() >= state::kPreamble && bytes.starts_with(kJournalMagic),
                   "it is not a file of receipts");
    const std::string_view preamble = bytes.substr(0, state::kPreamble);
    bytes.remove_prefix(preamble.size());
    // The checksum covers the version, so a flipped bit there is not taken for a newer format.
    const state::Record first = state::take_record(bytes, preamble);
    if (preamble != state::preamble(kJournalMagic, kJournalVersion)) {
      return failure("a later release wrote it");
    }
    state::require(!first.sections.empty() && first.sections[0].tag == kTresTag, "it has no TRES");
    state::read_all(first.sections[0].body,
                    [&](state::Reader& in) { state::names_layout(in, own_tres); });
  } catch (const state::Damage& damage) {
    return damage.what;
  }
  const bool same_tres = own_tres == tres;
  std::string fault;
  while (!bytes.empty()) {
    const std::size_t size = bytes.size();
    try {
      for (const state::SectionView& section : state::take_record(bytes, "").sections) {
        if (section.tag != kReceiptsTag) continue;
        state::unpack_receipts(section.body, wanted, [&](Receipt& receipt) {
          if (!same_tres) receipt.reorder_tres(own_tres, tres);
          visit(receipt);
        });
      }
    } catch (const state::Damage& damage) {
      if (fault.empty()) fault = damage.what;
      if (bytes.size() == size) skip_record(bytes);
    }
  }
  return fault;
}

}  // namespace priority::inline io

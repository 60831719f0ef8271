// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/state/state_file.h"

#include "io/state/book_fields.h"
#include "io/state/checksum.h"
#include "io/state/earlier_formats.h"
#include "io/state/heartbeat.h"
#include "io/state/sections.h"

namespace priority::inline io {
namespace state {
namespace {

constexpr std::size_t kChecksumBytes = sizeof(std::uint32_t);

// `body` is all that follows the preamble.
SavedState decode_format_1(std::string_view body) {
  const std::string_view checked = body.substr(0, body.size() - kChecksumBytes);
  require(Reader(body.substr(checked.size())).count() ==
              crc32(checked, crc32(preamble(kStateMagic, 1))),
          "its checksum is wrong");
  SavedState saved;
  saved.version = 1;
  EarlierUsage usage;
  read_all(checked, [&](Reader& in) {
    settings_layout(in, saved.header);
    times_layout(in, saved.header);
    users_layout(in, saved.header.users);
    usage.add_ledger(in);
  });
  saved.usage = std::move(usage).convert();
  return saved;
}

// Puts the records of a later format together.
class Assembly {
 public:
  explicit Assembly(std::uint32_t version) { saved_.version = version; }

  void add(const Record& record) {
    for (const SectionView& section : record.sections) add(section);
  }

  void add(const SectionView& section) {
    StateHeader& header = saved_.header;
    if (section.tag == kSettingsTag) {
      read_all(section.body, [&](Reader& in) { settings_layout(in, header); });
    } else if (section.tag == kTimesTag) {
      read_all(section.body, [&](Reader& in) { times_layout(in, header); });
    } else if (section.tag == kUsersTag) {
      if (!section.change) header.users.clear();
      read_all(section.body, [&](Reader& in) { users_layout(in, header.users); });
    } else if (section.tag == kPolicyTag) {
      header.policy_text = section.body;
    } else if (!(saved_.version == 2 ? earlier_.add(section) : add_usage(section))) {
      keep(section);
    }
  }

  SavedState take() && {
    if (saved_.version == 2) {
      saved_.usage = std::move(earlier_).convert();
    } else {
      saved_.usage.books = checked_books(std::move(books_));
    }
    return std::move(saved_);
  }

 private:
  // Returns false if the section is of no tag that holds usage.
  bool add_usage(const SectionView& section) {
    UsageState& usage = saved_.usage;
    const auto read = [&](const auto& layout) { read_all(section.body, layout); };
    if (section.tag == kBookTag) {
      read([&](Reader& in) { add_book(book_name(section.name), section.change, in); });
    } else if (section.tag == kDaysTag) {
      read([&](Reader& in) { read_days(in, books_.daily); });
    } else if (section.tag == kKnownTag) {
      read([&](Reader& in) { read_known(in, books_.daily); });
    } else if (section.tag == kLedgersTag) {
      books_.ledgers.clear();
      read([&](Reader& in) { ledgers_layout(in, books_); });
    } else if (section.tag == kHistoryTag) {
      books_.events.clear();
      read(
          [&](Reader& in) { in.list(books_.events, [&](auto& each) { event_layout(in, each); }); });
    } else if (section.tag == kRunsTag) {
      if (!section.change) usage.runs = {};
      read([&](Reader& in) { usage.runs.apply(read_runs(in)); });
    } else if (section.tag == kLogTag) {
      usage.log.clear();
      read([&](Reader& in) { in.list(usage.log, [&](auto& each) { entry_layout(in, each); }); });
    } else if (section.tag == kJournalTag) {
      read([&](Reader& in) { journal_layout(in, usage.journal); });
    } else {
      return false;
    }
    return true;
  }

  void add_book(const BookName& name, bool change, Reader& in) {
    if (change) {
      const auto book = books_.books.find(name);
      require(book != books_.books.end(), "a change does not match its book");
      return apply_changes(in, book->second);
    }
    Time time = 0;
    in.field(time);
    books_.books[name] = read_book(in, time);
  }

  void keep(const SectionView& section) {
    if (!section.change) {
      std::erase_if(saved_.sections, [&](const Section& each) {
        return each.tag == section.tag && each.name == section.name;
      });
    }
    saved_.sections.push_back({std::string(section.tag), std::string(section.name), section.change,
                               std::string(section.body)});
  }

  SavedState saved_;
  BooksState books_;
  EarlierUsage earlier_;
};

SavedState decode_records(std::uint32_t version, std::string_view body, const Record* idle) {
  Assembly assembly(version);
  Record record = take_record(body, preamble(kStateMagic, version));
  assembly.add(record);
  std::string unread;
  while (!body.empty()) {
    // A crash can leave part of a record at the end. The caller knows whether more should be there.
    try {
      Record next = take_record(body, "");
      require(next.position.sequence == record.position.sequence + 1, "a record is out of turn");
      record = std::move(next);
    } catch (const Damage& damage) {
      unread = damage.what;
      break;
    }
    assembly.add(record);
  }
  if (idle != nullptr && vouched_position(*idle) == record.position) {
    for (const SectionView& section : idle->sections) {
      if (section.tag != kVouchesTag && section.tag != kPulseTag) assembly.add(section);
    }
  }
  SavedState saved = std::move(assembly).take();
  saved.position = record.position;
  saved.unread = std::move(unread);
  return saved;
}

SavedState decode_as(std::size_t version, std::string_view body, const Record* idle) {
  return version == 1 ? decode_format_1(body)
                      : decode_records(static_cast<std::uint32_t>(version), body, idle);
}

// Otherwise a flipped bit there would pass for a newer format, and stop all saving.
bool is_sound_under_a_known_version(std::string_view body) {
  for (std::size_t version = 1; version <= kStateVersion; ++version) {
    try {
      decode_as(version, body, nullptr);
      return true;
    } catch (const Damage&) {
      continue;
    }
  }
  return false;
}

}  // namespace
}  // namespace state

tl::expected<SavedState, StateError> decode_state(std::string_view bytes,
                                                  const state::Record* idle) {
  using state::require;
  try {
    require(!bytes.empty(), "it is empty");
    require(bytes.size() >= state::kPreamble + state::kChecksumBytes, "it ends early");
    require(bytes.starts_with(kStateMagic), "it is not a state file of this plugin");
    const std::size_t version = state::Reader(bytes.substr(kStateMagic.size())).count();
    const std::string_view body = bytes.substr(state::kPreamble);
    if (version >= 1 && version <= kStateVersion) return state::decode_as(version, body, idle);
    require(version != 0 && !state::is_sound_under_a_known_version(body),
            "its format version is corrupted");
    return tl::make_unexpected(
        StateError{true, "it has the newer format " + std::to_string(version) +
                             ", and this release reads up to " + std::to_string(kStateVersion)});
  } catch (const state::Damage& damage) {
    return tl::make_unexpected(StateError{false, damage.what});
  }
}

}  // namespace priority::inline io

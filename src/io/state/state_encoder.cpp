// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/state/state_encoder.h"

#include <algorithm>
#include <utility>

#include "io/state/book_fields.h"
#include "io/state/sections.h"

namespace priority::inline io {
namespace {

using state::RecordWriter;
using state::Section;
using state::Writer;

Section times_section(const StateHeader& header) {
  return {std::string(state::kTimesTag), "", false,
          state::written([&](Writer& out) { state::times_layout(out, header); })};
}

std::string settings_bytes(const StateHeader& header) {
  return state::written([&](Writer& out) { state::settings_layout(out, header); });
}

void add_header(RecordWriter& record, const StateHeader& header) {
  record.add({std::string(state::kSettingsTag), "", false, settings_bytes(header)});
  record.add(times_section(header));
  record.add(state::kUsersTag, "", false,
             [&](Writer& out) { state::users_layout(out, header.users); });
}

// Those that are saved whole whenever they change.
void add_small_sections(const UsageState& usage, std::vector<Section>& sections) {
  const auto add = [&](std::string_view tag, const auto& layout) {
    sections.push_back({std::string(tag), "", false, state::written(layout)});
  };
  add(state::kLedgersTag, [&](Writer& out) { state::ledgers_layout(out, usage.books.state()); });
  add(state::kHistoryTag, [&](Writer& out) {
    out.list(usage.books.history().events(), [&](auto& each) { state::event_layout(out, each); });
  });
  add(state::kLogTag, [&](Writer& out) {
    out.list(usage.log, [&](auto& each) { state::entry_layout(out, each); });
  });
  add(state::kJournalTag, [&](Writer& out) { state::journal_layout(out, usage.journal); });
}

// What a reader who has `saved` lacks of the daily usage.
std::vector<Section> daily_sections(const DailyUsage& saved, const DailyUsage& now) {
  std::vector<Section> parts;
  if (std::string days = state::days_since(saved, now); !days.empty()) {
    parts.push_back({std::string(state::kDaysTag), "", !saved.days().empty(), std::move(days)});
  }
  if (now.known() != saved.known() && !now.known()->empty()) {
    parts.push_back({std::string(state::kKnownTag), "", false, state::known_bytes(now)});
  }
  return parts;
}

bool same_user(const UnixUser& a, const UnixUser& b) { return a.uid == b.uid && a.name == b.name; }

std::vector<Section> with_key_of(const Section& section, const std::vector<Section>& all) {
  std::vector<Section> found;
  std::ranges::copy_if(all, std::back_inserter(found), [&](const Section& each) {
    return each.tag == section.tag && each.name == section.name;
  });
  return found;
}

// What to write so that a reader who has `saved` comes to have `now`; nothing if no record can.
std::optional<std::vector<Section>> sections_since(const std::vector<Section>& saved,
                                                   const std::vector<Section>& now) {
  std::vector<Section> fresh;
  if (saved == now) return fresh;
  for (const Section& section : saved) {
    if (with_key_of(section, now).empty()) return std::nullopt;
  }
  for (const Section& section : now) {
    const std::vector<Section> group = with_key_of(section, now);
    if (group == with_key_of(section, saved)) continue;
    if (group.front().change) return std::nullopt;
    fresh.push_back(section);
  }
  return fresh;
}

}  // namespace

StateEncoder::Save StateEncoder::encode(const StateHeader& header, UsageState& usage,
                                        std::vector<Section> sections) {
  add_small_sections(usage, sections);
  if (header.policy_text) {
    sections.push_back({std::string(state::kPolicyTag), "", false, *header.policy_text});
  }
  Save save;
  if (!std::exchange(confirmed_, false) || !encode_changes(header, usage, sections, save)) {
    save = {};
    save.bytes.reserve(whole_size_ + whole_size_ / 8);
    save.bytes += state::preamble(kStateMagic, kStateVersion);
    RecordWriter record(save.bytes, position_.sequence + 1);
    add_header(record, header);
    for (const auto& [name, book] : usage.books.books()) {
      record.add(state::kBookTag, state::section_name(name), false,
                 [&whole = book.state()](Writer& out) { state::write_book(out, whole); });
    }
    record.add(state::kRunsTag, "", false,
               [&](Writer& out) { state::write_runs(out, usage.runs.changes(true)); });
    for (const Section& section : daily_sections({}, usage.books.daily())) record.add(section);
    for (const Section& section : sections) record.add(section);
    position_ = record.finish();
    size_ = whole_size_ = save.bytes.size();
    records_ = 1;
  }
  save.vouch.push_back(
      {std::string(state::kVouchesTag), "", false,
       state::written([&](Writer& out) { state::position_layout(out, position_); })});
  if (save.kind == Save::Kind::kIdle) return save;
  names_.clear();
  for (const auto& [name, book] : usage.books.books()) names_.push_back(name);
  usage.books.mark_saved();
  usage.runs.mark_saved();
  daily_ = usage.books.daily();
  settings_ = settings_bytes(header);
  users_ = header.users;
  sections_ = std::move(sections);
  return save;
}

// Returns false if the file had better be written whole.
bool StateEncoder::encode_changes(const StateHeader& header, const UsageState& usage,
                                  const std::vector<Section>& sections, Save& save) {
  auto parts = sections_since(sections_, sections);
  const auto dropped = [&](const BookName& name) { return !usage.books.books().contains(name); };
  if (!parts || std::ranges::any_of(names_, dropped)) return false;
  if (std::string settings = settings_bytes(header); settings != settings_) {
    parts->push_back({std::string(state::kSettingsTag), "", false, std::move(settings)});
  }
  if (!std::ranges::equal(users_, header.users, same_user)) {
    const auto [old, fresh] = std::ranges::mismatch(users_, header.users, same_user);
    const bool added = old == users_.end();
    const std::vector<UnixUser> users(added ? fresh : header.users.begin(), header.users.end());
    parts->push_back({std::string(state::kUsersTag), "", added,
                      state::written([&](Writer& out) { state::users_layout(out, users); })});
  }
  if (const RunChanges runs = usage.runs.changes(false); !runs.idle()) {
    parts->push_back({std::string(state::kRunsTag), "", true,
                      state::written([&](Writer& out) { state::write_runs(out, runs); })});
  }
  std::ranges::move(daily_sections(daily_, usage.books.daily()), std::back_inserter(*parts));
  bool idle = parts->empty();
  for (const auto& [name, book] : usage.books.books()) {
    const auto changes = std::ranges::binary_search(names_, name) ? book.changes() : std::nullopt;
    if (!changes && name == BookName()) return false;
    idle = idle && changes && changes->idle();
    Section& section = parts->emplace_back(
        Section{std::string(state::kBookTag), state::section_name(name), changes.has_value(), ""});
    Writer out(section.body);
    changes ? state::changes_layout(out, *changes) : state::write_book(out, book.state());
  }
  parts->push_back(times_section(header));
  if (idle) {
    save.kind = Save::Kind::kIdle;
    // There can be too many books for a small heartbeat; a reader decays the others by their rules.
    const std::string main = state::section_name({});
    std::erase_if(*parts, [&](const Section& each) {
      return each.tag == state::kBookTag && each.name != main;
    });
    save.vouch = std::move(*parts);
    return true;
  }

  RecordWriter record(save.bytes, position_.sequence + 1);
  for (const Section& section : *parts) record.add(section);
  const state::Position position = record.finish();
  // A file is at most twice its first record, so whole saves at most double the bytes written.
  if (records_ >= kMostRecords || size_ + save.bytes.size() > 2 * whole_size_) return false;
  save.kind = Save::Kind::kChanges;
  save.offset = std::exchange(size_, size_ + save.bytes.size());
  position_ = position;
  ++records_;
  return true;
}

}  // namespace priority::inline io

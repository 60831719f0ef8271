// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/state/usage_request.h"

#include "io/state/book_fields.h"
#include "io/state/sections.h"

namespace priority::inline io {
namespace {

using state::fields;

void optional_layout(state::Writer& out, const auto& value, const auto& layout) {
  out.field(value.has_value());
  if (value) layout(*value);
}

void optional_layout(state::Reader& in, auto& value, const auto& layout) {
  bool there = false;
  in.field(there);
  if (there) layout(value.emplace());
}

void differences_layout(state::Writer& out, const BookSet& books) {
  out.field(static_cast<std::uint32_t>(books.size()));
  for (const auto& [name, book] : books) {
    out.field(state::section_name(name));
    state::write_book(out, book.state());
  }
}

void differences_layout(state::Reader& in, BookSet& books) {
  in.allow_negative();
  for (std::size_t left = in.count(); left > 0; --left) {
    std::string name;
    Time time = 0;
    fields(in, name, time);
    books[state::book_name(name)] = state::read_book(in, time);
  }
}

void purpose_layout(state::Writer& out, UsageRequest::Purpose purpose) { out.field(purpose); }

void purpose_layout(state::Reader& in, UsageRequest::Purpose& purpose) {
  std::uint8_t number = 0;
  in.field(number);
  state::require(number <= UsageRequest::kChange, "its purpose is unknown");
  purpose = static_cast<UsageRequest::Purpose>(number);
}

void request_layout(auto& io, auto& request) {
  run_layout(io, request.run);
  fields(io, request.expires, request.revision, request.complete_from);
  purpose_layout(io, request.purpose);
  state::entry_layout(io, request.entry);
  optional_layout(io, request.journal, [&](auto& each) { state::journal_layout(io, each); });
  auto& correction = request.correction;
  optional_layout(io, correction.adjustment, [&](auto& each) { state::event_layout(io, each); });
  state::names_layout(io, correction.rebuilt);
  io.list(correction.unpriced,
          [&](auto& each) { fields(io, each.ledger, each.runs, each.job_id); });
  io.field(correction.closes_gaps);
  differences_layout(io, correction.differences);
}

// Neither outlives a run of the controller, so a release may change them if it raises this number.
constexpr std::uint32_t kRequestVersion = 2;

std::string sealed_message(std::string_view magic, const auto& layout) {
  std::string bytes = state::preamble(magic, kRequestVersion);
  state::RecordWriter record(bytes, 0);
  record.add("", "", false, layout);
  record.finish();
  return bytes;
}

template <class Message>
Result<Message> open_message(std::string_view magic, std::string_view bytes, const auto& layout) {
  try {
    const state::Record record = state::only_record(bytes, state::preamble(magic, kRequestVersion));
    state::require(!record.sections.empty(), "it is empty");
    Message message;
    state::read_all(record.sections[0].body, [&](state::Reader& in) { layout(in, message); });
    return message;
  } catch (const state::Damage& damage) {
    return failure(damage.what);
  }
}

}  // namespace

std::string encode_request(const UsageRequest& request) {
  return sealed_message("PRIOASKS", [&](state::Writer& out) { request_layout(out, request); });
}

Result<UsageRequest> decode_request(std::string_view bytes) {
  return open_message<UsageRequest>("PRIOASKS", bytes,
                                    [](auto& in, auto& request) { request_layout(in, request); });
}

std::string encode_answer(const UsageAnswer& answer) {
  return sealed_message("PRIOSAYS", [&](state::Writer& out) {
    fields(out, answer.id, answer.refusal, answer.revision);
  });
}

Result<UsageAnswer> decode_answer(std::string_view bytes) {
  return open_message<UsageAnswer>("PRIOSAYS", bytes, [](auto& in, auto& answer) {
    fields(in, answer.id, answer.refusal, answer.revision);
  });
}

}  // namespace priority::inline io

// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/state/usage_request.h"

#include "io/state/sections.h"

namespace priority {
namespace {

using state::fields;

void book_layout(auto& io, auto& book) { fields(io, book.ledger, book.partition, book.previous); }

// One by one, since a Reader takes a whole list of numbers for usage, which is never negative.
void signed_layout(auto& io, auto& values) {
  io.list(values, [&](auto& value) { io.field(value); });
}

void entry_layout(auto& io, auto& entry) {
  fields(io, entry.id, entry.time, entry.by, entry.action, entry.reason, entry.details);
  io.list(entry.moves, [&](auto& move) {
    book_layout(io, move.book);
    fields(io, move.holder.kind, move.holder.id, move.tres, move.amount, move.heir);
  });
  io.list(entry.refunds, [&](auto& run) { fields(io, run.job, run.start, run.end); });
  io.list(entry.rebuilt, [&](auto& name) { io.field(name); });
  fields(io, entry.prices.until, entry.prices.max_tres, entry.prices.max_tres_gres);
  io.list(entry.prices.tres, [&](auto& name) { io.field(name); });
  io.list(entry.prices.weights, [&](auto& partition) {
    io.field(partition.first);
    signed_layout(io, partition.second);
  });
}

void delta_layout(auto& io, auto& delta) {
  book_layout(io, delta.book);
  fields(io, delta.time, delta.last_reset, delta.half_life);
  io.list(delta.tres, [&](auto& name) { io.field(name); });
  io.list(delta.windows, [&](auto& window) { fields(io, window.first, window.second); });
  signed_layout(io, delta.open_since);
  io.list(delta.rows, [&](auto& row) {
    fields(io, row.holder.kind, row.holder.id, row.held);
    signed_layout(io, row.counters);
    io.list(row.buckets, [&](auto& usage) { signed_layout(io, usage); });
  });
}

void request_layout(auto& io, auto& request) {
  run_layout(io, request.run);
  fields(io, request.expires, request.follows);
  entry_layout(io, request.entry);
  io.list(request.spans,
          [&](auto& span) { fields(io, span.ledger, span.since, span.previous_since); });
  io.list(request.deltas, [&](auto& delta) { delta_layout(io, delta); });
}

void log_layout(auto& io, auto& log) {
  io.list(log, [&](auto& entry) { entry_layout(io, entry); });
}

void reach_layout(auto& io, auto& reach) {
  fields(io, reach.since, reach.forgotten, reach.first_run);
}

// Returns whether it is one of the two.
bool read_usage_section(std::string_view tag, std::string_view body, UsageRecords& records) {
  if (tag == state::kUsageLogTag) {
    state::read_all(body, [&](state::Reader& in) { log_layout(in, records.log); });
  } else if (tag == state::kReachTag) {
    state::read_all(body, [&](state::Reader& in) { reach_layout(in, records.reach); });
  }
  return tag == state::kUsageLogTag || tag == state::kReachTag;
}

// Neither outlives a run of the controller, so a release may change them if it raises this number.
constexpr std::uint32_t kRequestVersion = 1;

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
  return sealed_message("PRIOSAYS",
                        [&](state::Writer& out) { fields(out, answer.id, answer.refusal); });
}

Result<UsageAnswer> decode_answer(std::string_view bytes) {
  return open_message<UsageAnswer>(
      "PRIOSAYS", bytes, [](auto& in, auto& answer) { fields(in, answer.id, answer.refusal); });
}

state::Section usage_log_section(const UsageLog& log) {
  return {std::string(state::kUsageLogTag), "", false,
          state::written([&](state::Writer& out) { log_layout(out, log); })};
}

state::Section reach_section(const UsageReach& reach) {
  return {std::string(state::kReachTag), "", false,
          state::written([&](state::Writer& out) { reach_layout(out, reach); })};
}

UsageRecords take_usage_records(SavedState& saved) {
  UsageRecords records;
  std::erase_if(saved.sections, [&](const state::Section& each) {
    return read_usage_section(each.tag, each.body, records);
  });
  return records;
}

void check_usage_section(const state::SectionView& section) {
  UsageRecords unused;
  read_usage_section(section.tag, section.body, unused);
}

}  // namespace priority

// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/state/ledger_fields.h"

namespace priority::state {
namespace {

void row_layout(auto& io, auto& row) {
  fields(io, row.holder.kind, row.holder.id, row.parent, row.no_decay);
}

void mark_layout(auto& io, auto& job_id, auto& mark) {
  auto& rate = mark.rate;
  fields(io, job_id, mark.state, mark.inherited, mark.start, mark.until, mark.seconds, mark.resized,
         rate.holder.kind, rate.holder.id, rate.qos, rate.partition_qos, rate.usage_factor,
         rate.billing, rate.tres);
}

void usage_layout(auto& io, auto& ledger) {
  fields(io, ledger.time, ledger.last_reset, ledger.cleared);
  io.list(ledger.tres, [&](auto& name) { io.field(name); });
  io.list(ledger.rows, [&](auto& row) { row_layout(io, row); });
  io.field(ledger.counters);
  io.list(ledger.windows, [&](auto& window) {
    fields(io, window.tres, window.length, window.open_since, window.oldest, window.scales,
           window.open, window.closed);
  });
}

void changes_layout(auto& io, auto& changes) {
  fields(io, changes.time, changes.left);
  io.list(changes.open_since, [&](auto& since) { io.field(since); });
  io.list(changes.removed, [&](auto& holder) { fields(io, holder.kind, holder.id); });
  io.list(changes.rows, [&](auto& each) {
    row_layout(io, each.row);
    io.field(each.counters);
    io.list(each.buckets, [&](auto& usage) { io.field(usage); });
  });
  io.list(changes.dropped_marks, [&](auto& job_id) { io.field(job_id); });
  io.list(changes.marks, [&](auto& each) { mark_layout(io, each.first, each.second); });
}

void check_sizes(const LedgerState& ledger) {
  const std::size_t rows = ledger.rows.size();
  require(ledger.counters.size() == rows * (kFirstTresCounter + ledger.tres.size()),
          "its counters do not match its rows");
  for (const Window& window : ledger.windows) {
    require(window.length > 0 && window.oldest < Window::kBuckets &&
                std::abs(window.open_since) < kLatest && window.open.size() == rows &&
                window.scales.size() == Window::kBuckets &&
                window.closed.size() == rows * Window::kBuckets &&
                (window.tres.empty() || find_tres(ledger.tres, window.tres)),
            "a window does not match its rows");
  }
}

}  // namespace

void write_ledger(Writer& out, const LedgerState& ledger) {
  usage_layout(out, ledger);
  out.field(static_cast<std::uint32_t>(ledger.marks.size()));
  for (const auto& [job_id, mark] : ledger.marks) mark_layout(out, job_id, mark);
}

LedgerState read_ledger(Reader& in) {
  LedgerState ledger;
  usage_layout(in, ledger);
  check_sizes(ledger);
  for (std::size_t left = in.count(); left > 0; --left) {
    std::uint32_t job_id = 0;
    LedgerState::Mark mark;
    mark_layout(in, job_id, mark);
    ledger.marks[job_id] = std::move(mark);
  }
  return ledger;
}

void write_changes(Writer& out, const LedgerChanges& changes) { changes_layout(out, changes); }

LedgerChanges read_changes(Reader& in) {
  LedgerChanges changes;
  changes_layout(in, changes);
  for (const double since : changes.open_since) {
    require(std::abs(since) < kLatest, "a time is out of range");
  }
  return changes;
}

}  // namespace priority::state

// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/state/heartbeat.h"
#include "io/state/state_file.h"

// What `spolicy usage` and the plugin tell each other, and what the state file keeps of it.
namespace priority {

/// One book of usage: the main ledger, or a part of a named one.
struct BookName {
  std::string ledger;  ///< empty for the main one
  std::string partition;
  bool previous = false;  ///< of the period before

  bool operator==(const BookName&) const = default;
};

/// What to add to one book, valued at `time`. Decay is linear, so it can be added later on.
struct BookDelta {
  struct Row {
    Holder holder;
    double held = 0;  ///< its RawUsage at `time`; since then that can only have decayed and grown
    std::vector<double> counters;
    std::vector<std::vector<double>> buckets;  ///< for each window, as from Window::newest()
  };

  BookName book;
  Time time = 0;
  Time last_reset = 0;
  Time half_life = 0;
  TresNames tres;
  std::vector<std::pair<std::string, Time>> windows;  ///< what each counts, and its length
  std::vector<double> open_since;
  std::vector<Row> rows;
};

/// One change that was made.
struct UsageEntry {
  /// One counter that an adjustment moved.
  struct Move {
    BookName book;
    Holder holder;
    std::string tres;  ///< empty for RawUsage
    double amount = 0;
    std::uint32_t heir = 0;  ///< the account that pays for the holder, a user, once that is removed
  };
  /// What a rebuild priced the past by, which a later refund must give back.
  struct Prices {
    Time until = 0;  ///< the trace's end
    bool max_tres = false;
    bool max_tres_gres = false;
    TresNames tres;
    std::vector<std::pair<std::string, std::vector<double>>> weights;  ///< by partition
  };
  /// One run that was refunded.
  struct Refund {
    std::string job;
    Time start = 0;
    Time end = 0;
  };

  std::string id;
  Time time = 0;
  std::string by;
  std::string action;  ///< `adjust`, `refund` or `rebuild`
  std::string reason;
  std::string details;        ///< for people
  std::vector<Move> moves{};  ///< these two are what a rebuild applies again
  std::vector<Refund> refunds{};
  std::vector<std::string> rebuilt{};  ///< the ledgers
  Prices prices{};
};
using UsageLog = std::vector<UsageEntry>;

struct UsageRequest {
  /// A rebuild takes a named ledger back to before it was made.
  struct Span {
    std::string ledger;
    Time since = 0;
    Time previous_since = 0;
  };

  ControllerRun run;          ///< no other may act on it,
  Time expires = 0;           ///< and none after this
  std::uint32_t follows = 0;  ///< how many entries the log had
  UsageEntry entry;           ///< with no action, it only asks for a save
  std::vector<Span> spans;
  std::vector<BookDelta> deltas;
};

struct UsageAnswer {
  std::string id;
  std::string refusal;  ///< empty if it is done and saved
};

/// How much of the past the main ledger can still tell apart, which a rebuild needs to know.
struct UsageReach {
  static constexpr Time kUnknown = 1;

  Time since = 0;      ///< when the plugin began to keep these
  Time forgotten = 0;  ///< each run that ended after this, and after `since`, still has its mark
  Time first_run = 0;  ///< the start of the first run in it; 0 while it is empty, or kUnknown

  bool operator==(const UsageReach&) const = default;
};

std::string encode_request(const UsageRequest& request);
Result<UsageRequest> decode_request(std::string_view bytes);
std::string encode_answer(const UsageAnswer& answer);
Result<UsageAnswer> decode_answer(std::string_view bytes);

state::Section usage_log_section(const UsageLog& log);
state::Section reach_section(const UsageReach& reach);

struct UsageRecords {
  UsageLog log;
  UsageReach reach;
};
/// Takes both sections out of the state.
UsageRecords take_usage_records(SavedState& saved);

/// Throws state::Damage if it is one of those two, and not sound.
void check_usage_section(const state::SectionView& section);

}  // namespace priority

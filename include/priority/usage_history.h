// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "priority/book.h"
#include "priority/receipt.h"

namespace priority {

/// Something other than a job that has moved usage, or that bears on what a job paid.
struct UsageEvent {
  enum Kind : std::uint8_t {
    kCut,      ///< Slurm's counters of the `ids` fell to the part `amount`, as by `RawUsage=0`
    kReset,    ///< a reset emptied the QOS with these `ids`
    kCredit,   ///< the `ids` and all below them keep the part `amount`; with no id, everyone does
    kDebit,    ///< the one id was charged `amount`
    kMove,     ///< the one id left `parent`
    kRemoval,  ///< the one id was removed from `parent`, which pays for it until `other`
    kOutage,   ///< no controller ran between `other` and `time`
    kGap,      ///< another plugin ran between `other` and `time`, and those jobs have no receipts
    kLoss,     ///< the state could not be read, so the books began again
  };
  static constexpr Time kNotYet = std::numeric_limits<std::int32_t>::max() * Time{256};

  Kind kind = kCut;
  Time time = 0;  ///< on the books' clock
  Holder::Kind holders = Holder::kAssociation;
  std::vector<std::uint32_t> ids{};
  double amount = 0;
  std::string ledger{};
  std::string tres{};       ///< the counter that a credit or a debit moves; empty for RawUsage
  std::string partition{};  ///< the book that a debit goes to
  std::uint32_t parent = 0;
  Time other = 0;
};

/// The events in order of time, and what they have made of any usage. Not thread-safe, even if
/// const.
class UsageHistory {
 public:
  UsageHistory() = default;
  explicit UsageHistory(std::vector<UsageEvent> events);

  void add(UsageEvent event);
  /// Drops the events for which `drop` is true, and returns whether there were any.
  template <class Test>
  bool erase_if(Test drop) {
    if (std::erase_if(events_, drop) == 0) return false;
    *this = UsageHistory(std::move(events_));
    return true;
  }
  /// Notes that an association has been there since `time`, if it had been removed. Returns whether
  /// it had.
  bool bring_back(std::uint32_t id, Time time);

  [[nodiscard]] const std::vector<UsageEvent>& events() const { return events_; }
  [[nodiscard]] const std::vector<Stretch>& outages() const { return outages_; }

  /// The positions of the events that may bear on the holder's usage, in order. `main` has each
  /// association's present parent.
  [[nodiscard]] std::span<const std::uint32_t> concerning(Holder holder, const Book& main) const;

  /// Whether the event at this position, a cut or a credit, took from the holder's row.
  [[nodiscard]] bool covers(std::uint32_t at, Holder holder, const Book& main) const;

 private:
  static std::uint64_t key_of(Holder holder) {
    return std::uint64_t{holder.kind} << 32U | holder.id;
  }
  [[nodiscard]] std::span<const std::uint32_t> own(Holder holder) const;
  [[nodiscard]] std::uint32_t parent_at(std::uint32_t at, Holder holder, const Book& main) const;

  std::vector<UsageEvent> events_;
  std::unordered_map<std::uint64_t, std::vector<std::uint32_t>> by_holder_;
  std::vector<std::uint32_t> of_everyone_;
  std::vector<Stretch> outages_;
  mutable std::unordered_map<std::uint64_t, std::vector<std::uint32_t>> concerning_;
};

}  // namespace priority

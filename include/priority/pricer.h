// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <span>
#include <string>

#include "priority/books.h"
#include "priority/snapshot.h"

namespace priority {

/// Prices runs under one policy, with its tables, partitions and QOS. It costs nothing until it is
/// first asked.
class Pricer {
 public:
  /// `books` must outlive it. They say who has taken the place of an association that is gone.
  Pricer(Context context, const Books& books) : context_(std::move(context)), books_(books) {}

  [[nodiscard]] std::span<const LedgerRule> rules() const {
    return context_.policy->parameters().ledgers;
  }

  /// Fills in the names that a job's record has only as ids.
  void name(Receipt& receipt) const;

  /// What a second costs in one of the policy's ledgers, at the run's recorded rate: finite and not
  /// below 0, or missing.
  Price price(const LedgerRule& rule, const Receipt& receipt) {
    return price(rule, receipt, receipt.rate);
  }

  /// Gives the receipt today's price in each of these ledgers. Where there is none to be had, as
  /// for a partition that is gone, the receipt keeps the one that it has.
  void reprice(Receipt& receipt, std::span<const std::string> ledgers);

  /// The billing under today's weights; nothing if the partition is gone.
  [[nodiscard]] std::optional<double> billing_today(const Receipt& receipt) const;

  /// Whether the receipt has all that the rule's `charge` reads.
  [[nodiscard]] static bool can_price(const LedgerRule& rule, const Receipt& receipt);

 private:
  Price price(const LedgerRule& rule, const Receipt& receipt, const Rate& rate);
  [[nodiscard]] const Partition* partition_of(const Receipt& receipt) const;
  [[nodiscard]] const Qos* qos_of(const Receipt& receipt) const;

  Context context_;
  const Books& books_;
  std::optional<Snapshot> snapshot_;
};

}  // namespace priority

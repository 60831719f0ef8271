// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "priority/calendar.h"
#include "priority/run.h"
#include "priority/tree.h"

namespace priority {

/// For the ledgers that keep grants: what each holder's runs have cost, by the day on which they
/// started. It never decays, resets or expires, and stays with the holder that ran.
///
/// Copies share the days that neither has changed, so a copy is cheap, and a day is the same in two
/// of them if it has the same address.
class DailyUsage {
 public:
  struct Key {
    std::string ledger;
    Holder::Kind kind = Holder::kAssociation;
    Day day = 0;

    auto operator<=>(const Key&) const = default;  // NOLINT(modernize-use-nullptr): no 0 here
  };
  /// Two lists of one length, in order of id.
  struct Cells {
    std::vector<std::uint32_t> ids;
    std::vector<double> amounts;
  };
  using Days = std::map<Key, std::shared_ptr<Cells>>;

  /// Adds to a cell. It stops at 0, and what only rounding has left becomes 0.
  void add(const Key& key, std::uint32_t id, double amount);
  /// Replaces these cells of a day.
  void set(const Key& key, Cells cells);

  /// Starts or, with `sign` -1, stops a run's charge for each second of advance().
  void flow(const Key& key, std::uint32_t id, double rate, int sign);
  void stop_flows() { flows_.clear(); }
  void advance(Time seconds);

  /// The first day that a flow is charged to; kLastDay if there is none.
  [[nodiscard]] Day first_flowing() const;
  [[nodiscard]] const Days& days() const { return days_; }
  [[nodiscard]] bool has(const std::string& ledger) const;

  /// Every association that there has been, as it last was, by id. Usage outlives its association,
  /// and must still count for its user and account: or removing and adding one would free hours.
  using Known = std::map<std::uint32_t, Association>;
  void remember(const std::vector<Association>& associations);
  [[nodiscard]] const std::shared_ptr<const Known>& known() const { return known_; }

 private:
  struct Flow {
    int jobs = 0;
    double rate = 0;
  };

  double& cell(const Key& key, std::uint32_t id);

  Days days_;
  std::map<Key, std::unordered_map<std::uint32_t, Flow>> flows_;
  std::shared_ptr<const Known> known_ = std::make_shared<Known>();
};

}  // namespace priority

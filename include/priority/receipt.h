// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "priority/calendar.h"
#include "priority/cluster.h"
#include "priority/run.h"

namespace priority {

/// The ledgers that every site has. No `[ledger]` can have either name.
inline constexpr std::string_view kMainLedger;
inline constexpr std::string_view kQosLedger = "(qos)";

/// A time in which a job really ran, on the books' clock.
struct Stretch {
  Time from = 0;
  Time to = 0;

  bool operator==(const Stretch&) const = default;
};

/// What each second of a run costs in one ledger.
struct Price {
  std::string ledger;
  double rate = 0;     ///< missing if the ledger's `charge` had no value
  double factor = 1;   ///< the UsageFactor; it scales the wall time and the TRES too
  bool split = false;  ///< it is charged to the book of the run's partition
  Time from = 0;       ///< it is not charged before this: the ledger came later
  Day day = 0;         ///< whose grants pay for it; 0 if the ledger kept none

  bool operator==(const Price&) const = default;
};

/// The record of one run of a job, or of one piece of a run whose rate changed.
struct Receipt {
  enum Flag : std::uint8_t {
    kImported = 1U << 0U,     ///< the plugin did not see all of it
    kInterrupted = 1U << 1U,  ///< the same job has a later piece or run
    kEndUnseen = 1U << 2U,    ///< Slurm had forgotten the job by the time that the plugin looked
    kLacksTres = 1U << 3U,    ///< from a trace that gave only CPUs and nodes
    kLacksReservation = 1U << 4U,  ///< these two from a trace with no such column
    kLacksWckey = 1U << 5U,
    kLacksOrigin = 1U << 6U,  ///< from a trace that does not tell sbatch from srun
  };

  std::uint32_t job_id = 0;
  Time start = 0;  ///< of the run, as Slurm has it; with the job id, it names the run
  Time lead = 0;   ///< how far the books' clock was ahead of the controller's at its end
  std::vector<Stretch> stretches{};
  Time outage = 0;  ///< seconds that were left out, since the controller was down
  Rate rate{};      ///< as Slurm had it
  RunDetails details{};
  /// Of each named ledger that charged it. The main ledger and the QOS have one only where a
  /// rebuild has replaced `rate`.
  std::vector<Price> prices{};
  std::uint8_t flags = 0;

  [[nodiscard]] bool has(Flag flag) const { return (flags & flag) != 0; }

  /// Nothing if that ledger did not charge it.
  [[nodiscard]] std::optional<Price> price_in(std::string_view ledger) const;
  void set_price(Price price);

  /// Those in which it ran, from `from` on.
  [[nodiscard]] Time seconds(Time from = 0) const;
  /// These two are by the controller's clock.
  [[nodiscard]] Time began() const;
  [[nodiscard]] Time ended() const;

  /// As sacct names the job: `7`, `7_3` or `7+1`.
  [[nodiscard]] std::string job() const;

  /// Puts `rate.tres`, which is in the order of `from`, in that of `to`.
  void reorder_tres(const TresNames& from, const TresNames& to);

  bool operator==(const Receipt&) const = default;
};

}  // namespace priority

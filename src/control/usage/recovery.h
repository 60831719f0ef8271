// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "control/state_store.h"

namespace priority::inline control {

/// Where accounting picks up after a start. docs/state-file.md gives the reasons.
struct Recovery {
  enum class Source : std::uint8_t {
    kOther,  ///< Slurm's counters, which hold charges that we have no record of
    kSlurm,  ///< Slurm's counters, which hold what the books do
    kBooks,  ///< the books, which are newer than Slurm's counters
  };

  Source source = Source::kOther;
  Time saved = 0;          ///< what the books are decayed to; 0 if there are none
  Time since = 0;          ///< what the source is decayed to; 0 if that is unknown
  Time last_reset = 0;     ///< where Slurm's file counts periods from, if that holds
  Time alive = 0;          ///< the last sign of life from this plugin
  Time down_since = 0;     ///< when no controller ran any more, if that is over a minute ago
  bool undecayed = false;  ///< no plugin has decayed or reset the source, so that begins now
  bool gap = false;        ///< jobs may have run since the books were saved, and been forgotten
  bool lost = false;       ///< there were books, and they cannot be read

  /// Chooses, and logs what it chose.
  static Recovery from(const FoundState& found, bool with_database, Environment& environment);
};

}  // namespace priority::inline control

// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/caveats.h"
#include "live/view.h"

namespace priority::cli {

/// What `spolicy status` goes by.
struct HealthEvidence {
  Result<LiveView> view = failure("");  ///< of Detail::kSettings
  std::optional<SlurmConf> written;     ///< this host's slurm.conf
  // Seen by looking, on the controller.
  std::string unwritable;  ///< why StateSaveLocation is
  std::vector<std::string> table_faults;
  std::optional<std::string> published_rejection;  ///< elsewhere, from `publish_dir`
  // With no answer from the controller.
  bool unanswered = false;  ///< it was asked
  std::optional<Pulse> last_pulse;
  bool process_alive = false;
  Time now = 0;
};

/// A problem or a warning of `spolicy status`.
struct Symptom {
  enum class Kind : std::uint8_t {
    kDown,
    kNotLoaded,
    kNotApplied,
    kPolicyRejected,
    kTable,
    kCannotSave,
    kLate,
    kUsage,
    kNoCompanion,
    // These are only ever warnings.
    kNoValue,
    kUnmatchedRow,
  };
  static constexpr std::array<std::string_view, 11> kNames{
      "down", "not_loaded", "not_applied",  "policy_rejected", "table",        "cannot_save",
      "late", "usage",      "no_companion", "no_value",        "unmatched_row"};

  Kind kind = Kind::kDown;
  std::string message;

  [[nodiscard]] std::string_view name() const { return kNames.at(static_cast<std::size_t>(kind)); }
};

/// Whether the policy that was written is running, and well. What cannot be known is empty.
struct Health {
  std::string cluster;
  Time time = 0;
  std::optional<bool> loaded;
  std::optional<std::string> plugin_version;
  std::optional<Settings> in_force;
  std::optional<Time> last_recalculation;
  std::optional<Time> last_save;
  std::optional<double> longest_lock_hold;  ///< seconds, in the last recalculation
  std::vector<Symptom> problems;
  std::vector<Symptom> warnings;
  Caveats caveats;
  /// The plugin may only be starting or reading its settings: look again in a moment.
  bool settling = false;

  bool answered = false;  ///< by the controller

  /// Whether there is a finding of this kind in `list`; unknown if none could have been seen.
  [[nodiscard]] std::optional<bool> has(const std::vector<Symptom>& list, Symptom::Kind kind) const;

  /// Unknown if a partial view shows nothing wrong.
  [[nodiscard]] std::optional<bool> healthy() const {
    return problems.empty() && !caveats.unseen.empty() ? std::nullopt
                                                       : std::optional(problems.empty());
  }
};

Health judge_health(const HealthEvidence& evidence);

}  // namespace priority::cli

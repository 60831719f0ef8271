// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "analysis/verify/verification.h"

namespace priority::cli {

struct CauseWords {
  std::string_view name;
  std::string_view meaning;
};
const CauseWords& words_for(Cause cause);

/// What the reader of a verification of the wanted settings must know beside it.
Caveats verification_caveats(const Setup& setup, const Verification& result);

/// Adds an alert if the settings in force give any of `jobs` another column than sprio has.
void alert_unless_sprio_agrees(const Setup& setup, const ReadAgain& again,
                               std::span<const LiveJob* const> jobs, Caveats& caveats);

/// The same for the fair share of `user`, or of every user if that is empty, against sshare.
void alert_unless_sshare_agrees(const Setup& setup, const std::string& user, Caveats& caveats);

}  // namespace priority::cli

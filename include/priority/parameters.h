// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "priority/formula.h"
#include "priority/settings.h"
#include "priority/tree.h"

namespace priority {

/// PriorityParameters, parsed.
struct Parameters {
  std::array<std::optional<Formula>, kColumns> formulas;  ///< by Column; none: the default factor
  Time usage_window = 0;                                  ///< 0: none
  Time calc_period = 0;                                   ///< 0: PriorityCalcPeriod
  ShareSource shares = ShareSource::kAssigned;
  std::string account_data;
  std::string user_data;

  /// `text` is the value as Slurm hands it over. An error starts with the key that it is about.
  static Result<Parameters> parse(std::string_view text);
};

}  // namespace priority

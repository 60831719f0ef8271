// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/command.h"
#include "replay/inputs/inputs.h"
#include "tune/result.h"

namespace priority::cli {

void print_tune_result(const replay::ReplayInputs& inputs, const tune::TuneResult& result,
                       const Invocation& call);

}  // namespace priority::cli

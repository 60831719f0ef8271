// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "priority/result.h"

namespace priority::inline io {

/// `text` as one word of a shell command.
std::string shell_word(std::string_view text);

/// Where a command's standard error goes.
enum class Errors : std::uint8_t { kApart, kInOutput };

/// What a shell command prints. If it fails, its messages are the error, on one line.
Result<std::string> run_shell(const std::string& command, Errors errors = Errors::kApart);

}  // namespace priority::inline io

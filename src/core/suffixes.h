// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string_view>

// Slurm's suffixes K, M, G, T and P, in either case. Each is 1024 times the one before.
namespace priority {

inline constexpr std::string_view kSuffixLetters = "KMGTPkmgtp";

/// What a number with no suffix counts.
enum class BaseUnit : bool { kOne, kMegabyte };

/// Megabytes for memory and burst buffers. `tres` is in lower case.
BaseUnit base_unit_of(std::string_view tres);

/// How many of `unit` the suffix stands for: G is 1024 megabytes. Nothing if it is no suffix.
std::optional<double> suffix_scale(char suffix, BaseUnit unit);

/// `12`, `1.5K` or `4G`, in `unit`.
std::optional<double> parse_amount(std::string_view text, BaseUnit unit = BaseUnit::kOne);

}  // namespace priority

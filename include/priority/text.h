// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace priority {

/// ASCII lower case. Slurm compares names that way too.
std::string lower(std::string_view text);
bool equals_ignoring_case(std::string_view a, std::string_view b);
std::string_view trim(std::string_view text);

/// The trimmed, non-empty pieces between separators.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The whole of `text` as a finite decimal number.
std::optional<double> parse_number(std::string_view text);

/// The candidate that `name` most plausibly misspells, if any is close.
std::optional<std::string> nearest(std::string_view name, std::span<const std::string> candidates);

/// "; did you mean 'x'?" for the nearest candidate, or nothing.
std::string suggestion(std::string_view name, std::span<const std::string> candidates);

/// `text` with control characters and invalid UTF-8 spelt as \xNN: safe for a log or a terminal.
std::string printable(std::string_view text);

/// printable() in single quotes, shortened if long: for naming a culprit in a message.
std::string quote(std::string_view text);

}  // namespace priority

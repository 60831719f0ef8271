// SPDX-License-Identifier: GPL-2.0-or-later
#include "core/suffixes.h"

#include <cmath>

#include "priority/text.h"

namespace priority {

BaseUnit base_unit_of(std::string_view tres) {
  return tres == "mem" || tres.starts_with("bb/") ? BaseUnit::kMegabyte : BaseUnit::kOne;
}

std::optional<double> suffix_scale(char suffix, BaseUnit unit) {
  const auto at = kSuffixLetters.find(suffix);
  if (at == std::string_view::npos) return std::nullopt;
  const int power = static_cast<int>(at % (kSuffixLetters.size() / 2)) + 1;
  return std::ldexp(1.0, 10 * (unit == BaseUnit::kMegabyte ? power - 2 : power));
}

std::optional<double> parse_amount(std::string_view text, BaseUnit unit) {
  const auto scale = text.empty() ? std::nullopt : suffix_scale(text.back(), unit);
  if (!scale) return parse_number(text);
  const auto number = parse_number(text.substr(0, text.size() - 1));
  if (!number) return std::nullopt;
  return *number * *scale;
}

}  // namespace priority

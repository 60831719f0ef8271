// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"

// Text for people. All but write_output() pass what they are given through printable().
namespace priority {

enum class Style : std::uint8_t { kPlain, kBold, kGood, kWarning, kBad };

void write_output(std::string_view bytes);

/// Styles show only on a terminal, and not with NO_COLOR.
void print_line(std::string_view text = "", Style style = Style::kPlain);

/// "spolicy: warning: ..." on standard error.
void print_notice(std::string_view kind, std::string_view text);

/// An aligned table, which follows --noheader and --parsable2.
class TextTable {
 public:
  /// A heading that starts with `<` is for text, aligned left. The others are aligned right.
  explicit TextTable(const std::vector<std::string>& headings);

  void add(std::span<const std::string> cells);
  void add(std::initializer_list<std::string> cells) { add({cells.begin(), cells.size()}); }

  [[nodiscard]] std::string render(const Invocation& call) const;
  void print(const Invocation& call) const;

 private:
  std::vector<bool> left_;
  std::vector<std::string> cells_;  // the headings, then each row
};

/// Six significant digits, or every digit of a large number; `inf`; `missing`.
std::string format_number(double value);
/// As sshare prints a fraction; empty if it is missing.
std::string format_fraction(double value);
/// `2026-03-31T14:05:00` in local time, as Slurm prints it.
std::string format_time(Time time);
/// A table's date as `2026-03-31`, with `is_time` any time, and otherwise a number.
std::string format_date_or_number(double value, bool is_time = false);
template <class T>
std::string format_optional(const std::optional<T>& number, const char* otherwise = "") {
  return number ? std::to_string(*number) : otherwise;
}
/// Rounded to two units: `3d 4h`, `5m 20s`.
std::string format_span(double seconds);
/// "1 job", "2 jobs".
std::string count_of(std::size_t count, std::string_view noun);
std::string join(std::span<const std::string> items, std::string_view separator = ", ");

}  // namespace priority

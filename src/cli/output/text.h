// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"
#include "io/format.h"

// Text for people. All but write_output() pass what they are given through printable().
namespace priority::cli {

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

  void drop_empty_columns();

  [[nodiscard]] std::string render(const Invocation& call) const;
  void print(const Invocation& call) const;

 private:
  std::vector<bool> left_;
  std::vector<std::string> cells_;  // the headings, then each row
};

/// `+3`, `0` or `-3`; empty if it is unknown.
std::string format_change(const std::optional<std::int64_t>& change);

}  // namespace priority::cli

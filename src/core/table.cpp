// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/table.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "priority/text.h"

namespace priority {

Table::Table(std::vector<std::string> columns)
    : columns_(std::move(columns)), slots_(1), values_(columns_.size()) {}

// The slot that has `name`, or the free one where it would go.
std::size_t Table::slot_of(std::string_view name) const {
  std::size_t at = std::hash<std::string>()(lower(name)) % slots_.size();
  while (slots_[at] != 0 && !equals_ignoring_case(names_[slots_[at] - 1], name)) {
    at = at + 1 < slots_.size() ? at + 1 : 0;
  }
  return at;
}

void Table::make_slots(std::size_t rows) {
  if (slots_.size() > 2 * rows) return;
  slots_.assign(std::max(2 * rows + 1, 2 * slots_.size()), 0);
  for (std::uint32_t row = 0; row < names_.size(); ++row) slots_[slot_of(names_[row])] = row + 1;
}

void Table::reserve(std::size_t rows) {
  names_.reserve(rows);
  make_slots(rows);
}

bool Table::add(std::string_view name, const std::vector<double>& values) {
  make_slots(names_.size() + 1);
  std::uint32_t& slot = slots_[slot_of(name)];
  if (slot != 0) return false;
  names_.emplace_back(name);
  slot = static_cast<std::uint32_t>(names_.size());
  for (std::size_t column = 0; column < std::min(values.size(), values_.size()); ++column) {
    if (std::isnan(values[column])) continue;
    std::vector<double>& cells = values_[column];
    cells.reserve(names_.capacity());
    cells.resize(names_.size(), kMissing);
    cells.back() = values[column];
  }
  return true;
}

void Table::add_text(std::size_t column, std::string_view text) {
  Texts& texts = texts_[column];
  texts.ends.resize(names_.size(), texts.characters.size());
  texts.ends.back() = texts.characters.append(text).size();
}

std::string_view Table::text(std::string_view name, std::string_view column) const {
  const auto row = find_row(name);
  const auto found = texts_.find(find_column(column).value_or(columns_.size()));
  if (!row || found == texts_.end() || *row >= found->second.ends.size()) return {};
  const auto& [characters, ends] = found->second;
  const std::size_t begin = *row > 0 ? ends[*row - 1] : 0;
  return std::string_view(characters).substr(begin, ends[*row] - begin);
}

std::optional<std::size_t> Table::find_column(std::string_view column) const {
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (equals_ignoring_case(columns_[i], column)) return i;
  }
  return std::nullopt;
}

std::optional<std::size_t> Table::find_row(std::string_view name) const {
  const std::uint32_t slot = slots_.empty() ? 0 : slots_[slot_of(name)];
  if (slot == 0) return std::nullopt;
  return slot - 1;
}

double Table::value(std::string_view name, std::string_view column) const {
  const auto row = find_row(name);
  if (!row) return kMissing;
  const auto at = find_column(column);
  return at && *row < values_[*at].size() ? values_[*at][*row] : kMissing;
}

}  // namespace priority

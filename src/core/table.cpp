// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/table.h"

#include <utility>

#include "priority/text.h"

namespace priority {

Table::Table(std::vector<std::string> columns) : columns_(std::move(columns)) {}

bool Table::add(std::string_view name, const std::vector<double>& values) {
  if (!rows_.emplace(lower(name), names_.size()).second) return false;
  names_.emplace_back(name);
  values_.insert(values_.end(), values.begin(), values.end());
  values_.resize(names_.size() * columns_.size(), kMissing);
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
  const auto found = rows_.find(lower(name));
  if (found == rows_.end()) return std::nullopt;
  return found->second;
}

double Table::value(std::string_view name, std::string_view column) const {
  const auto row = find_row(name);
  if (!row) return kMissing;
  const auto at = find_column(column);
  return at ? values_[*row * columns_.size() + *at] : kMissing;
}

}  // namespace priority

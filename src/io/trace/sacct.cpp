// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/trace/sacct.h"

#include <algorithm>
#include <utility>

#include "io/line_reader.h"

namespace priority {

SacctReader::SacctReader(const SacctLayout& layout, std::string cluster, TraceBuilder& builder)
    : layout_(layout), builder_(builder), jobs_(layout, std::move(cluster), builder) {}

// `values_` has at least one value for each column.
Result<void> SacctReader::add_record(std::size_t line) {
  const auto& columns = layout_.columns();
  const std::size_t surplus = values_.size() - columns.size();
  const auto extra = std::span(values_).last(surplus);
  Result<void> added =
      failure(fmt::format("it has {} values for {} columns", values_.size(), columns.size()));
  if (std::all_of(extra.begin(), extra.end(), [](auto value) { return value.empty(); })) {
    added = jobs_.add(std::span(values_).first(columns.size()), line);
  }
  // Give the surplus to each column of free text in turn, until the rest makes sense.
  for (std::size_t i = 0; surplus > 0 && !added && i < columns.size(); ++i) {
    if (!is_free_text(columns[i])) continue;
    std::vector<std::string_view> mended = values_;
    const auto rest = mended.begin() + static_cast<std::ptrdiff_t>(i) + 1;
    mended.erase(rest, rest + static_cast<std::ptrdiff_t>(surplus));
    if (jobs_.add(mended, line)) return {};
  }
  return added;
}

void SacctReader::drop_unfinished() {
  const auto& columns = layout_.columns();
  // A line break in the first or last column leaves a piece of text, and a whole record beside it.
  const bool only_text =
      unfinished_values_ == 1 && (is_free_text(columns.front()) || is_free_text(columns.back()));
  if (!unfinished_.empty() && !only_text) {
    builder_.skip("unreadable", unfinished_line_,
                  fmt::format("it has {} value{} for {} columns", unfinished_values_,
                              unfinished_values_ == 1 ? "" : "s", columns.size()));
  }
  unfinished_.clear();
}

void SacctReader::read(std::string_view line, std::size_t number) {
  const std::size_t wanted = layout_.columns().size();
  layout_.split(line, values_);
  const bool blank =
      std::all_of(values_.begin(), values_.end(), [](auto value) { return value.empty(); });
  if (blank && (unfinished_.empty() || values_.size() == 1)) return;

  if (values_.size() >= wanted) {
    drop_unfinished();
  } else {
    if (unfinished_.size() > LineReader::kLongestLine) drop_unfinished();
    if (unfinished_.empty()) {
      unfinished_line_ = number;
      unfinished_values_ = 1;
    }
    unfinished_.append(line).append(" ");
    unfinished_values_ += values_.size() - 1;
    if (unfinished_values_ < wanted) return;
    layout_.split(unfinished_, values_);
    number = unfinished_line_;
    if (values_.size() < wanted) {
      // Quotes have joined some values. Counting on from here keeps the work linear.
      unfinished_values_ = values_.size();
      return drop_unfinished();
    }
  }
  if (const auto added = add_record(number); !added) {
    builder_.skip("unreadable", number, added.error());
  }
  unfinished_.clear();
}

void SacctReader::finish() {
  drop_unfinished();
  jobs_.finish();
}

}  // namespace priority

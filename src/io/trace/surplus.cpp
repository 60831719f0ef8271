// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/trace/surplus.h"

#include <algorithm>

#include "io/trace/sacct_values.h"
#include "io/trace/submit_line.h"
#include "priority/text.h"

namespace priority::inline io {
namespace {

// The most values to look at for one row. A row that needs more is too ambiguous, and is left out.
constexpr std::size_t kMostEffort = 20000;

bool is_one_word(std::string_view text) { return text.find(' ') == std::string_view::npos; }

bool is_well_formed(Field field, std::span<const std::string_view> pieces) {
  if (pieces.size() == 1 && pieces[0].empty()) return true;
  if (field == Field::kSubmitLine) return is_submit_line(pieces[0]);
  return std::all_of(pieces.begin(), pieces.end(),
                     [](std::string_view piece) { return !piece.empty() && is_one_word(piece); });
}

}  // namespace

SurplusReader::SurplusReader(const SacctLayout& layout, TimeParser& times)
    : layout_(layout), times_(times), stretches_(1) {
  const auto& columns = layout.columns();
  for (std::size_t at = 0; at < columns.size(); ++at) {
    if (is_free_text(columns[at])) {
      // Which of two texts that we do not use holds the delimiter makes no difference.
      const Stretch& last = stretches_.back();
      const bool same = last.text && last.fixed.empty() &&
                        columns[*last.text] == Field::kFreeText && columns[at] == Field::kFreeText;
      if (!same) stretches_.emplace_back().text = at;
    } else if (columns[at] != Field::kOther) {
      stretches_.back().fixed.push_back(at);
    }
  }
}

bool SurplusReader::suits(Field field, std::string_view value) {
  const bool filled = !strict_ || !value.empty();
  switch (field) {
    case Field::kJobId:
    case Field::kJobIdRaw:
      return is_job_id(value) && is_one_word(value);
    case Field::kSubmit:
      return times_.parse(value).has_value();
    case Field::kEligible:
    case Field::kStart:
    case Field::kEnd:
      return filled && (is_unset(value) || times_.parse(value));
    case Field::kElapsed:
    case Field::kElapsedRaw:
      return filled && (is_unset(value) || parse_elapsed(value, field == Field::kElapsedRaw));
    case Field::kTimelimit:
    case Field::kTimelimitRaw:
      return filled && (is_unset(value) || means_no_limit(value) || parse_span(value));
    case Field::kAllocCpus:
    case Field::kReqCpus:
    case Field::kAllocNodes:
    case Field::kReqNodes:
    case Field::kUid:
      return filled && (is_unset(value) || parse_count(value));
    case Field::kReqMem:
      return is_unset(value) || (value[0] >= '0' && value[0] <= '9');
    case Field::kAllocTres:
    case Field::kReqTres:
      return is_unset(value) || value.find('=') != std::string_view::npos;
    case Field::kState:
      return !strict_ || is_job_state(value);
    case Field::kUser:
    case Field::kPartition:
    case Field::kCluster:
      return !strict_ || (filled && is_one_word(value));
    default:
      return true;
  }
}

// What stands before `column` has moved by `from` places, and what stands after it by `until`.
bool SurplusReader::place_text(std::size_t column, std::size_t from, std::size_t until,
                               RowReading& reading) {
  const Field field = layout_.columns()[column];
  const auto pieces = values_.subspan(column + from, until - from + 1);
  if (field == Field::kFreeText) {
    reading.oddness += until - from;
    return true;
  }
  // `a|b` is everyday in a constraint and in a command line.
  effort_ += pieces.size() / 16;
  if (!is_well_formed(field, pieces)) {
    if (strict_) return false;
    reading.oddness += pieces.size();
  }
  std::string& text = joined_.emplace_back(pieces[0]);
  for (const std::string_view piece : pieces.subspan(1))
    text.append(layout_.delimiter()).append(piece);
  effort_ += text.size() / 1024;
  reading.values[field] = text;
  return true;
}

void SurplusReader::search(std::size_t at, std::size_t shift, const RowReading& so_far) {
  if (at == stretches_.size()) {
    effort_ += readings_.size();
    const auto same = std::find_if(readings_.begin(), readings_.end(), [&](const RowReading& each) {
      return alike(each.values, so_far.values);
    });
    if (same == readings_.end()) return readings_.push_back(so_far);
    if (so_far.oddness < same->oddness) *same = so_far;
    return;
  }
  const Stretch& stretch = stretches_[at];
  for (const std::size_t next : stretch.shifts) {
    if (next < shift) continue;
    given_up_ |= ++effort_ > kMostEffort;
    if (given_up_) return;
    RowReading reading = so_far;
    if (stretch.text && !place_text(*stretch.text, shift, next, reading)) continue;
    for (const std::size_t column : stretch.fixed) {
      reading.values[layout_.columns()[column]] = values_[column + next];
    }
    search(at + 1, next, reading);
  }
}

const std::vector<RowReading>& SurplusReader::readings(std::span<const std::string_view> values,
                                                       Rigour rigour) {
  values_ = values;
  strict_ = rigour == Rigour::kAsSacct;
  effort_ = 0;
  given_up_ = false;
  joined_.clear();
  readings_.clear();
  const auto& columns = layout_.columns();
  const std::size_t surplus = values.size() - columns.size();
  // The last stretch has only one place, so it is the quickest to rule a row out.
  for (auto each = stretches_.rbegin(); each != stretches_.rend(); ++each) {
    Stretch& stretch = *each;
    stretch.shifts.clear();
    const std::size_t least = &stretch == &stretches_.back() ? surplus : 0;
    for (std::size_t shift = least; shift <= (stretch.text ? surplus : 0); ++shift) {
      const auto fits = [&](std::size_t at) { return suits(columns[at], values[at + shift]); };
      if (std::all_of(stretch.fixed.begin(), stretch.fixed.end(), fits))
        stretch.shifts.push_back(shift);
    }
    if (stretch.shifts.empty()) return readings_;
  }
  search(0, 0, {});
  // The search was cut short, so discard its results.
  if (given_up_) readings_.clear();
  return readings_;
}

bool SurplusReader::alike(const FieldValues& one, const FieldValues& other) const {
  const std::string_view id = one[Field::kJobId];
  // Of a step, nothing else is used.
  if (id == other[Field::kJobId] && id.find('.') != std::string_view::npos) return true;
  return std::all_of(layout_.columns().begin(), layout_.columns().end(), [&](Field field) {
    return field == Field::kOther || is_free_text(field) || one[field] == other[field];
  });
}

}  // namespace priority::inline io

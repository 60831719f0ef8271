// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/trace/sacct.h"

#include <algorithm>
#include <array>
#include <utility>

#include "io/line_reader.h"
#include "priority/text.h"

namespace priority::inline io {
namespace {

using Rigour = SurplusReader::Rigour;

constexpr std::string_view kUnreadable = "unreadable";
constexpr std::size_t kMostSurplus = 1000;

bool all_empty(std::span<const std::string_view> values) {
  return std::all_of(values.begin(), values.end(), [](auto value) { return value.empty(); });
}

std::string wrong_count(std::size_t values, std::size_t columns) {
  return fmt::format("it has {} value{} for {} columns", values, values == 1 ? "" : "s", columns);
}

// The first value in which two readings differ, as in "User 'ann', not 'bio'".
std::string difference(const SacctLayout& layout, const FieldValues& one, const FieldValues& other,
                       std::string_view between) {
  for (const Field field : layout.columns()) {
    if (field == Field::kOther || is_free_text(field) || one[field] == other[field]) continue;
    return fmt::format("{} {}{}{}", field_name(field), quote(one[field]), between,
                       quote(other[field]));
  }
  return {};
}

// The names that the clear rows of a trace have shown.
class KnownNames {
 public:
  explicit KnownNames(const TraceBuilder& builder)
      : lists_{{{Field::kUser, builder.users},
                {Field::kAccount, builder.accounts},
                {Field::kPartition, builder.partitions},
                {Field::kQos, builder.qos},
                {Field::kCluster, builder.clusters}}} {}

  [[nodiscard]] int count_in(const FieldValues& values) const {
    return static_cast<int>(std::count_if(lists_.begin(), lists_.end(), [&](const auto& list) {
      return list.second.find(values[list.first]).value_or(0) > 0;
    }));
  }

 private:
  std::array<std::pair<Field, NameList>, 5> lists_;
};

}  // namespace

SacctReader::SacctReader(SacctLayout layout, std::string cluster, TraceBuilder& builder)
    : builder_(builder), jobs_(std::move(cluster), builder) {
  set_layout(std::move(layout));
}

void SacctReader::set_layout(SacctLayout layout) {
  layout_ = std::move(layout);
  surplus_.emplace(layout_, jobs_.times());
  jobs_.set_fields(layout_.fields());
  exact_rows_ = padded_rows_ = 0;
}

// Exports get joined, and not all with the same columns.
bool SacctReader::take_header(std::string_view line, std::size_t number) {
  if (std::any_of(values_.begin(), values_.end(), starts_with_digit)) return false;
  if (layout_.names_the_columns(values_)) return true;
  if (lower(line).find("submit") == std::string::npos) return false;
  auto layout = SacctLayout::from_header(line, layout_.delimiter());
  if (!layout) layout = SacctLayout::from_header(line, {});
  if (!layout || !layout->check()) return false;
  // Otherwise a user could type a header and rows of their own into a command line.
  if (layout->delimiter() != layout_.delimiter() &&
      std::ranges::any_of(layout_.columns(), is_free_text)) {
    builder_.remark(
        "a header with another delimiter, so the rows under it are not read; export all parts with "
        "one delimiter",
        number);
    return false;
  }
  drop_unfinished();
  release_undated();
  settle_doubtful();
  set_layout(std::move(*layout));
  return true;
}

// A spreadsheet quotes a text with a line break, so the delimiters in that text do not count.
// sacct quotes nothing, so lines that do not make one record in that way are read as they stand.
void SacctReader::read(std::string_view line, std::size_t number) {
  constexpr std::size_t kLongestQuoted = 4096;
  const auto is_odd = [](std::string_view text) {
    return text.find('"') != std::string_view::npos && std::ranges::count(text, '"') % 2 == 1;
  };
  if (!quoted_.empty() && (quoted_record_.size() > kLongestQuoted || is_whole_record(line))) {
    release_quoted();
  }
  if (quoted_.empty() && !is_odd(line)) return read_unquoted(line, number);
  quoted_record_.append(quoted_.empty() ? "" : " ").append(line);
  quoted_.push_back({std::string(line), number});
  if (quoted_.size() == 1 || !is_odd(line)) return;
  split_record(quoted_record_);
  if (values_.size() != layout_.columns().size()) return release_quoted();
  drop_unfinished();
  take_record(quoted_record_, quoted_[0].number, 1);
  quoted_.clear();
  quoted_record_.clear();
}

bool SacctReader::is_whole_record(std::string_view line) {
  const std::size_t wanted = layout_.columns().size();
  layout_.split(line, values_, wanted);
  return values_.size() == wanted && is_job_id(values_[layout_.id_column()]);
}

void SacctReader::release_quoted() {
  quoted_record_.clear();
  for (const NumberedLine& line : std::exchange(quoted_, {})) read_unquoted(line.text, line.number);
}

void SacctReader::read_unquoted(std::string_view line, std::size_t number) {
  const std::size_t most = layout_.columns().size() + kMostSurplus;
  layout_.split(line, values_, most + 1);
  if (values_.size() > most && !all_empty(std::span(values_).subspan(layout_.columns().size()))) {
    drop_unfinished();
    return builder_.skip(
        kUnreadable, number,
        fmt::format("its values are over the limit of {} more than its columns", kMostSurplus));
  }
  if (all_empty(values_) && (unfinished_.text.empty() || values_.size() == 1)) return;
  if (take_header(line, number)) return;
  if (values_.size() >= layout_.columns().size()) {
    drop_unfinished();
    take_record(line, number, 1);
  } else if (continue_record(line, number)) {
    take_record(unfinished_.text, unfinished_.number, unfinished_rows_);
    unfinished_.text.clear();
  }
}

// Returns whether the record is whole now, and in `values_`.
bool SacctReader::continue_record(std::string_view line, std::size_t number) {
  const std::size_t wanted = layout_.columns().size();
  if (unfinished_.text.size() > LineReader::kLongestLine ||
      !layout_.may_break_in(unfinished_values_)) {
    drop_unfinished();
  }
  if (unfinished_.text.empty()) {
    unfinished_.number = number;
    unfinished_values_ = 1;
    unfinished_rows_ = 0;
  }
  unfinished_.text.append(unfinished_.text.empty() ? "" : " ").append(line);
  unfinished_values_ += values_.size() - 1;
  const std::size_t id = layout_.id_column();
  if (values_.size() > id + 1 && is_job_id(values_[id])) ++unfinished_rows_;
  if (unfinished_values_ < wanted) return false;
  layout_.split(unfinished_.text, values_);
  if (values_.size() >= wanted) return true;
  // Quotes have joined some values. Counting on from here keeps the work linear.
  unfinished_values_ = values_.size();
  drop_unfinished();
  return false;
}

void SacctReader::drop_unfinished() {
  if (unfinished_.text.empty()) return;
  const auto& columns = layout_.columns();
  // A line break in the first or last column leaves a piece of text, and a whole record beside it.
  const bool only_text = (unfinished_values_ == 1 && is_free_text(columns.front())) ||
                         (is_free_text(columns.back()) &&
                          (unfinished_values_ == 1 || (2 * unfinished_values_ <= columns.size() &&
                                                       !starts_with_digit(unfinished_.text))));
  if (!only_text) {
    builder_.skip(kUnreadable, unfinished_.number, wrong_count(unfinished_values_, columns.size()),
                  std::max<std::size_t>(unfinished_rows_, 1));
  }
  unfinished_.text.clear();
}

bool SacctReader::waits_for_date_order() {
  TimeParser& times = jobs_.times();
  const auto& columns = layout_.columns();
  bool waits = !undated_.empty();
  for (std::size_t at = 0; at < values_.size() && !times.knows_order(); ++at) {
    if (values_.size() > columns.size() || is_time(columns[at])) waits |= times.study(values_[at]);
  }
  return waits && !times.knows_order();
}

void SacctReader::release_undated() {
  for (const NumberedLine& record : std::exchange(undated_, {})) {
    split_record(record.text);
    if (const auto added = add_record(record.text, record.number); !added) {
      builder_.skip(kUnreadable, record.number, added.error());
    }
  }
}

void SacctReader::split_record(std::string_view record) {
  layout_.split(record, values_);
  layout_.drop_padding(values_);
}

// `values_` holds those of `record`, at least one for each column.
void SacctReader::take_record(std::string_view record, std::size_t number, std::size_t rows) {
  layout_.drop_padding(values_);
  if (waits_for_date_order()) return undated_.push_back({std::string(record), number});
  if (!undated_.empty()) {
    release_undated();
    split_record(record);
  }
  if (const auto added = add_record(record, number); !added) {
    builder_.skip(kUnreadable, number, added.error(), std::max<std::size_t>(rows, 1));
  }
}

Result<void> SacctReader::add_record(std::string_view record, std::size_t number) {
  const std::size_t wanted = layout_.columns().size();
  const FieldValues plain = layout_.assign(values_);
  if (values_.size() == wanted) {
    ++exact_rows_;
    return jobs_.add(plain, number);
  }
  const bool padded = all_empty(std::span(values_).subspan(wanted));
  padded_rows_ += padded ? 1 : 0;
  const auto* readings = &surplus_->readings(values_, Rigour::kAsSacct);
  const auto as_plain = [&](const RowReading& each) { return surplus_->alike(each.values, plain); };
  if (padded && std::all_of(readings->begin(), readings->end(), as_plain)) {
    auto added = jobs_.add(plain, number);
    if (added || surplus_->readings(values_, Rigour::kAnyValues).empty()) return added;
  } else if (readings->empty()) {
    readings = &surplus_->readings(values_, Rigour::kAnyValues);
  }
  if (readings->empty()) return failure(wrong_count(values_.size(), wanted));
  if (readings->size() == 1 && !padded) return jobs_.add(readings->front().values, number);
  doubtful_.push_back({std::string(record), number});
  return {};
}

// This waits for the end, when the clear rows have shown their users, accounts and partitions.
void SacctReader::settle_doubtful() {
  if (doubtful_.empty()) return;
  const KnownNames known(builder_);
  constexpr std::size_t kRowsThatShowAHabit = 3;
  const bool padding_is_usual = padded_rows_ > exact_rows_ && padded_rows_ >= kRowsThatShowAHabit;
  for (const NumberedLine& record : std::exchange(doubtful_, {})) {
    split_record(record.text);
    std::vector<RowReading> readings = surplus_->readings(values_, Rigour::kAsSacct);
    if (readings.empty()) readings = surplus_->readings(values_, Rigour::kAnyValues);
    if (padding_is_usual && all_empty(std::span(values_).subspan(layout_.columns().size()))) {
      readings.insert(readings.begin(), {layout_.assign(values_)});
    }
    const auto rank = [&](const RowReading& each) {
      return std::pair(known.count_in(each.values), each.oddness == 0);
    };
    std::stable_sort(readings.begin(), readings.end(),
                     [&](const RowReading& a, const RowReading& b) { return rank(a) > rank(b); });
    if (readings.empty()) {
      builder_.skip(kUnreadable, record.number,
                    wrong_count(values_.size(), layout_.columns().size()));
      continue;
    }
    const FieldValues& best = readings[0].values;
    if (readings.size() > 1 && rank(readings[0]) == rank(readings[1])) {
      builder_.skip("can be read in two ways", record.number,
                    difference(layout_, best, readings[1].values, " or "));
    } else if (const auto added = jobs_.add(best, record.number); !added) {
      builder_.skip(kUnreadable, record.number, added.error());
    } else if (readings.size() > 1) {
      builder_.remark(
          "can be read in two ways, since free text holds the delimiter; the likelier "
          "is taken, and sacct's --delimiter avoids the doubt",
          record.number, difference(layout_, best, readings[1].values, ", not "));
    }
  }
}

void SacctReader::finish() {
  release_quoted();
  drop_unfinished();
  release_undated();
  settle_doubtful();
  jobs_.finish();
}

bool SacctReader::holds_job(std::string_view line) {
  const std::size_t id = layout_.id_column();
  layout_.split(line, values_, id + 1);
  return values_.size() > id && is_job_id(values_[id]) &&
         values_[id].find('.') == std::string_view::npos;
}

}  // namespace priority::inline io

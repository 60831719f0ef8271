// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/table/reader.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "io/csv_rows.h"
#include "io/encoding.h"
#include "io/file.h"
#include "io/table/cell.h"
#include "io/table/layout.h"
#include "priority/calendar.h"
#include "priority/cluster.h"
#include "priority/text.h"

namespace priority::inline io {
namespace {

// Short rows under a wide header could otherwise take far more memory than the file.
constexpr std::size_t kSpareCells = std::size_t{8} << 20U;

// Which decimal marks have been seen in numbers that can be read in only one way.
struct Marks {
  bool point = false;
  bool comma = false;
};

struct TableColumn {
  std::size_t cell = 0;
  bool required = false;
  bool named_date = false;
  Marks marks;
  bool text = false;
  bool only_date = false;
  bool only_number = false;
  bool may_be_date = false;  // by its name
};

std::optional<double> word_value(std::string_view cell) {
  static constexpr std::array<std::pair<std::string_view, double>, 15> kWords{
      {{"", kMissing},
       {"-", kMissing},
       {"na", kMissing},
       {"n/a", kMissing},
       {"#n/a", kMissing},
       {"nan", kMissing},
       {"null", kMissing},
       {"none", kMissing},
       {"inf", kInfinity},
       {"infinity", kInfinity},
       {"-inf", -kInfinity},
       {"true", 1},
       {"yes", 1},
       {"false", 0},
       {"no", 0}}};
  for (const auto& [word, value] : kWords) {
    if (equals_ignoring_case(cell, word)) return value;
  }
  return std::nullopt;
}

// Reads the rows twice: first to learn the decimal mark and the order of dates, then for their
// values.
class TableReader {
 public:
  // `required` ends with the `texts` columns that hold text.
  TableReader(std::string_view text, std::vector<std::string> required, std::size_t texts,
              std::string_view kind)
      : text_(text),
        required_(std::move(required)),
        texts_(texts),
        layout_(find_layout(text, required_, kind)) {}

  // `columns` must outlive it.
  void take_records(const RecordColumns& columns, std::size_t most_rows) {
    records_ = &columns;
    most_rows_ = most_rows;
    layout_.name_column = layout_.headers.size();
  }

  tl::expected<Table, CsvError> read() {
    if (layout_.error) return tl::unexpected(*layout_.error);
    if (layout_.header_line == 0) {
      return tl::unexpected(read_csv_rows(text_, ',', [](const CsvRow&) {
                              return true;
                            }).value_or(CsvError{1, "the table is empty: it has no header"}));
    }
    auto names = choose_columns();
    if (!names) return tl::unexpected(CsvError{layout_.header_line, names.error()});
    Table table(std::move(*names));
    auto error = each_row([&](const CsvRow& row) { return note_marks(row); });
    if (error) return tl::unexpected(*error);
    table.reserve(rows_);
    lines_.reserve(rows_);
    error = each_row([&](const CsvRow& row) { return add_row(row, table); });
    if (error) return tl::unexpected(*error);
    if (declared_empty_) table.declare_empty();
    if (layout_.rival_name_column) table.set_remark(about_names());
    return table;
  }

 private:
  Result<std::vector<std::string>> choose_columns() {
    std::vector<std::string> names;
    std::unordered_set<std::string_view> seen;
    for (std::size_t cell = 0; cell < layout_.headers.size(); ++cell) {
      const std::string& name = layout_.headers[cell];
      const bool required = std::find(required_.begin(), required_.end(), name) != required_.end();
      if (cell == layout_.name_column && required) {
        return failure("the first column must hold names, but it is " + quote(name));
      }
      if (cell == layout_.name_column || name.empty()) continue;
      if (!seen.insert(name).second) {
        if (required) return failure("two columns are called " + quote(name));
        continue;
      }
      const auto words = split(name, '_');
      const auto first_text = required_.end() - static_cast<std::ptrdiff_t>(texts_);
      columns_.push_back({cell,
                          std::find(required_.begin(), first_text, name) != first_text,
                          std::count(words.begin(), words.end(), "date") > 0,
                          {},
                          std::find(first_text, required_.end(), name) != required_.end()});
      columns_.back().may_be_date = std::ranges::any_of(words, [](std::string_view word) {
        return std::ranges::count(
                   split("start begin from end until to expires expiry deadline", ' '), word) > 0;
      });
      if (records_ != nullptr) {
        TableColumn& column = columns_.back();
        column.named_date = column.only_date = std::ranges::count(records_->dates, name) > 0;
        column.only_number = !column.only_date;
      }
      names.push_back(name);
    }
    return names;
  }

  std::optional<CsvError> each_row(const std::function<Result<void>(const CsvRow&)>& take) {
    std::optional<CsvError> error;
    const auto unreadable = read_csv_rows(text_, layout_.delimiter, [&](const CsvRow& row) {
      const std::string_view first = row.cells[0];
      declared_empty_ |=
          first.starts_with('#') && equals_ignoring_case(trim(first.substr(1)), "empty");
      if (row.line <= layout_.header_line || is_remark(row)) return true;
      if (const auto taken = take(row); !taken) error = CsvError{row.line, taken.error()};
      return !error;
    });
    return error ? error : unreadable;
  }

  Result<void> note_marks(const CsvRow& row) {
    if (row.cells.size() > layout_.headers.size()) {
      return failure(quote(row.cells.back()) + " is beyond the header's last column; " +
                     "put quotes round a cell that holds the separator");
    }
    if (++rows_ > most_rows_) {
      return failure("too many rows: the limit is " + std::to_string(most_rows_));
    }
    if (rows_ * columns_.size() > text_.size() + kSpareCells) {
      return failure("too many empty cells: the limit is " + std::to_string(kSpareCells) +
                     " more cells than bytes; delete the columns that are not used");
    }
    for (TableColumn& column : columns_) {
      if (column.cell >= row.cells.size()) break;
      const std::string& cell = row.cells[column.cell];
      if (!column.text) date_orders_.study(cell);
      if (column.text || cell.find_first_of(".,") == std::string::npos) continue;
      const Numeral numeral = read_numeral(cell);
      for (Marks* marks : {&column.marks, &marks_}) {
        marks->point |= numeral.with_point && !numeral.with_comma;
        marks->comma |= numeral.with_comma && !numeral.with_point;
      }
    }
    return {};
  }

  Result<void> add_row(const CsvRow& row, Table& table) {
    const auto cell_at = [&](std::size_t at) {
      return at < row.cells.size() ? std::string_view(row.cells[at]) : std::string_view();
    };
    if (repeats_header(row)) return {};
    const std::string line = records_ != nullptr ? std::to_string(row.line) : "";
    const std::string_view name = records_ != nullptr ? line : cell_at(layout_.name_column);
    values_.clear();
    for (const TableColumn& column : columns_) {
      const std::string_view cell = cell_at(column.cell);
      const auto value = value_of(cell, column);
      values_.push_back(value ? *value : kMissing);
      if (!column.required) continue;
      const auto about = [&] {
        return printable(layout_.headers[column.cell]) + ": " + quote(cell);
      };
      if (!value) return failure(about() + " " + value.error());
      if (name.empty() && !std::isnan(*value))
        return failure(about() + " is in a row with no name");
    }
    if (name.empty()) return {};
    if (!table.add(name, values_)) {
      return failure(quote(name) + " is repeated: it is on line " +
                     std::to_string(lines_[table.find_row(name).value_or(0)]) + " too" +
                     (layout_.rival_name_column ? "; " + about_names() : ""));
    }
    for (std::size_t at = 0; at < columns_.size(); ++at) {
      if (columns_[at].text) table.add_text(at, cell_at(columns_[at].cell));
    }
    lines_.push_back(static_cast<std::uint32_t>(row.line));
    return {};
  }

  [[nodiscard]] std::string about_names() const {
    return "the names are taken from the first column, " +
           quote(layout_.headers[layout_.name_column]) + "; if they are in " +
           quote(layout_.headers[layout_.rival_name_column.value_or(0)]) + ", put it first";
  }

  // As where two exports were joined.
  [[nodiscard]] bool repeats_header(const CsvRow& row) const {
    return std::equal(
        row.cells.begin(), row.cells.end(), layout_.headers.begin(), layout_.headers.end(),
        [](const std::string& cell, const std::string& name) { return column_name(cell) == name; });
  }

  Result<double> value_of(std::string_view cell, const TableColumn& column) {
    const auto word = word_value(cell);
    if (word && (std::isnan(*word) || records_ == nullptr)) return *word;
    const auto [point, comma] = read_numeral(cell);
    if (column.only_number && (word || (!point && !comma) || cell.ends_with('%'))) {
      return failure("is not a plain number");
    }
    if (!point && !comma) {
      const auto date = read_date(cell, date_orders_);
      return date ? start_of_day(*date) : failure(date.error());
    }
    if (point && comma && *point != *comma && !column.only_date)
      return choose_reading(cell, *point, *comma, column);
    const double value = point.value_or(comma.value_or(0));
    // Taken as seconds, either of these would silently be a day in 1970.
    if (column.named_date ? value >= 19700101 && value <= 99991231
                          : column.may_be_date && !column.only_number && is_compact_date(cell)) {
      const auto digits = static_cast<int>(value);
      return start_of_day({digits / 10000, digits / 100 % 100, digits % 100});
    }
    if (column.named_date && is_day_number(value)) {
      return failure("looks like a spreadsheet's day number; format the column as dates");
    }
    if (column.only_date) return failure("is not a date; write it as YYYY-MM-DD");
    return value;
  }

  // For 1,250 or 1.250.
  [[nodiscard]] Result<double> choose_reading(std::string_view cell, double point, double comma,
                                              const TableColumn& column) const {
    const Marks marks = column.marks.point || column.marks.comma ? column.marks : marks_;
    if (marks.point != marks.comma) return marks.point ? point : comma;
    // Spreadsheets separate cells by semicolons exactly where the decimal mark is a comma.
    const bool comma_is_usual = layout_.delimiter == ';';
    if (!marks.point && cell.find(comma_is_usual ? ',' : '.') != std::string_view::npos) {
      return comma_is_usual ? comma : point;
    }
    return failure("is ambiguous: thousands or decimals? Drop the mark, or add a fourth decimal");
  }

  Result<double> start_of_day(const Date& date) {
    // mktime() is slow, and takes a lock that the whole process shares.
    const std::int64_t key = (date.year * std::int64_t{10000} + date.month) * 10000 + date.day;
    const auto [at, added] = days_.try_emplace(key);
    if (added) at->second = midnight(date.year, date.month, date.day);
    const std::optional<Time> start = at->second;
    if (!start) return failure("is not a day of the calendar");
    return static_cast<double>(*start);
  }

  std::string_view text_;
  std::vector<std::string> required_;
  std::size_t texts_;
  TableLayout layout_;
  std::vector<TableColumn> columns_;
  Marks marks_;
  DateOrders date_orders_;
  const RecordColumns* records_ = nullptr;
  std::size_t most_rows_ = kMaxTableBytes;
  std::size_t rows_ = 0;
  bool declared_empty_ = false;
  std::vector<double> values_;
  std::vector<std::uint32_t> lines_;
  std::unordered_map<std::int64_t, std::optional<Time>> days_;
};

Result<Table> read_text_of(std::string_view bytes, std::string_view file_name, const auto& read) {
  const std::string file = printable(file_name);
  if (bytes.size() > kMaxTableBytes) return failure(file + ": is " + over_limit(kMaxTableBytes));
  std::string storage;
  const auto text = decode_text(bytes, storage);
  if (!text) return failure(file + ": " + text.error());
  auto table = read(*text);
  if (table) return std::move(*table);
  return failure(file + " line " + std::to_string(table.error().line) + ": " +
                 table.error().message);
}

}  // namespace

Result<Table> parse_table(std::string_view bytes, std::string_view file_name,
                          std::span<const std::string> required, std::span<const std::string> texts,
                          std::string_view kind) {
  std::vector<std::string> names(required.size());
  std::transform(required.begin(), required.end(), names.begin(), lower);
  for (const std::string& name : texts) names.push_back(lower(name));
  return read_text_of(bytes, file_name, [&](std::string_view text) {
    return TableReader(text, names, texts.size(), kind).read();
  });
}

Result<Table> parse_records(std::string_view bytes, std::string_view file_name,
                            const RecordColumns& columns, std::size_t most_rows) {
  std::vector<std::string> names;
  for (const auto* list : {&columns.numbers, &columns.dates, &columns.texts}) {
    names.insert(names.end(), list->begin(), list->end());
  }
  return read_text_of(bytes, file_name, [&](std::string_view text) {
    TableReader reader(text, names, columns.texts.size(), "");
    reader.take_records(columns, most_rows);
    return reader.read();
  });
}

}  // namespace priority::inline io

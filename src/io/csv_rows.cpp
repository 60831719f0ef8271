// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/csv_rows.h"

#include <csv.h>

#include <algorithm>
#include <vector>

#include "priority/text.h"

namespace priority::inline io {
namespace {

// Spreadsheets also pad with no-break spaces.
std::string_view trim_cell(std::string_view cell) {
  constexpr std::string_view kNoBreak = "\xc2\xa0";
  for (cell = trim(cell); cell.starts_with(kNoBreak);) cell = trim(cell.substr(2));
  while (cell.ends_with(kNoBreak)) cell = trim(cell.substr(0, cell.size() - 2));
  return cell;
}

// libcsv's parser, and the row that it is filling.
class CsvParser {
 public:
  CsvParser(char delimiter, std::size_t size) {
    csv_init(&parser_, CSV_REPALL_NL);
    csv_set_delim(&parser_, static_cast<unsigned char>(delimiter));
    // Its buffer grows by a fixed step, which would make one huge cell take quadratic time.
    csv_set_blk_size(&parser_, size / 16 + 128);
  }
  CsvParser(const CsvParser&) = delete;
  CsvParser& operator=(const CsvParser&) = delete;
  ~CsvParser() { csv_free(&parser_); }

  bool feed(std::string_view line) {
    return csv_parse(&parser_, line.data(), line.size(), on_cell, on_row, this) == line.size();
  }
  bool finish() {
    // Only in strict mode does it object to an open quote. Until here, 5" is a fine cell.
    csv_set_opts(&parser_, CSV_STRICT | CSV_STRICT_FINI);
    return csv_fini(&parser_, on_cell, on_row, this) == 0;
  }

  [[nodiscard]] bool row_ended() const { return ended_; }
  [[nodiscard]] const std::vector<std::string>& cells() const { return cells_; }
  [[nodiscard]] bool too_wide() const { return too_wide_; }
  void start_row() {
    cells_.clear();
    column_ = 0;
    ended_ = false;
  }

 private:
  static void on_cell(void* bytes, std::size_t size, void* data) {
    auto& self = *static_cast<CsvParser*>(data);
    const auto cell = trim_cell({static_cast<const char*>(bytes), size});
    const std::size_t column = self.column_++;
    if (cell.empty()) return;
    self.too_wide_ |= column >= kMaxCsvColumns;
    if (self.too_wide_) return;
    self.cells_.resize(column);
    self.cells_.emplace_back(cell);
  }
  static void on_row(int /*terminator*/, void* data) {
    static_cast<CsvParser*>(data)->ended_ = true;
  }

  csv_parser parser_{};
  std::vector<std::string> cells_;
  std::size_t column_ = 0;
  bool ended_ = false;
  bool too_wide_ = false;
};

// With its ending: LF, CRLF or CR.
std::size_t line_length(std::string_view text) {
  const auto end = static_cast<std::size_t>(
      std::find_if(text.begin(), text.end(), [](char c) { return c == '\n' || c == '\r'; }) -
      text.begin());
  return std::min(text.size(), end + (text.substr(end, 2) == "\r\n" ? 2 : 1));
}

}  // namespace

std::optional<CsvError> read_csv_rows(std::string_view text, char delimiter,
                                      const std::function<bool(const CsvRow&)>& visit) {
  CsvParser parser(delimiter, text.size());
  // libcsv does not count lines, so it gets one at a time.
  for (std::size_t line = 1, start = 1; !text.empty(); ++line) {
    const std::size_t length = line_length(text);
    if (!parser.feed(text.substr(0, length))) return CsvError{start, "out of memory"};
    text.remove_prefix(length);
    if (text.empty() && !parser.finish()) return CsvError{start, "a quote is never closed"};
    if (parser.too_wide()) {
      return CsvError{
          start, "it is over the limit of " + std::to_string(kMaxCsvColumns) + " columns", true};
    }
    if (!parser.row_ended()) continue;
    if (!parser.cells().empty() && !visit({start, parser.cells()})) break;
    parser.start_row();
    start = line + 1;
  }
  return std::nullopt;
}

}  // namespace priority::inline io

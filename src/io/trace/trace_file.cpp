// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/trace/trace_file.h"

#include <algorithm>
#include <utility>

#include "io/trace/sacct.h"
#include "io/trace/swf.h"
#include "priority/text.h"

namespace priority {
namespace {

// Lines that may come before the header or the first job: titles, or SWF's comments.
constexpr std::size_t kLongestPreamble = 1000;

template <class Reader>
void read_remaining_lines(LineReader& lines, Reader& reader, const TraceBuilder& builder) {
  while (!builder.full()) {
    const auto line = lines.next();
    if (!line) break;
    reader.read(*line, lines.number());
  }
}

// sacct without -P underlines its header.
bool is_underline(std::string_view line) {
  return line.starts_with("---") && line.find("- -") != std::string_view::npos &&
         line.find_first_not_of("- ") == std::string_view::npos;
}

// Finds out what the text is, and reads it into `builder`.
Result<void> read_any_format(LineReader& lines, const TraceOptions& options,
                             TraceBuilder& builder) {
  SwfReader swf(builder);
  bool empty = true;
  while (lines.number() < kLongestPreamble) {
    const auto line = lines.next();
    if (!line) break;
    const std::string_view text = trim(*line);
    if (text.empty()) continue;
    empty = false;
    if (is_underline(text)) {
      return failure(fmt::format("it is sacct's table for people, which cuts values short; run: {}",
                                 kSacctCommand));
    }
    if (options.columns.empty() && SwfReader::recognizes(text)) {
      if (!options.cluster.empty())
        return failure("it names no cluster, so --cluster cannot apply");
      swf.read(text, lines.number());
      read_remaining_lines(lines, swf, builder);
      return {};
    }
    auto layout = SacctLayout::from_header(*line, options.delimiter);
    // A comment that happens to name two columns is no header.
    if ((text.starts_with(';') || text.starts_with('#')) && !(layout && layout->check())) {
      swf.read(text, lines.number());
      continue;
    }
    const bool is_header = layout.has_value();
    if (!layout && options.columns.empty()) continue;
    if (!layout) layout = SacctLayout::from_names(options.columns, *line, options.delimiter);
    if (auto checked = layout->check(); !checked) return checked;
    if (!options.cluster.empty() && !layout->has(Field::kCluster)) {
      return failure("it lacks the column Cluster, which --cluster needs");
    }
    SacctReader sacct(*layout, options.cluster, builder);
    if (!is_header) sacct.read(*line, lines.number());
    read_remaining_lines(lines, sacct, builder);
    sacct.finish();
    return {};
  }
  return failure(fmt::format("{}. To write a trace, run: {}",
                             empty ? "it is empty"
                                   : "it has neither sacct's header nor SWF's 18 numbers a line; "
                                     "for sacct's output with no header, give --columns",
                             kSacctCommand));
}

}  // namespace

Result<Trace> read_trace(ByteSource source, const TraceOptions& options) {
  LineReader lines(std::move(source));
  TraceBuilder builder(options.max_jobs);
  const auto read = read_any_format(lines, options, builder);
  if (!lines.error().empty()) return failure(lines.error());
  if (!read) return failure(read.error());
  return std::move(builder).finish();
}

}  // namespace priority

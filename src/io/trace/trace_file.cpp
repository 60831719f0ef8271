// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/trace/trace_file.h"

#include <algorithm>
#include <random>
#include <utility>

#include "io/csv_rows.h"
#include "io/trace/jobcomp.h"
#include "io/trace/sacct.h"
#include "io/trace/swf.h"
#include "priority/text.h"

namespace priority::inline io {
namespace {

// Lines that may come before the header or the first job: titles, or SWF's comments.
constexpr std::size_t kLongestPreamble = 1000;

// Each job makes room for its steps, and for rows that are left out.
constexpr LineReader::Limits kRoomForEachJob{100, std::uint64_t{32} << 10U};

LineReader::Limits limits_with(std::uint64_t jobs) {
  const LineReader::Limits least;
  return {least.lines + jobs * kRoomForEachJob.lines, least.bytes + jobs * kRoomForEachJob.bytes};
}

// What a text is that starts like this, if it is one of Slurm's that holds no trace for us.
std::string_view other_format(std::string_view start) {
  if (start.starts_with(kUtf8Mark)) start.remove_prefix(kUtf8Mark.size());
  start = trim(start);
  if ((start.starts_with('{') || start.starts_with('[')) &&
      trim(start.substr(1)).find_first_of("\"{") == 0) {
    return "JSON, such as sacct --json writes";
  }
  for (const std::string_view key : {"%YAML", "---\nmeta:", "---\njobs:", "meta:", "jobs:\n"}) {
    if (start.starts_with(key)) return "YAML, such as sacct --yaml writes";
  }
  if (start.starts_with("JobId=") &&
      start.substr(0, start.find('\n')).find(" JobName=") != start.npos &&
      !JobcompReader::holds_job(start)) {
    return "the output of 'scontrol show job', which lacks the jobs of the past";
  }
  if (start.starts_with("Cluster - ") ||
      start.starts_with("# To edit this file start with a cluster")) {
    return "the output of 'sacctmgr dump', which goes after --shares";
  }
  return {};
}

// sacct without -P underlines its header.
bool is_underline(std::string_view line) {
  return line.starts_with("---") && line.find("- -") != std::string_view::npos &&
         line.find_first_not_of("- ") == std::string_view::npos;
}

bool has_too_many_columns(std::string_view line) {
  const std::string_view usual = "|,;\t";
  return std::any_of(usual.begin(), usual.end(), [&](char delimiter) {
    return static_cast<std::size_t>(std::count(line.begin(), line.end(), delimiter)) >=
           kMaxCsvColumns;
  });
}

// Finds out what a text is, and reads it.
class TraceFile {
 public:
  TraceFile(ByteSource source, const TraceOptions& options)
      : source_(source), lines_(std::move(source)), options_(options), builder_(options.max_jobs) {
    builder_.as_recorded = options.as_recorded;
  }

  Result<Trace> read() && {
    const auto done = read_any_format();
    if (lines_.over_limits()) {
      const LineReader::Limits least;
      return failure(fmt::format(
          "{}: a trace may have {} lines and {} MiB, and {} lines and {} KiB more for each "
          "different job, of which it has {} so far",
          lines_.error(), least.lines, least.bytes >> 20U, kRoomForEachJob.lines,
          kRoomForEachJob.bytes >> 10U, builder_.trace.jobs.size()));
    }
    if (!lines_.error().empty()) return failure(lines_.error());
    if (!done) return failure(done.error());
    return std::move(builder_).finish();
  }

 private:
  Result<void> read_any_format() {
    if (const auto format = other_format(lines_.peek()); !format.empty()) {
      return failure(fmt::format("it is {}. To write a trace, run: {}", format, sacct_command()));
    }
    SwfReader swf(builder_);
    while (lines_.number() < kLongestPreamble) {
      const auto line = lines_.next();
      if (!line) break;
      const std::string_view text = trim(*line);
      if (text.empty()) continue;
      if (is_underline(text)) {
        return failure(fmt::format(
            "it is sacct's table for people, which cuts values short; run: {}", sacct_command()));
      }
      if (options_.columns.empty() && SwfReader::recognizes(text)) return read_swf(swf, text);
      if (JobcompReader::holds_job(text)) return read_jobcomp(text);
      if (has_too_many_columns(text)) {
        return failure(fmt::format("line {} is over the limit of {} columns", lines_.number(),
                                   kMaxCsvColumns));
      }
      const auto header = SacctLayout::from_header(*line, options_.delimiter);
      // A comment that happens to name two columns is no header.
      const bool complete = header && header->check();
      if ((text.starts_with(';') || text.starts_with('#')) && !complete) {
        swf.read(text, lines_.number());
        has_comments_ = true;
        continue;
      }
      if (complete) return read_sacct(choose_layout(*header, *line));
      if (header && !incomplete_) incomplete_ = header;
      if (options_.columns.empty()) {
        preamble_.push_back({std::string(line->substr(0, kLongestKept)), lines_.number()});
      } else if (const auto layout = try_columns(*line)) {
        return read_sacct(*layout);
      }
    }
    return give_up();
  }

  Result<void> give_up() {
    if (!options_.columns.empty() && !preamble_.empty()) {
      return read_sacct(named_layout(preamble_[0].text));
    }
    if (incomplete_ && options_.columns.empty()) {
      return failure(incomplete_->check().error() +
                     "; or, if it has them under other names, give --columns");
    }
    const bool empty = preamble_.empty() && !has_comments_ && !has_titles_;
    return failure(fmt::format("{}. To write a trace, run: {}",
                               empty ? "it is empty"
                               : has_titles_
                                   ? "it has no line with a job's id and times"
                                   : "it has neither sacct's header nor SWF's 18 numbers a line; "
                                     "for sacct's output with no header, give --columns",
                               sacct_command()));
  }

  [[nodiscard]] SacctLayout named_layout(std::string_view line) const {
    return SacctLayout::from_names(options_.columns, has_index_, line, options_.delimiter);
  }

  // --columns renames the columns of a header, unless the two plainly describe different files.
  SacctLayout choose_layout(const SacctLayout& header, std::string_view line) {
    if (options_.columns.empty()) return header;
    SacctLayout named = SacctLayout::from_names(options_.columns, false, line, header.delimiter());
    if (named.columns() == header.columns()) return header;
    if (named.columns().size() == header.columns().size() && named.fields() != header.fields()) {
      return named;
    }
    builder_.trace.notes.emplace_back(
        "--columns does not match the trace's own header, which is used");
    return header;
  }

  // The layout, once a line is a whole record.
  std::optional<SacctLayout> try_columns(std::string_view line) {
    SacctLayout layout = named_layout(line);
    std::vector<std::string_view> values;
    layout.split(line, values);
    const std::size_t wanted = layout.columns().size();
    if (!layout.check()) return layout;
    if (std::none_of(values.begin(), values.end(), starts_with_digit)) {
      // A title, or a header in the file's own words. pandas leaves its index without a name.
      has_titles_ = true;
      has_index_ |= values.size() == wanted + 1 && values[0].empty() && !values.back().empty();
      return std::nullopt;
    }
    if (values.size() >= wanted) {
      preamble_.push_back({std::string(line), lines_.number()});
      return layout;
    }
    preamble_.push_back({std::string(line.substr(0, kLongestKept)), lines_.number()});
    return std::nullopt;
  }

  Result<void> read_sacct(const SacctLayout& layout) {
    if (auto checked = layout.check(); !checked) return checked;
    if (!options_.cluster.empty() && !layout.has(Field::kCluster)) {
      if (!options_.may_lack_cluster)
        return failure("it lacks the column Cluster, which --cluster needs");
      builder_.trace.notes.emplace_back(
          "the trace has no Cluster column, so all its jobs are taken");
    }
    const bool own = options_.cluster.empty() && layout.has(Field::kCluster);
    SacctReader sacct(layout, own ? options_.own_cluster : options_.cluster, builder_);
    // Rows stand above the header once a file has been sorted. A title is no row.
    std::vector<std::string_view> values;
    bool in_rows = false;
    for (const NumberedLine& line : preamble_) {
      layout.split(line.text, values);
      const auto numbers = std::count_if(values.begin(), values.end(), starts_with_digit);
      in_rows |= numbers >= 3 || (!options_.columns.empty() && values.size() > 1);
      if (in_rows) sacct.read(line.text, line.number);
    }
    read_remaining_lines(sacct);
    sacct.finish();
    return {};
  }

  Result<void> read_swf(SwfReader& swf, std::string_view first) {
    if (!options_.cluster.empty() && !options_.may_lack_cluster) {
      return failure("it names no cluster, so --cluster cannot apply");
    }
    for (const NumberedLine& line : preamble_) {
      if (starts_with_digit(trim(line.text))) swf.read(line.text, line.number);
    }
    builder_.trace.from_swf = true;
    swf.read(first, lines_.number());
    read_remaining_lines(swf);
    return {};
  }

  Result<void> read_jobcomp(std::string_view first) {
    const bool own = options_.cluster.empty() && first.find(" Cluster=") != std::string_view::npos;
    JobcompReader log(own ? options_.own_cluster : options_.cluster, builder_);
    // A log that was cut by its size starts with the end of a record.
    for (const NumberedLine& line : preamble_) {
      if (line.text.find('=') != std::string::npos) log.read(line.text, line.number);
    }
    log.read(first, lines_.number());
    read_remaining_lines(log);
    log.finish();
    return {};
  }

  template <class Reader>
  void read_remaining_lines(Reader& reader) {
    // Under --cluster, most rows may be of no account.
    bool counted = !options_.cluster.empty();
    while (!builder_.full()) {
      const auto line = lines_.next();
      if (!line) break;
      reader.read(*line, lines_.number());
      const std::uint64_t jobs = builder_.trace.jobs.size();
      lines_.limits = limits_with(
          std::min<std::uint64_t>(jobs + reader.of_other_clusters(), options_.max_jobs));
      if (jobs > options_.max_jobs / 10 && !std::exchange(counted, true)) count_ahead(reader);
    }
  }

  // A long file is counted before it is kept, so that too long a one is refused in seconds, and
  // before memory runs out.
  template <class Reader>
  void count_ahead(Reader& reader) {
    auto source = source_.again();
    if (!source) return;
    LineReader ahead(std::move(*source));
    ahead.limits = lines_.limits;
    std::uint64_t jobs = 0;
    for (auto line = ahead.next(); line && jobs <= options_.max_jobs; line = ahead.next()) {
      if (reader.holds_job(*line) && ++jobs > builder_.trace.jobs.size())
        ahead.limits = limits_with(jobs);
    }
    builder_.expect(jobs);
  }

  static constexpr std::size_t kLongestKept = 1 << 16;

  ByteSource source_;
  LineReader lines_;
  const TraceOptions& options_;
  TraceBuilder builder_;
  std::vector<NumberedLine> preamble_;     // lines before the format was clear
  std::optional<SacctLayout> incomplete_;  // the first header that lacks columns
  bool has_comments_ = false;
  bool has_titles_ = false;
  bool has_index_ = false;
};

}  // namespace

std::string sacct_command() {
  constexpr std::string_view kMarks = "#%&*+<>?@^~=";
  constexpr int kLength = 10;
  std::random_device random;
  std::string delimiter;
  for (int i = 0; i < kLength; ++i) delimiter += kMarks[random() % kMarks.size()];
  return fmt::format("{} --delimiter='|{}|'", kSacctCommand, delimiter);
}

Result<Trace> read_trace(ByteSource source, const TraceOptions& options) {
  return TraceFile(std::move(source), options).read();
}

}  // namespace priority::inline io

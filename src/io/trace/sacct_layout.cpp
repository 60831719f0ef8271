// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/trace/sacct_layout.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "io/trace/trace_file.h"
#include "priority/text.h"

namespace priority::inline io {
namespace {

struct FieldName {
  std::string_view name;
  Field field;
};
constexpr FieldName kFieldNames[] = {
    {"JobID", Field::kJobId},
    {"JobIDRaw", Field::kJobIdRaw},
    {"Cluster", Field::kCluster},
    {"User", Field::kUser},
    {"UID", Field::kUid},
    {"Account", Field::kAccount},
    {"Partition", Field::kPartition},
    {"QOS", Field::kQos},
    {"Submit", Field::kSubmit},
    {"Eligible", Field::kEligible},
    {"Start", Field::kStart},
    {"End", Field::kEnd},
    {"Elapsed", Field::kElapsed},
    {"ElapsedRaw", Field::kElapsedRaw},
    {"Suspended", Field::kSuspended},
    {"CPUTime", Field::kCpuTime},
    {"CPUTimeRAW", Field::kCpuTimeRaw},
    {"Timelimit", Field::kTimelimit},
    {"TimelimitRaw", Field::kTimelimitRaw},
    {"State", Field::kState},
    {"NCPUS", Field::kAllocCpus},
    {"AllocCPUS", Field::kAllocCpus},
    {"ReqCPUS", Field::kReqCpus},
    {"NNodes", Field::kAllocNodes},
    {"AllocNodes", Field::kAllocNodes},
    {"ReqNodes", Field::kReqNodes},
    {"ReqMem", Field::kReqMem},
    {"AllocGRES", Field::kAllocGres},
    {"ReqGRES", Field::kReqGres},
    {"AllocTRES", Field::kAllocTres},
    {"ReqTRES", Field::kReqTres},
    {"SubmitLine", Field::kSubmitLine},
    {"Reservation", Field::kReservation},
    {"WCKey", Field::kWckey},
    {"JobName", Field::kFreeText},
    {"Comment", Field::kFreeText},
    {"AdminComment", Field::kFreeText},
    {"SystemComment", Field::kFreeText},
    {"Constraints", Field::kConstraints},
    {"WorkDir", Field::kFreeText},
    {"NodeList", Field::kFreeText},
    {"Extra", Field::kFreeText},
    {"Container", Field::kFreeText},
    {"Licenses", Field::kFreeText},
    {"StdIn", Field::kFreeText},
    {"StdOut", Field::kFreeText},
    {"StdErr", Field::kFreeText},
};

bool is_word_char(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

// Ignores case, a width such as `%20`, and the space in `Job ID`.
Field field_named(std::string_view text) {
  std::string name(text.substr(0, text.find('%')));
  std::erase_if(name, [](char c) { return !is_word_char(c); });
  for (const FieldName& known : kFieldNames) {
    if (equals_ignoring_case(known.name, name)) return known.field;
  }
  return Field::kOther;
}

// What may separate the values in `line`: the starts of its runs of punctuation, longest first.
std::vector<std::string> possible_delimiters(std::string_view line, std::string_view given) {
  if (!given.empty()) return {std::string(given)};
  constexpr std::size_t kLongestSearched = 16384;
  if (line.size() > kLongestSearched) return {"|", ",", ";", "\t"};
  constexpr std::size_t kLongest = 16;
  constexpr std::size_t kMost = 200;
  std::vector<std::string> found;
  const auto ends_run = [](char c) { return is_word_char(c) || c == '"' || c == ' '; };
  for (std::size_t at = 0; at < line.size() && found.size() < kMost; ++at) {
    std::string run;
    for (; at < line.size() && !ends_run(line[at]); ++at) {
      if (run.size() == kLongest) continue;
      run += line[at];
      if (std::find(found.begin(), found.end(), run) == found.end()) found.push_back(run);
    }
  }
  std::stable_sort(found.begin(), found.end(),
                   [](const auto& a, const auto& b) { return a.size() > b.size(); });
  return found;
}

// Where the TRES list that starts `text` ends when commas separate the columns too.
std::size_t end_of_tres_list(std::string_view text) {
  std::size_t end = std::min(text.find(','), text.size());
  constexpr std::size_t kLongestList = 4096;
  while (end < std::min(text.size(), kLongestList) && text.find('=') < end) {
    const std::string_view item = text.substr(end + 1, text.find(',', end + 1) - end - 1);
    const std::string_view key = item.substr(0, item.find('=') + 1);
    // A name that comes again starts the next list.
    if (key.empty() || text.substr(0, end).find(key) != std::string_view::npos) break;
    end += 1 + item.size();
  }
  return end;
}

// Where the quote that starts `text` closes, or npos.
std::size_t closing_quote(std::string_view text) {
  std::size_t at = text.find('"', 1);
  while (at != std::string_view::npos && text.substr(at).starts_with("\"\"")) {
    at = text.find('"', at + 2);
  }
  return at;
}

}  // namespace

std::string_view field_name(Field field) {
  for (const FieldName& known : kFieldNames) {
    if (known.field == field) return known.name;
  }
  return {};
}

std::optional<SacctLayout> SacctLayout::from_header(std::string_view line,
                                                    std::string_view delimiter) {
  std::optional<SacctLayout> best;
  std::size_t most_known = 1;
  std::vector<std::string_view> names;
  for (const std::string& candidate : possible_delimiters(line, delimiter)) {
    SacctLayout layout;
    layout.delimiter_ = candidate;
    layout.split(line, names);
    for (; !names.empty() && names.back().empty(); ++layout.padding_) names.pop_back();
    std::size_t known = 0;
    for (const std::string_view name : names) {
      known += layout.columns_.emplace_back(field_named(name)) != Field::kOther ? 1 : 0;
    }
    // A record may hold a word such as `user` or `qos`, but it also holds numbers.
    const bool has_number = std::any_of(names.begin(), names.end(), [](std::string_view name) {
      return parse_number(name).has_value();
    });
    if (known > most_known && !has_number) {
      most_known = known;
      best = std::move(layout);
    }
  }
  return best;
}

SacctLayout SacctLayout::from_names(std::string_view names, bool after_index, std::string_view line,
                                    std::string_view delimiter) {
  SacctLayout layout;
  for (const char separator : {',', '|', ' '}) {
    if (layout.columns_.size() > 1) break;
    layout.columns_.clear();
    for (const auto name : priority::split(names, separator)) {
      layout.columns_.push_back(field_named(name));
    }
  }
  if (after_index) layout.columns_.insert(layout.columns_.begin(), Field::kOther);
  std::string best = "|";
  std::size_t least_error = line.size() + layout.columns_.size();
  std::vector<std::string_view> values;
  for (const std::string& candidate : possible_delimiters(line, delimiter)) {
    // These are inside every date.
    if (delimiter.empty() && (candidate == "-" || candidate == ":")) continue;
    layout.delimiter_ = candidate;
    layout.split(line, values);
    const std::size_t wanted = layout.columns_.size();
    if (values.size() == wanted + 1 && values.back().empty()) values.pop_back();
    const std::size_t error = std::max(values.size(), wanted) - std::min(values.size(), wanted);
    if (error < least_error) {
      least_error = error;
      best = candidate;
    }
  }
  layout.delimiter_ = best;
  return layout;
}

bool SacctLayout::has(Field field) const {
  return std::find(columns_.begin(), columns_.end(), field) != columns_.end();
}

FieldSet SacctLayout::fields() const {
  FieldSet set;
  for (const Field field : columns_) set.set(static_cast<std::size_t>(field));
  return set;
}

std::size_t SacctLayout::id_column() const {
  const auto found = std::find_if(columns_.begin(), columns_.end(), [](Field field) {
    return field == Field::kJobId || field == Field::kJobIdRaw;
  });
  return static_cast<std::size_t>(found - columns_.begin());
}

void SacctLayout::drop_padding(std::vector<std::string_view>& values) const {
  for (std::size_t left = padding_;
       left > 0 && values.size() > columns_.size() && values.back().empty(); --left) {
    values.pop_back();
  }
}

FieldValues SacctLayout::assign(std::span<const std::string_view> values) const {
  FieldValues assigned;
  for (std::size_t at = 0; at < columns_.size(); ++at) assigned[columns_[at]] = values[at];
  return assigned;
}

bool SacctLayout::names_the_columns(std::span<const std::string_view> values) const {
  return values.size() == columns_.size() + padding_ &&
         std::equal(columns_.begin(), columns_.end(), values.begin(),
                    [](Field field, std::string_view name) { return field == field_named(name); });
}

bool SacctLayout::may_break_in(std::size_t count) const {
  const auto first = std::span(columns_).first(std::min(count, columns_.size()));
  // A column that we do not know may be a spreadsheet's notes.
  return (!first.empty() && first.back() == Field::kOther) ||
         std::any_of(first.begin(), first.end(), is_free_text);
}

Result<void> SacctLayout::check() const {
  std::vector<std::string_view> missing;
  if (!has(Field::kJobId) && !has(Field::kJobIdRaw)) missing.emplace_back("JobID");
  if (!has(Field::kUser) && !has(Field::kUid)) missing.emplace_back("User");
  if (!has(Field::kSubmit)) missing.emplace_back("Submit");
  if (!has(Field::kElapsed) && !has(Field::kElapsedRaw)) {
    if (!has(Field::kStart)) missing.emplace_back("Start (or Elapsed)");
    if (!has(Field::kEnd)) missing.emplace_back("End (or Elapsed)");
  }
  if (!has(Field::kAllocCpus) && !has(Field::kReqCpus) && !has(Field::kAllocTres) &&
      !has(Field::kReqTres)) {
    missing.emplace_back("NCPUS (or AllocTRES)");
  }
  if (missing.empty()) return {};
  return failure(fmt::format("it lacks the column{} {}; run: {}", missing.size() > 1 ? "s" : "",
                             fmt::join(missing, ", "), sacct_command()));
}

void SacctLayout::split(std::string_view record, std::vector<std::string_view>& values,
                        std::size_t most) const {
  values.clear();
  for (bool more = true; more && values.size() < most;) {
    std::size_t end = record.find(delimiter_);
    std::string_view value = trim(record.substr(0, end));
    const Field field = values.size() < columns_.size() ? columns_[values.size()] : Field::kOther;
    if (value.starts_with('"')) {
      const auto open = static_cast<std::size_t>(value.data() - record.data());
      const std::size_t close = closing_quote(record.substr(open));
      const std::string_view after =
          close == std::string_view::npos ? "" : record.substr(open + close + 1);
      // sacct itself quotes nothing, so a quote that does not end the value is only text.
      if (close != std::string_view::npos && (after.empty() || after.starts_with(delimiter_))) {
        value = trim(record.substr(open + 1, close - 1));
        end = open + close + 1;
      }
    } else if (delimiter_ == "," && (field == Field::kAllocTres || field == Field::kReqTres)) {
      end = end_of_tres_list(record);
      value = trim(record.substr(0, end));
    }
    values.push_back(value);
    more = end < record.size();
    if (more) record.remove_prefix(end + delimiter_.size());
  }
}

}  // namespace priority::inline io

// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/explain/job_printer.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "cli/output/explain/terms.h"
#include "cli/output/text.h"

namespace priority {
namespace {

std::string_view state_word(const LiveJob& job) {
  constexpr std::array<std::string_view, 6> kWords{"waiting",  "held",    "dependent",
                                                   "deferred", "running", "other"};
  return kWords.at(static_cast<std::size_t>(job.state));
}

std::vector<std::string> cells_of(const Term& term) {
  std::vector<std::string> values;
  values.reserve(term.inputs.size());
  for (const Term::Value& input : term.inputs) {
    const bool compares = input.name.find('=') != std::string::npos;
    values.push_back((compares ? "(" + input.name + ")" : input.name) + "=" + input.shown);
  }
  return {term.name,
          std::isnan(term.points) ? "unknown" : fmt::format("{:.0f}", term.points + 0.0),
          std::isnan(term.weight) ? "" : format_number(term.weight),
          format_fraction(term.points / term.weight),
          term.formula,
          join(values, " ")};
}

void write_blocker(const BlockerWords& blocker, std::span<const Blocker::OtherJob> jobs,
                   JsonWriter& json) {
  const auto unless_empty = [](const std::string& text) {
    return text.empty() ? std::nullopt : std::optional(text);
  };
  json.object().field("kind", blocker.kind).field("message", join(blocker.sentences, " "));
  json.field("limit", unless_empty(blocker.limit)).field("tres", unless_empty(blocker.tres));
  json.field("owner", unless_empty(blocker.owner))
      .field("owner_kind", unless_empty(blocker.owner_kind));
  json.field("value", blocker.value).field("used", blocker.used).field("needed", blocker.needed);
  json.array("jobs");
  for (const Blocker::OtherJob& job : jobs) json.value(job.id);
  json.end().array("job_ends");
  for (const Blocker::OtherJob& job : jobs) job.end != 0 ? json.value(job.end) : json.null();
  json.end().field("from", blocker.from).field("until", blocker.until);
  json.field("longest_time_limit", blocker.longest_time_limit).end();
}

}  // namespace

JobPrinter::JobPrinter(const LiveComparison& comparison, const RankedQueue& queue,
                       std::vector<std::uint32_t> rows)
    : comparison_(comparison),
      view_(comparison.view()),
      queue_(queue),
      rows_(std::move(rows)),
      blockers_(view_, comparison.running().policy().settings()),
      remarks_(view_, queue, blockers_, rows_) {}

const std::string& JobPrinter::partition_of(std::uint32_t row) const {
  return queue_.placement(row).partition->name;
}

std::string JobPrinter::qos_of(std::uint32_t row) const {
  const Qos* qos = queue_.placement(row).qos;
  return qos != nullptr ? qos->name : "";
}

// Empty for the first, and where there is no rank.
std::string JobPrinter::turn_of(std::uint32_t row) const {
  const std::uint32_t rank = queue_[row].rank.value_or(1);
  if (rank == 1) return "";
  return fmt::format("Of the {} ahead of it, {} cannot start now.", count_of(rank - 1, "job"),
                     remarks_.blocked_ahead(row).value_or(0));
}

std::optional<BlockerWords> JobPrinter::words_on(std::uint32_t row) {
  const auto blocker = blockers_.find(row);
  return blocker ? std::optional(describe(view_, row, *blocker)) : std::nullopt;
}

void JobPrinter::write(JsonWriter& json) {
  json.array("jobs");
  for (const std::uint32_t row : rows_) write_row(row, json);
  json.end();
}

void JobPrinter::write_row(std::uint32_t row, JsonWriter& json) {
  const LiveJob& job = view_.job_of(row);
  const RowScore& outcome = queue_[row];
  json.object().field("job_id", job.job.id).field("job", job.label()).field("user", job.user);
  json.field("account", job.account).field("partition", partition_of(row));
  json.field("qos", qos_of(row)).field("state", state_word(job)).field("reason", job.reason);
  json.field("reason_detail", job.reason_detail).key("blocked_by");
  if (const auto blocker = blockers_.find(row)) {
    write_blocker(describe(view_, row, *blocker), blocker->jobs, json);
  } else {
    json.null();
  }
  json.field("expected_start", job.expected_start());
  json.field("priority", outcome.priority).field("rank", outcome.rank);
  const std::uint32_t waiting = queue_.length(view_.rows[row].partition);
  json.field("waiting", outcome.rank ? std::optional(waiting) : std::nullopt);
  json.field("blocked_ahead", remarks_.blocked_ahead(row));
  json.field("tier", queue_.placement(row).partition->tier);
  json.field("reservation", job.reservation).field("set_by_admin", job.fixed).object("columns");
  for (std::size_t i = 0; i < kColumns; ++i) json.field(kColumnNames[i], outcome.columns[i]);
  json.field("tres", outcome.tres).field("nice", job.job.nice).end().object("formulas");
  for (const Term& term : terms_of(comparison_, queue_, row)) {
    json.object(term.name).field("formula", term.formula).field("weight", term.weight);
    std::vector<std::string> hidden;
    json.object("inputs");
    for (const Term::Value& input : term.inputs) {
      json.field(input.name, input.value);
      if (input.hidden) hidden.push_back(input.name);
    }
    json.end().field("hidden", hidden).end();
  }
  json.end().field("remarks", remarks_.on(row)).end();
}

void JobPrinter::print_blockers() {
  for (const std::uint32_t row : rows_) {
    const auto blocker = words_on(row);
    if (!blocker) continue;
    const LiveJob& job = view_.job_of(row);
    std::string place;
    if (job.rows > 1 && job.state == LiveJob::State::kWaiting) {
      place = " in " + partition_of(row) + (qos_of(row).empty() ? "" : ", QOS " + qos_of(row));
    } else if (row != job.first_row) {
      continue;
    }
    print_line(
        fmt::format("Job {} cannot start now{}. {}", job.label(), place, blocker->sentences[0]),
        Style::kWarning);
    for (const std::string& sentence : std::span(blocker->sentences).subspan(1))
      print_line(sentence);
    print_line();
  }
}

void JobPrinter::print(const Invocation& call) {
  for (const std::uint32_t row : rows_) {
    if (row != rows_[0]) print_line();
    print_row(row, call);
  }
}

void JobPrinter::print_row(std::uint32_t row, const Invocation& call) {
  const LiveJob& job = view_.job_of(row);
  const RowScore& outcome = queue_[row];
  std::string title = fmt::format("Job {} of {}", job.label(), job.user);
  if (!job.account.empty()) title += ", account " + job.account;
  title += ", partition " + partition_of(row);
  if (!qos_of(row).empty()) title += ", QOS " + qos_of(row);
  print_line(title, Style::kBold);
  std::string place = "Priority " + format_optional(outcome.priority, "unknown");
  if (outcome.rank) {
    place += fmt::format(", rank {} of {} waiting in {}", *outcome.rank,
                         queue_.length(view_.rows[row].partition), partition_of(row));
  } else if (outcome.ready) {
    place += "; its rank cannot be seen";
  }
  const std::string turn = turn_of(row);
  print_line(place + (turn.empty() ? "." : ". " + turn));
  if (const auto start = job.expected_start()) {
    print_line("Slurm expects it to start at " + format_time(*start) + ".");
  }
  for (const std::string& remark : remarks_.on(row, outcome.ready || !job.pending()))
    print_line(remark);
  const auto terms = terms_of(comparison_, queue_, row);
  if (terms.empty()) return;
  TextTable table({"<COLUMN", "POINTS", "WEIGHT", "FACTOR", "<FORMULA", "<VALUES"});
  for (const Term& term : terms) table.add(cells_of(term));
  print_line();
  table.print(call);
}

void JobPrinter::print_flat(const Invocation& call) const {
  TextTable table({"<JOBID", "<PARTITION", "<QOS", "<STATE", "PRIORITY", "RANK", "<COLUMN",
                   "POINTS", "WEIGHT", "FACTOR", "<FORMULA", "<VALUES"});
  for (const std::uint32_t row : rows_) {
    const LiveJob& job = view_.job_of(row);
    const std::vector<std::string> start{job.label(),
                                         partition_of(row),
                                         qos_of(row),
                                         std::string(state_word(job)),
                                         format_optional(queue_[row].priority),
                                         format_optional(queue_[row].rank)};
    const auto terms = terms_of(comparison_, queue_, row);
    if (terms.empty()) table.add(start);
    for (const Term& term : terms) {
      std::vector<std::string> cells = cells_of(term);
      cells.insert(cells.begin(), start.begin(), start.end());
      table.add(cells);
    }
  }
  table.print(call);
}

void JobPrinter::print_brief(const Invocation& call) {
  TextTable table(
      {"<JOBID", "<PARTITION", "PRIORITY", "RANK", "<START", "<BLOCKED_BY", "<UNTIL", "<WHY"});
  const auto time = [](const std::optional<Time>& maybe) {
    return maybe ? format_time(*maybe) : "";
  };
  for (const std::uint32_t row : rows_) {
    const LiveJob& job = view_.job_of(row);
    const auto blocker = words_on(row);
    table.add({job.label(), partition_of(row), format_optional(queue_[row].priority),
               format_optional(queue_[row].rank), time(job.expected_start()),
               blocker ? std::string(blocker->kind) : "", blocker ? time(blocker->until) : "",
               blocker ? blocker->sentences[0] : "It waits for its turn. " + turn_of(row)});
  }
  table.print(call);
}

}  // namespace priority

// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/explain/job_printer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "cli/output/explain/terms.h"
#include "cli/output/text.h"

namespace priority::cli {
namespace {

std::string_view state_word(const LiveJob& job) {
  constexpr std::array<std::string_view, 6> kWords{"waiting",  "held",    "dependent",
                                                   "deferred", "running", "other"};
  return kWords.at(static_cast<std::size_t>(job.state));
}

std::vector<std::string> cells_of(const Term& term, bool for_people) {
  std::vector<std::string> values;
  values.reserve(term.inputs.size());
  for (const Term::Value& input : term.inputs) {
    const bool compares = input.name.find('=') != std::string::npos;
    values.push_back((compares ? "(" + input.name + ")" : input.name) + "=" +
                     (for_people && !input.for_people.empty() ? input.for_people : input.shown));
  }
  return {term.name,
          std::isnan(term.points) ? "unknown" : fmt::format("{:.0f}", term.points + 0.0),
          std::isnan(term.weight) ? "" : format_number(term.weight),
          format_fraction(term.points / term.weight),
          term.formula,
          join(values, " ")};
}

std::vector<std::uint32_t> rows_of(std::span<const LiveJob* const> jobs) {
  std::vector<std::uint32_t> rows;
  for (const LiveJob* job : jobs) {
    for (std::uint32_t i = 0; i < job->rows; ++i) rows.push_back(job->first_row + i);
  }
  return rows;
}

}  // namespace

JobPrinter::JobPrinter(const Setup& setup, const RankedQueue& queue,
                       std::vector<const LiveJob*> jobs)
    : setup_(setup),
      view_(setup.view),
      queue_(queue),
      jobs_(std::move(jobs)),
      rows_(rows_of(jobs_)),
      answers_(setup, queue, rows_) {}

const std::string& JobPrinter::partition_of(std::uint32_t row) const {
  return queue_.placement(row).partition->name;
}

std::string JobPrinter::qos_of(std::uint32_t row) const {
  const Qos* qos = queue_.placement(row).qos;
  return qos != nullptr ? qos->name : "";
}

void JobPrinter::write(JsonWriter& json) {
  json.array("jobs");
  for (const LiveJob* job : jobs_) {
    for (const RowAnswer& answer : answers_.of(*job)) write_row(answer, json);
  }
  json.end();
}

void JobPrinter::write_row(const RowAnswer& answer, JsonWriter& json) {
  const std::uint32_t row = answer.row;
  const LiveJob& job = view_.job_of(row);
  const RowScore& outcome = queue_[row];
  json.object().field("job_id", job.job.id).field("job", job.label()).field("user", job.user);
  json.field("account", job.account).field("partition", partition_of(row));
  json.field("qos", qos_of(row)).field("state", state_word(job)).field("reason", job.reason);
  json.field("reason_detail", job.reason_detail);
  answers_.write(answer, json);
  json.field("expected_start", job.expected_start());
  json.field("priority", outcome.priority).field("rank", outcome.rank);
  const std::uint32_t waiting = queue_.length(view_.rows[row].partition);
  json.field("waiting", outcome.rank ? std::optional(waiting) : std::nullopt);
  const JobsAhead* ahead = answers_.remarks().ahead_of(row);
  json.field("blocked_ahead", ahead != nullptr ? std::optional(ahead->blocked) : std::nullopt);
  json.field("tier", queue_.placement(row).partition->tier);
  json.field("reservation", job.reservation).field("set_by_admin", job.fixed).object("columns");
  for (std::size_t i = 0; i < kColumns; ++i) json.field(kColumnNames[i], outcome.columns[i]);
  json.field("tres", outcome.tres).field("nice", job.job.nice).end().object("formulas");
  for (const Term& term : terms_of(setup_, queue_, row)) {
    json.object(term.name).field("formula", term.formula).field("weight", term.weight);
    std::vector<std::string> hidden;
    json.object("inputs");
    for (const Term::Value& input : term.inputs) {
      json.field(input.name, input.value);
      if (input.hidden) hidden.push_back(input.name);
    }
    json.end().field("hidden", hidden).end();
  }
  json.end().field("remarks", answers_.remarks().on(row)).end();
}

void JobPrinter::print_answers() {
  for (const LiveJob* job : jobs_) {
    if (!job->pending()) continue;
    const std::vector<RowAnswer> all = answers_.of(*job);
    const RowAnswer& best = answers_.best(all);
    print_rules(best.rules);
    print_answer(answers_.in_words(best), best.blocker.has_value());
    print_line();
  }
}

void JobPrinter::print(const Invocation& call) {
  for (const LiveJob* job : jobs_) {
    const std::vector<RowAnswer> all = answers_.of(*job);
    for (const RowAnswer& answer : all) {
      if (answer.row != rows_[0]) print_line();
      print_row(answer, &answer == &answers_.best(all), call);
    }
  }
}

void JobPrinter::print_row(const RowAnswer& answer, bool is_best, const Invocation& call) {
  const std::uint32_t row = answer.row;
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
  if (const JobsAhead* ahead = answers_.remarks().ahead_of(row);
      ahead != nullptr && ahead->blocked > 0) {
    place += fmt::format(". Of the {} ahead of it, {} cannot start now",
                         count_of(ahead->all, "job"), ahead->blocked);
  }
  print_line(place + ".");
  if (is_best && job.pending()) {
    for (const std::string& detail : answers_.in_words(answer).details) print_line(detail);
  } else if (answer.blocker && job.state == LiveJob::State::kWaiting) {
    print_line("It cannot start here now. " + answer.blocker->message());
  }
  for (const std::string& remark : answers_.remarks().on(row, outcome.ready || !job.pending()))
    print_line(remark);
  if (job.pending()) {
    for (const std::string& sentence : answers_.cost_words(row)) print_line(sentence);
  }
  const auto terms = terms_of(setup_, queue_, row);
  if (terms.empty()) return;
  TextTable table({"<COLUMN", "POINTS", "WEIGHT", "FACTOR", "<FORMULA", "<VALUES"});
  for (const Term& term : terms) table.add(cells_of(term, true));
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
    const auto terms = terms_of(setup_, queue_, row);
    if (terms.empty()) table.add(start);
    for (const Term& term : terms) {
      std::vector<std::string> cells = cells_of(term, false);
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
  std::vector<std::string> advice;
  std::vector<const SiteRule*> rules;
  for (const LiveJob* job : jobs_) {
    const std::vector<RowAnswer> all = answers_.of(*job);
    for (const RowAnswer& answer : all) {
      const auto& blocker = answer.blocker;
      for (const SiteRule* rule : answer.rules) {
        if (std::ranges::count(rules, rule) == 0) rules.push_back(rule);
      }
      table.add({job->label(), partition_of(answer.row),
                 format_optional(queue_[answer.row].priority),
                 format_optional(queue_[answer.row].rank), time(job->expected_start()),
                 blocker ? std::string(blocker->kind) : "", blocker ? time(blocker->until) : "",
                 answers_.briefly(answer)});
    }
    if (const auto& sooner = answers_.best(all).sooner) {
      advice.push_back("Job " + job->label() + ": " + sooner->message);
    }
  }
  if (call.prose()) print_rules(rules);
  table.print(call);
  if (!call.prose()) return;
  print_line();
  // Each piece of advice counts on the same free nodes.
  constexpr std::size_t kMostAdvised = 5;
  advice.resize(std::min(advice.size(), kMostAdvised));
  for (const std::string& line : advice) print_line(line);
  print_line(fmt::format("For more on one job: spolicy explain {}", jobs_[0]->job.id));
}

}  // namespace priority::cli

// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/explain/answers.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/output/explain/stop_words.h"
#include "cli/output/explain/turn_words.h"
#include "cli/output/text.h"

namespace priority::cli {
namespace {

std::optional<std::string> if_any(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

void write_blocker(const BlockerWords& blocker, std::span<const Blocker::OtherJob> jobs,
                   JsonWriter& json) {
  json.object().field("kind", blocker.kind).field("message", blocker.message());
  json.field("limit", if_any(blocker.limit)).field("tres", if_any(blocker.tres));
  json.field("owner", if_any(blocker.owner)).field("owner_kind", if_any(blocker.owner_kind));
  json.field("value", blocker.value).field("used", blocker.used).field("needed", blocker.needed);
  json.array("jobs");
  for (const Blocker::OtherJob& job : jobs) json.value(job.id);
  json.end().array("job_ends");
  for (const Blocker::OtherJob& job : jobs) job.end != 0 ? json.value(job.end) : json.null();
  json.end().field("from", blocker.from).field("until", blocker.until);
  json.field("longest_time_limit", blocker.longest_time_limit).end();
}

// How the owner gives the job a shorter time limit.
std::string how_to_shorten(const LiveJob& job, Time limit) {
  const std::string time = format_slurm_time(limit);
  const bool with_minimum = job.time_min > static_cast<double>(limit);
  if (job.quoted)
    return "submit it with --time=" + time + (with_minimum ? " and no --time-min" : "");
  // An array's own id would reach its running tasks too.
  const std::string tasks = job.tasks.substr(0, job.tasks.find('%'));
  const std::string id = tasks.empty()
                             ? (job.array_id != 0 ? job.label() : std::to_string(job.job.id))
                             : fmt::format("'{}_[{}]'", job.array_id, tasks);
  return fmt::format("scontrol update JobId={} {}TimeLimit={}", id,
                     with_minimum ? "TimeMin=" + time + " " : "", time);
}

}  // namespace

Answers::Answers(const Setup& setup, const RankedQueue& queue, std::span<const std::uint32_t> rows)
    : setup_(setup),
      view_(setup.view),
      queue_(queue),
      stops_(view_, setup, queue),
      blockers_(view_, setup.running.policy().settings(),
                names_companion(view_.conf) ? &stops_ : nullptr),
      remarks_(view_, queue, blockers_, rows),
      openings_(view_, queue, blockers_) {}

std::vector<RowAnswer> Answers::of(const LiveJob& job) {
  std::vector<RowAnswer> answers;
  for (std::uint32_t row = job.first_row; row < job.first_row + job.rows; ++row) {
    RowAnswer& answer = answers.emplace_back(RowAnswer{row});
    if (auto blocker = blockers_.find(row)) {
      answer.blocker = blocker->kind == Blocker::Kind::kPolicy
                           ? describe_stop(view_, queue_.snapshot(), job, *blocker)
                           : describe(view_, row, *blocker);
      answer.other_jobs = std::move(blocker->jobs);
    }
    for (const SiteRule& rule : setup_.policy().parameters().rules) {
      if (job.pending() && !rule.when.needs().any(setup_.unseen) &&
          queue_.snapshot().applies(rule, queue_.job(row), queue_.placement(row))) {
        answer.rules.push_back(&rule);
      }
    }
    // Backfill's plan follows from the priorities that are in force.
    if (!setup_.changes.empty()) continue;
    const Opening opening = openings_.find(row);
    answer.could_start = opening.as_it_is && !answer.blocker;
    if (const auto limit = opening.time_limit) {
      // The words must not round it up.
      const Time said = *limit - (*limit >= kDay ? *limit % 3600 : 0);
      answer.sooner = {
          *limit, fmt::format("If it can finish in {}, it could start now: {}",
                              format_span(static_cast<double>(said)), how_to_shorten(job, *limit))};
    }
  }
  if (std::ranges::any_of(answers, &RowAnswer::could_start)) {
    for (RowAnswer& each : answers) each.sooner.reset();
  }
  // A job that only waits its turn somewhere is not to be called stopped, though the advice is from
  // where it is.
  const auto waits =
      std::ranges::find_if(answers, [](const RowAnswer& each) { return !each.blocker; });
  if (waits != answers.end() && best(answers).blocker) waits->sooner = best(answers).sooner;
  return answers;
}

const RowAnswer& Answers::best(std::span<const RowAnswer> answers) const {
  return *std::ranges::min_element(answers, {}, [&](const RowAnswer& each) {
    return std::tuple(!each.could_start, each.sooner ? -each.sooner->time_limit : 0,
                      each.blocker.has_value(), queue_[each.row].rank.value_or(kNoIndex));
  });
}

std::string Answers::why_no_advice() const {
  const std::string cannot = "spolicy cannot tell whether a shorter --time would start a job now, ";
  if (!openings_.unseen().empty()) {
    return cannot + "since PrivateData hides " + join(openings_.unseen());
  }
  return setup_.changes.empty() ? "" : cannot + "under settings that are not in force";
}

std::string Answers::briefly(const RowAnswer& answer) const {
  if (answer.blocker) return answer.blocker->why;
  if (answer.could_start) return "It fits on nodes that are free.";
  return "It " + turn_words(setup_, queue_, answer.row, remarks_.ahead_of(answer.row));
}

std::string Answers::when_words(const RowAnswer& answer) const {
  const LiveJob& job = view_.job_of(answer.row);
  if (answer.could_start) return "It should start at the scheduler's next pass.";
  if (const auto start = job.expected_start()) {
    return "Slurm expects it to start at " + time_ahead(view_, *start) + ".";
  }
  return job.quoted ? "Slurm estimates a start only once the job is submitted."
                    : "Slurm has no estimate of its start yet.";
}

PlainAnswer Answers::in_words(const RowAnswer& answer) const {
  const LiveJob& job = view_.job_of(answer.row);
  const std::string name = job.quoted ? "This job" : "Job " + job.label();
  PlainAnswer words{name + briefly(answer).substr(2), when_words(answer), ""};
  if (const auto& blocker = answer.blocker) {
    const Placement& place = queue_.placement(answer.row);
    std::string where;
    if (job.rows > 1 && job.state == LiveJob::State::kWaiting) {
      where =
          " in " + place.partition->name + (place.qos != nullptr ? ", QOS " + place.qos->name : "");
    }
    words.why = fmt::format("{} {} start now{}. {}", name, job.quoted ? "could not" : "cannot",
                            where, blocker->why);
    words.details = blocker->details;
    words.remedy = blocker->remedy;
    // Slurm's estimate may leave out what stops the job.
    const auto start = job.expected_start();
    if (!blocker->when.empty() && !(start && blocker->until && *start > *blocker->until + 60)) {
      if (start) words.details.push_back(words.when);
      words.when = blocker->when;
    }
  }
  if (answer.sooner) {
    words.remedy = answer.sooner->message;
  } else if (answer.could_start) {
    words.remedy = job.quoted ? "It needs no change." : "There is nothing to do.";
  } else if (words.remedy.empty()) {
    const std::string hidden = why_no_advice();
    words.remedy = hidden.empty() ? "spolicy finds no shorter --time that would start it now. A "
                                    "smaller job may start sooner."
                                  : hidden + ".";
  }
  return words;
}

std::vector<std::string> Answers::cost_words(std::uint32_t row) const {
  const LiveJob& job = view_.job_of(row);
  const std::vector<JobCost> costs = costs_of(setup_, queue_, row);
  const auto tasks = static_cast<std::size_t>(count_tasks(job.tasks));
  const std::string it = tasks > 1 ? "Its " + count_of(tasks, "task") : "It";
  if (std::ranges::any_of(costs, [](const JobCost& each) { return std::isinf(each.hours); })) {
    return {"It has no time limit, so its cost has none either."};
  }
  std::vector<std::string> sentences;
  for (const JobCost& cost : costs) {
    const bool is_main = cost.ledger == kMainLedger;
    std::string unit = cost.ledger + " hours";
    if (is_main) {
      unit =
          queue_.placement(row).partition->billing_weights.empty() ? "CPU-hours" : "billing-hours";
    }
    if (std::isnan(cost.hours)) {
      if (!is_main) sentences.push_back("Its cost in " + unit + " is unknown.");
      continue;
    }
    if (cost.hours == 0 && !is_main) continue;
    const std::string amount = format_hours(cost.hours) + " " + unit;
    std::string sentence =
        is_main && costs.size() > 1
            ? fmt::format("{} can count for at most {} in fair share.", it, amount)
            : fmt::format("{} can cost at most {}.", it, amount);
    if (!std::isnan(cost.left)) {
      const std::string hours = format_hours(std::abs(cost.left));
      sentence += cost.left >= 0
                      ? " That would leave " + cost.holder + " with " + hours + " hours."
                      : " That is " + hours + " hours more than " + cost.holder + " has left.";
      if (cost.left >= 0 && cost.reserved > 0) {
        sentence += " Its running jobs may still take " + format_hours(cost.reserved) + ".";
      }
      if (tasks > 1 && !is_main && cost.left < cost.reserved) {
        sentence += " So some tasks may have to wait for hours to be freed or granted.";
      }
    }
    sentences.push_back(std::move(sentence));
  }
  return sentences;
}

void Answers::write(const RowAnswer& answer, JsonWriter& json) const {
  json.key("blocked_by");
  if (answer.blocker) {
    write_blocker(*answer.blocker, answer.other_jobs, json);
  } else {
    json.null();
  }
  json.field("could_start", answer.could_start).array("rules");
  for (const SiteRule* rule : answer.rules) {
    json.object().field("name", rule->name).field("say", rule->say);
    json.field("stops", rule->stops).end();
  }
  json.end().array("costs");
  if (view_.job_of(answer.row).pending()) {
    for (const JobCost& cost : costs_of(setup_, queue_, answer.row)) {
      json.object().field("ledger", if_any(cost.ledger));
      json.field("hours", cost.hours).field("left", cost.left).end();
    }
  }
  json.end().array("sooner");
  if (const auto& sooner = answer.sooner) {
    json.object().field("option", "--time").field("value", format_slurm_time(sooner->time_limit));
    json.field("message", sooner->message).end();
  }
  json.end();
}

void print_rules(std::span<const SiteRule* const> rules) {
  for (const SiteRule* rule : rules) print_line(rule->say, Style::kWarning);
}

void print_answer(const PlainAnswer& words, bool blocked) {
  print_line(words.why, blocked ? Style::kWarning : Style::kBold);
  print_line(words.when);
  print_line(words.remedy);
}

}  // namespace priority::cli

// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "analysis/separation.h"
#include "analysis/terms.h"
#include "cli/open_cluster.h"
#include "cli/output/caveats.h"
#include "cli/output/text.h"
#include "priority/text.h"

namespace priority {
namespace {

std::string_view state_word(const LiveJob& job) {
  constexpr std::array<std::string_view, 6> kWords{"waiting",  "held",    "dependent",
                                                   "deferred", "running", "other"};
  return kWords.at(static_cast<std::size_t>(job.state));
}

Result<const LiveJob*> find_job(const LiveView& view, const std::string& name) {
  auto found = std::find_if(view.jobs.begin(), view.jobs.end(),
                            [&](const LiveJob& job) { return job.answers_to(name); });
  if (found != view.jobs.end() && found->rows > 0) return &*found;
  return failure("there is no job " + name +
                 (view.hidden.jobs ? " that you may see: PrivateData hides other people's"
                                   : "; if it has ended, sacct may know it"));
}

// Two jobs are compared in a partition that both wait in, or else each where it stands best.
std::pair<std::uint32_t, std::uint32_t> rows_to_compare(const LiveView& view,
                                                        const RankedQueue& queue,
                                                        const LiveJob& one, const LiveJob& two) {
  const auto in_order = [&](const LiveJob& job) {
    std::vector<std::uint32_t> rows;
    for (std::uint32_t i = 0; i < job.rows; ++i) rows.push_back(job.first_row + i);
    std::sort(rows.begin(), rows.end(), [&](auto a, auto b) { return queue.before(a, b); });
    return rows;
  };
  const auto first = in_order(one);
  const auto second = in_order(two);
  for (const std::uint32_t a : first) {
    for (const std::uint32_t b : second) {
      if (view.rows[a].partition == view.rows[b].partition) return {a, b};
    }
  }
  return {first[0], second[0]};
}

class ExplainReport {
 public:
  ExplainReport(const LiveComparison& comparison, const RankedQueue& queue)
      : comparison_(comparison), view_(comparison.view()), queue_(queue) {}

  void write(std::uint32_t row, JsonWriter& json) const {
    const LiveJob& job = job_of(row);
    const RowScore& outcome = queue_[row];
    json.object().field("job_id", job.job.id).field("job", job.label()).field("user", job.user);
    json.field("account", job.account).field("partition", partition_of(row));
    json.field("qos", qos_of(row)).field("state", state_word(job)).field("reason", job.reason);
    json.field("priority", outcome.priority).field("rank", outcome.rank);
    json.field("waiting", outcome.rank ? std::optional(waiting_beside(row)) : std::nullopt);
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
    json.end().field("remarks", remarks_on(comparison_, queue_, row)).end();
  }

  void print(std::uint32_t row, const Invocation& call) const {
    const LiveJob& job = job_of(row);
    const RowScore& outcome = queue_[row];
    std::string title = fmt::format("Job {} of {}", job.label(), job.user);
    if (!job.account.empty()) title += ", account " + job.account;
    title += ", partition " + partition_of(row);
    if (!qos_of(row).empty()) title += ", QOS " + qos_of(row);
    print_line(title, Style::kBold);
    std::string place = "Priority " + format_optional(outcome.priority, "unknown");
    if (outcome.rank) {
      place += fmt::format(", rank {} of {} waiting in {}", *outcome.rank, waiting_beside(row),
                           partition_of(row));
    } else if (outcome.ready) {
      place += "; its rank cannot be seen";
    }
    print_line(place + ".");
    for (const std::string& remark : remarks_on(comparison_, queue_, row)) print_line(remark);
    const auto terms = terms_of(comparison_, queue_, row);
    if (terms.empty()) return;
    TextTable table({"<COLUMN", "POINTS", "WEIGHT", "FACTOR", "<FORMULA", "<VALUES"});
    for (const Term& term : terms) table.add(cells_of(term));
    print_line();
    table.print(call);
  }

  // One table for all rows, for scripts.
  void print_flat(const std::vector<std::uint32_t>& rows, const Invocation& call) const {
    TextTable table({"<JOBID", "<PARTITION", "<QOS", "<STATE", "PRIORITY", "RANK", "<COLUMN",
                     "POINTS", "WEIGHT", "FACTOR", "<FORMULA", "<VALUES"});
    for (const std::uint32_t row : rows) {
      const std::vector<std::string> start{job_of(row).label(),
                                           partition_of(row),
                                           qos_of(row),
                                           std::string(state_word(job_of(row))),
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

  [[nodiscard]] const LiveJob& job_of(std::uint32_t row) const {
    return view_.jobs[view_.rows[row].job];
  }

 private:
  static std::vector<std::string> cells_of(const Term& term) {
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

  [[nodiscard]] std::uint32_t waiting_beside(std::uint32_t row) const {
    return queue_.length(view_.rows[row].partition);
  }
  [[nodiscard]] const std::string& partition_of(std::uint32_t row) const {
    return queue_.placement(row).partition->name;
  }
  [[nodiscard]] std::string qos_of(std::uint32_t row) const {
    const Qos* qos = queue_.placement(row).qos;
    return qos != nullptr ? qos->name : "";
  }

  const LiveComparison& comparison_;
  const LiveView& view_;
  const RankedQueue& queue_;
};

class Explain : public Command {
 public:
  Syntax syntax() override {
    return {"explain",
            "Say why a job has its priority and place, or what separates two jobs",
            {{"JOB", "ID", "A job, such as 1234, 1234_7 or 1234+1", &names_[0], true},
             {"OTHER", "ID", "A job to compare it with", &names_[1]}},
            "  spolicy explain 1234\n"
            "  spolicy explain 1234 1240      # why is mine behind that one?\n"
            "  spolicy explain 1234_7 --json"};
  }

  Status run(const Invocation& call) override {
    const std::span<const std::string> names(names_.data(), names_[1].empty() ? 1 : 2);
    for (const std::string& name : names) {
      if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) == 0 ||
          name.find_first_not_of("0123456789_+[],-%:") != std::string::npos) {
        return call.fail(quote(name) + " is not a job id such as 1234, 1234_7 or 1234+1",
                         Status::kBadCall);
      }
    }
    const auto comparison = open_cluster(call, Detail::kPriorities);
    if (!comparison) return Status::kBadInput;
    std::vector<const LiveJob*> jobs;
    for (const std::string& name : names) {
      const auto job = find_job(comparison->view(), name);
      if (!job) return call.fail(job.error());
      if (jobs.empty() || jobs[0] != *job) jobs.push_back(*job);
    }
    Caveats caveats = comparison->caveats(true);
    if (jobs.size() < names.size()) {
      caveats.add_note("both names mean the same record; an array's tasks start in their order");
    }
    if (!comparison->changes().empty()) {
      caveats.add_note("this is under the changed settings, with usage as it was recorded");
    }
    answer(*comparison, jobs, caveats, call);
    return Status::kFine;
  }

 private:
  static void answer(const LiveComparison& comparison, const std::vector<const LiveJob*>& jobs,
                     const Caveats& caveats, const Invocation& call) {
    const RankedQueue queue(comparison, comparison.wanted(),
                            comparison.changes().empty() ? RankedQueue::Source::kController
                                                         : RankedQueue::Source::kComputed);
    const ExplainReport report(comparison, queue);
    std::vector<std::uint32_t> rows;
    for (const LiveJob* job : jobs) {
      for (std::uint32_t i = 0; i < job->rows; ++i) rows.push_back(job->first_row + i);
    }
    std::optional<Separation> verdict;
    if (jobs.size() > 1) {
      const auto [a, b] = rows_to_compare(comparison.view(), queue, *jobs[0], *jobs[1]);
      verdict = compare_rows(comparison, queue, a, b);
    }
    if (call.json) {
      JsonWriter json;
      json.object().field("time", comparison.view().now).array("jobs");
      for (const std::uint32_t row : rows) report.write(row, json);
      json.end();
      if (verdict) write_verdict(*verdict, report, json);
      write_caveats(caveats, json);
      return json.print();
    }
    if (!call.prose()) report.print_flat(rows, call);
    if (verdict && call.prose()) {
      for (const std::string& sentence : verdict->sentences) print_line(sentence);
    }
    for (std::size_t i = 0; call.prose() && i < rows.size(); ++i) {
      if (i > 0 || verdict) print_line();
      report.print(rows[i], call);
    }
    print_caveats(caveats, call);
  }

  static void write_verdict(const Separation& verdict, const ExplainReport& report,
                            JsonWriter& json) {
    json.object("comparison").key("first");
    verdict.first ? json.value(report.job_of(*verdict.first).job.id) : json.null();
    json.field("decided_by", verdict.decided_by).field("remarks", verdict.sentences).key("parting");
    if (verdict.branches.empty()) {
      json.null();
    } else {
      json.object().field("account", verdict.parting_account);
      json.field("branches", verdict.branches).end();
    }
    json.end();
  }

  std::array<std::string, 2> names_;
};

}  // namespace

std::unique_ptr<Command> make_explain() { return std::make_unique<Explain>(); }

}  // namespace priority

// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <numeric>

#include "analysis/blockers/node_fit.h"
#include "analysis/quote/quoted_job.h"
#include "cli/open_cluster.h"
#include "cli/output/caveats.h"
#include "cli/output/explain/answers.h"
#include "cli/output/text.h"
#include "io/file.h"
#include "priority/text.h"

namespace priority::cli {
namespace {

// Slurm takes no larger script, whatever its max_script_size.
constexpr std::size_t kMostScriptBytes = std::size_t{512} << 20U;

// "8 CPUs, 16 GB on 1 node"
std::string describe_size(const LiveView& view, const LiveJob& job,
                          std::span<const std::uint64_t> tres) {
  std::vector<std::string> parts{count_of(tres[kCpu], "CPU")};
  const auto tracked = find_tres(view.tres, "gres/gpu");
  const double gpus = tracked ? tres_amount(tres[*tracked])
                              : count_in(gres_in_all(job.layout, tres_amount(tres[kNode])), "gpu");
  if (gpus > 0) parts.push_back(count_of(static_cast<std::size_t>(gpus), "GPU"));
  if (tres[kMemory] > 0) {
    parts.push_back(format_number(std::round(tres_amount(tres[kMemory]) / 10.24) / 100) + " GB");
  }
  return join(parts) + " on " + count_of(tres[kNode], job.whole_nodes ? "whole node" : "node");
}

// "8 CPUs, 16 GB on 1 node for 4h; account physics, partition main, QOS normal". The size is what
// the job would be given, where its nodes are alike.
std::string describe_request(const LiveView& view, const RankedQueue& queue, std::uint32_t row) {
  const LiveJob& job = view.job_of(row);
  const Placement& place = queue.placement(row);
  const std::vector<std::size_t>& nodes = view.conf.partitions[view.rows[row].partition].nodes;
  const std::vector<std::uint64_t> given = allocation_of(view, row, nodes);
  const bool known = are_alike(view, offers_for(view, job, nodes, Occupied::kNotAtAll));
  const bool spreads = !known && given[kNode] > job.job.tres[kNode];
  const double time = job.job.time_limit > 0 ? job.job.time_limit : place.partition->max_time;
  return fmt::format("{}{}{}; {}partition {}{}",
                     describe_size(view, job, known ? std::span(given) : job.job.tres),
                     spreads ? " or more" : "", std::isinf(time) ? "" : " for " + format_span(time),
                     job.account.empty() ? "" : "account " + job.account + ", ",
                     place.partition->name, place.qos != nullptr ? ", QOS " + place.qos->name : "");
}

class Quote : public Command {
 public:
  Syntax syntax() override {
    std::vector<Option> options{
        {"SCRIPT", "FILE", "A batch script, for its #SBATCH lines", &script_},
        {"ARGUMENTS", "WORD", "", &ignored_}};
    // So that a line for sbatch can be pasted.
    for (const char* name :
         {"-J,--job-name", "-o,--output", "-e,--error", "-i,--input", "-D,--chdir", "--mail-type",
          "--mail-user", "--comment", "--export", "--signal", "--wrap"}) {
      options.push_back({name, "TEXT", "", &ignored_});
    }
    for (const CountedOption& each : counted_options()) {
      const std::string name(each.name);
      Option& option = options.emplace_back(
          Option{(each.letter != 0 ? fmt::format("-{},--", each.letter) : "--") + name,
                 std::string(each.value), std::string(each.help), &exclusive_});
      if (!each.value.empty()) option.target = &values_[name];
    }
    return {"quote", "Say what a job would cost and where it would stand, without submitting it",
            std::move(options),
            "  spolicy quote job.sh\n"
            "  spolicy quote job.sh -t 12:00:00     # options override the script's\n"
            "  spolicy quote -A physics -n 64 --gpus 2 -t 2-0",
            false};
  }

  Status run(const Invocation& call) override {
    SbatchOptions options;
    if (!script_.empty()) {
      const auto text = read_file(script_, kMostScriptBytes, Streams::kAllow);
      if (!text) return call.fail(text.error());
      if (const auto read = options.read_script(*text); !read) {
        return call.fail(printable(script_) + " " + read.error());
      }
    }
    options.read_environment();
    for (const auto& [name, value] : values_) {
      if (!value.empty()) options.set(name, value);
    }
    if (exclusive_) options.set("exclusive", "");
    const auto request = JobRequest::from(options);
    if (!request)
      return call.fail(request.error(), script_.empty() ? Status::kBadCall : Status::kBadInput);

    // The jobs tell their priorities, so sprio's columns are not asked for.
    const auto comparison = open_cluster(call, Detail::kNodes, {}, [&](LiveView& view) {
      return add_quoted_job(*request, getuid(), user_name(getuid()), view);
    });
    if (!comparison) return Status::kBadInput;
    const Setup& setup = comparison->wanted();
    Caveats caveats = setup.caveats(true);
    if (!options.uncounted().empty()) {
      caveats.add_alert("the quote leaves out " + join(options.uncounted()) +
                        ", which may change the job's size or its start");
    }
    if (const auto& filters = setup.view.submit_filters; !filters.empty()) {
      caveats.add_note("this site's submit filter (" + join(filters) +
                       ") may change or refuse the job, and a quote cannot know how");
    }
    answer(setup, caveats, call);
    return Status::kFine;
  }

 private:
  static void answer(const Setup& setup, Caveats& caveats, const Invocation& call) {
    const LiveView& view = setup.view;
    const LiveJob& job = view.jobs.back();
    const RankedQueue queue(setup, RankedQueue::Source::kController);
    std::vector<std::uint32_t> rows(job.rows);
    std::iota(rows.begin(), rows.end(), job.first_row);
    Answers answers(setup, queue, rows);
    const std::vector<RowAnswer> all = answers.of(job);
    const RowAnswer& best = answers.best(all);
    if (const auto why = answers.why_no_advice(); !why.empty() && !call.prose())
      caveats.add_note(why);
    if (!answers.sees_all_stops()) caveats.add_unseen("whether a grant or a rule would stop it");
    if (call.json) {
      JsonWriter json;
      json.object().field("time", view.now).field("account", job.account);
      const auto write = [&](const RowAnswer& each) {
        const Placement& place = queue.placement(each.row);
        json.field("partition", place.partition->name);
        json.field("qos", place.qos != nullptr ? place.qos->name : "");
        json.field("priority", queue[each.row].priority).field("rank", queue[each.row].rank);
        answers.write(each, json);
      };
      write(best);
      json.array("others");
      for (const RowAnswer& each : all) {
        if (&each == &best) continue;
        json.object();
        write(each);
        json.end();
      }
      write_caveats(caveats, json.end());
      return json.print();
    }
    print_alerts(caveats, call);
    if (call.prose()) {
      print_quote(view, queue, answers, best);
      for (const RowAnswer& each : all) {
        if (&each == &best) continue;
        print_line();
        print_quote(view, queue, answers, each);
      }
    } else {
      print_costs(setup, queue, all, call);
    }
    print_caveats(caveats, call);
  }

  static void print_quote(const LiveView& view, const RankedQueue& queue, const Answers& answers,
                          const RowAnswer& answer) {
    print_rules(answer.rules);
    print_line("A job of " + describe_request(view, queue, answer.row) + ".");
    for (const std::string& sentence : answers.cost_words(answer.row)) print_line(sentence);
    const RowScore& score = queue[answer.row];
    std::string place = "Its priority would be " + format_optional(score.priority, "unknown");
    if (score.rank) {
      place += fmt::format(", rank {} of {} waiting", *score.rank,
                           queue.length(view.rows[answer.row].partition));
    }
    print_line(place + ".");
    print_line();
    const PlainAnswer words = answers.in_words(answer);
    print_answer(words, answer.blocker.has_value());
    for (const std::string& detail : words.details) print_line(detail);
  }

  static void print_costs(const Setup& setup, const RankedQueue& queue,
                          std::span<const RowAnswer> all, const Invocation& call) {
    TextTable table({"<PARTITION", "<QOS", "PRIORITY", "RANK", "<BLOCKED_BY", "<SOONER", "<LEDGER",
                     "HOURS", "LEFT"});
    const auto number = [](double value) { return std::isnan(value) ? "" : format_number(value); };
    for (const RowAnswer& each : all) {
      const Placement& place = queue.placement(each.row);
      for (const JobCost& cost : costs_of(setup, queue, each.row)) {
        table.add({place.partition->name, place.qos != nullptr ? place.qos->name : "",
                   format_optional(queue[each.row].priority), format_optional(queue[each.row].rank),
                   each.blocker ? std::string(each.blocker->kind) : "",
                   each.sooner ? format_slurm_time(each.sooner->time_limit) : "", cost.ledger,
                   number(cost.hours), number(cost.left)});
      }
    }
    table.print(call);
  }

  std::string script_;
  std::vector<std::string> ignored_;
  std::map<std::string, std::string> values_;
  bool exclusive_ = false;
};

}  // namespace

std::unique_ptr<Command> make_quote() { return std::make_unique<Quote>(); }

}  // namespace priority::cli

// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/format.h>

#include "cli/output/progress.h"
#include "cli/output/replay/exports.h"
#include "cli/output/replay/outcome_json.h"
#include "cli/output/replay/outcome_text.h"
#include "cli/output/text.h"
#include "cli/replay_options.h"
#include "replay/capacity.h"
#include "replay/parallel.h"

namespace priority::cli {
namespace {

class Simulate : public Command {
 public:
  Syntax syntax() override {
    std::vector<Option> options = replay_options(request_);
    options.insert(options.end(),
                   {{"--jobs", "FILE", "Write each job's result as CSV", &jobs_},
                    {"--report", "FILE", "Write an HTML page with charts", &report_},
                    {"--sacct-command", "", "Only print the sacct command that writes a trace",
                     &print_command_},
                    {"--conf", "FILE", "A slurm.conf or a fragment; repeat it to compare policies",
                     &request_.confs}});
    return {"simulate", "Replay past jobs under one or more policies", options,
            "  spolicy collect site\n"
            "  spolicy simulate site --conf site/slurm.conf --conf new.conf --report report.html\n"
            "  spolicy simulate trace.txt --shares shares.cfg --shares qos.txt"};
  }

  Status run(const Invocation& call) override {
    if (print_command_) {
      call.json ? JsonWriter().object().field("command", sacct_command()).print()
                : print_line(sacct_command());
      return Status::kFine;
    }
    request_.overrides = call.overrides;
    if (const auto checked = check_outputs(request_, {jobs_, report_}); !checked) {
      return call.fail(checked.error());
    }
    auto study = load_or_report(request_, call);
    if (!study) return study.error();

    const std::vector<replay::ReplayOutcome> outcomes = replay_all(*study);
    const auto match = study->own ? match_with_record(outcomes[*study->own]) : std::nullopt;
    for (const replay::ReplayOutcome& outcome : outcomes) {
      for (const std::string& warning : outcome.warnings()) study->warn(warning);
    }
    if (const auto written = write_files(*study, outcomes, match); !written) {
      return call.fail(written.error());
    }
    print_trust(*study, match, outcomes[0], call);
    call.json ? print_json(*study, outcomes, match) : print_text(*study, outcomes, call);
    print_caveats(*study);
    return Status::kFine;
  }

 private:
  [[nodiscard]] std::vector<replay::ReplayOutcome> replay_all(
      const replay::ReplayInputs& study) const {
    Progress progress;
    const replay::ReplayPlan plan{.runs = study.runs,
                                  .seed = study.seed,
                                  .threads = replay::usable_cores(),
                                  .keeps_history = !report_.empty(),
                                  .started = &progress.done};
    std::vector<replay::ReplayOutcome> outcomes;
    std::uint64_t starts = 0;
    std::uint64_t resized_starts = 0;
    for (const auto& [name, workload, site] : study.policies) {
      outcomes.push_back({name, &workload, workload.context.policy});
      starts += workload.jobs.size() * plan.distinct_runs(workload);
      resized_starts += 2 * workload.jobs.size() * plan_for_resized(plan).distinct_runs(workload);
    }
    progress.begin("replaying", starts);
    run_outcomes(outcomes, plan);
    if (outcomes.size() > 1) {
      progress.begin("replaying on a larger and a smaller machine", resized_starts);
      try_resized_machines(study, outcomes, plan);
    }
    return outcomes;
  }

  Result<void> write_files(const replay::ReplayInputs& study,
                           std::span<const replay::ReplayOutcome> outcomes,
                           const std::optional<replay::Match>& match) const {
    Progress progress;
    progress.begin("writing");
    Result<void> written;
    if (!jobs_.empty()) written = write_jobs_csv(jobs_, study.trace, outcomes);
    if (written && !report_.empty()) written = write_report(report_, study, outcomes, match);
    return written;
  }

  static void print_json(const replay::ReplayInputs& study,
                         std::span<const replay::ReplayOutcome> outcomes,
                         const std::optional<replay::Match>& match) {
    JsonWriter json;
    write_outcome(outcomes[0], json.object());
    write_trust(study, match, json);
    json.field("steps", study.trace.steps).array("warnings");
    for (const std::string& warning : study.warnings) json.object().field("message", warning).end();
    json.end().array("policies");
    for (const replay::ReplayOutcome& outcome : outcomes) {
      write_outcome(outcome, json.object(),
                    &outcome == outcomes.data() ? nullptr : outcomes.data());
      json.end();
    }
    json.print();
  }

  static void print_text(const replay::ReplayInputs& study,
                         std::span<const replay::ReplayOutcome> outcomes, const Invocation& call) {
    if (call.prose()) {
      const replay::Workload& workload = *outcomes[0].workload;
      const replay::Metrics& first = outcomes[0].metrics.mean;
      print_line(fmt::format("{}: {} ({} skipped) from {}, over {}, on {}", study.trace_name,
                             count_of(first.overall.jobs, "job"), workload.skipped.total(),
                             format_time(first.begin),
                             format_span(static_cast<double>(first.end - first.begin)),
                             count_of(workload.machine.total.cpus, "CPU")));
      print_line(describe_runs(outcomes[0]));
      print_line();
      print_overview(outcomes, true, call);
      if (outcomes.size() > 1) print_line();
      for (const replay::ReplayOutcome& other : outcomes.subspan(1)) {
        print_paragraph(describe_difference(outcomes[0], other));
        const std::string losers = describe_losers(outcomes[0], other);
        if (!losers.empty()) print_paragraph(losers, Style::kWarning);
      }
    }
    print_breakdown(outcomes, call);
  }

  replay::ReplayRequest request_;
  std::string jobs_;
  std::string report_;
  bool print_command_ = false;
};

}  // namespace

std::unique_ptr<Command> make_simulate() { return std::make_unique<Simulate>(); }

}  // namespace priority::cli

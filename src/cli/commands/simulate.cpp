// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/format.h>

#include "cli/output/replay/exports.h"
#include "cli/output/replay/outcome_json.h"
#include "cli/output/replay/outcome_text.h"
#include "cli/output/text.h"
#include "cli/replay_options.h"
#include "io/output_file.h"
#include "replay/parallel.h"

namespace priority {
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
    return {
        "simulate", "Replay past jobs under one or more policies", options,
        trace_help() +
            "  spolicy simulate trace.txt --shares shares.cfg\n"
            "  spolicy simulate trace.txt --conf slurm.conf --conf new.conf --report report.html"};
  }

  Status run(const Invocation& call) override {
    if (print_command_) {
      call.json ? JsonWriter().object().field("command", kSacctCommand).print()
                : print_line(kSacctCommand);
      return Status::kFine;
    }
    request_.overrides = call.overrides;
    if (const auto checked = check_outputs(); !checked) return call.fail(checked.error());
    auto study = load_or_report(request_, call);
    if (!study) return study.error();

    std::vector<ReplayOutcome> outcomes(study->contenders.size());
    run_in_parallel(outcomes.size(), usable_cores(), [&](std::size_t i) {
      const Contender& contender = study->contenders[i];
      outcomes[i].name = contender.name;
      outcomes[i].workload = &contender.workload;
      outcomes[i].policy = contender.workload.context.policy;
      if (!report_.empty()) outcomes[i].history.emplace(contender.workload);
      outcomes[i].run(study->trace);
    });
    for (const ReplayOutcome& outcome : outcomes) {
      for (const std::string& warning : outcome.warnings()) study->warn(warning);
    }
    Result<void> written;
    if (!jobs_.empty()) written = write_jobs_csv(jobs_, study->trace, outcomes);
    if (written && !report_.empty()) written = write_report(report_, *study, outcomes);
    if (!written) return call.fail(written.error());
    call.json ? print_json(*study, outcomes) : print_text(*study, outcomes, call);
    print_caveats(*study);
    return Status::kFine;
  }

 private:
  [[nodiscard]] Result<void> check_outputs() const {
    std::vector<std::string> taken = request_.confs;
    taken.insert(taken.end(), {request_.trace, request_.shares, find_slurm_conf().value_or("")});
    for (const std::string& path : {jobs_, report_}) {
      if (path.empty()) continue;
      if (path == "-") return failure("for standard output, write /dev/stdout");
      if (auto checked = OutputFile::check(path, taken); !checked) return checked;
      taken.push_back(path);
    }
    return {};
  }

  static void print_json(const ReplayInputs& study, std::span<const ReplayOutcome> outcomes) {
    JsonWriter json;
    write_outcome(outcomes[0], json.object());
    json.field("steps", study.trace.steps).array("warnings");
    for (const std::string& warning : study.warnings) json.object().field("message", warning).end();
    json.end().array("policies");
    for (const ReplayOutcome& outcome : outcomes) {
      write_outcome(outcome, json.object());
      json.end();
    }
    json.print();
  }

  static void print_text(const ReplayInputs& study, std::span<const ReplayOutcome> outcomes,
                         const Invocation& call) {
    if (call.prose()) {
      const ReplayOutcome& first = outcomes[0];
      print_line(
          fmt::format("{}: {} ({} skipped) from {}, over {}, on {}", study.trace_name,
                      count_of(first.schedule.size(), "job"), first.workload->skipped.total(),
                      format_time(first.metrics.begin),
                      format_span(static_cast<double>(first.metrics.end - first.metrics.begin)),
                      count_of(first.workload->machine.total.cpus, "CPU")));
      print_line();
      print_overview(outcomes, true, call);
    }
    print_breakdown(outcomes, call);
  }

  ReplayRequest request_;
  std::string jobs_;
  std::string report_;
  bool print_command_ = false;
};

}  // namespace

std::unique_ptr<Command> make_simulate() { return std::make_unique<Simulate>(); }

}  // namespace priority

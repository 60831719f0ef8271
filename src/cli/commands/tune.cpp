// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>

#include "cli/output/replay/outcome_text.h"
#include "cli/output/replay/tune_progress.h"
#include "cli/output/replay/tune_result.h"
#include "cli/output/text.h"
#include "cli/replay_options.h"
#include "priority/text.h"
#include "replay/parallel.h"
#include "tune/job_array.h"
#include "tune/tuner.h"

namespace priority::cli {
namespace {

bool varies_qos_in_vain(const tune::Search& search, const replay::Workload& workload) {
  const auto& qos = workload.context.cluster->qos;
  return workload.context.policy->formula(kQos) == nullptr &&
         std::none_of(qos.begin(), qos.end(), [](const Qos& each) { return each.priority > 0; }) &&
         std::any_of(search.ranges.begin(), search.ranges.end(),
                     [](const tune::Range& range) { return range.key() == "PriorityWeightQOS"; });
}

class Tune : public Command {
 public:
  Syntax syntax() override {
    std::vector<Option> options = replay_options(request_);
    options.insert(
        options.end(),
        {{"--vary", "KEY=LOW..HIGH",
          "A weight, PriorityDecayHalfLife or PriorityMaxAge to search; may be repeated. Default: "
          "age, fair share and job size 0..100000, half-life 1d..28d",
          &ranges_},
         {"--objective", "FIGURE",
          fmt::format("One of {}; default: {}", fmt::join(tune::kFigureNames, ", "), objective_),
          &objective_},
         {"--constraint", "RULE",
          "Such as 'max_wait<=baseline' or 'p95_wait<=12h'; may be repeated", &constraints_},
         {"--trials", "N", "How many settings to try; default: 100", &trials_},
         {"--train", "FRACTION", "The earlier part of the jobs, to search on; default: 0.7",
          &train_},
         {"--threads", "N", "Trials to run at once; default: one for each core", &threads_},
         {"--state", "FOLDER", "Keep finished trials here; default: ./spolicy-tune-ID, until done",
          &state_},
         {"--sbatch", "", "Run the trials as Slurm job arrays, and wait for them", &sbatch_},
         {"--tasks", "N", "With --sbatch: the most tasks in an array; default: 10", &tasks_},
         {"--sbatch-option", "OPTION",
          "Passed to sbatch, as in --sbatch-option=--time=60; may be repeated", &sbatch_options_}});
    return {"tune", "Search for the weights that serve past jobs best", options,
            "  spolicy collect site\n"
            "  spolicy tune site --constraint 'max_wait<=baseline'\n"
            "  spolicy tune site --objective fairness\n"
            "  spolicy tune trace.txt --vary PriorityWeightAge=0..50000 --objective p95_wait\n"
            "  spolicy tune trace.txt --trials 2000 --sbatch --tasks 100"};
  }

  Status run(const Invocation& call) override {
    if (!call.conf.empty()) request_.confs = {call.conf};
    request_.overrides = call.overrides;
    auto search = read_search();
    if (!search) return call.fail(search.error(), Status::kBadCall);
    auto inputs = load_or_report(request_, call);
    if (!inputs) return inputs.error();
    constexpr std::int64_t kUsualTasks = 10;
    const auto tasks = static_cast<std::size_t>(tasks_ > 0 ? tasks_ : kUsualTasks);
    const tune::TuneOptions options{std::move(*search),  train_,         threads(), state_,
                                    sbatch_ ? tasks : 0, sbatch_options_};
    if (tune::JobArray::is_task()) {
      const auto done = run_array_task(*inputs, options);
      return done ? Status::kFine : call.fail(done.error());
    }
    if (varies_qos_in_vain(options.search, inputs->policies[0].workload)) {
      inputs->warn(replay::kQosWeightInVain);
    }
    print_caveats(*inputs);
    const auto result = [&] {
      TuneProgress progress;
      return tune::tune(*inputs, options, progress);
    }();
    if (!result) return call.fail(result.error());
    for (const std::string& warning : result->warnings()) {
      inputs->warn(warning);
      print_notice("note", warning);
    }
    print_tune_result(*inputs, *result, call);
    return Status::kFine;
  }

 private:
  static constexpr std::int64_t kMostTrials = 100'000;
  static constexpr std::int64_t kNotGiven = replay::ReplayRequest::kNotGiven;

  Result<tune::Search> read_search() {
    for (const auto& [name, value] :
         {std::pair{"--trials", trials_}, {"--threads", threads_}, {"--tasks", tasks_}}) {
      if (value != kNotGiven && (value < 1 || value > kMostTrials)) {
        return failure(fmt::format("{} must be from 1 to {}", name, kMostTrials));
      }
    }
    if (!(train_ > 0 && train_ < 1)) return failure("--train must be between 0 and 1, such as 0.7");
    if (!sbatch_ && (tasks_ != kNotGiven || !sbatch_options_.empty())) {
      return failure("--tasks and --sbatch-option go with --sbatch");
    }
    if (sbatch_ && request_.files_from_input() > 0) {
      return failure("with --sbatch the input must be in files that the nodes can read");
    }
    auto goal = tune::Goal::parse(objective_, constraints_);
    if (!goal) return failure(goal.error());
    tune::Search search{{},
                        std::move(*goal),
                        static_cast<std::size_t>(trials_ > 0 ? trials_ : 100),
                        static_cast<std::uint64_t>(request_.seed)};
    if (ranges_.empty()) {
      ranges_ = {"PriorityWeightAge=0..100000", "PriorityWeightFairshare=0..100000",
                 "PriorityWeightJobSize=0..100000", "PriorityDecayHalfLife=1d..28d"};
    }
    for (const std::string& text : ranges_) {
      const auto range = tune::Range::parse(text);
      if (!range) return failure("--vary " + quote(text) + ": " + range.error());
      if (std::any_of(search.ranges.begin(), search.ranges.end(),
                      [&](const tune::Range& other) { return other.setting == range->setting; })) {
        return failure(fmt::format("--vary names {} twice", range->key()));
      }
      search.ranges.push_back(*range);
    }
    return search;
  }

  [[nodiscard]] std::size_t threads() const {
    if (threads_ > 0) return static_cast<std::size_t>(threads_);
    if (!tune::JobArray::is_task()) return replay::usable_cores();
    // Not every site confines a job to the cores that it was given.
    const char* given = std::getenv("SLURM_CPUS_ON_NODE");
    return static_cast<std::size_t>(
        std::clamp<double>(parse_number(given == nullptr ? "" : given).value_or(1), 1,
                           static_cast<double>(replay::usable_cores())));
  }

  replay::ReplayRequest request_;
  std::vector<std::string> ranges_;
  std::string objective_ = "mean_bounded_slowdown";
  std::vector<std::string> constraints_;
  std::int64_t trials_ = kNotGiven;
  double train_ = 0.7;
  std::int64_t threads_ = kNotGiven;
  std::string state_;
  bool sbatch_ = false;
  std::int64_t tasks_ = kNotGiven;
  std::vector<std::string> sbatch_options_;
};

}  // namespace

std::unique_ptr<Command> make_tune() { return std::make_unique<Tune>(); }

}  // namespace priority::cli

// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "analysis/usage/adjust.h"
#include "analysis/usage/exchange.h"
#include "analysis/usage/live_books.h"
#include "analysis/usage/rebuild.h"
#include "analysis/usage/refund.h"
#include "analysis/usage/trace_pricing.h"
#include "cli/output/text.h"
#include "cli/output/usage_changes.h"
#include "live/slurm_parser.h"
#include "priority/text.h"

namespace priority {
namespace {

class UsageCommand : public Command {
 public:
  Syntax syntax() override {
    return {"usage",
            "Correct usage, or price it anew: adjust, refund JOB..., rebuild TRACE, or log",
            {{"ACTION", "", "adjust, refund, rebuild or log", &action_, true},
             {"ARGUMENT", "", "The jobs to refund, or the trace to rebuild from", &arguments_},
             {"-A,--account", "NAME", "adjust: whose usage", &adjustment_.account},
             {"-u,--user", "NAME", "adjust: only this user's, in that account", &adjustment_.user},
             {"--hours", "N", "adjust: billing-hours to add; below 0 gives them back",
              &adjustment_.hours},
             {"--tres", "NAME", "adjust: move this TRES's counter instead, such as cpu",
              &adjustment_.tres},
             {"--ledger", "NAME", "adjust, rebuild: this named ledger", &adjustment_.ledger},
             {"--trace", "FILE", "refund: take the jobs from here, and not from slurmdbd", &trace_},
             {"--qos", "", "rebuild: the counters of each QOS too", &rebuild_.qos},
             {"--force", "", "rebuild: though the trace does not reach far enough back",
              &rebuild_.force},
             {"--reason", "TEXT", "Why, for the log", &reason_},
             {"-i,--immediate", "", "Do not ask first", &immediate_},
             {"--dry-run", "", "Only show what would change", &dry_run_}},
            "  spolicy usage adjust --account bio --hours -500 --reason 'node failure'\n"
            "  spolicy usage refund 1234 1240 --reason 'node failure'\n"
            "  spolicy usage rebuild jobs.txt --reason 'new billing weights'\n"
            "  spolicy usage log"};
  }

  Status run(const Invocation& call) override {
    if (const std::string mistake = mistake_in(call); !mistake.empty())
      return call.fail(mistake, Status::kBadCall);
    if (action_ == "log") return show_log(call);
    auto view = read_live(Detail::kShares);
    if (!view)
      return call.fail(view.error() +
                       ". Usage can be changed only while slurmctld is up; nothing was changed");
    auto exchange = UsageExchange::open(*view);
    if (!exchange) return call.fail(exchange.error());
    // Before the state, which must be no older than the trace.
    const auto trace = read_jobs();
    if (!trace) return call.fail(trace.error());
    auto saved = exchange->fresh_state();
    if (!saved) return call.fail(saved.error());
    const LiveComparison cluster(std::move(*view),
                                 [](const SlurmConf& running) { return running; });
    const auto books = books_of(cluster, std::move(*saved));
    if (!books) return call.fail(books.error());
    auto change =
        action_ == "adjust" ? adjust_usage(*books, adjustment_)
        : action_ == "refund"
            ? refund_jobs(*books, *trace, trace_.empty() ? std::vector<std::string>() : arguments_)
            : rebuild_usage(*books, *trace, rebuild_);
    if (!change) return call.fail(change.error());
    std::ranges::copy(change->shortfalls, std::back_inserter(change->warnings));
    if (action_ == "adjust")
      std::ranges::copy(budget_hints(cluster.view(), adjustment_),
                        std::back_inserter(change->warnings));
    return offer(call, *exchange, *books, std::move(*change));
  }

 private:
  [[nodiscard]] std::string mistake_in(const Invocation& call) const {
    const std::vector<std::string> actions{"adjust", "refund", "rebuild", "log"};
    if (std::ranges::count(actions, action_) == 0)
      return quote(action_) + " is not one of " + join(actions) + suggestion(action_, actions);
    if (!call.overrides.empty() || (!call.conf.empty() && action_ != "log")) {
      return "usage works under the settings in force; reconfigure first, or try them with whatif "
             "--history";
    }
    const Adjustment& a = adjustment_;
    if (action_ != "adjust" && (!(a.account + a.user + a.tres).empty() || a.hours != 0))
      return "--account, --user, --hours and --tres go with adjust";
    if (action_ != "adjust" && action_ != "rebuild" && !a.ledger.empty())
      return "--ledger goes with adjust and rebuild";
    if (action_ != "refund" && !trace_.empty()) return "--trace goes with refund";
    if (action_ != "rebuild" && (rebuild_.qos || rebuild_.force))
      return "--qos and --force go with rebuild";
    if (action_ == "refund" && arguments_.empty()) return "name the jobs to refund";
    if (action_ == "rebuild" && arguments_.size() != 1) return "rebuild takes one trace";
    if (action_ != "refund" && action_ != "rebuild" && !arguments_.empty())
      return action_ + " takes no " + quote(arguments_[0]);
    if (action_ == "log") return "";
    if (action_ == "adjust" && a.hours == 0)
      return "say how many hours, with --hours; below 0 gives them back";
    constexpr std::size_t kLongestReason = 1000;
    if (reason_.size() > kLongestReason)
      return fmt::format("--reason is over the limit of {} bytes", kLongestReason);
    if (trim(reason_).empty() && !dry_run_) return "say why, with --reason; it goes in the log";
    const bool from_input = trace_ == "-" || (action_ == "rebuild" && arguments_[0] == "-");
    return from_input && !immediate_ && !dry_run_
               ? "a trace on standard input needs -i or --dry-run"
               : "";
  }

  static Status show_log(const Invocation& call) {
    const auto view = call.conf.empty() ? read_live(Detail::kSettings, 5) : failure("");
    const std::string conf = call.conf.empty() ? slurms_own_conf().value_or("") : call.conf;
    if (!view && conf.empty()) return call.fail(view.error());
    const auto log = read_usage_log(view ? view->conf.state_save_location
                                         : read_slurm_conf(conf, {}).state_save_location);
    if (!log) return call.fail(log.error());
    print_usage_log(*log, call);
    return Status::kFine;
  }

  Result<Trace> read_jobs() {
    if (action_ == "adjust") return Trace();
    if (action_ == "refund" && trace_.empty()) return jobs_from_slurmdbd(arguments_);
    auto read = read_dated_trace(action_ == "refund" ? trace_ : arguments_[0]);
    if (!read) return failure(read.error());
    rebuild_.written = read->written;
    rebuild_.ledger = adjustment_.ledger;
    return std::move(read->trace);
  }

  static bool is_confirmed() {
    std::fflush(stdout);
    std::cerr << "Make this change? (y/N) ";
    std::string answer;
    std::getline(std::cin, answer);
    return lower(trim(answer)) == "y" || lower(trim(answer)) == "yes";
  }

  Status offer(const Invocation& call, UsageExchange& exchange, const UsageBooks& books,
               UsageChange change) const {
    const char* through_sudo = std::getenv("SUDO_USER");
    change.entry.id = new_request_id();
    change.entry.by =
        user_name(getuid()) +
        (through_sudo != nullptr ? " (sudo by " + std::string(through_sudo) + ")" : "");
    change.entry.reason = reason_;
    UsageOutcome outcome{"", change.tres, moved_usage(books, change), change.warnings};
    const bool asks = !dry_run_ && !immediate_;
    if (!call.json || asks) print_usage_preview(outcome, call);
    Status status = Status::kFine;
    if (asks && !is_confirmed()) {
      status = Status::kBadInput;
    } else if (!dry_run_) {
      outcome.id = change.entry.id;
      if (const auto done = exchange.submit(request_for(books, std::move(change))); !done)
        return call.fail(done.error());
    }
    print_usage_outcome(outcome, call);
    return status;
  }

  std::string action_;
  std::vector<std::string> arguments_;
  Adjustment adjustment_;
  RebuildOptions rebuild_;
  std::string trace_;
  std::string reason_;
  bool immediate_ = false;
  bool dry_run_ = false;
};

}  // namespace

std::unique_ptr<Command> make_usage() { return std::make_unique<UsageCommand>(); }

}  // namespace priority

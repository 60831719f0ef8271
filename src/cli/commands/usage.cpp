// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "analysis/usage/adjust.h"
#include "analysis/usage/live_books.h"
#include "analysis/usage/rebuild.h"
#include "analysis/usage/receipt_list.h"
#include "analysis/usage/refund.h"
#include "cli/date_option.h"
#include "cli/output/receipts.h"
#include "cli/output/text.h"
#include "cli/output/usage_changes.h"
#include "cli/saved_usage.h"
#include "live/usage_exchange.h"
#include "priority/text.h"

namespace priority {
namespace {

class UsageCommand : public Command {
 public:
  Syntax syntax() override {
    return {
        "usage",
        "See and correct usage: receipts [JOB...], adjust, refund JOB..., rebuild [TRACE], or log",
        {{"ACTION", "", "receipts, adjust, refund, rebuild or log", &action_, true},
         {"ARGUMENT", "", "The jobs to show or to refund, or a trace of jobs that have no receipt",
          &arguments_},
         {"-A,--account", "NAME", "adjust, receipts: whose usage", &adjustment_.account},
         {"-u,--user", "NAME", "adjust, receipts: only this user's", &adjustment_.user},
         {"--hours", "N", "adjust: billing-hours to add; below 0 gives them back",
          &adjustment_.hours},
         {"--tres", "NAME", "adjust: move this TRES's counter instead, such as cpu",
          &adjustment_.tres},
         {"--ledger", "NAME", "adjust, rebuild: this named ledger", &adjustment_.ledger},
         {"--trace", "FILE", "refund: has the jobs that have no receipt, with no slurmdbd",
          &trace_},
         {"--before", "DATE", "refund: the latest job with that id that was submitted before this",
          &before_},
         {"--from", "DATE", "receipts: of runs that ended then or later", &from_},
         {"--to", "DATE", "receipts: of runs that began before then", &to_},
         {"--qos", "", "rebuild: the counters of each QOS too", &rebuild_.qos},
         {"--force", "", "rebuild: ask slurmdbd also for the days that have receipts",
          &rebuild_.force},
         {"--reason", "TEXT", "Why, for the log", &reason_},
         {"-i,--immediate", "", "Do not ask first", &immediate_},
         {"--dry-run", "", "Only show what would change", &dry_run_}},
        "  spolicy usage receipts -A bio --from 2026-03-01\n"
        "  spolicy usage adjust --account bio --hours -500 --reason 'node failure'\n"
        "  spolicy usage refund 1234 1240 --reason 'node failure'\n"
        "  spolicy usage rebuild --reason 'new billing weights'\n"
        "  spolicy usage log"};
  }

  Status run(const Invocation& call) override {
    if (const std::string mistake = mistake_in(call); !mistake.empty())
      return call.fail(mistake, Status::kBadCall);
    std::optional<Time> before;
    ReceiptFilter filter{arguments_, adjustment_.account, adjustment_.user};
    for (const auto& [name, text, time] : {std::tuple{"--before", before_, &before},
                                           {"--from", from_, &filter.from},
                                           {"--to", to_, &filter.to}}) {
      if (text.empty()) continue;
      const auto parsed = parse_date_option(name, text);
      if (!parsed) return call.fail(parsed.error(), Status::kBadCall);
      *time = *parsed;
    }
    return action_ == "log" || action_ == "receipts" ? show(call, filter) : change(call, before);
  }

 private:
  [[nodiscard]] std::string trace_path() const {
    return action_ == "rebuild" && !arguments_.empty() ? arguments_[0] : trace_;
  }

  [[nodiscard]] Status show(const Invocation& call, const ReceiptFilter& filter) const {
    constexpr unsigned kPatience = 5;
    const auto view =
        call.conf.empty()
            ? read_live(filter.account.empty() ? Detail::kSettings : Detail::kShares, kPatience)
            : failure("");
    auto saved = read_usage(view ? &*view : nullptr, call.conf, action_ == "receipts");
    if (!saved) return call.fail(saved.error());
    if (action_ == "log") {
      print_usage_log(saved->usage.log, call);
      return Status::kFine;
    }
    std::vector<Association> accounts;
    for (std::size_t at = 0; view && at < view->associations.size(); ++at) {
      accounts.push_back(view->associations[at].association);
    }
    ReceiptPrinter printer(call);
    const auto damage =
        for_each_receipt(saved->folder, saved->usage, accounts, filter,
                         [&](const Receipt& run, const UsageEntry* refund, bool ended) {
                           if (ended) printer.add(run, refund != nullptr);
                         });
    const auto printed =
        damage.and_then([&](const auto& warnings) { return printer.print(warnings); });
    return printed ? Status::kFine : call.fail(printed.error());
  }

  Status change(const Invocation& call, std::optional<Time> before) {
    auto view = read_live(Detail::kShares);
    if (!view)
      return call.fail(view.error() +
                       ". Usage can be changed only while slurmctld is up; nothing was changed");
    auto exchange = UsageExchange::open(*view);
    if (!exchange) return call.fail(exchange.error());
    const auto trace =
        trace_path().empty() ? Trace() : read_recorded_trace(trace_path(), view->conf.cluster_name);
    if (!trace) return call.fail(trace.error());
    auto saved = exchange->fresh_state(action_ == "rebuild" && !dry_run_ ? UsageRequest::kHold
                                                                         : UsageRequest::kSave);
    if (!saved) return call.fail(saved.error());
    const LiveComparison cluster(std::move(*view),
                                 [](const SlurmConf& running) { return running; });
    auto books = books_of(cluster, std::move(*saved));
    if (!books) return call.fail(books.error());

    const std::string id = new_request_id();
    const TresNames& tres = books->books().tres();
    const auto records = open_job_records(tres);
    JournalDrafts drafts(cluster.view().conf.state_save_location, id, tres);
    books->records = records.get();
    if (!trace_path().empty()) books->trace = &*trace;
    if (!dry_run_ && books->context.policy->parameters().keep_receipts != 0)
      books->drafts = &drafts;
    rebuild_.ledger = adjustment_.ledger;
    auto change = action_ == "adjust"   ? adjust_usage(*books, adjustment_)
                  : action_ == "refund" ? refund_jobs(*books, arguments_, before)
                                        : rebuild_usage(*books, rebuild_);
    if (!change) return call.fail(change.error());
    if (const auto written = drafts.finish(); !written) return call.fail(written.error());
    if (action_ == "adjust")
      std::ranges::copy(budget_hints(cluster.view(), adjustment_),
                        std::back_inserter(change->warnings));
    change->request.entry.id = id;
    return offer(call, *exchange, *books, std::move(*change), drafts);
  }

  [[nodiscard]] std::string mistake_in(const Invocation& call) const {
    const std::vector<std::string> actions{"receipts", "adjust", "refund", "rebuild", "log"};
    if (std::ranges::count(actions, action_) == 0)
      return quote(action_) + " is not one of " + join(actions) + suggestion(action_, actions);
    const bool reads = action_ == "log" || action_ == "receipts";
    if (!call.overrides.empty() || (!call.conf.empty() && !reads)) {
      return "usage works under the settings in force; reconfigure first, or try them with whatif "
             "--reprice";
    }
    const Adjustment& a = adjustment_;
    if (action_ != "adjust" && action_ != "receipts" && !(a.account + a.user).empty())
      return "--account and --user go with adjust and receipts";
    if (action_ != "adjust" && (!a.tres.empty() || a.hours != 0))
      return "--hours and --tres go with adjust";
    if (action_ != "receipts" && !(from_ + to_).empty()) return "--from and --to go with receipts";
    if (action_ != "adjust" && action_ != "rebuild" && !a.ledger.empty())
      return "--ledger goes with adjust and rebuild";
    if (action_ != "refund" && !(trace_ + before_).empty())
      return "--trace and --before go with refund";
    if (action_ != "rebuild" && (rebuild_.qos || rebuild_.force))
      return "--qos and --force go with rebuild";
    if (action_ == "refund" && arguments_.empty()) return "name the jobs to refund";
    if (action_ == "rebuild" && arguments_.size() > 1) return "rebuild takes one trace at most";
    if ((action_ == "adjust" || action_ == "log") && !arguments_.empty())
      return action_ + " takes no " + quote(arguments_[0]);
    if (reads) return "";
    if (action_ == "adjust" && a.hours == 0)
      return "say how many hours, with --hours; below 0 gives them back";
    constexpr std::size_t kLongestReason = 1000;
    if (reason_.size() > kLongestReason)
      return fmt::format("--reason is over the limit of {} bytes", kLongestReason);
    if (trim(reason_).empty() && !dry_run_) return "say why, with --reason; it goes in the log";
    return trace_path() == "-" && !immediate_ && !dry_run_
               ? "a trace on standard input needs -i or --dry-run"
               : "";
  }

  static bool is_confirmed() {
    std::fflush(stdout);
    std::cerr << "Make this change? (y/N) ";
    std::string answer;
    std::getline(std::cin, answer);
    return lower(trim(answer)) == "y" || lower(trim(answer)) == "yes";
  }

  Status offer(const Invocation& call, UsageExchange& exchange, const UsageBooks& books,
               UsageChange change, JournalDrafts& drafts) const {
    const char* through_sudo = std::getenv("SUDO_USER");
    change.request.purpose = UsageRequest::kChange;
    UsageEntry& entry = change.request.entry;
    entry.time = books.books().controller_time();
    entry.by = user_name(getuid()) +
               (through_sudo != nullptr ? " (sudo by " + std::string(through_sudo) + ")" : "");
    entry.reason = reason_;
    UsageOutcome outcome{"", change.tres, moved_usage(books, change), change.warnings};
    if (action_ == "refund" && outcome.moved.empty()) {
      outcome.warnings.emplace_back(
          "this refund moves nothing: the usage of those runs has been reset, cleared or given "
          "back, "
          "or has decayed");
    }
    const bool asks = !dry_run_ && !immediate_;
    if (!call.json || asks) print_usage_preview(outcome, call);
    Status status = Status::kFine;
    if (asks && !is_confirmed()) {
      status = Status::kBadInput;
    } else if (!dry_run_) {
      outcome.id = entry.id;
      const auto done = exchange.submit(std::move(change.request));
      if (done || exchange.may_yet_apply()) drafts.keep();
      if (!done) return call.fail(done.error());
    }
    print_usage_outcome(outcome, call);
    return status;
  }

  std::string action_;
  std::vector<std::string> arguments_;
  Adjustment adjustment_;
  RebuildOptions rebuild_;
  std::string trace_;
  std::string before_;
  std::string from_;
  std::string to_;
  std::string reason_;
  bool immediate_ = false;
  bool dry_run_ = false;
};

}  // namespace

std::unique_ptr<Command> make_usage() { return std::make_unique<UsageCommand>(); }

}  // namespace priority

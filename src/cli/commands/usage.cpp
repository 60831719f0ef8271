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

namespace priority::cli {
namespace {

class UsageCommand : public Command {
 public:
  Syntax syntax() override {
    const Option account{"-A,--account", "NAME", "This account, and all below it",
                         &adjustment_.account};
    const Option user{"-u,--user", "NAME", "Only this user", &adjustment_.user};
    const Option conf{"--conf", "FILE", "The slurm.conf that names StateSaveLocation", &conf_};
    const auto changing = [&](std::vector<Option> options) {
      options.push_back({"--reason", "TEXT", "Why, for the log", &reason_});
      options.push_back({"-i,--immediate", "", "Do not ask first", &immediate_});
      options.push_back({"--dry-run", "", "Only show what would change", &dry_run_});
      return options;
    };
    Syntax all{
        "usage", "See what jobs paid, give hours back, or price the past anew", {}, "", false};
    all.actions = {
        {"receipts",
         "List what each run paid",
         {{"JOB", "", "Only these jobs", &jobs_},
          account,
          user,
          {"--from", "DATE", "Only runs that ended then or later", &from_},
          {"--to", "DATE", "Only runs that began before then", &to_},
          conf},
         "  spolicy usage receipts -A bio --from 2026-03-01\n",
         false},
        {"adjust", "Give hours back, or charge more",
         changing({account,
                   user,
                   {"--hours", "N", "Billing-hours to add; below 0 gives them back",
                    &adjustment_.hours, true},
                   {"--tres", "NAME", "Move this TRES's counter instead, such as cpu",
                    &adjustment_.tres},
                   {"--ledger", "NAME", "Move this named ledger instead", &adjustment_.ledger}}),
         "  spolicy usage adjust --account bio --hours -500 --reason 'node failure'\n", false},
        {"refund", "Take back what is left of what jobs paid",
         changing({{"JOB", "", "The jobs, such as 1234 or 1234_7", &jobs_, true},
                   {"--before", "DATE",
                    "Take the latest job with that id that was submitted before this", &before_},
                   {"--trace", "FILE", "Has jobs with no receipt that slurmdbd lacks", &trace_}}),
         "  spolicy usage refund 1234 1240 --reason 'node failure'\n", false},
        {"rebuild", "Price the past under the settings in force",
         changing({{"TRACE", "", "Has jobs with no receipt that slurmdbd lacks", &trace_},
                   {"--ledger", "NAME", "Only this named ledger", &rebuild_.ledger},
                   {"--qos", "", "The counters of each QOS too", &rebuild_.qos},
                   {"--force", "", "Ask slurmdbd also for the days that have receipts",
                    &rebuild_.force}}),
         "  spolicy usage rebuild --reason 'new billing weights'\n", false},
        {"log", "List the changes that were made", {conf}, "  spolicy usage log\n", false}};
    for (const Syntax& action : all.actions) all.examples += action.examples;
    return all;
  }

  Status run(const Invocation& call) override {
    const bool reads = call.action == "log" || call.action == "receipts";
    if (const std::string mistake = reads ? "" : find_mistake(); !mistake.empty())
      return call.fail(mistake, Status::kBadCall);
    adjustment_.ledger = lower(adjustment_.ledger);
    rebuild_.ledger = lower(rebuild_.ledger);
    // sacct takes its ids with commas.
    for (const std::string& list : std::exchange(jobs_, {})) {
      const auto ids = split(list, ',');
      if (ids.empty()) jobs_.push_back(list);
      for (const std::string_view id : ids) jobs_.emplace_back(id);
    }
    std::optional<Time> before;
    ReceiptFilter filter{jobs_, adjustment_.account, adjustment_.user};
    for (const auto& [name, text, time] : {std::tuple{"--before", before_, &before},
                                           {"--from", from_, &filter.from},
                                           {"--to", to_, &filter.to}}) {
      if (text.empty()) continue;
      const auto parsed = parse_date_option(name, text);
      if (!parsed) return call.fail(parsed.error(), Status::kBadCall);
      *time = *parsed;
    }
    if (filter.from && filter.to && *filter.to <= *filter.from) {
      return call.fail("--to is not after --from; a date is the midnight that begins it",
                       Status::kBadCall);
    }
    return reads ? show(call, filter) : change(call, before);
  }

 private:
  [[nodiscard]] Status show(const Invocation& call, const ReceiptFilter& filter) const {
    constexpr unsigned kPatience = 5;
    const auto view =
        conf_.empty()
            ? read_live(filter.account.empty() ? Detail::kSettings : Detail::kShares, kPatience)
            : failure("");
    auto saved = read_usage(view ? &*view : nullptr, conf_, call.action == "receipts");
    if (!saved) return call.fail(saved.error());
    if (call.action == "log") {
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
        trace_.empty() ? Trace() : read_recorded_trace(trace_, view->conf.cluster_name);
    if (!trace) return call.fail(trace.error());
    auto saved = exchange->fresh_state(call.action == "rebuild" && !dry_run_ ? UsageRequest::kHold
                                                                             : UsageRequest::kSave);
    if (!saved) return call.fail(saved.error());
    const LiveComparison cluster(std::move(*view));
    auto books = books_of(cluster.wanted(), std::move(*saved));
    if (!books) return call.fail(books.error());

    const std::string id = new_request_id();
    const TresNames& tres = books->books().tres();
    const auto records = open_job_records(tres);
    JournalDrafts drafts(cluster.wanted().view.conf.state_save_location, id, tres);
    books->records = records.get();
    if (!trace_.empty()) books->trace = &*trace;
    if (!dry_run_ && books->context.policy->parameters().keep_receipts != 0)
      books->drafts = &drafts;
    auto change = call.action == "adjust"   ? adjust_usage(*books, adjustment_)
                  : call.action == "refund" ? refund_jobs(*books, jobs_, before)
                                            : rebuild_usage(*books, rebuild_);
    if (!change) return call.fail(change.error() + "; nothing was changed");
    if (const auto written = drafts.finish(); !written) return call.fail(written.error());
    if (call.action == "adjust")
      std::ranges::copy(budget_hints(cluster.wanted().view, adjustment_),
                        std::back_inserter(change->warnings));
    if (const std::string edits =
            call.action == "rebuild" ? describe_unapplied(cluster.running().conf) : "";
        !edits.empty()) {
      change->warnings.push_back("this leaves out edits that are not in force: " + edits +
                                 "; run 'scontrol reconfigure' first");
    }
    change->request.entry.id = id;
    return offer(call, *exchange, *books, std::move(*change), drafts);
  }

  [[nodiscard]] std::string find_mistake() const {
    constexpr std::size_t kLongestReason = 1000;
    if (reason_.size() > kLongestReason)
      return fmt::format("--reason is over the limit of {} bytes", kLongestReason);
    if (trim(reason_).empty() && !dry_run_) return "say why, with --reason; it goes in the log";
    return trace_ == "-" && !immediate_ && !dry_run_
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
    if (call.action == "refund" && outcome.moved.empty()) {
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

  std::string conf_;
  std::vector<std::string> jobs_;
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

}  // namespace priority::cli

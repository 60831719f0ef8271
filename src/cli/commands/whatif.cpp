// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/format.h>

#include <algorithm>

#include "analysis/grants/queue_stops.h"
#include "analysis/projection.h"
#include "analysis/queue_moves.h"
#include "analysis/usage/live_books.h"
#include "cli/open_cluster.h"
#include "cli/output/caveats.h"
#include "cli/output/text.h"
#include "cli/output/verify_words.h"
#include "priority/calendar.h"
#include "priority/text.h"
#include "site/files/sacctmgr_dump.h"

namespace priority::cli {
namespace {

std::optional<std::size_t> if_ranked(const QueueMoves& moves, std::size_t count) {
  return moves.ranked() ? std::optional(count) : std::nullopt;
}

void write_moves(const LiveView& view, const QueueMoves& moves, JsonWriter& json) {
  json.array("jobs");
  for (const std::uint32_t row : moves.rows()) {
    const LiveJob& job = view.job_of(row);
    const Placement& place = moves.old().placement(row);
    const RowScore& old = moves.old()[row];
    const RowScore& fresh = moves.fresh()[row];
    json.object().field("job_id", job.job.id).field("job", job.label()).field("user", job.user);
    json.field("account", job.account).field("partition", place.partition->name);
    json.field("qos", place.qos != nullptr ? std::string_view(place.qos->name) : "");
    json.field("priority", old.priority).field("new_priority", fresh.priority);
    json.field("rank", old.rank).field("new_rank", fresh.rank).end();
  }
  json.end();
  for (const auto by : {QueueMoves::By::kUser, QueueMoves::By::kAccount}) {
    const bool users = by == QueueMoves::By::kUser;
    json.array(users ? "users" : "accounts");
    for (const auto& [name, sum] : moves.groups(by)) {
      json.object().field(users ? "user" : "account", name).field("jobs", sum.jobs);
      json.field("up", if_ranked(moves, sum.up)).field("down", if_ranked(moves, sum.down));
      json.field("places", sum.places).field("points", sum.points).end();
    }
    json.end();
  }
}

void write_stops(const LiveView& view, std::span<const StopChange> stops, JsonWriter& json) {
  const auto unless_empty = [](const std::string& text) {
    return text.empty() ? std::nullopt : std::optional(text);
  };
  json.array("stops");
  for (const StopChange& each : stops) {
    const LiveJob& job = view.jobs[each.job];
    json.object().field("job_id", job.job.id).field("job", job.label()).field("user", job.user);
    json.field("account", job.account).field("reason", unless_empty(each.reason));
    json.field("new_reason", unless_empty(each.new_reason)).end();
  }
  json.end();
}

std::string summarize_stops(std::span<const StopChange> stops) {
  const auto count = [&](std::string StopChange::*side) {
    return count_of(std::ranges::count(stops, "", side), "job");
  };
  return count(&StopChange::reason) + " would be stopped, and " + count(&StopChange::new_reason) +
         " let go.";
}

std::string summarize_moves(const QueueMoves& moves) {
  if (moves.rows().empty()) return "No job is waiting for its turn.";
  const Movement& total = moves.total();
  const std::string start = count_of(total.jobs, "waiting job");
  if (!moves.ranked()) return start + " in view; ranks cannot be seen.";
  if (total.up + total.down == 0) return start + "; their order stays the same.";
  return fmt::format("{}; moves up: {}, down: {}.", start, total.up, total.down);
}

// `top` is 0 for all.
template <class Entries, class Add>
void print_top(TextTable& table, const Entries& entries, std::size_t top, const Invocation& call,
               Add add) {
  const std::size_t shown = top == 0 ? entries.size() : std::min(top, entries.size());
  for (std::size_t i = 0; i < shown; ++i) add(entries[i]);
  table.print(call);
  if (shown < entries.size() && call.prose()) {
    print_line(fmt::format("... and {} more; --top 0 shows all.", entries.size() - shown));
  }
}

void print_moved_jobs(const LiveView& view, const QueueMoves& moves, std::size_t top,
                      const Invocation& call) {
  TextTable table({"<JOBID", "<PARTITION", "<USER", "<ACCOUNT", "PRIORITY", "NEW_PRIORITY", "RANK",
                   "NEW_RANK", "PLACES"});
  print_top(table, moves.sorted_rows(), top, call, [&](std::uint32_t row) {
    const LiveJob& job = view.job_of(row);
    const RowScore& old = moves.old()[row];
    const RowScore& fresh = moves.fresh()[row];
    table.add({job.label(), moves.old().placement(row).partition->name, job.user, job.account,
               format_optional(old.priority), format_optional(fresh.priority),
               format_optional(old.rank), format_optional(fresh.rank),
               format_change(moves.of(row).places)});
  });
}

void print_stops(const LiveView& view, std::span<const StopChange> stops, std::size_t top,
                 const Invocation& call) {
  TextTable table({"<JOBID", "<USER", "<ACCOUNT", "<WOULD_BE", "<REASON"});
  print_top(table, stops, top, call, [&](const StopChange& each) {
    const LiveJob& job = view.jobs[each.job];
    const bool freed = each.new_reason.empty();
    const char* stopped = each.reason.empty() ? "stopped" : "still stopped";
    table.add({job.label(), job.user, job.account, freed ? "let go" : stopped,
               (freed ? each.reason : each.new_reason).substr(kStopPrefix.size())});
  });
}

void print_moved_groups(const QueueMoves& moves, bool users, std::size_t top,
                        const Invocation& call) {
  TextTable table({users ? "<USER" : "<ACCOUNT", "JOBS", "UP", "DOWN", "PLACES", "POINTS"});
  const auto groups = moves.groups(users ? QueueMoves::By::kUser : QueueMoves::By::kAccount);
  print_top(table, groups, top, call, [&](const auto& entry) {
    const Movement& sum = entry.second;
    table.add({std::string(entry.first), std::to_string(sum.jobs),
               format_optional(if_ranked(moves, sum.up)),
               format_optional(if_ranked(moves, sum.down)), format_change(sum.places),
               format_change(sum.points)});
  });
}

class Whatif : public Command {
 public:
  Syntax syntax() override {
    return {
        "whatif",
        "Show who would move in the live queue under other settings; changes nothing",
        {{"--after", "DURATION", "Look this far ahead, such as 12h, with no job starting", &after_},
         {"--shares", "FILE", "Try the shares in this 'sacctmgr dump'", &shares_},
         {"--reprice", "", "Price past usage anew, as 'usage rebuild' would", &reprice_},
         {"--history", "TRACE", "The same, with the jobs of this trace that have no receipt",
          &history_},
         {"--by", "job|user|account|stop", "Print only this table", &by_},
         {"--top", "N", "Rows in each table; 0 for all (default 20, or all with -n or -P)", &top_}},
        "  spolicy whatif --set PriorityWeightAge=5000\n"
        "  spolicy whatif --conf new.conf --by account\n"
        "  spolicy whatif --set 'PartitionName=short PriorityJobFactor=10'\n"
        "  spolicy whatif --shares lab.cfg\n"
        "  spolicy whatif --reprice --set PriorityDecayHalfLife=14-0\n"
        "  spolicy whatif --after 2d"};
  }

  Status run(const Invocation& call) override {
    const Result<Time> later = after_.empty() ? 0 : parse_duration(after_);
    if (!later) return call.fail("--after: " + later.error(), Status::kBadCall);
    if (top_ < 0 && top_ != kTopUnset) return call.fail("--top is below 0", Status::kBadCall);
    const auto comparison = open_cluster(call, Detail::kPriorities);
    if (!comparison) return Status::kBadInput;
    const Setup& setup = comparison->wanted();
    if (!shares_.empty()) {
      const auto tried = open_bytes(shares_)
                             .and_then(site::read_sacctmgr_dump)
                             .and_then([&](const Accounting& dump) {
                               return comparison->try_shares(dump.associations);
                             });
      if (!tried) return call.fail("--shares: " + tried.error());
    }
    if (reprice_ || !history_.empty()) {
      const SlurmConf& conf = setup.view.conf;
      const auto records = open_job_records(conf.tres);
      const auto tried =
          history_.empty()
              ? comparison->try_rebuild(records.get(), nullptr)
              : read_recorded_trace(history_, conf.cluster_name).and_then([&](const Trace& trace) {
                  return comparison->try_rebuild(records.get(), &trace);
                });
      if (!tried)
        return call.fail((history_.empty() ? "--reprice: " : "--history: ") + tried.error());
    }
    if (const auto setting = setup.rewrites_history()) {
      return call.fail("a change of " + *setting + " changes how past usage counts, which the " +
                       "live queue cannot show; price it anew with --reprice, or try it "
                       "with 'spolicy simulate'");
    }
    Caveats caveats = setup.caveats(true);
    if (*later > 0) {
      caveats.add_note("in these " + format_span(static_cast<double>(*later)) +
                       " no job starts or arrives, and running jobs go on to their time limits");
      add_window_caveat(setup, caveats);
    } else if (setup.changes.empty() && !setup.rebuilt) {
      caveats.add_note(
          "no setting differs from the controller's; give --set, --conf, --shares, --reprice or "
          "--after");
    }
    if (const std::string edits = setup.changes.empty() && call.conf.empty()
                                      ? describe_unapplied(setup.running.conf)
                                      : "";
        !edits.empty()) {
      caveats.add_alert("this leaves out edits that are not in force: " + edits +
                        "; to try them, give slurm.conf with --conf");
    }
    alert_unless_sprio_agrees(setup, read_again, {}, caveats);
    const QueueMoves moves(setup, *later);
    const auto stops = changed_stops(setup, moves.old(), moves.fresh(), caveats);
    if (call.json) {
      JsonWriter json;
      json.object().field("time", setup.view.now).field("after", *later).array("changes");
      for (const SettingChange& change : setup.changes) {
        json.object().field("setting", change.setting).field("from", change.from);
        json.field("to", change.to).end();
      }
      write_moves(setup.view, moves, json.end());
      write_stops(setup.view, stops, json);
      write_caveats(caveats, json);
      json.print();
    } else {
      print_alerts(caveats, call);
      print(setup, moves, stops, call);
      print_caveats(caveats, call);
    }
    return Status::kFine;
  }

 private:
  static constexpr std::int64_t kTopUnset = INT64_MIN;

  void print(const Setup& setup, const QueueMoves& moves, std::span<const StopChange> stops,
             const Invocation& call) const {
    const auto top = static_cast<std::size_t>(top_ != kTopUnset ? top_ : (call.prose() ? 20 : 0));
    if (call.prose()) {
      const auto shown = [](const std::string& value) { return value.empty() ? "(none)" : value; };
      for (const SettingChange& change : setup.changes) {
        print_line(change.setting + ": " + shown(change.from) + " -> " + shown(change.to));
      }
      print_line(summarize_moves(moves), Style::kBold);
      if (!stops.empty()) print_line(summarize_stops(stops), Style::kBold);
    }
    if (by_ == "stop" || (by_.empty() && call.prose() && !stops.empty())) {
      if (call.prose()) print_line();
      print_stops(setup.view, stops, top, call);
    }
    if (call.prose() && moves.rows().empty()) return;
    for (const std::string_view table : {"job", "user", "account"}) {
      const bool usual =
          call.prose() ? table != "account" || setup.view.conf.has_database() : table == "job";
      if (by_.empty() ? !usual : by_ != table) continue;
      if (call.prose()) print_line();
      table == "job" ? print_moved_jobs(setup.view, moves, top, call)
                     : print_moved_groups(moves, table == "user", top, call);
    }
  }

  std::string after_;
  std::string shares_;
  std::string history_;
  bool reprice_ = false;
  std::string by_;
  std::int64_t top_ = kTopUnset;
};

}  // namespace

std::unique_ptr<Command> make_whatif() { return std::make_unique<Whatif>(); }

}  // namespace priority::cli

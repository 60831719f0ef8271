// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/projection.h"
#include "analysis/ranked_queue.h"
#include "cli/open_cluster.h"
#include "cli/output/caveats.h"
#include "cli/output/text.h"
#include "priority/calendar.h"
#include "priority/text.h"

namespace priority {
namespace {

// How a row, or all the rows of a user or an account, fare.
struct Movement {
  std::size_t jobs = 0;
  std::size_t up = 0;
  std::size_t down = 0;
  std::optional<std::int64_t> places = 0;  // gained
  std::optional<std::int64_t> points = 0;

  static Movement of(const RowScore& old, const RowScore& fresh) {
    Movement one{1, 0, 0, std::nullopt, std::nullopt};
    if (old.priority && fresh.priority) one.points = std::int64_t{*fresh.priority} - *old.priority;
    if (old.rank && fresh.rank) one.places = std::int64_t{*old.rank} - *fresh.rank;
    one.up = one.places.value_or(0) > 0 ? 1 : 0;
    one.down = one.places.value_or(0) < 0 ? 1 : 0;
    return one;
  }

  void add(const Movement& other, bool new_job) {
    jobs += new_job ? 1 : 0;
    up += other.up;
    down += other.down;
    if (places) places = *places + other.places.value_or(0);
    points = points && other.points ? std::optional(*points + *other.points) : std::nullopt;
  }

  [[nodiscard]] std::pair<std::int64_t, std::int64_t> size() const {
    return {std::abs(places.value_or(0)), std::abs(points.value_or(0))};
  }
};

std::string with_sign(const std::optional<std::int64_t>& change) {
  if (!change) return "";
  return (*change > 0 ? "+" : "") + std::to_string(*change);
}

class WhatifReport {
 public:
  using Groups = std::vector<std::pair<std::string_view, Movement>>;

  WhatifReport(const LiveComparison& situation, Time later)
      : view_(situation.view()),
        old_(situation, situation.running(), RankedQueue::Source::kComputed),
        new_(situation, situation.wanted(), RankedQueue::Source::kComputed, later),
        ranked_(!old_.order().empty() && !new_.order().empty()) {
    for (std::uint32_t row = 0; row < view_.rows.size(); ++row) {
      if (!old_[row].ready && !new_[row].ready) continue;
      total_.add(movement(row), rows_.empty() || &job_of(rows_.back()) != &job_of(row));
      rows_.push_back(row);
    }
  }

  void write(JsonWriter& json) const {
    json.array("jobs");
    for (const std::uint32_t row : rows_) {
      const LiveJob& job = job_of(row);
      const Placement& place = old_.placement(row);
      json.object().field("job_id", job.job.id).field("job", job.label()).field("user", job.user);
      json.field("account", job.account).field("partition", place.partition->name);
      json.field("qos", place.qos != nullptr ? std::string_view(place.qos->name) : "");
      json.field("priority", old_[row].priority).field("new_priority", new_[row].priority);
      json.field("rank", old_[row].rank).field("new_rank", new_[row].rank).end();
    }
    json.end();
    for (const bool users : {true, false}) {
      json.array(users ? "users" : "accounts");
      for (const auto& [name, sum] : groups(users)) {
        json.object().field(users ? "user" : "account", name).field("jobs", sum.jobs);
        json.field("up", if_ranked(sum.up)).field("down", if_ranked(sum.down));
        json.field("places", sum.places).field("points", sum.points).end();
      }
      json.end();
    }
  }

  [[nodiscard]] std::string summary() const {
    if (rows_.empty()) return "No job is waiting for its turn.";
    const std::string start = count_of(total_.jobs, "waiting job");
    if (!ranked_) return start + " in view; ranks cannot be seen.";
    if (total_.up + total_.down == 0) return start + "; their order stays the same.";
    return fmt::format("{}; moves up: {}, down: {}.", start, total_.up, total_.down);
  }

  [[nodiscard]] bool empty() const { return rows_.empty(); }

  // `top` is 0 for all. The biggest moves come first.
  void print_jobs(std::size_t top, const Invocation& call) const {
    std::vector<std::pair<std::pair<std::int64_t, std::int64_t>, std::uint32_t>> sizes;
    sizes.reserve(rows_.size());
    for (const std::uint32_t row : rows_) sizes.emplace_back(movement(row).size(), row);
    std::stable_sort(sizes.begin(), sizes.end(), [](auto a, auto b) { return a.first > b.first; });
    TextTable table({"<JOBID", "<PARTITION", "<USER", "<ACCOUNT", "PRIORITY", "NEW_PRIORITY",
                     "RANK", "NEW_RANK", "PLACES"});
    print_first(table, sizes, top, call, [&](const auto& entry) {
      const std::uint32_t row = entry.second;
      const LiveJob& job = job_of(row);
      table.add({job.label(), old_.placement(row).partition->name, job.user, job.account,
                 format_optional(old_[row].priority), format_optional(new_[row].priority),
                 format_optional(old_[row].rank), format_optional(new_[row].rank),
                 with_sign(movement(row).places)});
    });
  }

  void print_groups(bool users, std::size_t top, const Invocation& call) const {
    TextTable table({users ? "<USER" : "<ACCOUNT", "JOBS", "UP", "DOWN", "PLACES", "POINTS"});
    print_first(table, groups(users), top, call, [&](const auto& entry) {
      const Movement& sum = entry.second;
      table.add({std::string(entry.first), std::to_string(sum.jobs),
                 format_optional(if_ranked(sum.up)), format_optional(if_ranked(sum.down)),
                 with_sign(sum.places), with_sign(sum.points)});
    });
  }

 private:
  template <class Entries, class Add>
  static void print_first(TextTable& table, const Entries& entries, std::size_t top,
                          const Invocation& call, Add add) {
    const std::size_t shown = top == 0 ? entries.size() : std::min(top, entries.size());
    for (std::size_t i = 0; i < shown; ++i) add(entries[i]);
    table.print(call);
    if (shown < entries.size() && call.prose()) {
      print_line(fmt::format("... and {} more; --top 0 shows all.", entries.size() - shown));
    }
  }

  [[nodiscard]] const LiveJob& job_of(std::uint32_t row) const {
    return view_.jobs[view_.rows[row].job];
  }
  [[nodiscard]] Movement movement(std::uint32_t row) const {
    return Movement::of(old_[row], new_[row]);
  }
  [[nodiscard]] std::optional<std::size_t> if_ranked(std::size_t count) const {
    return ranked_ ? std::optional(count) : std::nullopt;
  }

  [[nodiscard]] Groups groups(bool users) const {
    std::map<std::string_view, Movement> sums;
    const LiveJob* last = nullptr;
    for (const std::uint32_t row : rows_) {
      const LiveJob& job = job_of(row);
      Movement& sum = sums[users ? job.user : job.account];
      if (!ranked_) sum.places.reset();
      sum.add(movement(row), std::exchange(last, &job) != &job);
    }
    Groups sorted(sums.begin(), sums.end());
    std::stable_sort(sorted.begin(), sorted.end(), [](const auto& a, const auto& b) {
      return a.second.size() > b.second.size();
    });
    return sorted;
  }

  const LiveView& view_;
  RankedQueue old_;
  RankedQueue new_;
  bool ranked_;
  std::vector<std::uint32_t> rows_;
  Movement total_;
};

class Whatif : public Command {
 public:
  Syntax syntax() override {
    return {
        "whatif",
        "Show who would move in the live queue under other settings; changes nothing",
        {{"--after", "DURATION", "Look this far ahead, such as 12h, with no job starting", &after_},
         {"--by", "job|user|account", "Print only this table", &by_},
         {"--top", "N", "Rows in each table; 0 for all (default 20, or all with -n or -P)", &top_}},
        "  spolicy whatif --set PriorityWeightAge=5000\n"
        "  spolicy whatif --conf new.conf --by account\n"
        "  spolicy whatif --set 'PartitionName=short PriorityJobFactor=10'\n"
        "  spolicy whatif --after 2d"};
  }

  Status run(const Invocation& call) override {
    const Result<Time> later = after_.empty() ? 0 : parse_duration(after_);
    if (!later) return call.fail("--after: " + later.error(), Status::kBadCall);
    if (!by_.empty() && by_ != "job" && by_ != "user" && by_ != "account") {
      return call.fail("--by: " + quote(by_) + " is not job, user or account", Status::kBadCall);
    }
    if (top_ < 0 && top_ != kTopUnset) return call.fail("--top is below 0", Status::kBadCall);
    const auto situation = open_cluster(call, Detail::kPriorities);
    if (!situation) return Status::kBadInput;
    if (const auto setting = situation->rewrites_history()) {
      return call.fail("a change of " + *setting + " changes how past usage counts, which the " +
                       "live queue cannot show; try it on past jobs with 'spolicy simulate'");
    }
    Caveats caveats = situation->caveats(true);
    if (*later > 0) {
      caveats.add_note("in these " + format_span(static_cast<double>(*later)) +
                       " no job starts or arrives, and running jobs go on to their time limits");
      add_window_caveat(situation->wanted(), caveats);
    } else if (situation->changes().empty()) {
      caveats.add_note("no setting differs from the controller's; give --set, --conf or --after");
    }
    const WhatifReport report(*situation, *later);
    if (call.json) {
      JsonWriter json;
      json.object().field("time", situation->view().now).field("after", *later).array("changes");
      for (const LiveComparison::Change& change : situation->changes()) {
        json.object().field("setting", change.setting).field("from", change.from);
        json.field("to", change.to).end();
      }
      report.write(json.end());
      write_caveats(caveats, json);
      json.print();
    } else {
      print(*situation, report, call);
      print_caveats(caveats, call);
    }
    return Status::kFine;
  }

 private:
  static constexpr std::int64_t kTopUnset = INT64_MIN;

  void print(const LiveComparison& situation, const WhatifReport& report,
             const Invocation& call) const {
    const auto top = static_cast<std::size_t>(top_ != kTopUnset ? top_ : (call.prose() ? 20 : 0));
    if (call.prose()) {
      const auto shown = [](const std::string& value) { return value.empty() ? "(none)" : value; };
      for (const LiveComparison::Change& change : situation.changes()) {
        print_line(change.setting + ": " + shown(change.from) + " -> " + shown(change.to));
      }
      print_line(report.summary(), Style::kBold);
      if (report.empty()) return;
    }
    for (const std::string_view table : {"job", "user", "account"}) {
      const bool usual = call.prose() ? table != "account" || situation.view().conf.has_database()
                                      : table == "job";
      if (by_.empty() ? !usual : by_ != table) continue;
      if (call.prose()) print_line();
      table == "job" ? report.print_jobs(top, call)
                     : report.print_groups(table == "user", top, call);
    }
  }

  std::string after_;
  std::string by_;
  std::int64_t top_ = kTopUnset;
};

}  // namespace

std::unique_ptr<Command> make_whatif() { return std::make_unique<Whatif>(); }

}  // namespace priority

// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/delivery/delivery.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <unordered_map>

#include "analysis/delivery/prices.h"
#include "core/statistics.h"
#include "io/format.h"
#include "io/trace/trace_builder.h"
#include "priority/text.h"

namespace priority::inline analysis {
namespace {

constexpr double kDeliveredHour = 3600;  // seconds
constexpr Time kShortestPause = 60;      // a shorter one may be rounding

RealWaits summarize_real_waits(std::vector<double>& waits) {
  if (waits.empty()) return {};
  const double sum = std::accumulate(waits.begin(), waits.end(), 0.0);
  return {waits.size(), sum / static_cast<double>(waits.size()), quantile(waits, 0.5),
          quantile(waits, 0.95)};
}

// What one recipient got.
struct Delivered {
  std::size_t jobs = 0;
  double seconds = 0;
  double refunded = 0;
  std::vector<double> waits;
  std::vector<double> history;

  void include(const Delivered& part) {
    jobs += part.jobs;
    seconds += part.seconds;
    refunded += part.refunded;
    waits.insert(waits.end(), part.waits.begin(), part.waits.end());
    history.resize(std::max(history.size(), part.history.size()));
    for (std::size_t step = 0; step < part.history.size(); ++step) {
      history[step] += part.history[step];
    }
  }

  DeliveryRow as_row(const std::string& name, double all_seconds) && {
    DeliveryRow row;
    row.name = name;
    row.jobs = jobs;
    row.hours = seconds / kDeliveredHour;
    row.refunded = refunded / kDeliveredHour;
    row.usage = all_seconds > 0 ? seconds / all_seconds : 0;
    std::vector<double> own = std::move(waits);
    row.waits = summarize_real_waits(own);
    row.history = std::move(history);
    for (double& each : row.history) each /= kDeliveredHour;
    return row;
  }
};

class DeliveryMeter {
 public:
  DeliveryMeter(const SitePast& past, const PastPrices& prices, bool with_history, Delivery& result)
      : past_(past),
        prices_(prices),
        with_history_(with_history),
        result_(result),
        recipients_(find_recipients(past, result.by)),
        delivered_(recipients_.all.size()) {}

  void run() && {
    std::size_t at = 0;
    for (const auto* list : {&past_.trace.jobs, &past_.trace.running}) {
      for (const TraceJob& job : *list) add_run(job, delivered_[recipients_.of_job[at++]]);
    }
    list_rows(add_up());
    if (past_.grants) add_grants(*past_.grants);
    for (auto& [top, waits] : waits_by_size_) {
      result_.sizes.push_back({top / 4 + 1, top, summarize_real_waits(waits)});
    }
    result_.shares_assumed = recipients_.shares_assumed;
    write_notes();
  }

 private:
  // A job that was requeued, preempted or resized has several runs, which come in order. It counts
  // once, and has waited until the first.
  void add_run(const TraceJob& job, Delivered& got) {
    const ReportPeriod& period = result_.period;
    const Time start = start_of_run(job);
    const SitePast::Payment paid =
        past_.payments.empty() ? SitePast::Payment() : past_.payments[job.line];
    const Time anchor = past_.grants ? paid.run_start : start;
    const bool starts_inside = anchor >= period.from && anchor < period.until;
    const Time begin = past_.grants ? start : std::max(start, period.from);
    const Time end = past_.grants ? start + (starts_inside ? job.run : 0)
                                  : std::min(start + job.run, period.until);
    const bool inside = starts_inside || begin < end;

    const auto earlier = interrupted_.extract(job.id);
    const bool counted = earlier && earlier.mapped();
    if (job.ending != TraceJob::Ending::kOther) interrupted_.emplace(job.id, counted || inside);
    const auto spans = [&](Time edge) {
      return start < edge && edge < start + job.run + job.paused;
    };
    if (job.paused > kShortestPause && (spans(period.from) || spans(period.until))) ++split_;
    if (!inside) return;

    const double rate = prices_.rate(job);
    got.jobs += counted ? 0 : 1;
    const auto seconds = static_cast<double>(end - begin);
    got.seconds += rate * seconds;
    if (paid.refunded) got.refunded += paid.rate * seconds;
    if (with_history_ && past_.grants) {
      const Time moment = std::clamp(anchor, period.edges.front(), period.edges.back() - 1);
      add_history(moment, moment + 1, rate * seconds, got.history);
    } else if (with_history_) {
      add_history(begin, end, rate, got.history);
    }
    if (prices_.works_out(job)) {
      unpriced_ += counted ? 0 : 1;
    } else if (rate == 0 && !counted) {
      ++unbilled_;
    }
    unstarted_ += job.start == 0 && !counted ? 1 : 0;
    if (!starts_inside || earlier || job.start == 0) return;
    const auto wait = static_cast<double>(job.start - job.eligible);
    const auto cpus = static_cast<std::int64_t>(past_.trace.resources[job.allocated][kCpu]);
    got.waits.push_back(wait);
    waits_by_size_[top_of_size_class(cpus)].push_back(wait);
  }

  void add_history(Time begin, Time end, double rate, std::vector<double>& history) const {
    const std::vector<Time>& edges = result_.period.edges;
    history.resize(edges.size() - 1);
    for (auto next = std::upper_bound(edges.begin(), edges.end(), begin); begin < end; ++next) {
      history[next - edges.begin() - 1] += rate * static_cast<double>(std::min(end, *next) - begin);
      begin = *next;
    }
  }

  // A row for each recipient, in their order.
  std::vector<DeliveryRow> add_up() {
    double all_seconds = 0;
    for (const Delivered& each : delivered_) all_seconds += each.seconds;
    Delivered total;
    std::vector<DeliveryRow> rows(delivered_.size());
    for (std::size_t at = rows.size(); at-- > 0;) {
      const Recipients::One& who = recipients_.all[at];
      (who.parent == kNoIndex ? total : delivered_[who.parent]).include(delivered_[at]);
      rows[at] = std::move(delivered_[at]).as_row(who.name, all_seconds);
      rows[at].shares = who.shares;
    }
    all_seconds = total.seconds;
    result_.total = std::move(total).as_row("total", all_seconds);
    return rows;
  }

  void list_rows(std::vector<DeliveryRow> rows) {
    const auto& all = recipients_.all;
    std::vector<std::uint32_t> lightest_first(rows.size());
    std::iota(lightest_first.begin(), lightest_first.end(), 0);
    std::sort(lightest_first.begin(), lightest_first.end(), [&](auto a, auto b) {
      return std::tie(rows[a].hours, all[b].name) < std::tie(rows[b].hours, all[a].name);
    });
    std::vector<std::vector<std::uint32_t>> below(rows.size());
    std::vector<std::uint32_t> to_list;
    for (const std::uint32_t at : lightest_first) {
      if (rows[at].jobs > 0 || rows[at].hours > 0 || all[at].listed_when_idle) {
        (all[at].parent == kNoIndex ? to_list : below[all[at].parent]).push_back(at);
      } else if (all[at].name == "root" && all[at].shares >= 0.0005) {
        recipients_.notes.push_back(
            fmt::format("root ran no jobs and has no row, but holds {:.1f}% of the shares",
                        100 * all[at].shares));
      }
    }
    while (!to_list.empty()) {
      const std::uint32_t at = to_list.back();
      to_list.pop_back();
      for (const std::uint32_t child : below[at]) {
        rows[child].parent = all[at].name;
        rows[child].depth = rows[at].depth + 1;
        to_list.push_back(child);
      }
      result_.rows.push_back(std::move(rows[at]));
    }
  }

  void add_grants(const GrantBalances& balances) {
    std::set<std::string> accounts{past_.account};
    for (const Association& each : past_.accounting.associations) {
      if (each.parent != kNoParent) accounts.insert(lower(each.account));
    }
    const Day first = day_of(result_.period.from);
    const Day last = day_of(result_.period.until - 1);
    std::map<std::string, double> granted;  // by the name of the row that holds them
    for (const GrantBalance& each : balances.all) {
      if (!past_.account.empty() && !accounts.contains(each.account)) continue;
      for (const GrantPeriod& grant : each.grants) {
        if (grant.end < first || grant.start > last) continue;
        result_.grants.push_back({each.account, each.user, grant});
        if (result_.by != (each.user.empty() ? ReportBy::kAccount : ReportBy::kUser)) continue;
        granted[lower(each.user.empty() ? each.account : each.user)] +=
            grant.granted / kDeliveredHour;
      }
    }
    for (DeliveryRow& row : result_.rows) {
      if (const auto found = granted.find(lower(row.name)); found != granted.end())
        row.granted = found->second;
    }
  }

  void write_notes() {
    auto& notes = result_.notes;
    if (result_.shares_assumed) {
      notes.emplace_back(
          "no shares were given, so equal shares are assumed; see --shares, whose listing needs "
          "the column Share or RawShares");
    }
    for (const auto& more : {result_.period.notes, recipients_.notes, past_.notes}) {
      notes.insert(notes.end(), more.begin(), more.end());
    }
    if (unpriced_ > 0) {
      notes.push_back(
          fmt::format("the trace recorded no billing{}, so it follows from {}",
                      unpriced_ < result_.total.jobs ? " for " + count_of(unpriced_, "job") : "",
                      prices_.has_weights() ? "TRESBillingWeights" : "the CPUs"));
    }
    if (prices_.tres() == "billing" && past_.ledger.empty() && unbilled_ > 0) {
      notes.push_back(fmt::format("jobs that Slurm billed nothing for: {}", unbilled_));
    }
    if (unstarted_ > 0) {
      notes.push_back(fmt::format(
          "jobs with no recorded start, taken to start at once and left out of the waits: {}",
          unstarted_));
    }
    if (split_ > 0) {
      notes.push_back(
          fmt::format("suspended jobs that reach outside the period, taken to have run first and "
                      "paused last: {}",
                      split_));
    }
    note_skipped();
    notes.insert(notes.end(), past_.trace.notes.begin(), past_.trace.notes.end());
  }

  // The reader counts running jobs as skipped, since they cannot be replayed.
  void note_skipped() {
    for (const Tally::Entry& entry : past_.trace.skipped.entries) {
      const std::uint64_t kept = entry.reason == kStillRunning ? past_.trace.running.size() : 0;
      if (entry.count <= kept) continue;
      result_.notes.push_back(fmt::format("{} of the trace left out: {} (first: {})",
                                          count_of(entry.count - kept, "job"), entry.reason,
                                          entry.first));
    }
  }

  const SitePast& past_;
  const PastPrices& prices_;
  bool with_history_;
  Delivery& result_;
  Recipients recipients_;
  std::vector<Delivered> delivered_;
  std::map<std::int64_t, std::vector<double>> waits_by_size_;
  std::unordered_map<std::string_view, bool> interrupted_;  // by id: whether it has been counted
  std::size_t unpriced_ = 0;
  std::size_t unbilled_ = 0;
  std::size_t unstarted_ = 0;
  std::size_t split_ = 0;
};

}  // namespace

Result<Delivery> measure_delivery(const SitePast& past, const DeliveryQuestion& question) {
  auto period = choose_period(past, question.from, question.until);
  if (!period) return failure(period.error());
  const auto prices = PastPrices::of(past, question.tres);
  if (!prices) return failure(prices.error());
  const bool has_accounts = past.trace.accounts.size() > 1 || !past.accounting.associations.empty();
  Delivery result;
  result.trace_name = past.name;
  result.by = question.by.value_or(has_accounts ? ReportBy::kAccount : ReportBy::kUser);
  result.tres = prices->tres();
  result.ledger = past.ledger;
  result.period = std::move(*period);
  DeliveryMeter(past, *prices, question.with_history, result).run();
  return result;
}

}  // namespace priority::inline analysis

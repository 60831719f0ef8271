// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/projection.h"

#include <algorithm>
#include <limits>

#include "priority/calendar.h"

namespace priority {
namespace {

constexpr Time kNever = std::numeric_limits<Time>::max();

}  // namespace

double steady_seconds(const Policy& policy, Time now) {
  const Settings& settings = policy.settings();
  const Time window = policy.parameters().usage_window;
  // With nothing to end it, what has gathered is taken to be a year's.
  Time span = settings.half_life > 0 ? 64 * settings.half_life : 365 * kDay;
  if (window > 0) span = std::min(span, window);
  if (const auto start = period_start(settings.reset_period, now)) {
    span = std::clamp<Time>(now - *start, 1, span);
  }
  return decayed_seconds(static_cast<double>(-span), 0, 0, static_cast<double>(settings.half_life));
}

void run_until(Run& run, Time end, Time time) {
  run.until = std::min(time, end);
  run.seconds = run.until - run.start;
  if (end < time) run.state = Run::State::kFinished;
}

void add_window_caveat(const Setup& setup, Caveats& caveats) {
  if (!setup.no_history || setup.no_usage) return;
  caveats.add_unseen(
      "when the usage inside the window was made, which is in the state file on the controller; it "
      "is taken as spread evenly");
}

Projection::Projection(const LiveComparison& comparison, const Setup& setup, Pace others,
                       double load, std::string_view user)
    : tree_(&setup.tree()),
      kind_(comparison.holder_kind()),
      start_(comparison.view().now),
      ledger_(comparison.present_ledger(setup)),
      named_(comparison, setup) {
  const LiveView& view = comparison.view();
  const Tree& tree = *tree_;
  const auto pace_at = [&](std::uint32_t at) {
    return !user.empty() && tree[at].user == user ? Pace::kIdle : others;
  };
  std::vector<NamedProjection::Continued> continued;
  for (const LiveJob& job : view.jobs) {
    const std::uint32_t at = tree.find(job.job.association);
    if (job.state != LiveJob::State::kRunning || at == kNoIndex || pace_at(at) == Pace::kSteady) {
      continue;
    }
    const std::uint32_t qos = job.rows > 0 ? view.rows[job.first_row].qos : kNoIndex;
    const double factor = qos != kNoIndex ? view.cluster.qos[qos].usage_factor : 1;
    const bool goes_on = pace_at(at) == Pace::kRunning;
    add_run({{kind_, tree[at].id},
             0,
             0,
             goes_on ? factor * load : factor,
             job.billing,
             std::vector<double>(job.job.tres.begin(), job.job.tres.end())},
            goes_on ? kNever : std::max(job.end, start_));
    if (setup.usage.named.empty()) continue;
    continued.push_back({&job, runs_.back().rate, goes_on ? load : 1, ends_.back()});
    continued.back().rate.usage_factor = factor;
  }
  real_jobs_ = runs_.size();
  named_.add_jobs(continued);
  std::vector<std::uint32_t> steady;
  const double seconds = steady_seconds(setup.policy(), start_);
  const auto& ledgers = setup.policy().ledgers();
  for (std::uint32_t at = 0; at < tree.size(); ++at) {
    if (pace_at(at) != Pace::kSteady) continue;
    steady.push_back(at);
    if (setup.usage.raw[at] <= 0) continue;
    Rate rate{{kind_, tree[at].id}, 0, 0, load, setup.usage.raw[at] / seconds, {}};
    for (std::size_t i = 0; i < ledgers.size(); ++i) {
      rate.tres.resize(view.conf.tres.size());
      rate.tres[ledgers[i]] = setup.usage.ledgers[i][at] / seconds;
    }
    add_run(std::move(rate), kNever);
  }
  named_.add_steady(steady, load);
}

void Projection::add_run(Rate rate, Time end) {
  Run& run = runs_.emplace_back();
  run.job_id = static_cast<std::uint32_t>(runs_.size());
  run.start = start_;
  run.rate = std::move(rate);
  ends_.push_back(end);
}

Usage Projection::advance(Time time) {
  for (std::size_t i = 0; i < runs_.size(); ++i) run_until(runs_[i], ends_[i], time);
  ledger_.advance(runs_, time);
  Usage usage = ledger_.usage(*tree_, kind_);
  // A steady rate is no job.
  for (std::size_t i = real_jobs_; i < runs_.size() && !usage.running_jobs.empty(); ++i) {
    --usage.running_jobs[tree_->find(runs_[i].rate.holder.id)];
  }
  usage.named = named_.advance(time);
  return usage;
}

}  // namespace priority

// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/run_minutes.h"

#include <algorithm>

namespace priority::inline control {
namespace {

// Rounded down, as Slurm does when the job starts.
std::uint64_t scaled(Time seconds, const ObservedRun& sighting) {
  constexpr double kLargest = 1e18;
  const Time limit = Time{sighting.time_limit} * 60;
  const auto within = static_cast<double>(std::clamp<Time>(seconds, 0, limit));
  return static_cast<std::uint64_t>(std::min(within * sighting.run.rate.usage_factor, kLargest));
}

std::uint64_t whole_limit(const ObservedRun& sighting) {
  return scaled(Time{sighting.time_limit} * 60, sighting);
}

std::uint64_t minus(std::uint64_t a, std::uint64_t b) { return a - std::min(a, b); }

}  // namespace

std::uint64_t RunMinutes::taken_back(const Progresses& progresses, const Run& run) {
  const auto found = progresses.find(run.job_id);
  return found != progresses.end() && found->second.start == run.start ? found->second.seconds : 0;
}

void RunMinutes::begin() {
  before_ = std::move(after_);
  after_.clear();
  const std::lock_guard lock(mutex_);
  if (restarted_) before_.clear();
  for (const std::uint32_t id : ended_) before_.erase(id);
  ended_.clear();
  restarted_ = false;
}

void RunMinutes::plan(std::span<const ObservedRun> sightings, const Tree& tree) {
  sums_.clear();
  planned_.clear();
  for (const ObservedRun& sighting : sightings) {
    const Run& run = sighting.run;
    if (run.state == Run::State::kFinished) continue;
    if (!planned_.emplace(run.job_id, &sighting).second) continue;
    after_[run.job_id] = {run.start, scaled(run.seconds, sighting)};
    count(sighting, tree, true);
  }
  published_ = after_;
}

void RunMinutes::count(const ObservedRun& sighting, const Tree& tree, bool add) {
  const Rate& rate = sighting.run.rate;
  const std::uint32_t position = tree.find(rate.holder.id);
  if (position == kNoIndex) return;
  const std::uint64_t used = scaled(sighting.run.seconds, sighting);
  // Unsigned arithmetic wraps, so adding a negated value takes it out again exactly.
  const std::uint64_t sign = add ? 1 : ~std::uint64_t{0};
  const std::uint64_t left = sign * (whole_limit(sighting) - used);
  const std::uint64_t passed = sign * minus(used, taken_back(before_, sighting.run));
  const auto add_to = [&](std::uint64_t key) {
    Sum& sum = sums_[key];
    sum.jobs += static_cast<std::uint32_t>(sign);
    sum.left.resize(std::max(sum.left.size(), rate.tres.size()));
    sum.passed.resize(sum.left.size());
    for (std::size_t i = 0; i < rate.tres.size(); ++i) {
      sum.left[i] += left * static_cast<std::uint64_t>(rate.tres[i]);
      sum.passed[i] += passed * static_cast<std::uint64_t>(rate.tres[i]);
    }
  };
  for (std::uint32_t at = position; at != kNoIndex; at = tree.node(at).parent) {
    add_to(association_key(tree[at].id));
  }
  for (const std::uint32_t qos :
       {rate.qos, rate.partition_qos != rate.qos ? rate.partition_qos : 0}) {
    if (qos == 0) continue;
    add_to(qos_key(qos));
    if (!by_member_) continue;
    add_to(qos_user_key(qos, sighting.uid));
    add_to(qos_account_key(qos, tree[position].account));
  }
}

void RunMinutes::settle(Key key, std::uint32_t jobs, std::span<std::uint64_t> counters) const {
  const auto found = sums_.find(key);
  if (found == sums_.end()) {
    if (jobs == 0) std::ranges::fill(counters, 0);
    return;
  }
  const Sum& sum = found->second;
  for (std::size_t i = 0; i < std::min(counters.size(), sum.left.size()); ++i) {
    counters[i] = sum.jobs == jobs ? sum.left[i] : minus(counters[i], sum.passed[i]);
    if (jobs < sum.jobs) counters[i] = std::max(counters[i], sum.left[i]);
  }
}

bool RunMinutes::publish(const Tree& tree) {
  const std::lock_guard lock(mutex_);
  if (restarted_) return false;
  for (const std::uint32_t id : ended_) {
    if (const auto ended = planned_.extract(id)) count(*ended.mapped(), tree, false);
    published_.erase(id);
  }
  progress_.swap(published_);
  return true;
}

RunMinutes::Remainder RunMinutes::release(const ObservedRun& sighting) {
  const Run& run = sighting.run;
  const std::lock_guard lock(mutex_);
  const std::uint64_t left = minus(whole_limit(sighting), taken_back(progress_, run));
  progress_.erase(run.job_id);
  ended_.push_back(run.job_id);
  return {left, run.rate.tres, trusts_count_};
}

RunMinutes::Remainder RunMinutes::release_trial(const ObservedRun& sighting) {
  const std::lock_guard lock(mutex_);
  trusts_count_ = false;
  return {whole_limit(sighting), sighting.run.rate.tres, false};
}

void RunMinutes::Remainder::take_from(std::uint32_t jobs, std::span<std::uint64_t> counters) const {
  for (std::size_t i = 0; i < std::min(counters.size(), tres.size()); ++i) {
    counters[i] = trusts_count && jobs <= 1
                      ? 0
                      : minus(counters[i], seconds * static_cast<std::uint64_t>(tres[i]));
  }
}

void RunMinutes::restart() {
  const std::lock_guard lock(mutex_);
  progress_.clear();
  restarted_ = true;
}

}  // namespace priority::inline control

// SPDX-License-Identifier: GPL-2.0-or-later
// The main ledger and named ones, with their state file, against a plain second-by-second model.
#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <random>

#include "core/site.h"
#include "io/state/heartbeat.h"
#include "io/state/state_encoder.h"
#include "priority/calendar.h"

namespace priority {
namespace {

using State = Run::State;

class World {
 public:
  explicit World(unsigned seed) : random_(seed) {
    site_.settings.half_life = std::array<Time, 4>{0, 60, 900, 7 * kDay}[seed % 4];
    site_.settings.reset_period = ResetPeriod::kDaily;
    const std::string window = std::to_string(kWindow) + "s";
    const Time half_life = site_.settings.half_life;
    const std::string as_main = "\nreset = daily\nhalf_life = " +
                                (half_life > 0 ? std::to_string(half_life) + "s" : "none");
    site_.policy_file("usage_window = " + window + "\n[ledger recent]" + as_main +
                      "\nwindow = " + window + "\n[ledger split]" + as_main +
                      "\nper = partition\ncharge = 2 * billing * usage_factor");
    for (const char* name : {"a", "b", "c"}) site_.user(name, "root");
    context_ = site_.context();
    now_ = midnight(kNoon) - 700;
    look();
    save();
  }

  void step() {
    const Time half_life = site_.settings.half_life;
    const double left = half_life > 0 ? std::exp2(-1.0 / static_cast<double>(half_life)) : 1;
    const double second =
        half_life > 0 ? (1 - left) * static_cast<double>(half_life) / std::numbers::ln2 : 1;
    ++now_;
    for (auto& seconds : history_) {
      for (double& value : seconds) value *= left;
      seconds.push_back(0);
    }
    for (priority::Run& run : runs_) {
      if (run.state != State::kRunning) continue;
      history_[run.rate.holder.id - 2].back() += run.rate.billing * run.rate.usage_factor * second;
      run.until = now_;
      ++run.seconds;
    }
    if (now_ == midnight(now_)) {
      for (std::size_t user = 0; user < history_.size(); ++user) {
        yesterday_[user] = std::accumulate(history_[user].begin(), history_[user].end(), 0.0);
      }
      history_ = {};
    }

    if (chance(20)) {
      const auto id = static_cast<std::uint32_t>(runs_.size() + 1);
      runs_.push_back(ran(id, 2 + random_() % 3, 1.0 + random_() % 16, now_, now_, false));
      runs_.back().rate.usage_factor = 0.5 * static_cast<double>(random_() % 4);
    }
    for (priority::Run& run : runs_) change(run);
    if (chance(40)) look();
    if (chance(100)) save();
    if (chance(300)) crash();
  }

 private:
  static constexpr Time kWindow = 400;

  bool chance(unsigned one_in) { return random_() % one_in == 0; }

  // Slurm keeps only a job's last run, and that run's last suspension and resize. So that the
  // expected value is exact, each is seen and saved before the next.
  void change(priority::Run& run) {
    if (const auto due = requeues_.find(run.job_id); due != requeues_.end()) {
      if (due->second != now_) return;
      requeues_.erase(due);
      return requeue(run);
    }
    if (run.start == 0 && chance(30)) {
      run.state = State::kRunning;
      run.start = run.until = now_;
      return;
    }
    if (run.state == State::kFinished || !chance(60)) return;
    if (chance(3)) {
      run.state = State::kFinished;
      report(run);
      return;
    }
    look();
    save();
    if (chance(4)) {
      requeues_[run.job_id] = now_ + 1 + static_cast<Time>(random_() % 30);
    } else if (run.state == State::kSuspended) {
      run.state = State::kRunning;
      run.resumed = run.until = now_;
    } else if (chance(2)) {
      run.state = State::kSuspended;
    } else {
      run.resized = now_;
      run.rate.billing /= 2;
      run.rate.tres[kCpu] /= 2;
    }
  }

  // Only a site that enforces limits is told of the end, before Slurm wipes the run's times.
  void requeue(priority::Run& run) {
    run.state = State::kFinished;
    if (chance(2)) report(run);
    run.start = run.seconds = run.resumed = run.resized = 0;
    run.until = run.submitted = now_;
  }

  void report(const priority::Run& run) {
    if (!kept_.books.is_current(now_)) return reported_.push_back(detailed(run));
    kept_.runs.see(kept_.books, run, detailed(run).details);
    kept_.runs.post(kept_.books, {&run.job_id, 1});
  }

  // A job that is requeued may come back in the other partition.
  static DetailedRun detailed(const priority::Run& run) {
    DetailedRun result{run, {}};
    result.details.partition = run.start % 2 == 0 ? "even" : "odd";
    return result;
  }

  void save() {
    UsageState usage{std::move(kept_.books), std::move(kept_.runs), {}, {}};
    const StateEncoder::Save made = encoder_.encode({}, usage, {});
    kept_ = {std::move(usage.books), std::move(usage.runs)};
    encoder_.confirm();
    if (made.kind == StateEncoder::Save::Kind::kWhole) saved_.clear();
    saved_ += made.bytes;
    heartbeat_ = encode_heartbeat(made.vouch, {});
  }

  void crash() {
    const Heartbeat heartbeat = decode_heartbeat(heartbeat_).value();
    SavedState state = decode_state(saved_, &heartbeat.record).value();
    kept_ = {std::move(state.usage.books), std::move(state.usage.runs)};
    reported_.clear();
    encoder_.start_over();
  }

  void look() {
    std::vector<DetailedRun> sightings = std::exchange(reported_, {});
    for (const priority::Run& run : runs_) sightings.push_back(detailed(run));
    kept_.step(context_, sightings, now_);
    kept_.runs.take_receipts();
    const Usage usage = kept_.usage(context_);
    const auto& named = usage.named;
    for (std::uint32_t user = 0; user < history_.size(); ++user) {
      const auto newest = [&](Time seconds) {
        const auto& all = history_[user];
        return std::accumulate(all.end() - std::min<Time>(seconds, std::ssize(all)), all.end(),
                               0.0);
      };
      const double total = newest(now_);
      ASSERT_NEAR(counter(kept_.books, user + 2), total, 1e-8 * (1 + total)) << now_;
      // The usage of all of a named ledger's partitions.
      const std::uint32_t at = context_.tree->find(user + 2);
      const auto sum = [&](const LedgerUsage& parts, std::vector<double> LedgerPart::*list) {
        double all = 0;
        for (const auto& [name, part] : parts) all += (part.*list).empty() ? 0 : (part.*list)[at];
        return all;
      };
      ASSERT_NEAR(sum(named[1], &LedgerPart::raw), 2 * total, 1e-8 * (1 + total)) << now_;
      const double before = yesterday_[user];
      ASSERT_NEAR(sum(named[0], &LedgerPart::previous), before, 1e-8 * (1 + before)) << now_;
      ASSERT_NEAR(sum(named[1], &LedgerPart::previous), 2 * before, 1e-8 * (1 + before)) << now_;
      // The window's edge is only as sharp as a bucket.
      for (const double inside : {usage.raw[at], sum(named[0], &LedgerPart::raw)}) {
        ASSERT_GE(inside, newest(kWindow - kWindow / 100) * (1 - 1e-6) - 1e-9) << now_;
        ASSERT_LE(inside, newest(kWindow + kWindow / 100) * (1 + 1e-6) + 1e-9) << now_;
      }
    }
  }

  std::mt19937 random_;
  Site site_;
  Context context_;
  Time now_ = 0;
  KeptBooks kept_;
  std::vector<DetailedRun> reported_;  // ends that could not be charged at once
  StateEncoder encoder_;
  std::string saved_;
  std::string heartbeat_;
  std::array<double, 3> yesterday_{};
  std::vector<priority::Run> runs_;
  std::map<std::uint32_t, Time> requeues_;      // when each job's is due
  std::array<std::vector<double>, 3> history_;  // what is left of each second, by user
};

TEST(LedgerModel, StartsEndsSuspensionsResizesRequeuesResetsSavesAndCrashes) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    World world(seed);
    for (int second = 0; second < 1500 && !HasFatalFailure(); ++second) world.step();
  }
}

}  // namespace
}  // namespace priority

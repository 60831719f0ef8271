// SPDX-License-Identifier: GPL-2.0-or-later
// The ledger, with its state file, against a plain second-by-second model.
#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <random>

#include "core/site.h"
#include "io/state/state_file.h"
#include "priority/calendar.h"

namespace priority {
namespace {

using State = Run::State;

class World {
 public:
  explicit World(unsigned seed) : random_(seed) {
    site_.settings.half_life = std::array<Time, 4>{0, 60, 900, 7 * kDay}[seed % 4];
    site_.settings.reset_period = ResetPeriod::kDaily;
    site_.settings.parameters = "usage_window=" + std::to_string(kWindow) + "s";
    for (const char* name : {"a", "b", "c"}) site_.user(name, "root");
    context_ = site_.context();
    now_ = midnight(kNoon) - 700;
    ledger_.configure(*context_.policy);
    look();
    encode_state({}, ledger_.state(), saved_);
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
    if (now_ == midnight(now_)) history_ = {};

    if (chance(20)) {
      const auto id = static_cast<std::uint32_t>(runs_.size() + 1);
      runs_.push_back(ran(id, 2 + random_() % 3, 1.0 + random_() % 16, now_, now_, false));
      runs_.back().rate.usage_factor = 0.5 * static_cast<double>(random_() % 4);
    }
    for (priority::Run& run : runs_) change(run);
    if (chance(40)) look();
    if (chance(100)) encode_state({}, ledger_.state(), saved_);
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
      if (ledger_.can_post(now_)) ledger_.post(run);
      return;
    }
    look();
    encode_state({}, ledger_.state(), saved_);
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
    }
  }

  // Only a site that enforces limits is told of the end, before Slurm wipes the run's times.
  void requeue(priority::Run& run) {
    run.state = State::kFinished;
    if (chance(2) && ledger_.can_post(now_)) ledger_.post(run);
    run.start = run.seconds = run.resumed = run.resized = 0;
    run.until = run.submitted = now_;
  }

  void crash() {
    ledger_ = Ledger(decode_state(saved_).value().ledger);
    ledger_.configure(*context_.policy);
  }

  void look() {
    ledger_.advance(runs_, now_);
    const Usage usage = ledger_.usage(*context_.tree);
    for (std::uint32_t user = 0; user < history_.size(); ++user) {
      const auto newest = [&](Time seconds) {
        const auto& all = history_[user];
        return std::accumulate(all.end() - std::min<Time>(seconds, std::ssize(all)), all.end(),
                               0.0);
      };
      const double total = newest(now_);
      ASSERT_NEAR(counter(ledger_, user + 2), total, 1e-8 * (1 + total)) << now_;
      // The window's edge is only as sharp as a bucket.
      const double inside = usage.raw[context_.tree->find(user + 2)];
      ASSERT_GE(inside, newest(kWindow - kWindow / 100) * (1 - 1e-6) - 1e-9) << now_;
      ASSERT_LE(inside, newest(kWindow + kWindow / 100) * (1 + 1e-6) + 1e-9) << now_;
    }
  }

  std::mt19937 random_;
  Site site_;
  Context context_;
  Time now_ = 0;
  Ledger ledger_;
  std::string saved_;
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

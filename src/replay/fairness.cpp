// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/fairness.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>

namespace priority::replay {
namespace {

// Sweeps through time. An account's sums are brought up to date only when its own state changes.
class Contest {
 public:
  explicit Contest(const Tree& tree) : tree_(tree), accounts_(tree.size()) {}

  void advance(Time now) {
    if (rivals_ > 1 && shares_ > 0) {
      const auto seconds = static_cast<double>(now - now_);
      contested_ += seconds;
      due_per_share_ += seconds * billing_ / shares_;
    }
    now_ = now;
  }

  void change(std::uint32_t at, int waiting, double billing) {
    Account& account = accounts_[at];
    const double shares = tree_.node(at).cluster_shares;
    if (account.waiting > 0) {
      account.got += account.billing * (contested_ - account.contested);
      account.due += shares * (due_per_share_ - account.due_per_share);
      enter(-1, shares, account.billing);
    }
    account.waiting += waiting;
    account.billing += billing;
    account.contested = contested_;
    account.due_per_share = due_per_share_;
    if (account.waiting > 0) enter(1, shares, account.billing);
  }

  double result() {
    double total = 0;
    double astray = 0;
    for (std::uint32_t at = 0; at < accounts_.size(); ++at) {
      change(at, 0, 0);
      total += accounts_[at].got;
      astray += std::abs(accounts_[at].got - accounts_[at].due) / 2;
    }
    constexpr double kRounding = 1e-3;
    return total > kRounding ? std::clamp(1 - astray / total, 0.0, 1.0) : 1;
  }

 private:
  struct Account {
    int waiting = 0;
    double billing = 0;
    double got = 0;
    double due = 0;
    // The two clocks, when its state last changed.
    double contested = 0;
    double due_per_share = 0;
  };

  void enter(int change, double shares, double billing) {
    rivals_ += change;
    with_shares_ += shares > 0 ? change : 0;
    // Exactly 0 when there are none, whatever rounding has left.
    shares_ = with_shares_ == 0 ? 0 : shares_ + change * shares;
    billing_ = rivals_ == 0 ? 0 : billing_ + change * billing;
  }

  const Tree& tree_;
  std::vector<Account> accounts_;
  Time now_ = 0;
  // Of the accounts that have a job waiting.
  int rivals_ = 0;
  int with_shares_ = 0;
  double shares_ = 0;
  double billing_ = 0;
  double contested_ = 0;
  double due_per_share_ = 0;
};

struct ContestEvent {
  Time time = 0;
  std::uint32_t account = 0;
  int waiting = 0;
  double billing = 0;

  bool operator>(const ContestEvent& other) const { return time > other.time; }
};

}  // namespace

double measure_fairness(const Workload& workload, const Schedule& schedule, const Period& period) {
  const Time from = std::max(period.from, workload.counted_from);
  Contest contest(*workload.context.tree);
  // No event of a job comes before its submission, so the heap holds only jobs in the system.
  std::priority_queue<ContestEvent, std::vector<ContestEvent>, std::greater<>> events;
  const auto play_until = [&](Time time) {
    for (; !events.empty() && events.top().time <= time; events.pop()) {
      contest.advance(std::clamp(events.top().time, from, std::max(from, period.until)));
      contest.change(events.top().account, events.top().waiting, events.top().billing);
    }
  };
  for (std::uint32_t at = 0; at < workload.jobs.size(); ++at) {
    const Workload::Entry& job = workload.jobs[at];
    if (job.submit >= period.until) break;
    const JobTimeline timeline = schedule.of(workload, at);
    if (timeline.start == 0 || timeline.end <= from) continue;
    play_until(job.submit);
    const std::uint32_t account = reported_under(workload, job);
    const double billing = workload.billing(job) * workload.payers[job.payer].usage_factor;
    const Time last_start = timeline.end - timeline.run;
    const int waited = last_start > timeline.eligible ? 1 : 0;
    if (waited > 0) events.push({timeline.eligible, account, 1, 0});
    events.push({last_start, account, -waited, billing});
    events.push({timeline.end, account, 0, -billing});
  }
  play_until(kEndOfTime);
  return contest.result();
}

}  // namespace priority::replay

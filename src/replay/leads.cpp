// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/leads.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "io/format.h"
#include "priority/text.h"

namespace priority::replay {
namespace {

// Plays the recorded starts and ends on the machine.
class RecordSweep {
 public:
  explicit RecordSweep(const Workload& workload)
      : workload_(workload), pools_(workload.machine.pools), uses_(pools_.size()) {
    std::vector<std::tuple<Time, Event, std::uint32_t>> events;
    for (std::uint32_t at = 0; at < workload.jobs.size(); ++at) {
      const Workload::Entry& job = workload.jobs[at];
      const Time start = job.recorded_start();
      if (start == 0 || job.run == 0 || workload.recorded_detours.contains(job.source)) continue;
      if (start > job.eligible) events.emplace_back(job.eligible, Event::kArrives, at);
      events.emplace_back(start, Event::kStarts, at);
      events.emplace_back(start + job.run, Event::kEnds, at);
    }
    std::ranges::sort(events);
    for (const auto& [time, event, at] : events) {
      advance(time);
      play(event, workload.jobs[at]);
    }
  }

  void tell_of_waiting(std::vector<std::string>& leads) const {
    std::map<std::string, double> by_user;
    double all = 0;
    const Tree& tree = *workload_.context.tree;
    for (const auto& [association, seconds] : with_room_) {
      by_user[tree[tree.find(association)].user] += seconds;
      all += seconds;
    }
    if (all <= waited_ / 10) return;
    std::vector<std::pair<double, std::string>> most;
    most.reserve(by_user.size());
    for (const auto& [user, seconds] : by_user) most.emplace_back(seconds, user);
    std::ranges::sort(most, std::greater<>());
    std::vector<std::string> named;
    for (std::size_t at = 0; at < std::min<std::size_t>(most.size(), 3) && most[at].first > 0;
         ++at) {
      named.push_back(
          fmt::format("{} ({:.0f}%)", quote(most[at].second), 100 * most[at].first / all));
    }
    leads.push_back(fmt::format(
        "{:.0f}% of the real waiting happened while the job's partition had enough idle CPUs for "
        "it, which points to limits, dependencies, reservations or nodes that were down. The users "
        "with most of that: {}.",
        100 * all / waited_, join(named)));
  }

  void tell_of_peaks(std::vector<std::string>& leads) const {
    const auto& partitions = workload_.context.cluster->partitions;
    const auto& pool_of = workload_.machine.pool_of;
    for (std::uint32_t at = 0; at < pools_.size(); ++at) {
      const std::int64_t peak = uses_[at].peak;
      const std::int64_t size = pools_[at].capacity.cpus;
      const auto first = std::ranges::find(pool_of, at);
      // The jobs of a wider partition may have filled this one.
      const bool unfilled = peak < size - size / 100 && pools_[at].draws_on.size() == 1;
      if (first == pool_of.end() || peak == 0 || (peak <= size && !unfilled)) continue;
      leads.push_back(fmt::format(
          "{} has {} CPUs here, but {} {} were in use at once.",
          pools_.size() == 1 ? "The machine"
                             : "The partition " + quote(partitions[first - pool_of.begin()].name),
          size, unfilled ? "at most" : "up to", peak));
    }
  }

 private:
  enum class Event : std::uint8_t { kEnds, kArrives, kStarts };

  // The waiting jobs of one size.
  struct Waiters {
    std::size_t jobs = 0;
    double room = 0;  // a clock that runs while one of them would fit
  };
  struct Use {
    std::int64_t cpus = 0;
    std::int64_t peak = 0;
    std::map<std::int64_t, Waiters> waiting;  // by CPUs
  };

  void advance(Time now) {
    for (std::size_t at = 0; at < pools_.size() && now > now_; ++at) {
      if (uses_[at].waiting.empty()) continue;
      std::int64_t idle = INT64_MAX;
      for (const std::uint32_t pool : pools_[at].draws_on) {
        idle = std::min(idle, pools_[pool].capacity.cpus - uses_[pool].cpus);
      }
      for (auto& [cpus, waiters] : uses_[at].waiting) {
        if (cpus > idle) break;
        waiters.room += static_cast<double>(now - now_);
      }
    }
    now_ = now;
  }

  void play(Event event, const Workload::Entry& job) {
    const std::int64_t cpus = workload_.need(job).cpus;
    if (event != Event::kEnds && job.waited > 0 && workload_.counts(job)) {
      auto& waiting = uses_[job.pool].waiting;
      Waiters& waiters = waiting[cpus];
      const bool arrives = event == Event::kArrives;
      with_room_[job.association] += arrives ? -waiters.room : waiters.room;
      waited_ += arrives ? job.waited : 0;
      if ((arrives ? ++waiters.jobs : --waiters.jobs) == 0) waiting.erase(cpus);
    }
    if (event == Event::kArrives) return;
    for (const std::uint32_t pool : pools_[job.pool].draws_on) {
      uses_[pool].cpus += event == Event::kStarts ? cpus : -cpus;
      uses_[pool].peak = std::max(uses_[pool].peak, uses_[pool].cpus);
    }
  }

  const Workload& workload_;
  const std::vector<Pool>& pools_;
  std::vector<Use> uses_;
  std::map<std::uint32_t, double> with_room_;  // seconds of waiting, by association
  double waited_ = 0;
  Time now_ = 0;
};

}  // namespace

std::vector<std::string> leads_in_record(const Workload& workload) {
  std::vector<std::string> leads;
  if (!workload.tells_eligible) {
    leads.emplace_back(
        "The trace has no Eligible column, so time spent on dependencies and holds counts as "
        "waiting.");
  }
  const RecordSweep sweep(workload);
  sweep.tell_of_waiting(leads);
  sweep.tell_of_peaks(leads);
  return leads;
}

}  // namespace priority::replay

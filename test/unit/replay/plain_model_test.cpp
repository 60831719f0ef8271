// SPDX-License-Identifier: GPL-2.0-or-later
// The engine's short cuts, against a model that takes none: it visits every second, charges each
// job as a run of its own, as the plugin does, and makes every recalculation.
#include <gtest/gtest.h>

#include <algorithm>
#include <optional>
#include <random>
#include <tuple>

#include "core/kept_books.h"
#include "scenes.h"

namespace priority::replay {
namespace {

class PlainModel {
 public:
  explicit PlainModel(const Workload& workload)
      : workload_(workload),
        jobs_(workload.jobs),
        starts_(jobs_.size()),
        priorities_(jobs_.size()) {}

  std::vector<Time> run() {
    const Time first = jobs_[0].eligible;
    for (now_ = first; std::count(starts_.begin(), starts_.end(), 0) > 0; ++now_) {
      if ((now_ - first) % policy().calc_period() == 0) recalculate();
      for (std::uint32_t at = 0; at < jobs_.size(); ++at) {
        if (jobs_[at].eligible != now_) continue;
        queue_.push_back(at);
        snapshot_->admit(view(at), now_);
        priorities_[at] = snapshot_->score(view(at), view(at).placements[0], now_).priority;
      }
      schedule();
    }
    return starts_;
  }

 private:
  [[nodiscard]] const Policy& policy() const { return *workload_.context.policy; }

  [[nodiscard]] Job view(std::uint32_t at) const {
    const Workload::Entry& entry = jobs_[at];
    Job job;
    job.id = at + 1;
    job.uid = entry.user;
    job.association = entry.association;
    job.size_cpus = job.size_nodes = workload_.need(entry).cpus;
    job.submit = entry.submit;
    job.accrue = entry.eligible;
    job.time_limit = entry.limit;
    job.tres = workload_.shapes[entry.requested].tres;
    job.placements = {&workload_.placements[entry.placement], 1};
    return job;
  }

  void recalculate() {
    std::vector<Run> runs;
    for (std::uint32_t at = 0; at < jobs_.size(); ++at) {
      if (starts_[at] == 0) continue;
      const Time end = starts_[at] + jobs_[at].run;
      Run& run = runs.emplace_back();
      run.job_id = at + 1;
      run.state = end <= now_ ? Run::State::kFinished : Run::State::kRunning;
      run.start = starts_[at];
      run.until = std::min(end, now_);
      run.seconds = run.until - run.start;
      run.rate.holder.id = jobs_[at].association;
      run.rate.usage_factor = view(at).placements[0].qos->usage_factor;
      run.rate.billing = workload_.billing(jobs_[at]);
      run.rate.tres.assign(view(at).tres.begin(), view(at).tres.end());
    }
    kept_.step(workload_.context, runs, now_);
    std::vector<Job> waiting;
    waiting.reserve(queue_.size());
    for (const std::uint32_t at : queue_) waiting.push_back(view(at));
    snapshot_ = std::make_unique<Snapshot>(
        prepare(workload_.context, kept_.usage(workload_.context), waiting, now_));
    for (const std::uint32_t at : queue_) {
      const std::uint32_t priority = snapshot_->score(view(at), view(at).placements[0]).priority;
      priorities_[at] =
          std::max(priority, policy().settings().flags.incr_only ? priorities_[at] : 0);
    }
  }

  // If each running job goes on to its limit.
  [[nodiscard]] Amount free_at(Time time) const {
    Amount free = workload_.machine.total;
    for (std::uint32_t at = 0; at < jobs_.size(); ++at) {
      if (starts_[at] + jobs_[at].run > now_ && starts_[at] + jobs_[at].plan > time) {
        free -= workload_.need(jobs_[at]);
      }
    }
    return free;
  }

  void schedule() {
    std::sort(queue_.begin(), queue_.end(), [&](auto a, auto b) {
      return std::tie(priorities_[b], a) < std::tie(priorities_[a], b);
    });
    Amount reserved;
    Time shadow = 0;
    for (const std::uint32_t at : queue_) {
      const Amount& need = workload_.need(jobs_[at]);
      if (free_at(now_).holds(need)) {
        if (shadow == 0 || now_ + jobs_[at].plan <= shadow ||
            (free_at(shadow) - reserved).holds(need)) {
          starts_[at] = now_;
        }
      } else if (shadow == 0) {
        reserved = need;
        shadow = now_;
        while (!free_at(shadow).holds(need)) ++shadow;
      }
    }
    std::erase_if(queue_, [&](std::uint32_t at) { return starts_[at] != 0; });
  }

  const Workload& workload_;
  const std::vector<Workload::Entry>& jobs_;
  KeptBooks kept_;
  std::unique_ptr<Snapshot> snapshot_;
  std::vector<std::uint32_t> queue_;
  std::vector<Time> starts_;
  std::vector<std::uint32_t> priorities_;
  Time now_ = 0;
};

Scene random_scene(unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](unsigned bound) { return static_cast<Time>(random() % bound); };
  const auto digit = [&](unsigned bound) { return std::to_string(below(bound)); };
  Scene scene({}, {8, 2, 8});
  for (Time submit = 0; scene.lines.size() < 40; submit += below(20) == 0 ? 100 : below(6)) {
    const Time run = 1 + below(25);
    scene.lines.push_back({submit, run, run + below(20),
                           "cpu=" + std::to_string(1 + below(1 + below(8))) +
                               ",gres/gpu=" + digit(1 + below(3)) + ",mem=" + digit(5),
                           "user" + digit(3), "account" + digit(2), "main", "qos" + digit(2),
                           submit > 0 && below(8) == 0 ? submit + below(30) : 0});
  }
  const std::vector<std::string> parameters{"",
                                            "usage_window=200s",
                                            "fairshare=min(level_fs,1),age=wait/account_sum(wait)",
                                            "jobsize=1/user_rank()",
                                            "fairshare=if(gpus>0,fair_tree('gres/gpu'),classic)",
                                            "jobsize=1/(1+user_running),shares=users"};
  scene.settings.parameters = parameters[seed % parameters.size()];
  for (auto& weight : scene.settings.weights) weight = 1009 * below(3);
  scene.settings.half_life = 20 + below(200);
  scene.settings.max_age = 20 + below(200);
  scene.settings.calc_period = 3 + below(20);
  scene.settings.flags.incr_only = below(5) == 0;
  scene.site.cluster.qos = {{1, "qos0", 1, 1}, {2, "qos1", 3, 2}};
  return scene;
}

TEST(PlainModel, GivesTheSameSchedule) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    const Workload workload = random_scene(seed).workload();
    ASSERT_EQ(replay(workload, workload.context.policy).starts, PlainModel(workload).run()) << seed;
  }
}

TEST(PlainModel, OverlappingPartitionsAreNeverOverfull) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    Scene scene = random_scene(seed);
    scene.site.nodes.assign(3, {8, 2, 8});
    scene.add_partition("p0", {0, 1});
    scene.add_partition("p1", {1, 2});
    scene.add_partition("p2", {1});
    for (std::size_t i = 0; i < scene.lines.size(); ++i) {
      scene.lines[i].partition = "p" + std::to_string((i * i + seed) % 7 % 3);
      scene.lines[i].submit /= 4;
    }
    const Workload workload = scene.workload();
    const std::vector<Time> starts = replay(workload, workload.context.policy).starts;
    for (const Time now : starts) {
      std::array<Amount, 3> held{};
      for (std::size_t i = 0; i < starts.size(); ++i) {
        const Workload::Entry& job = workload.jobs[i];
        ASSERT_GE(starts[i], job.eligible);
        if (starts[i] <= now && now < starts[i] + job.run) held.at(job.pool) += workload.need(job);
      }
      ASSERT_TRUE((Amount{8, 2, 8}).holds(held[2])) << seed;
      ASSERT_TRUE((Amount{16, 4, 16} - held[2]).holds(held[0])) << seed;
      ASSERT_TRUE((Amount{16, 4, 16} - held[2]).holds(held[1])) << seed;
      ASSERT_TRUE((Amount{24, 6, 24} - held[2] - held[1]).holds(held[0])) << seed;
    }
  }
}

}  // namespace
}  // namespace priority::replay

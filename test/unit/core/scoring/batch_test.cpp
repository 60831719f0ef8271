// SPDX-License-Identifier: GPL-2.0-or-later
// Scoring many jobs at once changes no result.
#include "priority/batch.h"

#include <gtest/gtest.h>

#include <random>

#include "core/site.h"

namespace priority {
namespace {

class RandomQueue {
 public:
  explicit RandomQueue(unsigned seed) : random_(seed) {
    site.partition("big", 5).max_time = kDay;
    site.qos("low", 1);
    site.qos("high", 9);
    site.account("science", 3);
    site.account("arts", 1);
    site.user("ann", "science", 1, 100).priority = 7;
    site.user("bob", "science", 3, 300);
    site.user("ann@arts", "arts", 0, 600);
    for (auto& weight : site.settings.weights) weight = below(4) * 1000;
    site.settings.tres_weights = pick({"", "CPU=100,GRES/gpu=-7"});
    site.settings.favor_small = below(2) == 0;
    site.settings.flags.small_relative_to_time = below(2) == 0;
    site.settings.flags.no_normal_qos = site.settings.flags.no_normal_tres = below(2) == 0;
    site.policy_file("let once = cpus / 7\nlet twice = once * (once + nodes)");
    site.settings.parameters += ",";
    for (const std::string_view column : kColumnNames) {
      if (seed % 4 == 0 || below(2) == 0) continue;
      site.settings.parameters += std::string(column) + "=" + formula(2, true) + ",";
    }
    for (int count = 0; count < 150; ++count) add_job(seed % 2 == 0);
  }

  Site site;

 private:
  std::uint32_t below(std::uint32_t end) { return random_() % end; }
  std::string pick(const std::vector<std::string>& some) { return some[below(some.size())]; }

  std::string formula(int depth, bool with_totals) {
    if (depth == 0) {
      return pick({"wait", "cpus", "nodes", "mem_gb", "gpus", "billing", "time_limit", "level_fs",
                   "jobsize_factor", "assoc_priority", "(qos=='low')", "(user=='ann')", "0", "0.5",
                   "sqrt(-1)", with_totals ? "user_rank()" : "inf",
                   with_totals ? "account_rank()" : "hour", "twice", "under('science')"});
    }
    const auto part = [&] { return formula(depth - 1, with_totals); };
    switch (below(with_totals ? 6 : 5)) {
      case 0:
        return pick({"-", "!", "log", "floor"}) + "(" + part() + ")";
      case 1:
        return pick({"min(", "max(", "default(", "mod("}) + part() + "," + part() + ")";
      case 2:
        return pick({"if(", "in(", "clamp("}) + part() + "," + part() + "," + part() + ")";
      case 5:
        return pick({"user", "account", "partition", "queue"}) + pick({"_sum(", "_max(", "_min("}) +
               formula(depth - 1, false) + ")";
      default:
        return "((" + part() + ")" + pick({"+", "-", "*", "/", "^", "<", "&&", "||"}) + "(" +
               part() + "))";
    }
  }

  void add_job(bool with_strangers) {
    std::vector<Placement> rows;
    for (std::uint32_t at = below(2); at < 2 && (rows.empty() || below(2) == 0); ++at) {
      rows.push_back({&site.cluster.partitions[at], &site.cluster.qos[below(2)]});
    }
    Job& job = site.job(pick({"ann", "bob", "ann@arts"}), 1 + below(64), below(9 * kDay), rows);
    site.request(job, job.size_cpus, below(9000), below(3));
    job.time_limit = below(3) * 600;
    job.nice = static_cast<std::int32_t>(below(100)) - 50;
    job.eligible = below(5) != 0;
    if (with_strangers && below(40) == 0) job.association = 999;
    if (with_strangers && below(40) == 0) job.account = "typed";
  }

  std::mt19937 random_;
};

TEST(Batch, GivesWhatOneJobAtATimeDoes) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    RandomQueue queue(seed);
    Site& site = queue.site;
    if (!site.settings.parameters.empty()) site.settings.parameters.pop_back();
    SCOPED_TRACE(site.settings.parameters);
    const std::vector<Job> jobs(site.jobs.begin(), site.jobs.end());
    const Snapshot together = site.snapshot();
    site.jobs.clear();
    Snapshot singly = site.snapshot();
    for (const Job& job : jobs) singly.admit(job, kNoon);

    Snapshot::Batch batch(together);
    for (std::size_t first = 0; first < jobs.size(); first += 30) {
      const auto some = std::span(jobs).subspan(first, 30);
      std::vector<Score> expected;
      for (const Job& job : some) {
        for (const Placement& row : job.placements) expected.push_back(singly.score(job, row));
      }
      std::vector<Score> scores(expected.size());
      batch.score(some, scores);
      for (std::size_t at = 0; at < scores.size(); ++at) {
        const auto all = [](const Score& score) {
          return std::tie(score.columns, score.tres, score.priority, score.missing, score.capped);
        };
        ASSERT_EQ(all(scores[at]), all(expected[at])) << "seed " << seed;
      }
    }
  }
}

}  // namespace
}  // namespace priority

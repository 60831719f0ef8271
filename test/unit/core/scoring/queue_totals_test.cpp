// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/queue_totals.h"

#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <random>

#include "priority/cluster.h"

namespace priority {
namespace {

constexpr std::array kEveryTotal{Total::kSum, Total::kMax, Total::kMin};

struct PlainJob {
  std::uint32_t group;
  double value;
  Time submit;
};
using PlainQueue = std::map<std::uint32_t, PlainJob>;

double total_by_walking(const PlainQueue& queue, Total total, std::uint32_t group) {
  double result = total == Total::kSum ? 0 : kMissing;
  for (const auto& [id, job] : queue) {
    if (job.group != group || std::isnan(job.value)) continue;
    if (total == Total::kSum) result += job.value;
    if (total == Total::kMax) result = std::fmax(result, job.value);
    if (total == Total::kMin) result = std::fmin(result, job.value);
  }
  return result;
}

TEST(QueueTotals, AgreeWithAWalkOfTheQueueAsJobsOfAnyValueComeAndGo) {
  std::vector<Input> inputs(kEveryTotal.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i].total = kEveryTotal[i];
  const std::array odd{kInfinity, -kInfinity, kMissing, 1e300, 1e17};
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    QueueTotals totals(inputs);
    PlainQueue queue;
    const unsigned sealed_at = seed * 3;
    for (unsigned step = 0; step < 250; ++step) {
      if (step == sealed_at) totals.seal();
      const std::uint32_t id = 1 + random() % 40;
      if (random() % 3 == 0) {
        totals.withdraw(id);
        queue.erase(id);
      } else {
        const double value = random() % 12 == 0 ? odd[random() % odd.size()] : random() % 9;
        const PlainJob job = queue[id] = {static_cast<std::uint32_t>(random() % 3), value,
                                          static_cast<Time>(random() % 4)};
        totals.enter(id);
        for (std::size_t i = 0; i < inputs.size(); ++i) {
          totals.add(totals.cell(i, {job.group, {}}), value);
        }
        totals.rank_by(Group::kUser, {job.group, {}}, job.submit);
      }
      if (step % 7 == 0) totals = QueueTotals(totals);
      const std::uint32_t group = random() % 3;
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        const double expected = total_by_walking(queue, kEveryTotal[i], group);
        const double got = totals.total(i, {group, {}}, kMissing);
        ASSERT_TRUE(got == expected || (std::isnan(got) && std::isnan(expected)) ||
                    (std::isfinite(expected) && std::abs(got - expected) < 1e-14 * expected))
            << got << " for " << expected << ", seed " << seed << " step " << step;
      }
      if (step < sealed_at) continue;
      const auto ahead = std::count_if(queue.begin(), queue.end(), [&](const auto& each) {
        return each.second.group == group &&
               std::pair(each.second.submit, each.first) < std::pair(Time{2}, id);
      });
      ASSERT_EQ(totals.rank(Group::kUser, {group, {}}, 2, id), 1 + ahead)
          << "seed " << seed << " step " << step;
    }
  }
}

}  // namespace
}  // namespace priority

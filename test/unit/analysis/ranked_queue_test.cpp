// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/ranked_queue.h"
#include "analysis/queue_moves.h"
#include "analysis/scene.h"

namespace priority {
namespace {

using enum LiveScene::Id;
using testing::ElementsAre;
using testing::Optional;

TEST(RankedQueue, OrdersByReservationThenTierThenPriorityThenSubmitTime) {
  LiveScene scene;
  scene.view.conf.partitions[1].tier = 2;
  scene.submit(kAnn).priority = 50;
  scene.submit(kAnn).priority = 90;
  scene.submit(kAnn, 1, 1).priority = 10;
  scene.submit(kAnn).reservation = "course";
  scene.submit(kAnn).priority = 50;
  --scene.view.jobs.back().job.submit;
  const auto comparison = scene.compare();
  const RankedQueue queue(comparison->running(), RankedQueue::Source::kController);
  EXPECT_THAT(queue.order(), ElementsAre(3, 1, 4, 0, 2));
  EXPECT_THAT(queue[0].rank, Optional(4));
  EXPECT_THAT(queue[2].rank, Optional(1));
  EXPECT_EQ(queue.compare(1, 2).rule, site::QueueOrder::Rule::kTier);
  EXPECT_EQ(queue.compare(0, 4).rule, site::QueueOrder::Rule::kSubmitTime);
}

TEST(RankedQueue, HasNoRanksWhenOtherJobsAreHidden) {
  LiveScene scene;
  scene.view.hidden.jobs = true;
  scene.submit(kAnn);
  const auto comparison = scene.compare();
  const RankedQueue queue(comparison->running(), RankedQueue::Source::kController);
  EXPECT_EQ(queue[0].rank, std::nullopt);
}

TEST(RankedQueue, IncrOnlyKeepsTheOldPriority) {
  LiveScene scene;
  scene.settings().flags.incr_only = true;
  scene.submit(kAnn).priority = 700;
  const auto comparison = scene.compare({"PriorityWeightPartition=500"});
  const RankedQueue queue(comparison->wanted(), RankedQueue::Source::kComputed);
  EXPECT_EQ(queue[0].columns[kPartition], 500);
  EXPECT_THAT(queue[0].priority, Optional(700));
}

TEST(RankedQueue, RescalesAColumnThatItCannotCompute) {
  LiveScene scene;
  scene.view.hidden.associations = true;
  scene.settings().weights[kFairshare] = 1000;
  scene.submit(kAnn);
  scene.view.rows[0].reported.columns[kFairshare] = 250;
  const auto comparison = scene.compare({"PriorityWeightFairshare=4000"});
  const RankedQueue queue(comparison->wanted(), RankedQueue::Source::kComputed);
  EXPECT_THAT(queue[0].priority, Optional(1000));
}

TEST(QueueMoves, SumsPlacesAndPointsByUser) {
  LiveScene scene;
  scene.submit(kAnn);
  scene.submit(kAnn);
  scene.submit(kDan, 1, 0, 1);
  const auto comparison = scene.compare({"PriorityWeightQOS=1001"});
  const QueueMoves moves(comparison->wanted(), 0);
  EXPECT_THAT(moves.sorted_rows(), ElementsAre(2, 0, 1));
  const auto users = moves.groups(QueueMoves::By::kUser);
  ASSERT_EQ(users.size(), 2);
  EXPECT_EQ(users[0].first, "dan");
  EXPECT_THAT(users[0].second.points, Optional(1000));
  EXPECT_THAT(users[1].second.places, Optional(-2));
  EXPECT_EQ(users[1].second.down, 2);
}

TEST(QueueMoves, ADeferredJobAgesFromItsBeginTime) {
  LiveScene scene;
  scene.settings().weights[kAge] = 1000;
  scene.settings().max_age = 4 * kDay;
  LiveJob& job = scene.submit(kAnn);
  job.state = LiveJob::State::kDeferred;
  job.job.eligible = false;
  job.job.accrue = 0;
  job.begin = LiveScene::kNow + kDay;
  const auto comparison = scene.compare();
  const QueueMoves moves(comparison->wanted(), 3 * kDay);
  EXPECT_EQ(moves.old()[0].rank, std::nullopt);
  EXPECT_THAT(moves.fresh()[0].priority, Optional(500));
}

}  // namespace
}  // namespace priority

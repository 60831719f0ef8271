// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/blockers/opening_finder.h"
#include "analysis/scene.h"

namespace priority {
namespace {

constexpr Time kOneHour = 3600;

// 8 CPUs, 16 GB and 1 GPU are idle until a job for the whole node is due, in 10 hours.
struct Gap : LiveScene {
  Gap() {
    view.nodes = {{{64, 262144, {{"gpu", 4}}}, {8, 16384, {{"gpu", 1}}}}};
    run(kDan, 56, 10 * kOneHour).nodes = {0};
    LiveJob& wide = ask(kCat, 64);
    wide.priority = 100;
    wide.start = kNow + 10 * kOneHour;
    wide.planned_nodes = "n1";
    ask(kAnn, 8).job.time_limit = 48 * kOneHour;
  }

  LiveJob& ask(Id user, std::uint32_t cpus) {
    LiveJob& live = submit(user, cpus);
    live.layout.cpus_per_task = live.cpus_per_node = cpus;
    live.layout.memory = {1024, true};
    return live;
  }
  LiveJob& last() { return view.jobs.back(); }

  // Of the last job. It uses up the scene.
  Opening opening() {
    const auto comparison = compare();
    const LiveView& seen = comparison->wanted().view;
    const RankedQueue queue(comparison->running(), RankedQueue::Source::kController);
    const BlockerFinder blockers(seen, seen.conf.settings);
    return OpeningFinder(seen, queue, blockers).find(seen.jobs.back().first_row);
  }
};

TEST(Openings, AJobMustEndBeforeOneAheadOfItIsDue) {
  EXPECT_EQ(Gap().opening().time_limit, 9 * kOneHour + 2700);

  Gap brief;
  brief.last().job.time_limit = 9 * kOneHour;
  EXPECT_TRUE(brief.opening().as_it_is);

  Gap ahead;
  ahead.last().priority = 200;
  EXPECT_TRUE(ahead.opening().as_it_is);
}

TEST(Openings, AReservationOrALimitOnMinutesShortensTheGap) {
  Gap reserved;
  site::Reservation& repair = reserved.view.reservations.emplace_back();
  repair.name = "repair";
  repair.start = Gap::kNow + kOneHour;
  repair.end = Gap::kNow + 2 * kOneHour;
  repair.nodes = {0};
  // A minute to act, and two of backfill's intervals.
  EXPECT_EQ(reserved.opening().time_limit, kOneHour - 120);

  Gap limited;
  limited.view.association_rules[Gap::kPhysics - 1].limits = {
      {site::Limit::Measure::kRunMinutes, site::Limit::Reach::kGroup, kCpu, 8 * 90}};
  EXPECT_EQ(limited.opening().time_limit, 90 * 60);
}

TEST(Openings, ThereIsNoneWhereTimeIsNotAllThatIsLacking) {
  const std::vector<void (*)(Gap&)> changes{
      [](Gap& gap) {
        gap.last().layout.memory = {20000, false};
      },
      [](Gap& gap) {
        gap.last().layout.gres_per_node = {{"gpu", 2}};
      },
      [](Gap& gap) { gap.last().whole_nodes = true; },
      [](Gap& gap) { gap.last().excluded_nodes = {0}; },
      [](Gap& gap) { gap.last().wait = LiveJob::Wait::kLicenses; },
      [](Gap& gap) { gap.view.conf.nodes[0].out_of_service = true; },
      [](Gap& gap) { gap.view.conf.values.set("SchedulerParameters", "bf_max_job_test=1"); },
      [](Gap& gap) { gap.view.conf.values.set("SchedulerType", "sched/builtin"); },
      [](Gap& gap) { gap.view.hidden.reservations = true; },
      [](Gap& gap) {
        gap.view.association_rules[Gap::kPhysics - 1].limits = {
            {site::Limit::Measure::kTres, site::Limit::Reach::kGroup, kCpu, 7}};
      }};
  for (std::size_t i = 0; i < changes.size(); ++i) {
    Gap gap;
    changes[i](gap);
    const Opening opening = gap.opening();
    EXPECT_FALSE(opening.as_it_is || opening.time_limit) << i;
  }
}

}  // namespace
}  // namespace priority

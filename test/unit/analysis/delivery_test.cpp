// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/delivery/delivery.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <random>

#include "io/trace/traces.h"
#include "site/files/account_files.h"

namespace priority {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr Time at_hour(Time hour) { return kMarch2024 + hour * 3600; }

// Times are hours.
std::string past_run(int id, const std::string& who, Time submit, Time start, Time end,
                     const std::string& tres = "cpu=1", const std::string& state = "COMPLETED") {
  return fmt::format("{}|{}|main|{}|{}|{}|{}|{}|{}\n", id, who, at_hour(submit), at_hour(start),
                     state == "RUNNING" ? "Unknown" : std::to_string(at_hour(end)),
                     (end - start) * 3600, tres, state);
}

SitePast past_of(const std::string& runs, const std::string& dump = "") {
  SitePast past;
  TraceOptions options;
  options.as_recorded = true;
  past.trace = trace_of(
      "JobID|User|Account|Partition|Submit|Start|End|ElapsedRaw|AllocTRES|State\n" + runs, options);
  site::AccountRecords records;
  if (!dump.empty()) {
    EXPECT_TRUE(site::read_account_file(bytes_of("Cluster - 'c'\n" + dump), "", records));
  }
  past.accounting = records.build().accounting;
  return past;
}

Delivery delivered(const SitePast& past, const DeliveryQuestion& question = {}) {
  return measure_delivery(past, question).value();
}

template <class T>
std::vector<T> column_of(const Delivery& delivery, T DeliveryRow::*member) {
  std::vector<T> column;
  column.reserve(delivery.rows.size());
  for (const DeliveryRow& row : delivery.rows) column.push_back(row.*member);
  return column;
}

TEST(Delivery, AJobAcrossAnEdgeCountsForThePartInsideAndWaitsWhereItStarted) {
  const SitePast past =
      past_of(past_run(1, "ann|a", 0, 5, 12, "cpu=8") + past_run(2, "ann|b", 2, 18, 30, "cpu=4") +
              past_run(3, "ann|c", 0, 0, 40) + past_run(4, "ann|d", 0, 0, 10) +
              past_run(5, "ann|d", 0, 20, 21));
  const Delivery delivery = delivered(past, {at_hour(10), at_hour(20)});
  EXPECT_THAT(column_of(delivery, &DeliveryRow::name), ElementsAre("a", "c", "b", "d"));
  EXPECT_THAT(column_of(delivery, &DeliveryRow::hours), ElementsAre(16, 10, 8, 0));
  EXPECT_THAT(column_of(delivery, &DeliveryRow::jobs), ElementsAre(1, 1, 1, 0));
  EXPECT_DOUBLE_EQ(delivery.rows[0].usage, 16.0 / 34);
  EXPECT_TRUE(std::isnan(delivery.rows[0].waits.mean));
  EXPECT_EQ(delivery.rows[2].waits.mean, 16 * 3600);
  ASSERT_EQ(delivery.sizes.size(), 1);
  EXPECT_EQ(delivery.sizes[0].max_cpus, 4);
}

TEST(Delivery, ARequeuedJobCountsOnceWithAllItsRunsAndItsFirstWait) {
  const SitePast past = past_of(past_run(1, "ann|a", 0, 2, 3, "cpu=2", "REQUEUED") +
                                past_run(1, "ann|a", 3, 9, 13, "cpu=2", "RUNNING"));
  const DeliveryRow whole = delivered(past).total;
  EXPECT_EQ(std::tuple(whole.jobs, whole.hours, whole.waits.mean), std::tuple(1U, 10, 7200));
  const Delivery later = delivered(past, {at_hour(5)});
  EXPECT_EQ(std::tuple(later.total.jobs, later.total.hours, later.total.waits.started),
            std::tuple(1U, 8, 0U));
  EXPECT_THAT(later.notes, testing::Not(Contains(HasSubstr("left out"))));
}

TEST(Delivery, ATraceOfOnlyRunningJobsHasAReport) {
  EXPECT_EQ(delivered(past_of(past_run(1, "ann|a", 0, 1, 4, "cpu=2", "RUNNING"))).total.hours, 6);
}

TEST(Delivery, BillingIsWhatWasRecordedThenWhatTheWeightsSayThenCpus) {
  const auto hours = [](const std::string& tres, const std::string& weights,
                        const std::string& asked = "billing") {
    SitePast past = past_of(past_run(1, "ann|a", 0, 0, 1, tres));
    past.conf = parse_slurm_conf("PartitionName=main " + weights, "", {});
    const auto delivery = measure_delivery(past, {.tres = asked});
    return delivery ? fmt::format("{:.1f} {}", delivery->total.hours, delivery->tres)
                    : delivery.error();
  };
  const std::string weights = "TRESBillingWeights=CPU=0.5,GRES/gpu=10";
  EXPECT_EQ(hours("billing=7,cpu=3,gres/gpu=2", weights), "7.0 billing");
  EXPECT_EQ(hours("cpu=3,gres/gpu=2", weights), "21.5 billing");
  EXPECT_EQ(hours("cpu=3,gres/gpu=2", ""), "3.0 cpu");
  EXPECT_EQ(hours("cpu=3,gres/gpu=2", weights, "GRES/gpu"), "2.0 gres/gpu");
  EXPECT_THAT(hours("cpu=3,gres/gpu=2", "", "gpu"), HasSubstr("they held cpu, gres/gpu"));
}

const std::string kDeliveryDump =
    "Parent - 'root'\nAccount - 'sci':Fairshare=3\nAccount - 'law':Fairshare=1\n"
    "Parent - 'sci'\nAccount - 'bio':Fairshare=1\nAccount - 'lab':Fairshare=parent\n"
    "Parent - 'lab'\nAccount - 'geo':Fairshare=2\n"
    "Parent - 'bio'\nUser - 'ann':Fairshare=1\nUser - 'bob':Fairshare=1\n"
    "Parent - 'geo'\nUser - 'cy':Fairshare=parent\n"
    "Parent - 'law'\nUser - 'ann':Fairshare=1\n";

TEST(Delivery, AnAccountIncludesThoseBelowItAndOneThatIsGoneHasNoShares) {
  const Delivery delivery =
      delivered(past_of(past_run(1, "ann|bio", 0, 1, 2) + past_run(2, "cy|geo", 0, 3, 8) +
                            past_run(3, "old|gone", 0, 0, 2),
                        kDeliveryDump));
  EXPECT_THAT(column_of(delivery, &DeliveryRow::name),
              ElementsAre("sci", "lab", "geo", "bio", "gone", "law"));
  EXPECT_THAT(column_of(delivery, &DeliveryRow::parent),
              ElementsAre("", "sci", "lab", "sci", "", ""));
  EXPECT_THAT(column_of(delivery, &DeliveryRow::hours), ElementsAre(6, 5, 5, 1, 2, 0));
  EXPECT_THAT(column_of(delivery, &DeliveryRow::shares),
              ElementsAre(0.75, 0.5, 0.5, 0.25, testing::IsNan(), 0.25));
  EXPECT_DOUBLE_EQ(delivery.rows[0].waits.p95, 2.9 * 3600);
  EXPECT_EQ(delivery.total.hours, 8);
  EXPECT_FALSE(delivery.shares_assumed);
}

TEST(Delivery, AUserHasTheSharesOfAllTheirAssociationsButNoneAtParent) {
  const Delivery delivery = delivered(
      past_of(past_run(1, "ann|bio", 0, 0, 2) + past_run(2, "ANN|law", 0, 0, 1), kDeliveryDump),
      {.by = ReportBy::kUser});
  EXPECT_THAT(column_of(delivery, &DeliveryRow::name), ElementsAre("ann", "bob", "cy"));
  EXPECT_THAT(column_of(delivery, &DeliveryRow::shares),
              ElementsAre(0.375, 0.125, testing::IsNan()));
  EXPECT_EQ(delivery.rows[0].hours, 3);
}

TEST(Delivery, ACollectionIsReportedOnlyForTheTimeThatItCovers) {
  SitePast past = past_of(past_run(1, "ann|a", 0, 0, 30));
  past.facts = {at_hour(10), at_hour(20)};
  EXPECT_EQ(delivered(past).total.hours, 10);
  EXPECT_THAT(delivered(past, {at_hour(5)}).notes, Contains(HasSubstr("the trace covers only")));
  EXPECT_THAT(measure_delivery(past, {at_hour(30), at_hour(40)}).error(), HasSubstr("no job ran"));
}

TEST(Delivery, AdjoiningPeriodsAndTheStepsOfEachAddUpToTheWhole) {
  std::mt19937 draw(1);
  for (const Time hours : {2, 40, 300, 1000, 9000, 40000, 60000}) {
    const auto some = [&] { return static_cast<Time>(draw() % hours); };
    std::string runs =
        past_run(1000, "ann|a", 0, 0, 1) + past_run(1001, "ann|a", 0, hours, hours + 1);
    Time sum = 2;
    for (int id = 1; id < 50; ++id) {
      const Time start = some();
      const Time length = some() % 8000;
      runs += past_run(id, id % 2 == 0 ? "ann|a" : "bob|b", 0, start, start + length, "cpu=3");
      sum += 3 * length;
    }
    const SitePast past = past_of(runs);
    const Time cut = at_hour(some()) + 77;
    const DeliveryRow before = delivered(past, {.until = cut, .with_history = true}).total;
    const DeliveryRow after = delivered(past, {.from = cut, .with_history = true}).total;
    EXPECT_NEAR(before.hours + after.hours, static_cast<double>(sum), 1e-6);
    EXPECT_EQ(before.waits.started + after.waits.started, 51);
    for (const DeliveryRow& part : {before, after}) {
      EXPECT_LE(part.history.size(), 64);
      EXPECT_NEAR(std::accumulate(part.history.begin(), part.history.end(), 0.0), part.hours, 1e-6);
    }
  }
}

}  // namespace
}  // namespace priority

// SPDX-License-Identifier: GPL-2.0-or-later
#include "site/queue_order.h"

#include <gmock/gmock.h>

namespace priority::site {
namespace {

using testing::ElementsAre;

// The tags of the entries, in order. Of the QOS 0, 1 and 2, the last may preempt the first.
std::vector<std::uint32_t> sorted(std::vector<QueueEntry> entries, Preemption preemption,
                                  const std::string& mode = "cancel") {
  Site site;
  site.cluster.qos = {{1, "Low"}, {2, "other"}, {3, "high"}};
  site.qos_rules.resize(3);
  site.qos_rules[2].preempts = {"low"};
  site.preemption = preemption;
  site.preempt_mode = mode;
  for (std::uint32_t at = 0; at < entries.size(); ++at) entries[at].tag = at;
  QueueOrder(site, site.cluster.qos).sort(entries);
  std::vector<std::uint32_t> tags(entries.size());
  std::ranges::transform(entries, tags.begin(), &QueueEntry::tag);
  return tags;
}

TEST(QueueOrder, GoesByEachRuleInTurn) {
  const std::vector<QueueEntry> entries{{.submit = 2, .id = 2},
                                        {.submit = 2, .id = 1},
                                        {.submit = 1, .id = 3},
                                        {.priority = 1, .submit = 3},
                                        {.tier = 1},
                                        {.reserved = true},
                                        {.expedited = true}};
  EXPECT_THAT(sorted(entries, Preemption::kNone), ElementsAre(6, 5, 4, 3, 2, 1, 0));
  EXPECT_THAT(sorted(entries, Preemption::kByPartition), ElementsAre(6, 4, 5, 3, 2, 1, 0));
}

TEST(QueueOrder, AQosGoesAheadOfThoseThatItMayPreemptAndNoOthers) {
  const std::vector<QueueEntry> entries{{.qos = 0, .priority = 5},
                                        {.qos = 1, .priority = 9},
                                        {.qos = 2, .priority = 1},
                                        {.expedited = true, .qos = 0}};
  EXPECT_THAT(sorted(entries, Preemption::kByQos), ElementsAre(3, 1, 2, 0));
  EXPECT_THAT(sorted(entries, Preemption::kByQos, "CANCEL,PRIORITY"), ElementsAre(3, 1, 0, 2));
  EXPECT_THAT(sorted(entries, Preemption::kNone), ElementsAre(3, 1, 0, 2));
}

}  // namespace
}  // namespace priority::site

// SPDX-License-Identifier: GPL-2.0-or-later
#include <gmock/gmock.h>

#include "live/collect/conf_text.h"
#include "priority/calendar.h"

namespace priority {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Collect, KeepsTheKeysOfANewReleaseButNotTheirSecrets) {
  const std::string conf =
      conf_from({"BOOT_TIME = 1\nKillWait = 30 sec\nWarpDrive = hunter2\nWarpCore = "
                 "(null)\n\nCgroupThing = 1\n",
                 "", "PartitionName=p Exclusive=USER Wormhole=3 TotalCPUs=8 Hidden=NO\n",
                 "BlockName=b Nodes=n\n"});
  EXPECT_THAT(conf, HasSubstr("\nWarpDrive=withheld\nTopologyPlugin=topology.yaml\n"
                              "PartitionName=p Exclusive=USER Wormhole=3\n"));
  EXPECT_THAT(conf, Not(HasSubstr("BOOT_TIME")));
}

TEST(Collect, KnowsWhenSlurmdbdsPurgeBegins) {
  const Time day = midnight(2026, 3, 15).value();
  const Time now = day + 5 * Time{3600} + 70;
  EXPECT_EQ(purged_before("NONE", now), 0);
  EXPECT_EQ(purged_before("2 hours", now), day + 3 * Time{3600});
  EXPECT_EQ(purged_before("20 days*", now), midnight(2026, 2, 23));
  EXPECT_EQ(purged_before("4 months", now), midnight(2025, 11, 1));
}

}  // namespace
}  // namespace priority

// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/conf/topology_conf.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace priority {
namespace {

TEST(TopologyConf, ReadsTheFileAndScontrolsOutputAlike) {
  for (const char* text :
       {"switchname=a nodes=\"n[1,3]\" # left\r\nSwitchName=b \\\n Nodes=n2\n"
        "SwitchName=spare\nSwitchName=top Switches=a,b\n",
        "SwitchName=a Level=0 LinkSpeed=1 Nodes=n[1,3]\nSwitchName=b Level=0 LinkSpeed=1 Nodes=n2\n"
        "SwitchName=spare Level=0 LinkSpeed=1\n"
        "SwitchName=top Level=1 LinkSpeed=1 Nodes=n[1-3] Switches=a,b\n"}) {
    EXPECT_EQ(read_topology_conf(bytes_of(text)).value(), (LeafSwitches{{"n1", "n3"}, {"n2"}, {}}));
  }
}

TEST(TopologyConf, RefusesALineWhoseNodesWouldBeLost) {
  const auto fault = [](const std::string& line) {
    return read_topology_conf(bytes_of("SwitchName=a Nodes=n1\n" + line)).error();
  };
  for (const char* line : {"SwitchName=b\u00a0Nodes=n2", "SwitchName=\"b Nodes=n2\"",
                           "SwitchName=left rack Nodes=n2", "SwitchName=b Nodes=n2, n3"}) {
    EXPECT_THAT(fault(line), testing::StartsWith("line 2: it is not all Key=Value")) << line;
  }
  EXPECT_EQ(fault("SwitchName=b Node=n2"), "line 2: it has neither Nodes= nor Switches=");
}

}  // namespace
}  // namespace priority

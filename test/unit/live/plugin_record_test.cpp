// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/plugin_record.h"
#include <gtest/gtest.h>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include "io/state/state_folder.h"

namespace priority {
namespace {

using Seen = PluginRecord::Plugin;

class PluginRecordTest : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  void put(std::string_view name, const std::string& bytes) const {
    std::ofstream(path_in(folder_, name)) << bytes;
  }
  void put_run(Time booted, bool stopped = false) const {
    Pulse pulse;
    pulse.run = {"another-host", 1, booted};
    pulse.stopped = stopped;
    pulse.written = pulse.last_recalculation = booted + 5;
    PluginStatus status;
    status.run = pulse.run;
    put(kHeartbeatName, encode_heartbeat({}, pulse));
    put(kStatusName, encode_status(status));
  }

  std::string folder_ = testing::TempDir() + "plugin_record_XXXXXX";
  Time booted_ = std::time(nullptr) - 60;
};

TEST_F(PluginRecordTest, TakesOnlyThisRunsFiles) {
  put_run(booted_);
  EXPECT_EQ(read_plugin_record(folder_, booted_).recalculated, booted_ + 5);
  const PluginRecord later = read_plugin_record(folder_, booted_ + 30);
  EXPECT_EQ(later.plugin, Seen::kSilent);
  EXPECT_FALSE(later.status || later.pulse);
}

TEST_F(PluginRecordTest, ARunThatHasStoppedIsNotThisOne) {
  put_run(booted_, true);
  EXPECT_FALSE(read_plugin_record(folder_, booted_).status);
}

TEST_F(PluginRecordTest, ARecalculationWithNoStatusIsAnotherPlugins) {
  put(LastDecay::kName, encode_last_decay({booted_ + 1, 0}));
  EXPECT_EQ(read_plugin_record(folder_, booted_).plugin, Seen::kOther);
}

TEST_F(PluginRecordTest, AFolderOlderThanTheRunIsALeftover) {
  put_run(booted_);
  EXPECT_EQ(read_plugin_record(folder_, booted_ + 3600).plugin, Seen::kOutOfSight);
}

}  // namespace
}  // namespace priority

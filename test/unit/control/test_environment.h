// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "control/environment.h"
#include "core/site.h"
#include "io/file.h"

namespace priority {

/// Clocks that move when told to, a log that is kept, and a folder that goes with the test.
struct TestEnvironment : Environment {
  TestEnvironment() { folder = mkdtemp((testing::TempDir() + "controlXXXXXX").data()); }
  ~TestEnvironment() override { std::filesystem::remove_all(folder); }

  [[nodiscard]] Time now() const override { return time; }
  [[nodiscard]] Moment moment() const override { return steady; }
  void log_info(std::string_view message) override { (log += message) += "\n"; }
  void log_error(std::string_view message) override { log_info("error: " + std::string(message)); }

  void pass(Time seconds) {
    time += seconds;
    steady += std::chrono::seconds(seconds);
  }
  std::string take_log() { return std::exchange(log, ""); }

  [[nodiscard]] std::string path(const std::string& name) const { return folder + "/" + name; }
  [[nodiscard]] std::string read(const std::string& name) const {
    return read_file(path(name), 1U << 28U).value_or("");
  }
  void write(const std::string& name, const std::string& bytes) const {
    std::ofstream(path(name), std::ios::binary) << bytes;
  }

  Time time = kNoon;
  Moment steady = Moment() + std::chrono::hours(1);
  std::string log;
  std::string folder;
};

}  // namespace priority

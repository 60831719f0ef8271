// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>
#include <thread>

namespace priority::cli {

/// A line on standard error that says what is going on. It shows only on a terminal, and only once
/// the work has taken two seconds. It is gone when this object is.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// With a `total`, the line also says what part of it `done` has reached.
  void begin(std::string what, std::uint64_t total = 0);

  std::atomic<std::uint64_t> done = 0;

 private:
  void keep_drawing();

  std::mutex mutex_;
  std::condition_variable wake_;
  std::string what_;
  std::uint64_t total_ = 0;
  std::chrono::steady_clock::time_point begun_;
  bool stopping_ = false;
  std::thread drawer_;
};

}  // namespace priority::cli

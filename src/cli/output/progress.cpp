// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "io/format.h"
#include "priority/text.h"

namespace priority::cli {
namespace {

// The two seconds count from the start of the command, not of each of its steps.
const auto kCommandStarted = std::chrono::steady_clock::now();

}  // namespace

Progress::Progress() {
  if (isatty(STDERR_FILENO) != 0) drawer_ = std::thread([this] { keep_drawing(); });
}

Progress::~Progress() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  if (drawer_.joinable()) drawer_.join();
}

void Progress::begin(std::string what, std::uint64_t total) {
  const std::lock_guard lock(mutex_);
  what_ = std::move(what);
  total_ = total;
  done = 0;
  begun_ = std::chrono::steady_clock::now();
}

void Progress::keep_drawing() {
  using namespace std::chrono_literals;
  std::unique_lock lock(mutex_);
  bool drawn = false;
  while (!wake_.wait_for(lock, 200ms, [&] { return stopping_; })) {
    const auto now = std::chrono::steady_clock::now();
    if (now - kCommandStarted < 1800ms || what_.empty()) continue;
    const double spent = std::chrono::duration<double>(now - begun_).count();
    std::string text = printable(what_) + ", " + format_span(spent);
    if (total_ > 0) {
      const double part = std::min(static_cast<double>(done) / static_cast<double>(total_), 1.0);
      text = fmt::format("{}: {:.0f}%", printable(what_), 100 * part);
      if (part > 0.02) text += ", about " + format_span(spent * (1 - part) / part) + " to go";
    }
    std::fputs(fmt::format("spolicy: {}\x1b[K\r", text).c_str(), stderr);
    drawn = true;
  }
  if (drawn) std::fputs("\x1b[K", stderr);
}

}  // namespace priority::cli

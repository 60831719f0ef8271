// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <future>
#include <optional>
#include <thread>
#include <utility>

namespace priority::inline control {

/// Runs the work on a thread that nobody joins. It must own all that it uses.
template <class Work>
auto start_detached(Work work) {
  std::packaged_task<decltype(work())()> task(std::move(work));
  auto answer = task.get_future();
  std::thread(std::move(task)).detach();
  return answer;
}

/// Work that a dead file or directory server can block for ever. It runs on a thread that nobody
/// joins, so that neither charging nor a shutdown waits for it; it must own all that it uses.
template <class Answer>
class TimedTask {
 public:
  /// Gives the answer if it comes soon. Otherwise later calls start nothing, and give that late
  /// answer once it is there.
  template <class Work>
  std::optional<Answer> run(Work work) {
    std::chrono::seconds patience{0};
    if (!answer_.valid()) {
      answer_ = start_detached(std::move(work));
      patience = std::chrono::seconds(2);
    }
    if (answer_.wait_for(patience) != std::future_status::ready) return std::nullopt;
    return answer_.get();
  }

 private:
  std::future<Answer> answer_;
};

}  // namespace priority::inline control

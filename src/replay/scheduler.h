// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <span>
#include <vector>

#include "replay/timeline.h"
#include "replay/workload.h"

namespace priority {

/// EASY backfill. Jobs start in order of partition tier, priority, submit time and id. The first
/// that cannot start in each pool gets a reservation; a later job may start if it delays none.
class Scheduler {
 public:
  struct Waiting {
    std::uint32_t tier = 0;
    std::uint32_t priority = 0;
    std::uint32_t job = 0;  ///< position in the workload
    // Copied from the job, so that a pass reads one array.
    std::uint32_t pool = 0;
    std::uint32_t cpus = 0;
    std::uint32_t plan = 0;
  };

  explicit Scheduler(const Workload& workload);

  void enqueue(std::uint32_t job, std::uint32_t priority);
  void finish(std::uint32_t job, Time started);

  /// Calls `visit` with each waiting job.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const Queue& queue : queues_) {
      for (const Waiting& each : std::span(queue.jobs).subspan(queue.head)) visit(each);
    }
  }

  /// Gives each waiting job the priority `score(job)`.
  template <class Scorer>
  void reprioritize(const Scorer& score) {
    for (Queue& queue : queues_) {
      auto& jobs = queue.jobs;
      for (std::size_t at = queue.head; at < jobs.size(); ++at) {
        // The jobs of a long queue lie all over the workload.
        constexpr std::size_t kAhead = 8;
        if (at + kAhead < jobs.size()) __builtin_prefetch(&workload_.jobs[jobs[at + kAhead].job]);
        jobs[at].priority = score(jobs[at]);
      }
      reorder(queue);
    }
  }

  /// Starts what can start. The result lasts until the next call.
  std::span<const std::uint32_t> start_jobs(Time now);

  [[nodiscard]] std::size_t waiting() const { return waiting_; }

  /// After start_jobs(): false if no order of the queue would start a job.
  [[nodiscard]] bool order_matters() const;

 private:
  /// The jobs of one island: [head, sorted) are in order, and those after them are new.
  struct Queue {
    std::vector<Waiting> jobs;
    std::size_t head = 0;
    std::size_t sorted = 0;
    std::uint32_t island = 0;
    std::vector<std::uint32_t> pools;
    bool changed = false;
    bool some_job_fits = false;
  };
  struct Reservation {
    std::uint32_t pool = 0;
    Time time = 0;
    Amount spare;  // free at that time, beside the job that it is for
  };
  /// Turns most jobs away without the full test. It is open until the pool has its reservation.
  struct Gate {
    std::uint32_t cpus = kNoIndex;       // for a job that ends within `seconds`
    std::uint32_t long_cpus = kNoIndex;  // for any other
    std::uint32_t seconds = 0;
    std::uint32_t reservation = kNoIndex;
  };

  void reorder(Queue& queue);
  void merge_new(Queue& queue);
  void pass(Queue& queue, Time now);
  bool try_start(const Waiting& job, Time now);
  void update_gates(const Queue& queue, Time now);
  Queue& queue_of(std::uint32_t pool) { return queues_[queue_of_[pool]]; }

  const Workload& workload_;
  std::vector<Timeline> timelines_;    // by pool
  std::vector<Gate> gates_;            // by pool
  std::vector<std::size_t> queue_of_;  // by pool
  std::vector<Queue> queues_;
  std::size_t waiting_ = 0;
  // Kept only to save allocations.
  std::vector<Reservation> reservations_;
  std::vector<std::uint32_t> started_;
  std::vector<std::size_t> marks_;
  std::vector<Waiting> scratch_;
};

}  // namespace priority

// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/worker.h"

#include <fmt/format.h>
#include <pthread.h>

#include <algorithm>
#include <ctime>
#include <utility>

namespace priority::plugin {
namespace {

using namespace std::chrono_literals;

// Slurm stamps its changes in whole seconds, under a lock that we would rather not take to look.
Time stamp_of(const time_t& stamp) { return __atomic_load_n(&stamp, __ATOMIC_RELAXED); }

double milliseconds(std::chrono::steady_clock::duration duration) {
  return std::chrono::duration<double, std::milli>(duration).count();
}

std::string table_path(const std::string& given, const Configuration& configuration) {
  return given.empty() || given.starts_with('/') ? given : configuration.conf_folder + given;
}

}  // namespace

Worker::Worker(Configuration configuration, PolicyKeeper policies, StateStore& store,
               Accounting& accounting, Scoring& scoring, JobIndex& jobs)
    : store_(store),
      accounting_(accounting),
      scoring_(scoring),
      jobs_(jobs),
      configuration_(std::move(configuration)),
      policies_(std::move(policies)) {}

void Worker::start() {
  const std::lock_guard lock(mutex_);
  if (thread_.joinable() || stopping_) return;
  requests_.reconfigure = woken_ = true;
  thread_ = std::thread([this] { run(); });
}

void Worker::stop() {
  request([&] { stopping_ = true; });
  if (thread_.joinable()) thread_.join();
}

template <class Change>
void Worker::request(Change change) {
  {
    const std::lock_guard lock(mutex_);
    change();
    if (std::exchange(woken_, true)) return;
  }
  wake_.notify_one();
}

void Worker::recalculate_soon() {
  request([&] { requests_.recalculate = true; });
}

void Worker::reconfigure() {
  request([&] { requests_.reconfigure = true; });
}

void Worker::charge_soon() {
  request([] {});
}

void Worker::check_for_requeue(std::uint32_t job_id, bool now) {
  const auto note = [&] { requests_.ended.push_back(job_id); };
  if (now) return request(note);
  const std::lock_guard lock(mutex_);
  note();
}

void Worker::run() {
  pthread_setname_np(pthread_self(), "priority");
  for (Clock::time_point next = Clock::now();;) {
    Requests wanted;
    {
      std::unique_lock lock(mutex_);
      wake_.wait_until(lock, next, [&] { return woken_; });
      if (stopping_) return;
      woken_ = false;
      std::swap(wanted, requests_);
    }
    next = Clock::now() + 1s;
    try {
      next = attend(wanted);
    } catch (const ShuttingDown&) {
      jobs_.forget_phases();
      pending_.recalculate = true;
    } catch (const std::exception& error) {
      jobs_.forget_phases();
      pending_.recalculate = true;
      failure_.raise(std::string("a recalculation failed, and will be tried again: ") +
                     error.what());
    }
  }
}

// Does what is due, and returns when to look again.
Worker::Clock::time_point Worker::attend(Requests& wanted) {
  pending_.recalculate |= wanted.recalculate;
  pending_.reconfigure |= wanted.reconfigure;
  pending_.ended.insert(pending_.ended.end(), wanted.ended.begin(), wanted.ended.end());
  if (!loaded_) accounting_.load(configuration_);
  loaded_ = true;
  check_clock();
  pending_.recalculate |= cluster_changed();

  const bool rested = Clock::now() >= rested_;
  if (pending_.reconfigure || Clock::now() >= next_period_ || (pending_.recalculate && rested)) {
    cycle(true);
  } else if (accounting_.behind()) {
    if (rested) cycle(false);
  } else if (needs_watch()) {
    watch();
  }
  score_requeued();

  const auto next = std::min(next_period_, Clock::now() + 1s);
  return pending_.recalculate || accounting_.behind() ? std::min(next, rested_) : next;
}

// Slurm requeues a finished job with no word to the plugin, and no change to a node.
void Worker::score_requeued() {
  std::vector<std::uint32_t> ids = std::move(pending_.ended);
  const bool all = Clock::now() >= next_requeue_check_;
  if (all) ids.insert(ids.end(), finished_.begin(), finished_.end());
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  Slices slices;
  Scoring::Unqueued left = scoring_.rescore(ids, slices);
  pending_.ended = std::move(left.completing);
  if (all) {
    finished_.clear();
    // Such a job is kept back for two minutes, so among many there is no hurry.
    next_requeue_check_ =
        Clock::now() + std::clamp<Clock::duration>(2000 * slices.total(), 900ms, 60s);
  }
  finished_.insert(finished_.end(), left.finished.begin(), left.finished.end());
}

void Worker::check_clock() {
  constexpr Time kNoticeable = 5;
  const auto steady =
      std::chrono::duration_cast<std::chrono::seconds>(Clock::now().time_since_epoch());
  const Time offset = std::time(nullptr) - steady.count();
  const Time jump = offset - std::exchange(clock_offset_, offset);
  if (!cluster_ || std::abs(jump) < kNoticeable) return;
  log_error(jump > 0 ? fmt::format("the clock jumped forward {} s; as in sacct, that counts as "
                                   "time in which jobs ran and usage decayed",
                                   jump)
                     : fmt::format("the clock went back {} s; charging and decay go on from the "
                                   "new time",
                                   -jump));
  pending_.recalculate = true;
}

// Slurm may reorder or drop a job's partitions without moving its priorities along.
bool Worker::cluster_changed() {
  const Time now = std::time(nullptr);
  if (!cluster_ || stamp_of(last_part_update) < cluster_read_ || now == cluster_read_) return false;
  cluster_read_ = now;
  const ControllerLock lock({.node = READ_LOCK, .part = READ_LOCK});
  const AssociationLock qos(AssociationLock::kWorker, {.qos = READ_LOCK});
  return *read_cluster(configuration_.tres, node_count()) != *cluster_;
}

// Whatever starts, ends, suspends or resizes a job also touches its nodes.
bool Worker::needs_watch() {
  if (configuration_.enforces_limits) return false;
  const auto now = Clock::now();
  const auto purge = std::chrono::seconds(configuration_.min_job_age);
  const bool purge_near = purge > 0s && now - swept_ >= purge / 2;
  return stamp_of(last_node_update) >= swept_at_ && (now >= next_watch_ || purge_near);
}

void Worker::watch() {
  swept_ = Clock::now();
  swept_at_ = std::time(nullptr);
  Slices slices;
  const JobIndex::Turn turn(jobs_);
  const auto ended = accounting_.watch(configuration_, jobs_, slices);
  pending_.ended.insert(pending_.ended.end(), ended.begin(), ended.end());
  // Keeps the job lock for at most half a percent of the time.
  next_watch_ = swept_ + std::max<Clock::duration>(900ms, 200 * slices.total());
}

Context Worker::read_context() {
  {
    const ControllerLock lock({.conf = READ_LOCK, .node = READ_LOCK, .part = READ_LOCK});
    const AssociationLock tres(AssociationLock::kWorker, {.qos = READ_LOCK, .tres = READ_LOCK});
    cluster_read_ = std::time(nullptr);
    configuration_ = read_configuration();
    cluster_ = read_cluster(configuration_.tres, node_count());
  }
  store_.move_to(configuration_.state_folder);
  Context context{policies_.update(configuration_), cluster_, nullptr, {}};
  const Policy& policy = *context.policy;
  context.tables.accounts =
      account_data_.update({table_path(policy.parameters().account_data, configuration_),
                            store_.path("priority_custom_account_data"),
                            policy.account_columns(),
                            {}});
  std::vector<std::string> shares;
  if (!configuration_.with_database) shares.emplace_back("shares");
  context.tables.users =
      user_data_.update({table_path(policy.parameters().user_data, configuration_),
                         store_.path("priority_custom_user_data"), policy.user_columns(), shares});
  return context;
}

// Charges and decays; with `score`, also gives every job its priority.
void Worker::cycle(bool score) {
  const auto start = Clock::now();
  if (score) scoring_.begin();
  const Context context = read_context();
  const bool reset =
      pending_.reconfigure && context.policy->settings().reset_period == ResetPeriod::kNow;
  if (score) {
    pending_.recalculate = false;
    // On the beat, unless this one is unscheduled or late.
    const auto period = std::chrono::seconds(context.policy->calc_period());
    const bool on_time = start >= next_period_ && start < next_period_ + period / 2;
    next_period_ = (on_time ? next_period_ : start) + period;
  }

  Slices slices;
  std::optional<JobIndex::Turn> turn(jobs_);
  swept_ = Clock::now();
  swept_at_ = std::time(nullptr);
  Accounting::Step step = accounting_.step(configuration_, context, jobs_, slices, reset);
  pending_.reconfigure = false;
  pending_.recalculate |= step.incomplete;
  pending_.ended.insert(pending_.ended.end(), step.ended.begin(), step.ended.end());
  if (configuration_.with_database && step.snapshot->tree().size() == 1 &&
      step.snapshot->tree().user_associations() == 0) {
    no_associations_.raise(
        "there are no associations from slurmdbd; fair share is 0, and usage is kept until they "
        "come. If slurmdbd was down at the start, restart slurmctld once it is up");
  }
  std::size_t count = 0;
  if (score) {
    count = scoring_.recalculate(
        {std::move(step.snapshot), step.names, configuration_.with_database}, jobs_, slices);
  }
  turn.reset();
  const auto scored = Clock::now();
  accounting_.save();
  const auto end = Clock::now();
  // However many requests come, unscheduled cycles take a small part of the time.
  rested_ = end + std::clamp<Clock::duration>(10 * (scored - start), 100ms, 5s);
  next_period_ = std::max(next_period_, end + 100ms);
  if (score && tracing()) {
    log_info(fmt::format(
        "recalculated {} jobs in {:.1f} ms; held the job lock {} times, {:.3f} ms in all and "
        "{:.3f} ms at most; saved the state in {:.1f} ms",
        count, milliseconds(scored - start), slices.count(), milliseconds(slices.total()),
        milliseconds(slices.longest()), milliseconds(end - scored)));
  }
}

}  // namespace priority::plugin

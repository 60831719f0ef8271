// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/worker.h"

#include <fmt/format.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include "io/policy_text.h"
#include "plugin/gate/link.h"
#include "plugin/slurm/node_ranges.h"

namespace priority::plugin {
namespace {

using namespace std::chrono_literals;

// Slurm stamps its changes in whole seconds, under a lock that we would rather not take to look.
Time stamp_of(const time_t& stamp) { return __atomic_load_n(&stamp, __ATOMIC_RELAXED); }

double milliseconds(std::chrono::steady_clock::duration duration) {
  return std::chrono::duration<double, std::milli>(duration).count();
}

// Such a policy must follow its tables and the running jobs within seconds, not once a period.
bool is_urgent(const Policy& policy) { return policy.has_grants() || policy.stops_jobs(); }

}  // namespace

ControllerRun this_run() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return {host.data(), static_cast<std::uint32_t>(getpid()), slurmctld_config.boot_time};
}

Worker::Worker(Configuration configuration, PolicySource policy_source, PolicyKeeper policies,
               StateStore& store, Accounting& accounting, Scoring& scoring, JobIndex& jobs,
               Gate& gate)
    : store_(store),
      accounting_(accounting),
      scoring_(scoring),
      jobs_(jobs),
      gate_(gate),
      configuration_(std::move(configuration)),
      policy_source_(std::move(policy_source)),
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
  request([&] { requests_.reconfigure = requests_.reread = true; });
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
      schedule_.ask_recalculation();
    } catch (const std::exception& error) {
      jobs_.forget_phases();
      schedule_.ask_recalculation();
      gate_.open();  // balances that stand still would come to stop every job
      failure_.raise(
          environment(),
          std::string("a recalculation failed, and will be tried again: ") + error.what());
    }
  }
}

// Does what is due, and returns when to look again.
Worker::Clock::time_point Worker::attend(Requests& wanted) {
  if (wanted.recalculate) schedule_.ask_recalculation();
  if (wanted.reconfigure) schedule_.ask_reconfiguration();
  if (wanted.reread) policy_source_.reread();
  ended_.insert(ended_.end(), wanted.ended.begin(), wanted.ended.end());
  if (!loaded_) accounting_.load(configuration_);
  loaded_ = true;
  if (accounting_.clock_jumped() || cluster_changed()) schedule_.ask_recalculation();
  if (scored_cluster_ && is_urgent(*policies_.policy())) poll_grants();

  if (scored_cluster_ && accounting_.has_request(pulse_.run)) schedule_.ask_recalculation();

  // Whatever starts, ends, suspends or resizes a job also touches its nodes.
  const bool nodes_changed = jobs_swept_.stale(stamp_of(last_node_update));
  const bool behind = !accounting_.keeps_up();
  switch (schedule_.due(Clock::now(), {behind, nodes_changed && !configuration_.enforces_limits,
                                       configuration_.min_job_age, accounting_.unsaved(),
                                       nodes_changed || accounting_.has_runs()})) {
    case Schedule::Task::kRecalculate:
      cycle(true);
      break;
    case Schedule::Task::kCharge:
      cycle(false);
      break;
    case Schedule::Task::kWatch:
      watch();
      break;
    case Schedule::Task::kSave:
      accounting_.commit();
      save();
      break;
    case Schedule::Task::kNone:
      break;
  }
  score_requeued();
  if (scored_cluster_ && schedule_.review_due(Clock::now())) review();
  publisher_.poll();
  return schedule_.next_look(Clock::now(), accounting_.behind());
}

void Worker::poll_grants() {
  const Time now = std::time(nullptr);
  if (std::exchange(grants_polled_, now) == now) return;
  if (tables_.changed(store_.folder()) || day_of(now) != balances_of_)
    schedule_.ask_recalculation();
  save_status();
}

// Brings the balances up to date with the jobs that run, and then the marks with the balances.
void Worker::review() {
  const auto start = Clock::now();
  // Whatever starts or ends a job also touches its nodes.
  const bool behind = gate_.is_behind() || (is_urgent(*policies_.policy()) &&
                                            balances_made_.stale(stamp_of(last_node_update)));
  if (behind) cycle(false);
  if (!gate_.wants_review(stamp_of(last_job_update))) {
    if (behind) schedule_.reviewed(start, Clock::now());
    return;
  }
  const auto walk_began = Clock::now();
  Slices slices;
  if (!gate_.review(jobs_, slices)) schedule_.ask_recalculation();
  schedule_.reviewed(start, Clock::now());
  if (!tracing() || !is_urgent(*policies_.policy())) return;
  environment().log_info(fmt::format(
      "reviewed the waiting jobs in {:.1f} ms; held the job lock {} times, {:.3f} ms in all and "
      "{:.3f} ms at most",
      milliseconds(Clock::now() - walk_began), slices.count(), milliseconds(slices.total()),
      milliseconds(slices.longest())));
}

// Slurm requeues a finished job with no word to the plugin, and no change to a node.
void Worker::score_requeued() {
  std::vector<std::uint32_t> ids = std::move(ended_);
  const bool all = schedule_.requeues_due(Clock::now());
  if (all) ids.insert(ids.end(), finished_.begin(), finished_.end());
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  Slices slices;
  Scoring::Unqueued left = scoring_.rescore(ids, slices);
  ended_ = std::move(left.completing);
  if (all) {
    finished_.clear();
    schedule_.checked_requeues(Clock::now(), slices.total());
  }
  finished_.insert(finished_.end(), left.finished.begin(), left.finished.end());
}

// Slurm may reorder or drop a job's partitions without moving its priorities along.
bool Worker::cluster_changed() {
  const Time now = std::time(nullptr);
  if (!scored_cluster_ || !partitions_read_.worth_reading(stamp_of(last_part_update), now)) {
    return false;
  }
  partitions_read_.read_at(now);
  const ControllerLock lock({.node = READ_LOCK, .part = READ_LOCK});
  const AssociationLock qos(AssociationLock::kWorker, {.qos = READ_LOCK});
  return *read_cluster(configuration_.tres, node_count()) != *scored_cluster_;
}

void Worker::watch() {
  const auto start = Clock::now();
  jobs_swept_.read_at(std::time(nullptr));
  Slices slices;
  const JobIndex::Turn turn(jobs_);
  const auto ended = accounting_.watch(configuration_, jobs_, slices);
  ended_.insert(ended_.end(), ended.begin(), ended.end());
  schedule_.watched(start, slices.total());
}

void Worker::save() {
  accounting_.beat(pulse_);
  schedule_.saved(Clock::now());
}

Context Worker::read_context(bool score) {
  Context context;
  {
    const ControllerLock lock({.conf = READ_LOCK, .node = READ_LOCK, .part = READ_LOCK});
    const AssociationLock tres(AssociationLock::kWorker, {.qos = READ_LOCK, .tres = READ_LOCK});
    configuration_ = read_configuration();
    context.cluster = read_cluster(configuration_.tres, node_count());
    pulse_.run = this_run();
  }
  store_.move_to(configuration_.state_folder);
  policy_source_.fill(configuration_.settings, configuration_.conf_folder);
  context.policy = policies_.update(configuration_.settings, configuration_.tres);
  const Policy& policy = *context.policy;
  context.tables = tables_.update(
      table_sources(policy, configuration_.conf_folder, configuration_.with_database),
      store_.folder());
  if (!policy.stops_jobs() && !policy.needs().any(Need::kGrowth)) {
    nodes_.reset();
  } else if (score || !nodes_ || !swept_cluster_ || *context.cluster != *swept_cluster_) {
    nodes_ = read_node_ranges(*context.cluster);
  }
  context.nodes = nodes_;
  lacks_companion_ = policy.stops_jobs() && !is_loaded(kCompanionFile);
  pulse_.period = policy.calc_period();
  return context;
}

void Worker::set_gate(Accounting::Step& step) {
  balances_of_ = day_of(step.snapshot->time());
  if (!step.snapshot->policy().stops_jobs() || lacks_companion_ || step.lost_usage)
    return gate_.open();
  gate_.install({step.snapshot, step.names, configuration_.with_database},
                std::move(step.commitments));
}

void Worker::save_status() {
  PluginStatus status{pulse_.run,
                      PRIORITY_VERSION,
                      policies_.given(),
                      policies_.policy()->settings(),
                      policies_.rejection(),
                      tables_.faults(),
                      publisher_.fault()};
  status.usage_problems = accounting_.problems();
  status.lacks_companion = lacks_companion_;
  status.usage_warnings = accounting_.warnings();
  store_.save_status(status);
}

void Worker::publish(const Context& context, AllBalances balances) {
  const std::string folder =
      policy_path(context.policy->parameters().publish_dir, configuration_.conf_folder);
  if (folder.empty()) return publisher_.stop_publishing();
  const CopyHeader copy_header{configuration_.cluster_name, policies_.rejection(),
                               configuration_.withheld};
  // Each time, so that nobody is sent figures from after they lost the right to them.
  auto readers = !balances.empty() && configuration_.withheld.people
                     ? read_balance_readers(*context.tree, configuration_.with_database)
                     : nullptr;
  publisher_.publish(folder, context, configuration_.with_database, configuration_.withheld,
                     accounting_.published(copy_header), {std::move(balances), std::move(readers)});
}

// Charges and decays; with `score`, also gives every job its priority.
void Worker::cycle(bool score) {
  const auto start = Clock::now();
  const Time began = std::time(nullptr);
  if (score) scoring_.begin();
  Context context = read_context(score);
  save_status();
  const bool reset =
      schedule_.reconfiguring() && context.policy->settings().reset_period == ResetPeriod::kNow;
  // A cycle that only charges has read the partitions too, but the priorities have not seen them.
  if (score) {
    schedule_.began_recalculation(start, context.policy->calc_period());
    scored_cluster_ = context.cluster;
    partitions_read_.read_at(began);
  }

  Slices slices;
  std::optional<JobIndex::Turn> turn(jobs_);
  jobs_swept_.read_at(std::time(nullptr));
  balances_made_ = jobs_swept_;
  gate_.begin_sweep();
  // A running job's rate can follow from its QOS and its partition.
  const auto before = std::exchange(swept_cluster_, context.cluster);
  if (before && (schedule_.reconfiguring() || *before != *context.cluster)) jobs_.forget_phases();
  Accounting::Step step = accounting_.step(configuration_, context, jobs_, slices, {score, reset});
  context.tree = step.snapshot->context().tree;
  set_gate(step);
  schedule_.charged(start);
  const auto charged = Clock::now();
  accounting_.commit();
  store_.save_balances(step.balances);
  const auto committing = Clock::now() - charged;
  if (step.incomplete) schedule_.ask_recalculation();
  ended_.insert(ended_.end(), step.ended.begin(), step.ended.end());
  if (configuration_.with_database && step.snapshot->tree().size() == 1 &&
      step.snapshot->tree().user_associations() == 0) {
    no_associations_.raise(
        environment(),
        "there are no associations from slurmdbd; fair share is 0, and usage is kept until they "
        "come. If slurmdbd was down at the start, restart slurmctld once it is up");
  }
  Scoring::Tally tally;
  if (score) {
    const Time scored_for = step.snapshot->time();
    tally = scoring_.recalculate(
        {std::move(step.snapshot), step.names, configuration_.with_database}, jobs_, slices);
    pulse_.last_recalculation = scored_for;
    pulse_.longest_lock_hold = std::chrono::duration<double>(slices.longest()).count();
    pulse_.no_value = tally.no_value;
    pulse_.capped = tally.capped;
  }
  turn.reset();
  const auto scored = Clock::now() - committing;
  if (score || !step.balances.empty()) publish(context, std::move(step.balances));
  save_status();
  save();
  const auto end = Clock::now();
  schedule_.finished(scored - start, end);
  if (score && tracing()) {
    environment().log_info(fmt::format(
        "recalculated {} jobs in {:.1f} ms; held the job lock {} times, {:.3f} ms in all and "
        "{:.3f} ms at most; saved the state in {:.1f} ms",
        tally.jobs, milliseconds(scored - start), slices.count(), milliseconds(slices.total()),
        milliseconds(slices.longest()), milliseconds(end - scored)));
  }
}

}  // namespace priority::plugin

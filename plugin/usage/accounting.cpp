// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/usage/accounting.h"

#include <algorithm>
#include <ctime>
#include <utility>

#include "control/accepted_policy.h"
#include "plugin/usage/run_minute_counters.h"

namespace priority::plugin {
namespace {

// Whether the names of the jobs' users must be looked up.
bool wants_uids(const Configuration& configuration, const Policy& policy) {
  const bool reads_names = policy.reads(Variable::kNameIs) || policy.reads(Variable::kRowNameIs) ||
                           policy.reads(Variable::kHas) || policy.reads(Variable::kUnder) ||
                           policy.needs().any(Need::kUserTable);
  return !configuration.with_database || (reads_names && !configuration.enforces_associations);
}

}  // namespace

void Accounting::load(const Configuration& configuration) {
  keeper_.load(configuration.with_database);
  users_.remember(keeper_.header().users);
  last_decay_ = keeper_.found_decay();
}

void Accounting::take_books() {
  const std::lock_guard lock(mutex_);
  taken_ = true;
}

// Charges the ends that were queued meanwhile, a few for each hold of the locks.
void Accounting::release_books() {
  if (!stepped_) return;
  for (bool more = true; more;) {
    {
      const std::lock_guard lock(mutex_);
      taken_ = false;
      if (queued_.empty()) return;
    }
    if (shutting_down()) return;
    constexpr int kSlice = 64;
    const AssociationLock locks(AssociationLock::kWorker, kChargingLocks);
    const std::lock_guard lock(mutex_);
    const Time now = std::time(nullptr);
    for (int left = kSlice; left > 0 && (more = !queued_.empty() && post(queued_[0], now));
         --left) {
      queued_.pop_front();
    }
  }
}

// Needs the locks for CounterSums, and the mutex.
bool Accounting::counters_agree() {
  disturbed_ |= keeper_.mirrored() && CounterSums::read() != sums_;
  return !disturbed_;
}

// Needs kChargingLocks and the mutex.
bool Accounting::post(const Sighting& sighting, Time now) {
  const Run& run = sighting.run;
  if (taken_ || !keeper_.can_post(run, now)) return false;
  const bool mirror = keeper_.mirrored();
  if (mirror && (g_tres_count != keeper_.books().tres().size() || !counters_agree() ||
                 !has_counters(run.rate.holder) ||
                 !has_counters(keeper_.books().heir(
                     keeper_.runs().payer(run.job_id).value_or(run.rate.holder))))) {
    return false;
  }
  for (const Books::Counters& charge : keeper_.post(sighting, now)) {
    if (mirror) add_to_counters(charge);
  }
  if (mirror) sums_ = CounterSums::read();
  unsaved_ = true;
  return true;
}

// Slurm reports a resize before it makes it, so within one second what was queued comes first.
std::vector<Sighting> Accounting::with_queued(std::vector<Sighting> swept, IdIndex& queued_ids) {
  std::vector<Sighting> all;
  std::size_t count = 0;
  for (bool done = false; !done;) {  // a few at a time, so that no job's end waits for the mutex
    const std::lock_guard lock(mutex_);
    for (const std::size_t end = std::min(count + 64, queued_.size()); count < end; ++count) {
      queued_ids.insert(all.emplace_back(queued_[count]).run.job_id, 0);
    }
    done = count == queued_.size();
  }
  if (all.empty()) return swept;
  for (Sighting& each : swept) {
    // These ended after we started: they are flagged as reported, but not yet charged.
    if (queued_ids.find(each.run.job_id) != kNoIndex) each.reported = false;
    all.push_back(std::move(each));
  }
  std::ranges::stable_sort(all, {}, [](const Sighting& each) { return each.run.until; });
  return all;
}

Accounting::Step Accounting::step(const Configuration& configuration, Context context,
                                  JobIndex& jobs, Slices& slices, Purpose purpose) {
  const Policy& policy = *context.policy;
  const bool database = configuration.with_database;
  store_.check_files();
  take_books();
  stepped_ = false;
  run_minutes_.begin();
  // Read first, so that each job that the sweep finds running has run until then.
  Time now = keeper_.read_clock();
  JobIndex::Sweep sweep = jobs.sweep(
      slices, {database, wants_uids(configuration, policy),
               configuration.enforces_limits || policy.has_grants() || policy.stops_jobs()});
  const std::size_t swept = sweep.sightings.size();
  IdIndex queued_ids;
  std::vector<Sighting> sightings = with_queued(std::move(sweep.sightings), queued_ids);
  const auto queued = static_cast<std::ptrdiff_t>(sightings.size() - swept);
  if (keeper_.clock_jumped()) now = keeper_.read_clock();
  const ClusterIndex cluster(context.cluster);
  // A finished job that was loaded from Slurm's state has only the id of its QOS.
  for (Sighting& each : sightings) {
    Rate& rate = each.run.rate;
    if (const Qos* qos = cluster.qos(rate.qos)) rate.usage_factor = qos->usage_factor;
  }

  Books& books = keeper_.books();
  auto counters = database ? associations_.read(books, *context.cluster, policy.parameters().shares)
                           : std::nullopt;
  const bool in_slurm = counters.has_value();
  const bool changed_by_admin = in_slurm && !counters->empty();
  users_.look_up(sweep.uids);
  context.tree = database ? associations_.tree()
                          : users_.tree(books.book({}), sweep.uids, context.tables.users);
  keeper_.step(
      {context, now, in_slurm, std::move(counters).value_or(std::vector<Associations::Found>()),
       std::move(sightings), [&](std::uint32_t id) { return sweep.started.find(id) == kNoIndex; },
       purpose.resets});
  {
    const std::lock_guard lock(mutex_);
    queued_.erase(queued_.begin(), queued_.begin() + queued);
    disturbed_ = false;
  }
  StateHeader& header = keeper_.header();
  note_accepted(policy.settings(), header);
  header.with_database = database;
  header.period = policy.calc_period();
  header.last_charge = now;
  header.users = users_.in_tree();

  Step result{nullptr, users_.names(), std::move(sweep.ended), keeper_.runs().has_uncharged()};
  result.incomplete |= changed_by_admin && !purpose.scores;
  // If there are no associations yet, nobody knows whose counters a request means.
  if (const auto request = in_slurm || !database ? requests_.take() : std::nullopt) {
    const auto served = keeper_.serve(*request);
    answer_ = {request->entry.id, served ? "" : served.error(), keeper_.revision()};
    answers_change_ = request->purpose == UsageRequest::kChange;
    result.incomplete |= answers_change_;  // it may have brought users that the tree lacks
  }
  keeper_.collect_receipts();
  const Holder::Kind kind = database ? Holder::kAssociation : Holder::kUser;
  const Usage usage = keeper_.usage(kind, sweep.active);
  result.snapshot = std::make_shared<Snapshot>(context, usage, now);
  result.commitments = std::move(sweep.commitments);
  result.balances = usage.grants;
  std::erase(result.balances, nullptr);
  result.lost_usage = keeper_.lost_usage();

  if (in_slurm) {
    if (configuration.enforces_limits) run_minutes_.plan(sweep.active, *context.tree);
    const auto written =
        associations_.write(books, purpose.scores ? result.snapshot.get() : nullptr,
                            configuration.enforces_limits ? &run_minutes_ : nullptr, sums_);
    keeper_.set_mirrored(written != Associations::Written::kNone);
    result.incomplete |= written != Associations::Written::kAll;
  }
  if (keeper_.mirrored() || !database) {
    last_decay_ = {books.controller_time(), books.ledgers()[0].last_reset};
  }
  stepped_ = has_stepped_ = true;
  stepped_at_ = Slices::Clock::now();
  release_books();
  return result;
}

void Accounting::commit() {
  if (!stepped_) return;
  keeper_.write_receipts();
  take_books();
  unsaved_ = false;
  keeper_.capture();
  problems_ = keeper_.problems();
  warnings_ = keeper_.warnings();
  release_books();
  const auto saved = store_.commit();
  // A change was saved as it was made.
  if (answer_ && !answers_change_ && !saved) answer_->refusal = saved.error();
}

void Accounting::beat(const Pulse& pulse) {
  if (!stepped_) return;
  store_.beat(pulse, last_decay_);
  if (const auto answer = std::exchange(answer_, std::nullopt)) {
    requests_.answer(store_.folder(), *answer);
  }
  const std::lock_guard lock(mutex_);
  keeper_.header().previous_decay = last_decay_.ran;
}

std::string Accounting::published(const CopyHeader& copy_header) {
  take_books();
  std::string bytes = encode_published_state(keeper_.header(), copy_header, keeper_.books());
  release_books();
  return bytes;
}

std::vector<std::uint32_t> Accounting::watch(const Configuration& configuration, JobIndex& jobs,
                                             Slices& slices) {
  JobIndex::Sweep sweep = jobs.sweep(slices, {configuration.with_database, false, false});
  {
    const std::lock_guard lock(mutex_);
    std::ranges::move(sweep.sightings, std::back_inserter(queued_));
  }
  release_books();
  return std::move(sweep.ended);
}

bool Accounting::keeps_up() {
  // A step has just compared every counter, and under a short period the next soon will.
  constexpr std::chrono::milliseconds kAfterStep{1500};
  if (stepped_ && keeper_.mirrored() && Slices::Clock::now() - stepped_at_ >= kAfterStep) {
    const Time now = std::time(nullptr);
    const AssociationLock locks(AssociationLock::kWorker,
                                {.assoc = READ_LOCK, .qos = READ_LOCK, .tres = READ_LOCK});
    const std::lock_guard lock(mutex_);
    if (counters_agree() && !keeper_.clock_jumped()) keeper_.confirm(now);
  }
  return !behind();
}

bool Accounting::behind() {
  const std::lock_guard lock(mutex_);
  return !queued_.empty() || disturbed_;
}

bool Accounting::unsaved() {
  const std::lock_guard lock(mutex_);
  return unsaved_;
}

bool Accounting::has_runs() {
  const std::lock_guard lock(mutex_);
  return keeper_.runs().has_open();
}

bool Accounting::end_job(job_record_t& job) {
  const Time now = std::time(nullptr);
  const AssociationLock locks(AssociationLock::kEntryPoint, kChargingLocks);
  // Slurm also calls this before it resizes a job, which then runs on.
  const ObservedRun observed = sight(job, now, !IS_JOB_RESIZING((&job)), true);
  if (release_if_on_trial(run_minutes_, job, observed)) return true;
  job.end_time_exp = static_cast<time_t>(NO_VAL);  // tells Slurm not to report it again
  release_run_minutes(run_minutes_, job, observed);
  // The backfill scheduler "ends" heterogeneous jobs that it has only pretended to start.
  if (observed.run.seconds <= 0) return true;
  Sighting sighting{{observed.run, details_of(job)}};
  const std::lock_guard lock(mutex_);
  if (queued_.empty() && post(sighting, now)) return true;
  queued_.push_back(std::move(sighting));
  return false;
}

void Accounting::close(const Pulse& pulse) {
  std::unique_lock lock(mutex_);
  taken_ = true;
  // What is still queued is in no counter. After a start that is not clean it is found again, in
  // Slurm's job state.
  const bool all_charged = queued_.empty();
  lock.unlock();
  if (!has_stepped_) return;
  keeper_.close();
  // The books may be far behind the clock, and still have all that Slurm's counters do.
  if (!all_charged) keeper_.header().last_charge = std::time(nullptr);
  keeper_.write_receipts();
  // Whole, so that a stopped controller's state is in one file and needs no heartbeat.
  store_.start_over();
  keeper_.capture();
  static_cast<void>(store_.commit());
  const bool saved = store_.beat(pulse, last_decay_);
  if (answer_ && (saved || answers_change_)) requests_.answer(store_.folder(), *answer_);
  if (saved && all_charged && (keeper_.mirrored() || !keeper_.header().with_database)) {
    store_.set_clean(true);
  }
}

}  // namespace priority::plugin

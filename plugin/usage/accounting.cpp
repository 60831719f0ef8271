// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/usage/accounting.h"

#include <algorithm>
#include <ctime>
#include <utility>

#include "control/accepted_policy.h"
#include "io/state/named_ledger_sections.h"
#include "plugin/usage/run_minute_counters.h"

namespace priority::plugin {
namespace {

constexpr AssociationLock::Levels kChargingLocks{
    .assoc = WRITE_LOCK, .qos = WRITE_LOCK, .tres = READ_LOCK, .user = READ_LOCK};

// The sightings of a sweep that was asked for details; otherwise none.
std::vector<DetailedRun> detailed(JobIndex::Sweep& sweep) {
  std::vector<DetailedRun> runs;
  runs.reserve(sweep.details.size());
  for (std::size_t at = 0; at < sweep.details.size(); ++at) {
    runs.push_back({sweep.sightings[at].run, std::move(sweep.details[at])});
  }
  sweep.details = std::vector<RunDetails>();  // `= {}` would keep the memory
  return runs;
}

// Whether the names of the jobs' users must be looked up.
bool wants_uids(const Configuration& configuration, const Policy& policy) {
  const bool reads_names = policy.reads(Variable::kNameIs) || policy.reads(Variable::kRowNameIs) ||
                           policy.reads(Variable::kHas) || policy.reads(Variable::kUnder) ||
                           policy.needs().any(Need::kUserTable);
  return !configuration.with_database || (reads_names && !configuration.enforces_associations);
}

}  // namespace

void Accounting::load(const Configuration& configuration) {
  FoundState found = store_.load();
  if (found.state) {
    users_.remember(found.state->header.users);
    named_.load(*found.state);
    desk_.load(*found.state);
    sections_ = std::move(found.state->sections);
  }
  last_decay_ = found.last_decay;
  header_.previous_decay = last_decay_.ran;
  recovery_ = Recovery::from(std::move(found), configuration.with_database, environment());
  ledger_ = Ledger(std::move(recovery_->ledger));
  mirrored_ = recovery_->source != Recovery::Source::kLedger;
}

std::vector<Run> Accounting::take_ledger() {
  const std::lock_guard lock(mutex_);
  taken_ = true;
  return queued_;
}

void Accounting::release_ledger() {
  const AssociationLock locks(AssociationLock::kWorker, kChargingLocks);
  const std::lock_guard lock(mutex_);
  taken_ = false;
  const Time now = std::time(nullptr);
  std::erase_if(queued_, [&](const Run& run) {
    // A job that was resized during the sweep may have been seen again since.
    const auto& marks = ledger_.state().marks;
    const auto mark = marks.find(run.job_id);
    const bool overtaken =
        run.state != Run::State::kFinished && mark != marks.end() && run.until < mark->second.until;
    return overtaken || post(run, now);
  });
}

// Needs kChargingLocks and the mutex.
bool Accounting::post(const Run& run, Time now) {
  if (taken_ || !ledger_.can_post(now)) return false;
  const bool mirror = mirrored_ && header_.with_database;
  if (mirror && (g_tres_count != ledger_.state().tres.size() || !has_counters(run.rate.holder))) {
    return false;
  }
  // Slurm takes the id off a job whose association is removed. A step must find the heir first.
  if (const auto mark = ledger_.state().marks.find(run.job_id);
      mirror && run.rate.holder.id == 0 && mark != ledger_.state().marks.end() &&
      !has_counters(mark->second.rate.holder)) {
    return false;
  }
  for (const Ledger::Charge& charge : ledger_.post(run)) {
    if (mirror) add_to_counters(charge);
    header_.last_charge = now;
  }
  return true;
}

void Accounting::finish_recovery(const JobIndex::Sweep& sweep) {
  std::vector<Run> ended_here;
  {
    const std::lock_guard lock(mutex_);
    ended_here = queued_;
  }
  // These look reported, but to us, and they are not charged yet.
  IdIndex ours;
  for (const Run& run : ended_here) {
    ours.insert(run.job_id, 0);
    recovery_->account_for({run}, ledger_);
  }
  for (const ObservedRun& sighting : sweep.sightings) {
    if (ours.find(sighting.run.job_id) == kNoIndex) recovery_->account_for(sighting, ledger_);
  }
  store_.set_clean(false);
  recovery_.reset();
}

Accounting::Step Accounting::step(const Configuration& configuration, Context context,
                                  JobIndex& jobs, Slices& slices, bool reset) {
  const Policy& policy = *context.policy;
  store_.check_files();
  std::vector<Run> runs = take_ledger();
  const auto queued = static_cast<std::ptrdiff_t>(runs.size());
  run_minutes_.begin();
  const bool has_named = !policy.parameters().ledgers.empty() || !named_.ledgers().empty();
  JobIndex::Sweep sweep = jobs.sweep(
      slices, {configuration.with_database, wants_uids(configuration, policy), has_named});
  std::vector<DetailedRun> named_runs = detailed(sweep);
  named_.gather(named_runs);
  const Time now = std::time(nullptr);
  const ClusterIndex cluster(context.cluster);
  // A finished job that was loaded from Slurm's state has only the id of its QOS.
  const auto look_up_qos = [&](Rate& rate) {
    if (const Qos* qos = cluster.qos(rate.qos)) rate.usage_factor = qos->usage_factor;
  };
  for (const ObservedRun& each : sweep.sightings) look_up_qos(runs.emplace_back(each.run).rate);
  for (DetailedRun& each : named_runs) look_up_qos(each.run.rate);

  ledger_.configure(policy);
  const bool in_slurm = configuration.with_database &&
                        associations_.read(ledger_, *context.cluster, policy.parameters().shares,
                                           mirrored_ ? Associations::Authority::kSlurm
                                                     : Associations::Authority::kLedger);
  if (recovery_) finish_recovery(sweep);

  mirrored_ = false;
  const std::size_t rows = ledger_.state().rows.size();
  const Time cleared = ledger_.state().cleared;
  if (reset) ledger_.reset(now);
  ledger_.advance(runs, now);
  if (ledger_.state().cleared > cleared)
    environment().log_info("cleared all usage for PriorityUsageResetPeriod");
  const auto gone = [&](std::uint32_t id) { return sweep.started.find(id) == kNoIndex; };
  ledger_.forget_runs(gone);
  // A job was charged to an association that is gone.
  if (in_slurm && ledger_.state().rows.size() != rows) ledger_.set_tree(*associations_.tree());
  {
    const std::lock_guard lock(mutex_);
    queued_.erase(queued_.begin(), queued_.begin() + queued);
  }

  Step result;
  users_.look_up(sweep.uids);
  result.names = users_.names();
  result.ended = std::move(sweep.ended);
  context.tree = configuration.with_database
                     ? associations_.tree()
                     : users_.tree(ledger_, sweep.uids, context.tables.users);
  const Holder::Kind kind = configuration.with_database ? Holder::kAssociation : Holder::kUser;
  named_.step(context, kind, std::move(named_runs), now, gone);
  // If there are no associations yet, nobody knows whose counters a request means.
  const bool changed =
      (in_slurm || !configuration.with_database) && desk_.serve(ledger_, named_.ledgers());
  Usage usage = ledger_.usage(*context.tree, kind);
  usage.named = named_.ledgers().usage(policy, *context.tree, kind);
  result.snapshot = std::make_unique<Snapshot>(context, usage, now);

  if (in_slurm) {
    associations_.total(ledger_);
    if (configuration.enforces_limits) run_minutes_.plan(sweep.sightings, *context.tree);
    const AssociationLock lock(AssociationLock::kWorker, kChargingLocks);
    const auto written = associations_.write(ledger_, *result.snapshot);
    if (configuration.enforces_limits) store_run_minutes(run_minutes_, *context.tree);
    mirrored_ = written != Associations::Written::kNone;
    result.incomplete = written != Associations::Written::kAll;
  }
  result.incomplete |= changed;  // it may have brought users that the tree lacks
  if (mirrored_ || !configuration.with_database) last_decay_ = {now, ledger_.state().last_reset};

  note_accepted(policy.settings(), header_);
  header_.with_database = configuration.with_database;
  header_.period = policy.calc_period();
  header_.last_charge = now;
  header_.users = users_.in_tree();
  capture();
  release_ledger();
  return result;
}

void Accounting::capture() {
  StateEncoder::Ledgers ledgers{{"", &ledger_}};
  std::vector<state::Section> sections = sections_;
  list_named_ledgers(named_.ledgers(), ledgers, sections);
  desk_.list_sections(sections);
  store_.capture(header_, ledgers, sections);
  stepped_ = true;
}

void Accounting::save(const Pulse& pulse) {
  desk_.answer(store_.folder(), store_.save(pulse, last_decay_));
  const std::lock_guard lock(mutex_);
  header_.previous_decay = last_decay_.ran;
}

std::string Accounting::published(const Imprint& imprint) {
  std::unique_lock lock(mutex_);
  const StateHeader header = header_;
  LedgerState only_time;
  only_time.time = ledger_.state().time;
  lock.unlock();
  // With no database Slurm reports no job's end, so no other thread touches the ledger.
  return encode_published_state(header, imprint, header.with_database ? only_time : ledger_.state(),
                                named_.ledgers());
}

std::vector<std::uint32_t> Accounting::watch(const Configuration& configuration, JobIndex& jobs,
                                             Slices& slices) {
  JobIndex::Sweep sweep =
      jobs.sweep(slices, {configuration.with_database, false, named_.wants_runs()});
  take_ledger();
  const auto& marks = ledger_.state().marks;
  std::vector<Run> changed;
  for (std::size_t at = 0; at < sweep.sightings.size(); ++at) {
    Run& run = sweep.sightings[at].run;
    const auto mark = marks.find(run.job_id);
    if (mark != marks.end() && mark->second.start == run.start && mark->second.state == run.state &&
        mark->second.resized == run.resized) {
      continue;
    }
    if (!sweep.details.empty()) named_.note({run, std::move(sweep.details[at])});
    if (mark == marks.end() && run.state == Run::State::kRunning && run.resumed == 0) {
      // Only a mark, so that Slurm's counters keep to the time in priority_last_decay_ran.
      run.until = run.start;
      run.seconds = 0;
      ledger_.post(run);
    } else {
      changed.push_back(std::move(run));
    }
  }
  {
    const std::lock_guard lock(mutex_);
    queued_.insert(queued_.end(), changed.begin(), changed.end());
    if (queued_.empty()) taken_ = false;
  }
  if (taken_) release_ledger();
  return std::move(sweep.ended);
}

bool Accounting::behind() {
  const std::lock_guard lock(mutex_);
  return !queued_.empty();
}

bool Accounting::end_job(job_record_t& job) {
  const Time now = std::time(nullptr);
  const AssociationLock locks(AssociationLock::kEntryPoint, kChargingLocks);
  // Slurm also calls this before it resizes a job, which then runs on.
  const ObservedRun sighting = sight(job, now, !IS_JOB_RESIZING((&job)), true);
  if (release_if_on_trial(run_minutes_, job, sighting)) return true;
  job.end_time_exp = static_cast<time_t>(NO_VAL);  // tells Slurm not to report it again
  release_run_minutes(run_minutes_, job, sighting);
  // The backfill scheduler "ends" heterogeneous jobs that it has only pretended to start.
  if (sighting.run.seconds <= 0) return true;
  if (named_.wants_runs()) {
    DetailedRun run{sighting.run, details_of(job)};
    IS_JOB_RESIZING((&job)) ? named_.note_before_resize(std::move(run))
                            : named_.note(std::move(run));
  }
  const std::lock_guard lock(mutex_);
  if (queued_.empty() && post(sighting.run, now)) return true;
  queued_.push_back(sighting.run);
  return false;
}

void Accounting::close(const Pulse& pulse) {
  // What is still queued is in no counter. After a start that is not clean it is found again, in
  // Slurm's job state.
  const bool all_charged = take_ledger().empty();
  if (!stepped_) return;
  named_.close(std::time(nullptr));
  // Whole, so that a stopped controller's state is in one file and needs no heartbeat.
  store_.start_over();
  capture();
  const bool saved = store_.save(pulse, last_decay_);
  desk_.answer(store_.folder(), saved);
  if (saved && all_charged && (mirrored_ || !header_.with_database)) store_.set_clean(true);
}

}  // namespace priority::plugin

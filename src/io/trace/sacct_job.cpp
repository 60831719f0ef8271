// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/trace/sacct_job.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "io/format.h"
#include "io/trace/submit_line.h"
#include "priority/job.h"
#include "priority/text.h"

namespace priority::inline io {
namespace {

// The number that `text` starts with, or 0.
std::uint32_t leading_number(std::string_view text) {
  std::uint32_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

bool has_two_parts(std::string_view span) {
  return std::count(span.begin(), span.end(), ':') == 1 && span.find('-') == std::string_view::npos;
}

std::uint32_t time_limit_of(SacctRow& row, bool lacks_seconds) {
  const Field field =
      row.text(Field::kTimelimit).empty() ? Field::kTimelimitRaw : Field::kTimelimit;
  const std::string_view value = row.text(field);
  if (is_unset(value)) return TraceJob::kNotRecorded;
  if (means_no_limit(value)) return TraceJob::kUnlimited;
  const auto seconds = parse_span(value);
  if (!seconds) row.complain(field, "a time limit");
  const Time limit = seconds.value_or(0) * (lacks_seconds && has_two_parts(value) ? 60 : 1);
  return static_cast<std::uint32_t>(std::min<Time>(limit, TraceJob::kUnlimited));
}

// CPUTime is Elapsed times NCPUS.
std::optional<Time> elapsed_by_cpu_time(const SacctRow& row) {
  const auto cpu_time = row.seconds(Field::kCpuTime, Field::kCpuTimeRaw);
  const std::string_view cpus = row.text(Field::kAllocCpus);
  // sacct rounds a count to 1.50K, and a spreadsheet may drop a time's seconds.
  const bool exact = cpus.find_first_not_of("0123456789") == std::string_view::npos &&
                     !has_two_parts(row.text(Field::kCpuTime));
  if (!cpu_time || !exact || leading_number(cpus) == 0) return std::nullopt;
  return *cpu_time / leading_number(cpus);
}

TraceJob::Ending ending_of(std::string_view state) {
  if (state == "requeued") return TraceJob::Ending::kRequeued;
  if (state == "preempted") return TraceJob::Ending::kPreempted;
  return state == "resizing" ? TraceJob::Ending::kResized : TraceJob::Ending::kOther;
}

}  // namespace

SacctJobs::SacctJobs(std::string cluster, TraceBuilder& builder)
    : cluster_(std::move(cluster)), builder_(builder) {}

void SacctJobs::set_fields(const FieldSet& fields) {
  fields_ = fields;
  all_fields_ |= fields;
}

// Empty for a step, which it counts.
Result<std::string_view> SacctJobs::job_id(const SacctRow& row, std::size_t line) {
  const std::string_view id = row.either(Field::kJobId, Field::kJobIdRaw);
  const auto refuse = [&] { return failure(fmt::format("JobID {} is not a job id", quote(id))); };
  if (!is_job_id(id)) return refuse();
  const std::string_view stem = id.substr(0, id.find('['));
  const std::string_view job = stem.substr(0, stem.find_first_of(".,"));
  if (job == stem) return last_id_ = id;
  // sacct gives a step no user, and puts it below its job. pandas writes the job 7 as 7.0.
  const std::string_view step = stem.substr(job.size() + 1);
  const bool like_a_job = !is_unset(row.either(Field::kUser, Field::kUid)) && job != last_id_ &&
                          job.find_first_of("_+") == std::string_view::npos;
  if (like_a_job && (step == "0" || step == "00")) return job;
  // A spreadsheet has made 1.234 or 1.2E+07 of it.
  if (stem[job.size()] == ',' || step.find('+') != std::string_view::npos ||
      (like_a_job && job.size() <= 3 && step.size() >= 3 && parse_number(step.substr(0, 3)))) {
    return refuse();
  }
  builder_.add_step(line);
  if (step == "batch") with_batch_step_.push_back(leading_number(id));
  return std::string_view();
}

SacctJobs::Span SacctJobs::read_times(SacctRow& row, TraceJob& job) const {
  // Elapsed comes first: it leaves out suspensions and knows no summer time.
  const Field field = is_unset(row.text(Field::kElapsedRaw)) ? Field::kElapsed : Field::kElapsedRaw;
  const std::string_view text = row.text(field);
  const auto elapsed =
      is_unset(text) ? elapsed_by_cpu_time(row) : row.seconds(Field::kElapsed, Field::kElapsedRaw);
  const auto pause = parse_elapsed(row.text(Field::kSuspended), false);
  if (!pause && !elapsed && !is_unset(row.text(Field::kSuspended))) {
    row.complain(Field::kSuspended, "a duration like 1-02:30:00");
  }
  const Time suspended = pause.value_or(0);

  const auto [submit, eligible, start, end, in_doubt] =
      row.times(elapsed ? std::optional(*elapsed + suspended) : std::nullopt);
  job.submit = submit;
  Span span{.start = start, .end = end, .in_doubt = in_doubt};
  const bool has_ends = span.start != 0 && span.end != 0;
  if (has_ends) span.run = span.end - span.start - suspended;
  // A spreadsheet shortens 02:30:00 to 2:30, which Slurm would read as minutes and seconds.
  const bool lacks_seconds = has_ends && has_two_parts(text) && span.run / 60 == elapsed;
  constexpr Time kClockChange = 3600;
  span.other_zone = has_ends && elapsed && std::abs(span.run - *elapsed) == kClockChange;
  if (elapsed && !lacks_seconds) span.run = *elapsed;
  if (!elapsed && !is_unset(text)) {
    span.run_from_ends = has_ends;
    if (!has(Field::kStart) || !has(Field::kEnd)) {
      row.complain(field,
                   field == Field::kElapsed ? "a duration like 1-02:30:00" : "a whole number");
    }
  }
  span.elapsed = span.run;
  if (!has(Field::kStart) && span.run >= 0 && span.end > span.run + suspended) {
    span.start = span.end - span.run - suspended;
  }
  job.limit = time_limit_of(row, lacks_seconds);
  job.partition_limit =
      equals_ignoring_case(row.either(Field::kTimelimit, Field::kTimelimitRaw), "Partition_Limit");

  // After a resize, Submit is the time of the resize, but Start and Elapsed are the whole job's.
  const Time before = job.submit - span.start;
  span.other_zone |= span.start > 0 && span.run > 0 && before > span.run && before < kClockChange;
  if (span.run > 0 && span.start > 0 && before > 0 && before <= span.run &&
      !near_clock_change(job.submit)) {
    span.run -= before;
    if (job.limit != TraceJob::kUnlimited && job.limit > before) job.limit -= before;
  }
  job.eligible = std::max(job.submit, span.start == 0 ? eligible : std::min(eligible, span.start));
  job.start = span.start == 0 ? 0 : std::max(span.start, job.eligible);
  const Time paused = span.end != 0 && job.start != 0 ? span.end - job.start - span.run : suspended;
  job.paused = static_cast<std::uint32_t>(std::clamp<Time>(paused, 0, TraceJob::kLongestRun));
  return span;
}

std::string_view SacctJobs::why_not_run(std::string_view state, const Span& span) const {
  if (state == "revoked") return "run by another cluster of the federation";
  if (state == "pending" || (span.start == 0 && has(Field::kStart))) return "never started";
  if (state == "running" || state == "suspended" || (span.end == 0 && has(Field::kEnd))) {
    return span.run > TraceJob::kLongestRun
               ? "still running after a year; see `sacctmgr show runawayjobs`"
               : kStillRunning;
  }
  // Slurm gives a job that is cancelled while pending a start equal to its end.
  if (span.run == 0 && state.starts_with("cancelled")) return "never started";
  if (span.run < 0) return "no run time";
  return span.run > TraceJob::kLongestRun ? "ran for over a year" : "";
}

void SacctJobs::name_job(const SacctRow& row, std::string_view id, TraceJob& job) {
  job.id = id;
  // An array's tasks go in the order of their indexes, as in Slurm.
  const auto part = id.find_first_of("_+");
  job.number = std::uint64_t{leading_number(id)} << 32U |
               (part == std::string_view::npos ? 0 : leading_number(id.substr(part + 1)));
  job.in_array = part != std::string_view::npos && id[part] == '_';
  job.throttle = array_throttle(id);
  job.user = builder_.users.add(row.either(Field::kUser, Field::kUid));
  job.account = builder_.accounts.add(row.text(Field::kAccount));
  const std::string_view partitions = row.text(Field::kPartition);
  job.partition = builder_.partitions.add(partitions.substr(0, partitions.find(',')));
  job.several_partitions = partitions.find(',') != std::string_view::npos;
  job.qos = builder_.qos.add(row.text(Field::kQos));
  job.reservation = builder_.reservations.add(row.text(Field::kReservation));
  job.wckey = builder_.wckeys.add(wckey_name(row.text(Field::kWckey)));
  const std::string_view constraints = row.text(Field::kConstraints);
  job.constraints = builder_.constraints.add(is_unset(constraints) ? "" : constraints);
  builder_.clusters.add(row.text(Field::kCluster));
  read_submit_line(row.text(Field::kSubmitLine), job);
  has_submit_lines_ |= !row.text(Field::kSubmitLine).empty();
}

void SacctJobs::add_tasks(TraceJob job, std::span<const TaskRange> tasks) {
  if (tasks.empty()) return builder_.add(std::move(job));
  const std::string stem = job.id.substr(0, job.id.find('['));
  const std::uint64_t first = job.number;
  for (const TaskRange& range : tasks) {
    for (std::uint64_t task = range.first; task <= range.last; task += range.step) {
      job.id = stem + std::to_string(task);
      job.number = first + task;
      builder_.add(job);
    }
  }
}

Result<void> SacctJobs::add(const FieldValues& values, std::size_t line) {
  SacctRow row(values, times_);
  const auto id = job_id(row, line);
  if (!id) return failure(id.error());
  if (id->empty()) return {};
  const std::vector<TaskRange> tasks = tasks_in(*id);
  std::uint64_t jobs = tasks.empty() ? 1 : 0;
  for (const TaskRange& range : tasks) jobs += range.size();

  TraceJob job;
  const Span span = read_times(row, job);
  RowResources resources = read_resources(row, span.elapsed, builder_.tres, builder_.as_recorded);
  if (!row.complaint().empty()) return failure(row.complaint());

  const std::string state = lower(row.text(Field::kState));
  std::string_view reason = why_not_run(state, span);
  if (reason.empty() && resources.allocated[kCpu] == 0) reason = "no CPUs";
  // With no slurmdbd, the log of ended jobs names no cluster.
  const std::string_view named = row.text(Field::kCluster);
  if (!cluster_.empty() && !named.empty() && !equals_ignoring_case(cluster_, named)) {
    reason = "of another cluster";
    ++of_other_clusters_;
  }
  if (!reason.empty()) builder_.skip(reason, line, {}, jobs);
  const bool running = reason == kStillRunning && jobs == 1 && resources.allocated[kCpu] > 0;
  if ((!reason.empty() && !running) || !builder_.make_room(jobs)) return {};

  name_job(row, *id, job);
  job.line = static_cast<std::uint32_t>(line);
  job.run = span.run < 0 ? TraceBuilder::kRunToTheEnd : static_cast<std::uint32_t>(span.run);
  job.ending = ending_of(state);
  job.tells_tres = has(Field::kAllocTres) &&
                   !(is_unset(row.text(Field::kAllocTres)) && is_unset(row.text(Field::kReqTres)));
  job.requested = builder_.add_resources(std::move(resources.requested));
  job.allocated = builder_.add_resources(std::move(resources.allocated));
  fields_of_all_jobs_ &= fields_;
  if (span.run_from_ends) {
    builder_.remark("Elapsed cannot be read, so the run is from Start to End", line);
  }
  if (span.in_doubt) {
    builder_.remark(
        "a time is in the hour that comes twice, and the earlier is taken; export with "
        "SLURM_TIME_FORMAT=%s",
        line);
  }
  if (span.other_zone) {
    builder_.remark(
        "its times do not add up, as when the clocks changed in another time zone; set TZ to "
        "sacct's, or export with SLURM_TIME_FORMAT=%s",
        line);
  }
  if (running && span.run < 0) {
    builder_.remark(
        "still running, and taken to run until the trace's last job ends; export Elapsed too",
        line);
  }
  if (resources.only_request) {
    builder_.remark(
        "the request is counted, though a job may have held more; export AllocTRES or NCPUS too",
        line);
  }
  if (resources.gpus_guessed) {
    builder_.remark(
        "ReqGRES is for each task or socket, and is taken for each node; export AllocTRES too",
        line);
  }
  if (job.ending == TraceJob::Ending::kResized && !has(Field::kStart) && !has(Field::kEnd)) {
    builder_.remark("the time before a resize may count twice; export Start and End too", line);
  }
  if (running) {
    builder_.trace.running.push_back(std::move(job));
  } else {
    add_tasks(std::move(job), tasks);
  }
  return {};
}

// A job from sbatch has a step named `batch`.
void SacctJobs::tell_interactive_by_steps() {
  std::sort(with_batch_step_.begin(), with_batch_step_.end());
  for (auto* list : {&builder_.trace.jobs, &builder_.trace.running}) {
    for (TraceJob& job : *list) {
      job.interactive =
          !job.in_array &&
          !std::binary_search(with_batch_step_.begin(), with_batch_step_.end(), job.number >> 32U);
    }
  }
}

// Nothing stands in for these, so the jobs of one export would look unlike the others'.
void SacctJobs::note_uneven_columns() {
  std::vector<std::string> uneven;
  for (const Field field :
       {Field::kJobId, Field::kAccount, Field::kPartition, Field::kQos, Field::kEligible,
        Field::kAllocTres, Field::kReservation, Field::kWckey}) {
    if (has(field) && !fields_of_all_jobs_[static_cast<std::size_t>(field)]) {
      uneven.emplace_back(field_name(field));
    }
  }
  if (uneven.empty()) return;
  builder_.trace.notes.push_back(
      fmt::format("only some of the joined exports have {}, so figures that depend on that may "
                  "be wrong; export them all with the same columns",
                  join(uneven)));
}

void SacctJobs::finish() {
  fields_ = all_fields_;
  Trace& trace = builder_.trace;
  if (has(Field::kReservation)) trace.reservations = builder_.reservations.names();
  trace.tells_eligible = has(Field::kEligible);
  if (has(Field::kWckey)) trace.wckeys = builder_.wckeys.names();
  trace.tells_interactive = has_submit_lines_ || !with_batch_step_.empty();
  if (trace.tells_interactive && !has_submit_lines_) tell_interactive_by_steps();
  if (const auto& names = builder_.clusters.names(); names.size() > 2) {
    trace.notes.push_back(
        fmt::format("jobs of {} clusters, such as {} and {}, share one machine; choose one with "
                    "--cluster",
                    names.size() - 1, quote(names[1]), quote(names[2])));
  }
  if (!has(Field::kAccount)) trace.notes.emplace_back("the trace has no Account column");
  note_uneven_columns();
}

}  // namespace priority::inline io

// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/trace/sacct_job.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "core/suffixes.h"
#include "priority/calendar.h"
#include "priority/job.h"
#include "priority/text.h"

namespace priority {
namespace {

// The number that `text` starts with, or 0.
std::uint32_t leading_number(std::string_view text) {
  std::uint32_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

bool starts_interactively(std::string_view submit_line) {
  std::string_view command = submit_line.substr(0, submit_line.find(' '));
  command.remove_prefix(command.rfind('/') + 1);
  return command == "srun" || command == "salloc";
}

}  // namespace

SacctJobs::SacctJobs(const SacctLayout& layout, std::string cluster, TraceBuilder& builder)
    : layout_(layout), cluster_(std::move(cluster)), builder_(builder) {}

void SacctJobs::complain(Field field, std::string_view what) {
  if (!complaint_.empty()) return;
  complaint_ = fmt::format("{} {} is not {}", field_name(field), quote(text(field)), what);
}

Time SacctJobs::time(Field field) {
  if (is_unset(text(field))) return 0;
  const auto value = times_.parse(text(field));
  if (!value) complain(field, "a time like 2024-01-31T09:30:00; unset SLURM_TIME_FORMAT");
  return value.value_or(0);
}

std::uint64_t SacctJobs::count(Field field) {
  if (is_unset(text(field))) return 0;
  const auto value = parse_count(text(field));
  if (!value) complain(field, "a whole number");
  return value.value_or(0);
}

// Negative if unknown. Elapsed comes first: it leaves out suspensions and knows no summer time.
Time SacctJobs::run_time(Time start, Time end) {
  if (!is_unset(text(Field::kElapsedRaw))) return static_cast<Time>(count(Field::kElapsedRaw));
  const std::string_view elapsed = text(Field::kElapsed);
  if (is_unset(elapsed)) return start != 0 && end != 0 ? end - start : -1;
  const auto seconds = parse_slurm_time(elapsed);
  if (!seconds || elapsed.find(':') == std::string_view::npos) {
    complain(Field::kElapsed, "a duration like 1-02:30:00");
  }
  // A spreadsheet shortens 02:30:00 to 2:30, which Slurm would read as minutes and seconds.
  const bool two_parts = std::count(elapsed.begin(), elapsed.end(), ':') == 1;
  if (seconds && two_parts && start != 0 && (end - start) / 60 == *seconds) return end - start;
  return seconds.value_or(0);
}

std::uint32_t SacctJobs::time_limit() {
  const Field field = text(Field::kTimelimit).empty() ? Field::kTimelimitRaw : Field::kTimelimit;
  const std::string_view value = text(field);
  if (is_unset(value)) return TraceJob::kNotRecorded;
  if (equals_ignoring_case(value, "UNLIMITED") || equals_ignoring_case(value, "Partition_Limit")) {
    return TraceJob::kUnlimited;
  }
  const auto seconds = parse_slurm_time(value);
  if (!seconds) complain(field, "a time limit");
  return static_cast<std::uint32_t>(std::min<Time>(seconds.value_or(0), TraceJob::kUnlimited));
}

void SacctJobs::set_tres(Counts& counts, std::string_view name, std::uint64_t value) {
  // These measure a job; they are not what it holds.
  if (value == 0 || name == "energy" || name == "billing") return;
  const TresNames& known = builder_.tres.names();
  if (known.size() >= TraceBuilder::kMostTres && !find_tres(known, name)) return;
  const std::size_t at = builder_.tres.add(name);
  counts.resize(std::max(counts.size(), at + 1));
  counts[at] = value;
}

SacctJobs::Counts SacctJobs::resources(Field tres, Field cpus, Field nodes, Field gres) {
  Counts counts(kNode + 1);
  counts[kCpu] = count(cpus);
  counts[kNode] = count(nodes);
  // Before Slurm 20.11: `gpu:2` or `gpu:a100:2`, for each node.
  std::uint64_t gpus = 0;
  for (const std::string_view item : split(text(gres), ',')) {
    const auto parts = split(item, ':');
    if (parts.empty() || !equals_ignoring_case(parts[0], "gpu")) continue;
    gpus += parse_count(parts.back()).value_or(1);
  }
  if (gpus > 0) {
    const double all = static_cast<double>(gpus) *
                       std::max<double>({1, static_cast<double>(counts[kNode]),
                                         static_cast<double>(count(Field::kAllocNodes))});
    set_tres(counts, "gres/gpu",
             static_cast<std::uint64_t>(std::min<double>(all, TraceBuilder::kLargestCount)));
  }
  if (is_unset(text(tres))) return counts;

  std::uint64_t typed_gpus = 0;
  bool untyped_gpus = false;
  for (const std::string_view item : split(text(tres), ',')) {
    const auto equals = std::min(item.find('='), item.size());
    const std::string name = lower(item.substr(0, equals));
    if (name == "energy" || name == "billing") continue;
    const auto value = parse_count(item.substr(std::min(equals + 1, item.size())),
                                   base_unit_of(name) == BaseUnit::kMegabyte);
    if (!value) complain(tres, "a list like cpu=4,mem=8G");
    if (!complaint_.empty()) break;
    set_tres(counts, name, value.value_or(0));
    untyped_gpus = untyped_gpus || name == "gres/gpu";
    if (name.starts_with("gres/gpu:")) typed_gpus += value.value_or(0);
  }
  if (!untyped_gpus)
    set_tres(counts, "gres/gpu", std::min(typed_gpus, TraceBuilder::kLargestCount));
  return counts;
}

// Before Slurm 21.08 it ends in `c` for each CPU or `n` for each node.
std::uint64_t SacctJobs::requested_memory(const Counts& counts) {
  std::string_view value = text(Field::kReqMem);
  if (is_unset(value) || value == "0?") return 0;
  std::uint64_t times = 1;
  if (const char last = lower(value).back(); last == 'c' || last == 'n') {
    times = std::max<std::uint64_t>(counts[last == 'c' ? kCpu : kNode], 1);
    value.remove_suffix(1);
  }
  auto each = parse_count(value, true);
  if (!each) complain(Field::kReqMem, "an amount like 4G");
  // Some releases print their "for each CPU" bit as part of the number.
  constexpr std::uint64_t kPerCpu = 0x80000000;
  if (each.value_or(0) / kPerCpu == 1) {
    each = each.value_or(0) - kPerCpu;
    times = counts[kCpu];
  }
  return static_cast<std::uint64_t>(
      std::min<double>(static_cast<double>(each.value_or(0)) * static_cast<double>(times),
                       TraceBuilder::kLargestCount));
}

std::string_view SacctJobs::why_not_run(Time start, Time end, Time run) const {
  const std::string state = lower(text(Field::kState));
  if (state == "pending" || (start == 0 && layout_.has(Field::kStart))) return "never started";
  if (state == "running" || state == "suspended" || (end == 0 && layout_.has(Field::kEnd))) {
    return "still running";
  }
  // Slurm gives a job that is cancelled while pending a start equal to its end.
  if (run == 0 && state.starts_with("cancelled")) return "never started";
  if (run < 0) return "no run time";
  return run > TraceJob::kLongestRun ? "ran for over a year" : "";
}

void SacctJobs::add_tasks(TraceJob job, std::span<const TaskRange> tasks) {
  if (tasks.empty()) {
    builder_.trace.jobs.push_back(std::move(job));
    return;
  }
  const std::string stem = job.id.substr(0, job.id.find('['));
  const std::uint64_t first = job.number;
  for (const TaskRange& range : tasks) {
    for (std::uint64_t task = range.first; task <= range.last; task += range.step) {
      job.id = stem + std::to_string(task);
      job.number = first + task;
      builder_.trace.jobs.push_back(job);
    }
  }
}

Result<void> SacctJobs::add(std::span<const std::string_view> values, std::size_t line) {
  values_ = {};
  complaint_.clear();
  for (std::size_t i = 0; i < values.size(); ++i) {
    values_[static_cast<std::size_t>(layout_.columns()[i])] = values[i];
  }
  if (equals_ignoring_case(text(Field::kSubmit), "Submit")) return {};  // the header again
  const std::string_view id = either(Field::kJobId, Field::kJobIdRaw);
  constexpr std::size_t kLongestId = 4096;
  const auto bracket = std::min(id.find('['), id.size());
  constexpr std::size_t kLongestStem = 64;
  if (id.empty() || id[0] < '0' || id[0] > '9' || id.size() > kLongestId ||
      (bracket < id.size() && bracket > kLongestStem)) {
    return failure(fmt::format("JobID {} is not a job id", quote(id)));
  }
  if (id.substr(0, bracket).find('.') != std::string_view::npos) {
    ++builder_.trace.steps;
    if (id.ends_with(".batch")) with_batch_step_.push_back(leading_number(id));
    return {};
  }
  // sacct cuts a long list of tasks short; that then counts as one job.
  std::vector<TaskRange> tasks;
  if (bracket < id.size() && id.ends_with(']')) {
    tasks = parse_task_ranges(id.substr(bracket + 1, id.size() - bracket - 2)).value_or(tasks);
  }
  std::uint64_t jobs = tasks.empty() ? 1 : 0;
  for (const TaskRange& range : tasks) jobs += range.size();

  TraceJob job;
  job.submit = time(Field::kSubmit);
  if (job.submit == 0) complain(Field::kSubmit, "a time");
  const Time eligible = time(Field::kEligible);
  const Time start = time(Field::kStart);
  const Time end = time(Field::kEnd);
  const Time run = run_time(start, end);
  job.limit = time_limit();
  Counts asked = resources(Field::kReqTres, Field::kReqCpus, Field::kReqNodes, Field::kReqGres);
  Counts given =
      resources(Field::kAllocTres, Field::kAllocCpus, Field::kAllocNodes, Field::kAllocGres);
  // Each stands in for what the other lacks.
  const bool lists_allocation = !is_unset(text(Field::kAllocTres));
  const bool lists_request = !is_unset(text(Field::kReqTres));
  asked.resize(std::max(asked.size(), given.size()));
  given.resize(asked.size());
  for (std::size_t i = 0; i < asked.size(); ++i) {
    if (given[i] == 0 && (i <= kNode || !lists_allocation)) given[i] = asked[i];
    if (asked[i] == 0 && (i <= kNode || !lists_request)) asked[i] = given[i];
  }
  if (given[kMemory] == 0) given[kMemory] = asked[kMemory] = requested_memory(given);
  if (!complaint_.empty()) return failure(complaint_);

  std::string_view reason = why_not_run(start, end, run);
  if (reason.empty() && given[kCpu] == 0) reason = "no CPUs";
  if (!cluster_.empty() && !equals_ignoring_case(cluster_, text(Field::kCluster))) {
    reason = "of another cluster";
  }
  if (!reason.empty()) {
    builder_.skip(reason, line, {}, jobs);
    return {};
  }
  if (!builder_.make_room(jobs)) return {};

  job.id = id;
  // An array's tasks go in the order of their indexes, as in Slurm.
  const auto part = id.find_first_of("_+");
  job.number = std::uint64_t{leading_number(id)} << 32U |
               (part == std::string_view::npos ? 0 : leading_number(id.substr(part + 1)));
  job.eligible = std::max(job.submit, start == 0 ? eligible : std::min(eligible, start));
  job.start = start == 0 ? 0 : std::max(start, job.eligible);
  job.run = static_cast<std::uint32_t>(run);
  job.user = builder_.users.add(either(Field::kUser, Field::kUid));
  job.account = builder_.accounts.add(text(Field::kAccount));
  const std::string_view partitions = text(Field::kPartition);
  job.partition = builder_.partitions.add(partitions.substr(0, partitions.find(',')));
  job.qos = builder_.qos.add(text(Field::kQos));
  job.reservation = reservations_.add(text(Field::kReservation));
  job.wckey = wckeys_.add(wckey_name(text(Field::kWckey)));
  job.interactive = starts_interactively(text(Field::kSubmitLine));
  job.in_array = part != std::string_view::npos && id[part] == '_';
  has_submit_lines_ |= !text(Field::kSubmitLine).empty();
  job.requested = builder_.add_resources(std::move(asked));
  job.allocated = builder_.add_resources(std::move(given));
  clusters_.add(text(Field::kCluster));
  add_tasks(std::move(job), tasks);
  return {};
}

// A job from sbatch has a step named `batch`.
void SacctJobs::tell_interactive_by_steps() {
  std::sort(with_batch_step_.begin(), with_batch_step_.end());
  for (TraceJob& job : builder_.trace.jobs) {
    job.interactive =
        !job.in_array &&
        !std::binary_search(with_batch_step_.begin(), with_batch_step_.end(), job.number >> 32U);
  }
}

void SacctJobs::finish() {
  Trace& trace = builder_.trace;
  if (layout_.has(Field::kReservation)) trace.reservations = reservations_.names();
  if (layout_.has(Field::kWckey)) trace.wckeys = wckeys_.names();
  trace.tells_interactive = has_submit_lines_ || !with_batch_step_.empty();
  if (trace.tells_interactive && !has_submit_lines_) tell_interactive_by_steps();
  if (const auto& names = clusters_.names(); names.size() > 2) {
    builder_.trace.notes.push_back(
        fmt::format("jobs of {} clusters, such as {} and {}, share one machine; choose one with "
                    "--cluster",
                    names.size() - 1, quote(names[1]), quote(names[2])));
  }
  if (!layout_.has(Field::kAccount)) {
    builder_.trace.notes.emplace_back("the trace has no Account column");
  }
}

}  // namespace priority

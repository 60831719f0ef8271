// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/explain/limit_words.h"

#include <fmt/format.h>

#include <cmath>

#include "io/format.h"

namespace priority::cli {
namespace {

// "16 CPUs", "1000 CPU-hours", "2 jobs", "4h".
std::string limit_amount(const site::Limit& limit, const std::string& tres, double amount) {
  if (std::isinf(amount)) return "an unlimited time";
  if (limit.measure == site::Limit::Measure::kWall) return format_span(60 * amount);
  if (!limit.counts_tres()) return count_of(static_cast<std::size_t>(amount), "job");
  std::string unit = tres;
  if (tres == "cpu") unit = "CPU";
  if (tres == "gres/gpu") unit = "GPU";
  const bool countable = unit != tres || tres == "node";
  if (tres == "mem") {
    unit = "GB";
    amount /= 1024;
  }
  if (limit.measure != site::Limit::Measure::kTres) {
    return fmt::format("{} {}-hours", format_hours(amount / 60), unit);
  }
  if (countable) return count_of(static_cast<std::size_t>(amount), unit);
  return format_number(amount) + (tres == "mem" ? " GB of memory" : " of " + tres);
}

// "Each user in QOS high may use 16 CPUs at once"
std::string limit_rule(const site::AppliedLimit& applied, const std::string& value) {
  using Reach = site::Limit::Reach;
  const site::Limit& limit = *applied.limit;
  const std::string owner = site::owner_of(applied);
  const bool of_user = applied.association != nullptr && applied.association->is_user();
  if (limit.is_budget()) {
    return fmt::format("The budget of {} is {}{}", owner, value,
                       limit.measure == site::Limit::Measure::kWall ? " of run time" : "");
  }
  const std::string job = (of_user ? "A job of " : "A job in ") + owner;
  if (limit.reach == Reach::kJobMinimum) return job + " must ask for at least " + value;
  if (limit.reach == Reach::kNode) return job + " may ask for at most " + value + " on each node";
  if (limit.reach == Reach::kJob) return job + " may ask for at most " + value;
  std::string who = "Everyone in " + owner + " together";
  if (limit.reach == Reach::kUser) who = "Each user in " + owner;
  if (limit.reach == Reach::kAccount) who = "Each account in " + owner;
  if (of_user) who = "U" + owner.substr(1);
  if (limit.measure == site::Limit::Measure::kRunMinutes) {
    return who + " may have " + value + " left to run in running jobs";
  }
  if (limit.measure == site::Limit::Measure::kSubmitted) {
    return who + " may have " + value + " waiting or running";
  }
  return who + (limit.counts_tres() ? " may use " : " may run ") + value + " at once";
}

std::string limit_fillers(const LiveView& view, const std::vector<Blocker::OtherJob>& jobs) {
  constexpr std::size_t kMostNamed = 5;
  std::vector<std::string> named;
  for (const Blocker::OtherJob& job : std::span(jobs).first(std::min(jobs.size(), kMostNamed))) {
    const bool endless = job.end - view.now > kFarthestEnd;
    named.push_back(fmt::format("job {} ({})", job.id,
                                endless ? "no time limit" : "ends by " + format_time(job.end)));
  }
  return "Running under this limit: " + join(named) +
         (jobs.size() > named.size() ? fmt::format(" and {} more.", jobs.size() - named.size())
                                     : ".");
}

std::string limit_room(const LiveView& view, const site::Limit& limit, const Blocker& outlook) {
  if (!outlook.until) {
    return limit.is_budget() ? "The budget does not refill by itself."
                             : "It can start once enough of the running jobs have ended.";
  }
  const std::string when = time_ahead(view, *outlook.until);
  if (limit.is_budget()) {
    return "Old usage stops counting over time, so there is room again at about " + when +
           " if nothing else uses the budget.";
  }
  return "There is room by " + when + ", or sooner if jobs end early, unless another job takes it.";
}

}  // namespace

std::string limit_title(const site::AppliedLimit& applied) {
  return applied.limit->name(applied.qos != nullptr) + " of " + site::owner_of(applied);
}

BlockerWords describe_limit(const LiveView& view, const Blocker& outlook) {
  const LimitUse& applied = outlook.use;
  const site::Limit& limit = *applied.limit;
  BlockerWords blocker;
  blocker.limit = limit.name(applied.qos != nullptr);
  if (limit.counts_tres()) blocker.tres = view.tres[limit.tres];
  if (applied.qos != nullptr) {
    blocker.owner = applied.qos->name;
    blocker.owner_kind = applied.of_partition ? "partition_qos" : "qos";
  } else {
    const Association& owner = *applied.association;
    blocker.owner = owner.is_user() ? owner.user : owner.account;
    blocker.owner_kind = owner.is_user() ? "user" : "account";
  }
  blocker.value = applied.value;
  blocker.needed = applied.needed;

  const auto amount = [&](double count) { return limit_amount(limit, blocker.tres, count); };
  const bool per_job = limit.is_per_job();
  // Slurm tells a QOS's counts to anyone, but they are other people's usage.
  const bool hidden = view.hidden.associations && applied.qos != nullptr && !per_job &&
                      limit.reach != site::Limit::Reach::kUser;
  std::string first = limit_rule(applied, amount(applied.value)) + " (" + blocker.limit + ")";
  if (!per_job && !hidden) {
    blocker.used = applied.used;
    blocker.until = outlook.until;
    first += (limit.is_budget() ? "; used so far: " : "; in use now: ") + amount(applied.used);
    if (applied.promised > 0) first += "; set aside for running jobs: " + amount(applied.promised);
  }
  if (applied.covers_whole_job && limit.measure != site::Limit::Measure::kJobs) {
    first += "; this job needs " + amount(applied.needed);
  }
  const bool never = applied.stops_at(0);
  blocker.why = first + (never ? ", so it cannot start as it is." : ".");

  if (limit.measure == site::Limit::Measure::kSubmitted) {
    blocker.when = "sbatch would refuse it.";
    blocker.remedy = "Submit fewer jobs at once, or wait until some have ended.";
    return blocker;
  }
  if (!applied.stops() && limit.reach == site::Limit::Reach::kNode) {
    blocker.when =
        "Slurm stopped it there when it last tried, since it chose too few nodes for it.";
    blocker.remedy = "Ask for more with --nodes.";
  } else if (!applied.stops()) {
    blocker.when =
        "Slurm stopped it there when it last tried. Either there is room by now, or the job would "
        "be given more than it asks for, such as whole nodes.";
  } else if (never) {
    blocker.when = kWaitingIsNoUse;
    blocker.remedy =
        "Change the request, use another QOS or account, or ask an admin to change the limit.";
    return blocker;
  }
  if (!outlook.jobs.empty()) blocker.details = {limit_fillers(view, outlook.jobs)};
  if (!applied.stops() || hidden) return blocker;
  blocker.when = limit_room(view, limit, outlook);
  const double left = applied.value - std::floor(applied.used + applied.promised);
  if (left >= 1 && applied.covers_whole_job) {
    blocker.remedy = "A job that needs at most " + amount(left) + " fits now.";
  } else if (limit.is_budget()) {
    blocker.remedy = "Ask an admin to raise it, or use another account.";
  } else {
    blocker.remedy = "Wait, or use another QOS or account.";
  }
  return blocker;
}

BlockerWords describe_unseen_limit(const LiveView& view, const LiveJob& job) {
  const LimitReason reason = LimitReason::parse(job.reason).value_or(LimitReason());
  BlockerWords blocker;
  blocker.limit = reason.limit.name(reason.of_qos);
  const bool hidden = view.hidden.associations && !reason.of_qos;
  blocker.why = fmt::format("Slurm stopped it at a {} limit of {} ({}).", blocker.limit,
                            reason.of_qos ? "a QOS" : "its account or one above", job.reason);
  if (hidden) {
    blocker.remedy =
        "PrivateData hides whose limit that is and how full; the account's coordinator can see.";
  } else {
    blocker.when = "No such limit applies to it now, so Slurm may start it when it next tries.";
  }
  return blocker;
}

}  // namespace priority::cli

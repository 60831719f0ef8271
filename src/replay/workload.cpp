// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/workload.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "priority/text.h"
#include "replay/slurm/fit/fit.h"
#include "site/share_tree.h"

namespace priority::replay {
namespace {

// What Slurm's backfill plans with when a job has no limit.
constexpr std::uint32_t kPlanWithNoLimit = 365 * kDay;

template <class Named>
std::size_t position_by_name(const std::vector<Named>& list, std::string_view name) {
  const auto found = std::find_if(list.begin(), list.end(), [&](const Named& each) {
    return equals_ignoring_case(each.name, name);
  });
  return static_cast<std::size_t>(found - list.begin());
}

bool reads_text(const Formula& formula, TextVariable text) {
  return std::any_of(formula.inputs().begin(), formula.inputs().end(), [&](const Input& input) {
    return input.sides[0].kind == text || input.sides[1].kind == text ||
           (input.argument && reads_text(*input.argument, text));
  });
}

bool reads_text(const Policy& policy, TextVariable text) {
  bool found = false;
  for (const auto& formula : policy.parameters().formulas)
    found |= formula && reads_text(*formula, text);
  for (const LedgerRule& rule : policy.parameters().ledgers) found |= reads_text(rule.charge, text);
  return found;
}

// Numbers distinct pairs, and calls `add` for each new one.
class PairNumbers {
 public:
  template <class Add>
  std::uint32_t of(std::size_t first, std::size_t second, const Add& add) {
    const auto [found, added] = numbers_.try_emplace({first, second}, numbers_.size());
    if (added) add();
    return found->second;
  }

 private:
  std::map<std::pair<std::size_t, std::size_t>, std::uint32_t> numbers_;
};

class Fitter {
 public:
  Fitter(const Trace& trace, const ReplaySetup& site)
      : trace_(trace), site_(site), tree_(trace, site.accounting) {}

  Result<Workload> run() && {
    result_.skipped = trace_.skipped;
    result_.notes = trace_.notes;
    result_.tells_eligible = trace_.tells_eligible;
    fit_partitions();
    fit_qos();
    fit_shapes();
    cluster_->normalize();
    result_.jobs.reserve(trace_.jobs.size() + trace_.running.size());
    for (std::uint32_t at = 0; at < trace_.jobs.size(); ++at) fit_job(trace_.jobs[at], at);
    if (result_.jobs.empty()) {
      const Tally::Entry& last = result_.skipped.entries.back();
      return failure(fmt::format("no job can run on this machine: {} ({}); see --conf and --cpus",
                                 last.reason, last.first));
    }
    if (site_.models_slurm) add_unfinished();
    const auto tree = std::make_shared<const Tree>(
        tree_.build(site_.policy->parameters().shares, site_.tables.users.get()));
    result_.context = {site_.policy, cluster_, tree, site_.tables};
    result_.has_accounts = tree_.has_accounts();
    result_.shares_assumed = tree_.assumes_shares(site_.tables.users.get());
    write_notes();
    site_.models_slurm ? fit_to_slurm(site_) : sort_into_kinds();
    return std::move(result_);
  }

 private:
  void fit_partitions() {
    auto& partitions = cluster_->partitions;
    const bool flat = site_.members.empty();
    const bool has_default = !partitions.empty();
    for (const std::string& name : trace_.partitions) {
      std::size_t at = name.empty() && has_default ? site_.default_partition
                                                   : position_by_name(partitions, name);
      if (at == partitions.size() && flat) partitions.emplace_back().name = name;
      partition_of_.push_back(at < partitions.size() ? at : kNoIndex);
    }
    if (!flat) {
      result_.machine = Machine(site_.nodes, site_.members);
      return;
    }
    const Amount& all = site_.nodes[0];
    result_.machine = Machine(site_.nodes, std::vector(partitions.size(), std::vector<size_t>{0}));
    cluster_->cpus = static_cast<std::uint32_t>(all.cpus);
    // Then a job's size is its part of the CPUs.
    if (cluster_->nodes == 0) cluster_->nodes = cluster_->cpus;
    for (Partition& partition : partitions) {
      partition.tres.assign(cluster_->tres.size(), 0);
      partition.tres[kCpu] = cluster_->cpus;
      partition.tres[kMemory] = static_cast<std::uint64_t>(all.memory);
      partition.tres[kNode] = cluster_->nodes;
      if (const auto gpu = find_tres(cluster_->tres, "gres/gpu")) {
        partition.tres[*gpu] = static_cast<std::uint64_t>(all.gpus);
      }
    }
  }

  void fit_qos() {
    auto& qos = cluster_->qos;
    for (const std::string& name : trace_.qos) {
      const std::string_view wanted = name.empty() ? "normal" : std::string_view(name);
      qos_of_.push_back(position_by_name(qos, wanted));
      if (qos_of_.back() == qos.size()) {
        qos.push_back({static_cast<std::uint32_t>(qos.size() + 1), std::string(wanted)});
      }
    }
  }

  void fit_shapes() {
    const Amount& total = result_.machine.total;
    const auto gpu = find_tres(trace_.tres, "gres/gpu");
    std::vector<std::optional<std::size_t>> sources;
    for (const std::string& name : cluster_->tres) sources.push_back(find_tres(trace_.tres, name));
    for (const auto& counts : trace_.resources) {
      Workload::Shape& shape = result_.shapes.emplace_back();
      for (const auto source : sources) shape.tres.push_back(source ? counts[*source] : 0);
      shape.amount.cpus = static_cast<std::int64_t>(counts[kCpu]);
      if (gpu && total.gpus > 0) shape.amount.gpus = static_cast<std::int64_t>(counts[*gpu]);
      if (total.memory > 0) shape.amount.memory = static_cast<std::int64_t>(counts[kMemory]);
      // With no node count: as few average nodes as hold its CPUs.
      const std::uint64_t cpus = std::max(cluster_->cpus, 1U);
      const std::uint64_t spread =
          (std::min(counts[kCpu], cpus) * cluster_->nodes + cpus - 1) / cpus;
      if (shape.tres[kNode] == 0) shape.tres[kNode] = spread;
      shape.size_nodes = static_cast<std::uint32_t>(
          site_.cluster.nodes == 0 ? spread : std::min<std::uint64_t>(shape.tres[kNode], kNoIndex));
    }
  }

  std::uint32_t plan_for(const TraceJob& job, const Partition& partition) {
    double limit = job.limit == TraceJob::kUnlimited ? partition.max_time : job.limit;
    limit = std::min<double>(limit, kPlanWithNoLimit);
    if (job.limit == TraceJob::kNotRecorded) {
      ++without_limit_;
    } else if (job.run > limit) {
      ++over_limit_;
    }
    return std::max({static_cast<std::uint32_t>(limit), job.run, 1U});
  }

  void fit_job(const TraceJob& job, std::uint32_t at) {
    const bool unfinished = at >= trace_.jobs.size();
    const auto skip = [&](std::string_view reason) {
      if (unfinished) return;  // the reader has counted it
      result_.skipped.add(reason, [&] {
        const std::string& name = trace_.partitions[job.partition];
        return fmt::format("line {}: job {}{}", job.line, quote(job.id),
                           name.empty() ? "" : " in " + quote(name));
      });
    };
    const std::size_t where = partition_of_[job.partition];
    if (where == kNoIndex) return skip("partition not in slurm.conf");
    const std::uint32_t pool = result_.machine.pool_of[where];
    const Amount& capacity = result_.machine.pools[pool].capacity;
    const Amount& need = result_.shapes[job.allocated].amount;
    if (need.cpus > capacity.cpus) return skip("more CPUs than its partition has");
    if (need.gpus > capacity.gpus) return skip("more GPUs than its partition has");
    if (need.memory > capacity.memory) return skip("more memory than its partition has");

    const Partition& partition = cluster_->partitions[where];
    const Qos& qos = cluster_->qos[qos_of_[job.qos]];
    const std::uint32_t association = tree_.association_of(job);
    result_.jobs.push_back({
        .submit = job.submit,
        .eligible = job.eligible,
        .source = at,
        .run = job.run,
        .limit = job.partition_limit ? 0 : job.limit,
        .plan = plan_for(job, partition),
        .user = job.user,
        .association = association,
        .payer = payers_.of(association, qos_of_[job.qos],
                            [&] {
                              result_.payers.push_back({association, qos.usage_factor});
                            }),
        .placement = placements_.of(where, qos_of_[job.qos],
                                    [&] {
                                      result_.placements.push_back({&partition, &qos});
                                    }),
        .pool = pool,
        .requested = job.requested,
        .allocated = job.allocated,
        .traits = traits_of(job),
        .unfinished = unfinished,
    });
    result_.jobs.back().set_recorded_start(job.start);
  }

  // A job that still ran when the trace was written held its nodes at least until then.
  void add_unfinished() {
    auto& jobs = result_.jobs;
    const auto finished = static_cast<std::ptrdiff_t>(jobs.size());
    auto at = static_cast<std::uint32_t>(trace_.jobs.size());
    for (const TraceJob& job : trace_.running) fit_job(job, at++);
    std::inplace_merge(jobs.begin(), jobs.begin() + finished, jobs.end(),
                       [&](const Workload::Entry& a, const Workload::Entry& b) {
                         return std::pair(a.submit, source_of(trace_, a).number) <
                                std::pair(b.submit, source_of(trace_, b).number);
                       });
  }

  void sort_into_kinds() {
    const bool reads_limit = site_.policy->needs().any(Need::kTimes) ||
                             site_.policy->settings().flags.small_relative_to_time;
    std::map<std::array<std::uint32_t, 9>, std::uint32_t> numbers;
    for (Workload::Entry& job : result_.jobs) {
      const TraceJob& source = source_of(trace_, job);
      const auto [found, added] = numbers.try_emplace(
          {job.association, job.allocated, job.requested, job.placement, job.user, job.traits,
           reads_limit ? job.limit : 0, source.constraints, source.exclusive},
          numbers.size());
      job.kind = found->second;
      if (added) result_.kinds.push_back(job);
    }
  }

  void fit_to_slurm(const ReplaySetup& site) {
    const auto model = std::make_shared<SlurmModel>();
    model->settings = SchedulerSettings::read(site.conf);
    if (site.preempted_in_trace) {
      model->clearing = rejoin_preempted(trace_, result_).value_or(model->clearing);
    }
    gather_arrays(trace_, result_);
    sort_into_kinds();
    fit_standings(site, result_, *model);
    fit_demands(trace_, site, result_, *model);
    fit_limits(trace_, site, result_, *model);
    result_.slurm = model;
  }

  std::uint32_t traits_of(const TraceJob& job) {
    const auto name = [](const std::vector<std::string>& names, std::uint32_t at) {
      return at < names.size() ? names[at] : "";
    };
    const std::size_t flags = (job.interactive ? 2 : 0) + (job.in_array ? 1 : 0);
    return traits_.of(job.reservation, std::size_t{4} * job.wckey + flags, [&] {
      result_.traits.push_back({name(trace_.reservations, job.reservation),
                                name(trace_.wckeys, job.wckey), job.interactive, job.in_array});
    });
  }

  void write_notes() {
    auto& notes = result_.notes;
    if (without_limit_ > 0) {
      notes.push_back(fmt::format(
          "jobs with no recorded time limit, planned with their run time: {}", without_limit_));
    }
    if (over_limit_ > 0) {
      notes.push_back(fmt::format("jobs that outran their limit, planned with their run time: {}",
                                  over_limit_));
    }
    if (!site_.accounting.associations.empty() && tree_.made_up() > 0) {
      const Association& first = tree_.first_made_up();
      notes.push_back(
          fmt::format("accounts and users not in the dump, given one share each: {} "
                      "(first: {})",
                      tree_.made_up(), quote(first.is_user() ? first.user : first.account)));
    }
    if (site_.policy->settings().weights[kQos] > 0 && site_.cluster.qos.empty() &&
        site_.policy->formula(kQos) == nullptr) {
      notes.emplace_back(kQosWeightInVain);
    }
    const Policy& policy = *site_.policy;
    if (policy.reads(Variable::kInteractive) && !trace_.tells_interactive) {
      notes.emplace_back(
          "the policy reads 'interactive', which is taken as 0: the trace has neither a SubmitLine "
          "column nor job steps");
    }
    const auto note_absent = [&](TextVariable text, const auto& names, std::string_view column) {
      if (!names.empty() || !reads_text(policy, text)) return;
      notes.push_back(
          fmt::format("the policy reads '{}', which is taken as empty: the trace has no {} column",
                      describe(text).name, column));
    };
    note_absent(TextVariable::kReservation, trace_.reservations, "Reservation");
    note_absent(TextVariable::kWckey, trace_.wckeys, "WCKey");
    if (!policy.parameters().ledgers.empty()) {
      notes.emplace_back("the policy's ledgers start empty, at the beginning of the trace");
    }
  }

  const Trace& trace_;
  const ReplaySetup& site_;
  site::ShareTreeBuilder tree_;
  std::shared_ptr<Cluster> cluster_ = std::make_shared<Cluster>(site_.cluster);
  Workload result_;
  std::vector<std::size_t> partition_of_;  // by the trace's names
  std::vector<std::size_t> qos_of_;
  PairNumbers payers_;
  PairNumbers traits_;
  PairNumbers placements_;
  std::size_t without_limit_ = 0;
  std::size_t over_limit_ = 0;
};

}  // namespace

double Workload::billing(const Entry& job) const {
  return priority::billing(shapes[job.allocated].tres,
                           placements[job.placement].partition->billing_weights,
                           context.policy->tres(), context.policy->settings().flags);
}

void Workload::leave_out(const std::string& what) {
  if (std::count(not_modelled.begin(), not_modelled.end(), what) == 0) not_modelled.push_back(what);
}

Workload Workload::between(Time from, Time until) const {
  Workload part = *this;
  std::erase_if(part.jobs,
                [&](const Entry& job) { return job.eligible < from || job.eligible >= until; });
  part.jobs.shrink_to_fit();
  return part;
}

Result<Workload> fit(const Trace& trace, const ReplaySetup& site) {
  return Fitter(trace, site).run();
}

}  // namespace priority::replay

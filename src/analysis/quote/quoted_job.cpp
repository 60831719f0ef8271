// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/quote/quoted_job.h"

#include <algorithm>
#include <cmath>

#include "analysis/blockers/access.h"
#include "analysis/blockers/node_fit.h"
#include "io/conf/syntax.h"
#include "io/format.h"
#include "priority/text.h"

namespace priority::inline analysis {
namespace {

using Positions = std::vector<std::uint32_t>;

// The position of each of `list`'s names in `all`.
template <class Named>
Result<Positions> positions_in(std::span<const Named> all, std::string_view list,
                               const std::string& kind) {
  std::vector<std::string> names;
  for (const Named& each : all) names.push_back(each.name);
  Positions found;
  for (const std::string_view name : split(list, ',')) {
    const auto at = static_cast<std::uint32_t>(std::ranges::find(names, name) - names.begin());
    if (at == names.size()) {
      return failure("there is no " + kind + " " + quote(name) + suggestion(name, names));
    }
    if (std::ranges::count(found, at) == 0) found.push_back(at);
  }
  if (found.empty()) return failure(quote(list) + " names no " + kind);
  return found;
}

Result<Positions> choose_partitions(const LiveView& view, const std::string& list) {
  if (view.terms.empty() && view.hidden.partitions) {
    return failure("PrivateData hides the partitions, whose defaults and prices a quote needs");
  }
  const auto seen = std::span(view.conf.partitions).first(view.terms.size());
  const auto usual = std::ranges::find(seen, true, &ConfPartition::is_default);
  if (list.empty() && usual == seen.end()) {
    return failure("the cluster has no default partition; name one with -p");
  }
  auto all = positions_in(seen, list.empty() ? usual->name : list, "partition");
  if (!all) return all;
  const std::uint32_t first = all->front();
  std::erase_if(*all, [&](std::uint32_t at) {
    const std::string& groups = view.terms[at].allow_groups;
    return !groups.empty() && !view.is_admin && !is_in_one_of(groups);
  });
  if (all->empty()) {
    return failure("you are in no group that may use the partition " + quote(seen[first].name));
  }
  std::ranges::stable_sort(*all, std::greater(), [&](std::uint32_t at) { return seen[at].tier; });
  return all;
}

// Null if the job would have none, and Slurm allows that.
Result<const LiveAssociation*> choose_association(const LiveView& view, const std::string& user,
                                                  std::string account,
                                                  const std::string& partition) {
  std::vector<std::string> accounts;
  std::vector<const LiveAssociation*> own;
  for (const LiveAssociation& each : view.associations) {
    if (!equals_ignoring_case(each.association.user, user)) continue;
    own.push_back(&each);
    const std::string& name = each.association.account;
    if (std::ranges::count(accounts, name) == 0) accounts.push_back(name);
    if (each.is_default && account.empty()) account = name;
  }
  for (const std::string& wanted : {partition, std::string()}) {
    for (const LiveAssociation* each : own) {
      const Association& found = each->association;
      if (found.account == account && equals_ignoring_case(found.partition, wanted)) return each;
    }
  }
  if (!view.enforces_associations) return nullptr;
  if (accounts.empty()) return failure("you are in no account, so sbatch would refuse the job");
  if (std::ranges::count(accounts, account) > 0) {
    return failure("you may not use the account " + quote(account) + " in the partition " +
                   quote(partition));
  }
  return failure((account.empty() ? "you have no default account"
                                  : "you are not in the account " + quote(account)) +
                 "; with -A choose from " + join(accounts));
}

Result<Positions> choose_qos(const LiveView& view, const LiveAssociation* own, std::string list) {
  const auto all = std::span(view.cluster.qos).first(view.qos_rules.size());
  if (all.empty()) return Positions{kNoIndex};
  const auto name_of = [&](std::uint32_t id) {
    const auto found = std::ranges::find(all, id, &Qos::id);
    return found != all.end() ? found->name : "";
  };
  if (list.empty() && own != nullptr) {
    list = name_of(own->default_qos == 0 && own->qos.size() == 1 ? own->qos[0] : own->default_qos);
  }
  auto found = positions_in(all, list.empty() ? "normal" : list, "QOS");
  if (!found || own == nullptr || !view.enforces_qos) return found;
  for (const std::uint32_t at : *found) {
    if (std::ranges::count(own->qos, all[at].id) > 0) continue;
    std::vector<std::string> allowed(own->qos.size());
    std::ranges::transform(own->qos, allowed.begin(), name_of);
    return failure("you may not use the QOS " + quote(all[at].name) + " in the account " +
                   quote(own->association.account) + "; with -q choose from " + join(allowed));
  }
  return found;
}

Result<std::vector<std::size_t>> choose_nodes(const LiveView& view, const std::string& list) {
  if (list.empty() || view.hidden.nodes) return std::vector<std::size_t>();
  return expand_hostlist(list, view.conf.nodes.size())
      .and_then([&](const auto& names) {
        return positions_in(std::span(view.conf.nodes), join(names, ","), "node");
      })
      .map([](Positions found) {
        std::ranges::sort(found);
        return std::vector<std::size_t>(found.begin(), found.end());
      });
}

// The partition's defaults, and the CPUs that MaxMemPerCPU adds.
void set_layout(const JobRequest& request, const PartitionTerms& terms, LiveJob& job) {
  JobLayout& layout = job.layout = request.layout;
  if (!request.has_memory) layout.memory = terms.default_memory;
  if (!request.has_memory && layout.memory_per_gpu == 0) {
    layout.memory_per_gpu = terms.memory_per_gpu;
  }
  if (layout.cpus_per_gpu == 0 && layout.cpus_per_task == 1) {
    layout.cpus_per_gpu = terms.cpus_per_gpu;
  }
  job.cpus_per_node = layout.cpus_per_task * (layout.tasks > 1 ? layout.tasks_per_node : 1);
  if (const MemoryAmount most = terms.most_memory; most.per_cpu && most.megabytes > 0) {
    const double times =
        std::clamp(std::ceil(layout.memory.megabytes / most.megabytes), 1.0, 65533.0);
    if (layout.memory.per_cpu) {
      layout.cpus_per_task *= static_cast<std::uint32_t>(times);
      layout.memory.megabytes = std::ceil(layout.memory.megabytes / times);
    } else {
      job.cpus_per_node = std::max(job.cpus_per_node, static_cast<std::uint32_t>(times));
    }
  }
  job.cpus_per_node = std::max(job.cpus_per_node, layout.cpus_per_task);
  job.whole_nodes = request.whole_nodes || terms.whole_nodes;
}

// What the job asks for, which is what formulas read.
void set_size(const JobRequest& request, std::uint32_t partition, LiveView& view, LiveJob& job) {
  const JobLayout& layout = job.layout;
  const double nodes =
      std::max<double>(request.nodes, static_cast<double>(job.required_nodes.size()));
  const GresCounts gres = gres_in_all(layout, nodes);
  const double of_gpus_asked =
      counts_cpus_per_gpu() ? std::min(request.layout.cpus_per_gpu * count_in(gres, "gpu"), 1e9)
                            : 0;
  const double cpus = std::min(std::max({static_cast<double>(layout.tasks) * layout.cpus_per_task,
                                         nodes * job.cpus_per_node, of_gpus_asked}),
                               1e9);
  const std::vector<std::size_t>& members = view.conf.partitions[partition].nodes;
  double memory = layout.memory.megabytes * (layout.memory.per_cpu ? cpus : nodes);
  if (memory == 0 && !members.empty() && members[0] < view.nodes.size()) {
    memory = view.nodes[members[0]].all.memory * nodes;
  }
  if (const double of_gpus = request.layout.memory_per_gpu * count_in(gres, "gpu"); of_gpus > 0) {
    memory = of_gpus;
  }
  std::vector<std::uint64_t>& tres = view.tres_counts.emplace_back(view.tres.size());
  // Slurm counts these before MaxMemPerCPU adds to them.
  job.job.size_cpus = std::max<std::uint32_t>(request.layout.tasks, job.required_nodes.size()) *
                      request.layout.cpus_per_task;
  job.job.size_cpus = std::max(job.job.size_cpus, static_cast<std::uint32_t>(of_gpus_asked));
  tres[kCpu] = job.job.size_cpus;
  tres[kNode] = job.job.size_nodes = static_cast<std::uint32_t>(nodes);
  tres[kMemory] = static_cast<std::uint64_t>(std::min(memory, 1e18));
  for (const auto& [name, count] : gres) {
    if (const auto at = find_tres(view.tres, "gres/" + name)) {
      tres[*at] = static_cast<std::uint64_t>(std::min(count, 1e18));
    }
  }
  tres[kBilling] =
      static_cast<std::uint64_t>(billing(tres, view.cluster.partitions[partition].billing_weights,
                                         view.tres, view.conf.settings.flags));
  job.job.tres = tres;
  job.set_most_nodes(static_cast<std::uint32_t>(cpus), layout.tasks_per_node > 0, layout.top_nodes);
}

Growth growth_of(const JobRequest& request, const LiveJob& job) {
  using enum Growth::Memory;
  const JobLayout& layout = job.layout;
  const double per_gpu = request.layout.memory_per_gpu;
  Growth growth;
  growth.megabytes = static_cast<std::uint64_t>(per_gpu > 0 ? per_gpu : layout.memory.megabytes);
  growth.memory = per_gpu > 0 ? kPerGpu : (layout.memory.per_cpu ? kPerCpu : kPerNode);
  if (growth.megabytes == 0) growth.memory = kWholeNode;
  growth.most_nodes = layout.top_nodes;
  growth.cpus_per_node = job.cpus_per_node;
  growth.cpus_per_gpu = static_cast<std::uint32_t>(request.layout.cpus_per_gpu);
  growth.tasks_given = request.has_tasks;
  growth.cpus_given = request.has_cpus;
  growth.memory_given = request.has_memory;
  growth.whole_nodes = job.whole_nodes;
  growth.gres_per_node = !layout.gres_per_node.empty();
  growth.has_time_min = job.time_min > 0;
  return growth;
}

// With no --time and no DefaultTime, a job gets the longest that its limits allow.
double default_time_limit(const LiveView& view, std::uint32_t row) {
  const std::uint32_t partition = view.rows[row].partition;
  if (view.terms[partition].default_time > 0) return view.terms[partition].default_time;
  double longest = kInfinity;
  for (const site::AppliedLimit& each : site::applied_limits(view, view.place_of(row))) {
    const site::Limit& limit = *each.limit;
    if (each.overridden || !limit.counts_time() || !limit.is_per_job()) continue;
    const double asked =
        site::charge_in(view, limit, view.rows[row].qos, view.job_of(row).job.tres).asked;
    if (asked > 0) longest = std::min(longest, 60 * std::max(std::floor(each.value / asked), 1.0));
  }
  return std::isinf(longest) ? 0 : std::min(longest, view.cluster.partitions[partition].max_time);
}

}  // namespace

Result<void> add_quoted_job(const JobRequest& request, std::uint32_t uid, const std::string& user,
                            LiveView& view) {
  const auto partitions = choose_partitions(view, request.partitions);
  if (!partitions) return failure(partitions.error());
  const std::uint32_t first = partitions->front();
  const auto own =
      choose_association(view, user, request.account, view.conf.partitions[first].name);
  if (!own) return failure(own.error());
  const auto qos = choose_qos(view, *own, request.qos);
  if (!qos) return failure(qos.error());
  const auto required = choose_nodes(view, request.required_nodes);
  const auto excluded = choose_nodes(view, request.excluded_nodes);
  if (!required || !excluded) return failure((required ? excluded : required).error());
  for (const std::string_view range :
       split(std::string_view(request.array).substr(0, request.array.find('%')), ',')) {
    const std::string_view ends = range.substr(0, range.find(':'));
    if (parse_number(ends.substr(ends.find('-') + 1)).value_or(0) >= view.max_array_size) {
      return failure("an array's tasks must be numbered below " +
                     std::to_string(view.max_array_size) + " here (MaxArraySize)");
    }
  }

  LiveJob job;
  job.quoted = true;
  job.state = LiveJob::State::kWaiting;
  job.priority = 1;
  for (const LiveJob& other : view.jobs) job.job.id = std::max(job.job.id, other.job.id);
  ++job.job.id;
  job.job.uid = uid;
  job.job.association =
      *own != nullptr ? (*own)->association.id : (view.conf.has_database() ? 0 : uid);
  job.job.submit = job.job.accrue = job.begin = view.now;
  job.job.nice = request.nice;
  job.job.in_array = !request.array.empty();
  job.tasks = request.array;
  job.time_min = request.time_min;
  job.user = user;
  job.account = *own != nullptr ? (*own)->association.account : request.account;
  job.reservation = request.reservation;
  job.wckey = request.wckey;
  job.constraint = request.constraint;
  job.required_nodes = *required;
  job.excluded_nodes = *excluded;
  if (!request.reservation.empty() && !view.hidden.reservations) {
    const auto found =
        positions_in<site::Reservation>(view.reservations, request.reservation, "reservation");
    if (!found) return failure(found.error());
    if (!view.is_admin && !admits(view, view.reservations[found->front()], job)) {
      return failure("the reservation " + quote(request.reservation) +
                     " is for other users or accounts");
    }
  }
  set_layout(request, view.terms[first], job);
  set_size(request, first, view, job);
  job.job.growth = growth_of(request, job);
  const auto row = job.first_row = static_cast<std::uint32_t>(view.rows.size());
  job.rows = static_cast<std::uint32_t>(partitions->size() * qos->size());
  for (const std::uint32_t partition : *partitions) {
    for (const std::uint32_t each : *qos) {
      view.rows.push_back(
          {static_cast<std::uint32_t>(view.jobs.size()), partition, each, false, {}});
    }
  }

  LiveJob& added = view.jobs.emplace_back(std::move(job));
  added.job.time_limit =
      request.time_limit > 0 ? request.time_limit : default_time_limit(view, row);
  return {};
}

}  // namespace priority::inline analysis

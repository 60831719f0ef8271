// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/allocation.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "priority/text.h"

namespace priority {
namespace {

using Memory = Growth::Memory;

// The 4 of `gres/gpu:4`.
std::uint64_t count_per_gpu(std::string_view text) {
  if (text.empty()) return 0;
  const double count = parse_number(text.substr(text.find_last_of(":=") + 1)).value_or(0);
  return static_cast<std::uint64_t>(std::clamp(count, 0.0, 1e9));
}

bool is_gres(const std::string& name) { return name.starts_with("gres/"); }

// Works out one TRES after another, since each can follow from those before.
class LargestAllocation {
 public:
  LargestAllocation(std::span<const std::uint64_t> asked, const Growth& growth,
                    const NodeRange& range, const TresNames& tres)
      : growth_(growth),
        range_(range),
        tres_(tres),
        counts_(tres.size()),
        whole_nodes_(growth.whole_nodes || range.whole_nodes),
        cpus_per_node_(std::max(growth.cpus_per_node, 1U)),
        cpus_per_thread_(growth.one_thread_per_core || range.one_thread_per_core ? range.threads
                                                                                 : 1),
        gpu_(std::ranges::find(tres, std::string_view("gres/gpu")) - tres.begin()) {
    std::ranges::transform(asked.first(std::min(asked.size(), tres.size())), counts_.begin(),
                           tres_amount);
    counts_[kNode] = std::max(counts_[kNode], 1.0);
    // Under MaxMemPerCPU Slurm spreads the memory over more CPUs, and leaves the request's count.
    if (growth.memory == Memory::kPerCpu && growth.memory_given && growth.megabytes > 0) {
      counts_[kCpu] = std::max(counts_[kCpu],
                               std::ceil(counts_[kMemory] / static_cast<double>(growth.megabytes)));
    }
  }

  std::vector<std::uint64_t> counts(bool fewest_gres) && {
    const double nodes = std::max(std::min<double>(most_nodes(), range_.nodes), counts_[kNode]);
    spread_gres(nodes, fewest_gres);
    counts_[kNode] = nodes;
    counts_[kCpu] = std::max(counts_[kCpu], std::min(most_cpus(), on_all_nodes(kCpu)));
    counts_[kMemory] = std::max(counts_[kMemory], std::min(most_memory(), on_all_nodes(kMemory)));
    return {counts_.begin(), counts_.end()};
  }

 private:
  [[nodiscard]] double gpus() const { return gpu_ < counts_.size() ? counts_[gpu_] : 0; }
  [[nodiscard]] double on_all_nodes(std::size_t at) const {
    return counts_[kNode] * range_.largest[at];
  }

  [[nodiscard]] double most_nodes() const {
    const double loose_gpus = growth_.gres_per_node ? 0 : gpus();
    const double one_task_each = std::ceil(counts_[kCpu] / cpus_per_node_);
    if (growth_.most_nodes > 0) {
      return std::min<double>(growth_.most_nodes, growth_.tasks_given ? one_task_each : kInfinity);
    }
    const double scattered = growth_.tasks_given ? one_task_each : loose_gpus;
    if (!whole_nodes_) return scattered;
    // Empty nodes are filled one by one.
    double usable = range_.smallest[kCpu] / cpus_per_thread_;
    if (growth_.memory == Memory::kPerCpu && growth_.megabytes > 0) {
      usable = std::min(usable, range_.smallest[kMemory] / static_cast<double>(growth_.megabytes));
    }
    const double for_tasks = one_task_each / std::max(std::floor(usable / cpus_per_node_), 1.0);
    const double for_gpus = loose_gpus > 0 ? loose_gpus / std::max(range_.smallest[gpu_], 1.0) : 0;
    return std::min(scattered, std::ceil(std::max(for_tasks, for_gpus)));
  }

  void spread_gres(double nodes, bool fewest) {
    for (std::size_t at = kBilling + 1; at < counts_.size(); ++at) {
      if (!is_gres(tres_[at])) continue;
      if (growth_.gres_per_node) counts_[at] *= nodes / counts_[kNode];
      const double of_nodes = nodes * (fewest ? range_.smallest : range_.largest)[at];
      if (whole_nodes_) counts_[at] = std::max(counts_[at], of_nodes);
    }
    // A job that names no type of GPU may get any.
    const auto is_typed = [&](std::size_t at) { return tres_[at].starts_with("gres/gpu:"); };
    double untyped = gpus();
    for (std::size_t at = 0; untyped > 0 && at < counts_.size(); ++at) {
      if (is_typed(at)) untyped -= counts_[at];
    }
    for (std::size_t at = 0; untyped > 0 && at < counts_.size(); ++at) {
      if (is_typed(at)) counts_[at] += std::min(untyped, nodes * range_.largest[at]);
    }
  }

  [[nodiscard]] double most_cpus() const {
    if (whole_nodes_) return kInfinity;
    const double nodes = counts_[kNode];
    const double usual = growth_.cpus_given ? 0 : range_.cpus_per_gpu;
    const double for_gpus = gpus() * (growth_.cpus_per_gpu > 0 ? growth_.cpus_per_gpu : usual);
    const double for_nodes = nodes * cpus_per_node_;
    const double cpus = std::max({counts_[kCpu], for_nodes, for_gpus}) * cpus_per_thread_;
    // Each node may round its part up to whole cores.
    const std::uint32_t step = std::max(range_.cpu_step, 1U);
    const double spare = step - std::gcd(step, cpus_per_node_ * cpus_per_thread_);
    return std::max(std::floor((cpus + nodes * spare) / step), std::ceil(cpus / step)) * step;
  }

  [[nodiscard]] double most_memory() const {
    const auto each = static_cast<double>(growth_.megabytes);
    if (growth_.memory == Memory::kPerGpu) return each * gpus();
    if (!growth_.memory_given && gpus() > 0 && range_.megabytes_per_gpu > 0) {
      return range_.megabytes_per_gpu * gpus();
    }
    if (growth_.memory == Memory::kPerCpu) return each * counts_[kCpu];
    if (growth_.memory == Memory::kPerNode) return each * counts_[kNode];
    return growth_.memory == Memory::kWholeNode ? kInfinity : 0;
  }

  const Growth& growth_;
  const NodeRange& range_;
  const TresNames& tres_;
  std::vector<double> counts_;
  bool whole_nodes_;
  std::uint32_t cpus_per_node_;
  std::uint32_t cpus_per_thread_;  // that it is given for each that it asks for
  std::size_t gpu_;
};

}  // namespace

void Growth::read(std::uint64_t least_memory, std::string_view memory_per_tres,
                  std::string_view cpus_per_tres) {
  constexpr std::uint64_t kPerCpuFlag = std::uint64_t{1} << 63U;
  constexpr std::uint64_t kUnset = 0xfffffffffffffffe;
  cpus_per_gpu = static_cast<std::uint32_t>(count_per_gpu(cpus_per_tres));
  megabytes = count_per_gpu(memory_per_tres);
  memory = megabytes > 0 ? Memory::kPerGpu : Memory::kAsAsked;
  if (megabytes > 0 || least_memory >= kUnset) return;
  megabytes = least_memory & ~kPerCpuFlag;
  memory = megabytes == least_memory ? Memory::kPerNode : Memory::kPerCpu;
  if (megabytes == 0) memory = Memory::kWholeNode;
}

void NodeRange::read_select_parameters(unsigned of_cluster, unsigned of_partition) {
  constexpr unsigned kSocket = 0x2;
  constexpr unsigned kCore = 0x4;
  constexpr unsigned kOneTaskPerCore = 0x100;
  const unsigned bits = (of_partition & (kSocket | kCore)) != 0 ? of_partition : of_cluster;
  whole_sockets = (bits & kSocket) != 0;
  whole_cores = whole_sockets || (bits & kCore) != 0;
  one_thread_per_core = (of_cluster & kOneTaskPerCore) != 0;
}

void NodeRange::add_node(std::span<const std::uint64_t> tres, std::uint32_t cores_per_socket,
                         std::uint32_t cpus_per_core) {
  smallest.resize(tres.size(), kInfinity);
  largest.resize(tres.size());
  for (std::size_t at = 0; at < tres.size(); ++at) {
    smallest[at] = std::min(smallest[at], tres_amount(tres[at]));
    largest[at] = std::max(largest[at], tres_amount(tres[at]));
  }
  nodes = std::min(nodes + 1, most_nodes);
  threads = std::max(threads, cpus_per_core);
  if (whole_cores)
    cpu_step = std::max(cpu_step, cpus_per_core * (whole_sockets ? cores_per_socket : 1));
}

std::vector<std::uint64_t> most_allocated(std::span<const std::uint64_t> asked,
                                          const Growth& growth, const NodeRange& range,
                                          const TresNames& tres, bool fewest_gres) {
  if (range.largest.size() != tres.size() || range.smallest.size() != tres.size()) {
    return {asked.begin(), asked.end()};
  }
  return LargestAllocation(asked, growth, range, tres).counts(fewest_gres);
}

}  // namespace priority

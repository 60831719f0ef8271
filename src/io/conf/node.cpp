// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/conf/node.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "core/suffixes.h"
#include "io/conf/values.h"
#include "priority/text.h"

namespace priority::inline io {
namespace {

constexpr std::size_t kMaxGresKinds = 64;
constexpr std::uint64_t kMostCpus = 0xffff;
constexpr std::uint64_t kMostMemory = std::uint64_t{1} << 40U;

// `gpu:a100:4` counts as gres/gpu and as gres/gpu:a100.
Result<void> add_gres(std::string_view list, ConfNode& node) {
  const auto items = split(list, ',');
  if (items.size() > kMaxGresKinds) {
    return failure(fmt::format("Gres is over the limit of {} items", kMaxGresKinds));
  }
  for (const std::string_view item : items) {
    const std::string text = lower(item.substr(0, std::min<std::size_t>(item.find('('), 256)));
    auto fields = split(text, ':');
    if (fields.empty() || std::erase(fields, "no_consume") > 0) continue;
    double count = 1;
    if (fields.size() > 1) {
      if (const auto number = parse_amount(fields.back())) {
        count = std::clamp(*number, 0.0, 1e18);
        fields.pop_back();
      }
    }
    std::string name = "gres/" + std::string(fields[0]);
    node.gres.emplace_back(name, static_cast<std::uint64_t>(count));
    if (fields.size() > 1) node.gres.emplace_back(name.append(":").append(fields[1]), count);
  }
  return {};
}

// How many cores have a CPU in a list such as `0-1,8`. Nothing if the node lacks one of them.
std::optional<std::uint64_t> cores_in(std::string_view list, const ConfNode& node) {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;
  for (const std::string_view range : split(list, ',')) {
    const auto ends = split(range, '-');
    if (ends.empty()) return std::nullopt;
    const double first = parse_number(ends.front()).value_or(-1);
    const double last = parse_number(ends.back()).value_or(-1);
    if (first < 0 || last < first || last >= static_cast<double>(node.cpus)) return std::nullopt;
    ranges.emplace_back(static_cast<std::uint64_t>(first) / node.threads,
                        static_cast<std::uint64_t>(last) / node.threads + 1);
  }
  std::sort(ranges.begin(), ranges.end());
  std::uint64_t cores = 0;
  std::uint64_t reached = 0;
  for (const auto& [from, until] : ranges) {
    cores += std::max(until, reached) - std::max(from, reached);
    reached = std::max(until, reached);
  }
  return cores;
}

class NodeLine {
 public:
  explicit NodeLine(const ConfValues& values) : values_(values) {}

  Result<NodeDescription> describe() && {
    set_aside_cores(count_cpus());
    count_memory();
    node_.weight = static_cast<std::uint32_t>(number("Weight", 0xffffffff).value_or(1));
    for (const auto feature : split(values_.either("Feature", "Features"), ',')) {
      node_.features.emplace_back(feature);
    }
    if (!error_.empty()) return failure(error_);
    if (const auto added = add_gres(values_.get("Gres"), node_); !added) {
      return failure(added.error());
    }
    return NodeDescription{std::move(node_), std::move(corrections_), cpus_are_sockets_};
  }

 private:
  std::optional<std::uint64_t> number(std::string_view key, std::uint64_t largest) {
    if (values_.get(key).empty()) return std::nullopt;
    const auto parsed = parse_conf_integer(std::string(values_.get(key)), largest);
    if (parsed) return *parsed;
    if (error_.empty()) error_ = fmt::format("{}: {}", key, parsed.error());
    return std::nullopt;
  }

  std::optional<std::uint64_t> parts(std::string_view key) {
    const auto count = number(key, kMostCpus);
    if (count != 0U) return count;
    corrections_.push_back(fmt::format("Slurm takes {}=0 for 1", key));
    return 1;
  }

  // Returns the node's cores.
  std::uint64_t count_cpus() {
    const auto procs = parts("Procs");
    const auto cpus = values_.get("CPUs").empty() ? procs : parts("CPUs");
    const std::uint64_t boards = parts("Boards").value_or(1);
    const std::uint64_t cores = parts("CoresPerSocket").value_or(1);
    const std::uint64_t threads = parts("ThreadsPerCore").value_or(1);
    std::uint64_t sockets =
        cpus && *cpus % (cores * threads) == 0 ? *cpus / (cores * threads) : boards;
    sockets = parts("Sockets").value_or(sockets);
    if (const auto per_board = parts("SocketsPerBoard")) sockets = boards * *per_board;
    // Slurm counts each of these in 16 bits.
    sockets &= kMostCpus;
    const std::uint64_t all = sockets * cores * threads & kMostCpus;
    const bool fits = cpus == sockets || cpus == sockets * cores || cpus == all;
    node_.cpus = fits ? cpus.value_or(all) : all;
    if (cpus && !fits) {
      corrections_.push_back(fmt::format(
          "Slurm takes {} CPUs, not {}: with {} sockets, {} cores in each and {} threads in each "
          "core, CPUs must count the sockets, the cores or the threads",
          all, *cpus, sockets, cores, threads));
    }
    cpus_are_sockets_ = node_.cpus < sockets * cores;
    node_.threads = node_.cpus > sockets * cores ? static_cast<std::uint32_t>(threads) : 1;
    return sockets * cores;
  }

  void set_aside_cores(std::uint64_t cores) {
    std::uint64_t aside = number("CoreSpecCount", kMostCpus).value_or(0);
    if (aside > 0 && aside >= cores) {
      corrections_.push_back(fmt::format("Slurm takes CoreSpecCount={} for 1", aside));
      aside = 1;
    }
    if (const std::string_view list = values_.get("CPUSpecList"); !list.empty()) {
      const auto listed = cores_in(list, node_);
      if (!listed) corrections_.push_back("Slurm ignores CPUSpecList=" + quote(list));
      aside = listed.value_or(aside);
    }
    node_.cpus -= std::min(node_.cpus, aside * node_.threads);
  }

  void count_memory() {
    const std::uint64_t real = number("RealMemory", kMostMemory).value_or(1);
    const std::uint64_t aside = number("MemSpecLimit", kMostMemory).value_or(0);
    if (aside > 0 && aside >= real) {
      corrections_.emplace_back("Slurm ignores a MemSpecLimit that is not below RealMemory");
    } else {
      node_.system_memory = aside;
    }
    node_.memory = real - node_.system_memory;
  }

  const ConfValues& values_;
  std::vector<std::string> corrections_;
  bool cpus_are_sockets_ = false;
  ConfNode node_;
  std::string error_;
};

}  // namespace

Result<NodeDescription> describe_node(const ConfValues& values) {
  return NodeLine(values).describe();
}

}  // namespace priority::inline io

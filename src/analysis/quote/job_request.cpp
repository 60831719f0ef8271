// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/quote/job_request.h"

#include <algorithm>
#include <cmath>

#include "core/suffixes.h"
#include "io/conf/values.h"
#include "live/view.h"
#include "priority/text.h"

namespace priority::inline analysis {
namespace {

// Reads options' values, and keeps the first fault.
class OptionReader {
 public:
  explicit OptionReader(const SbatchOptions& options) : options_(options) {}

  [[nodiscard]] std::string text(const std::string& name) const {
    return options_.get(name).value_or("");
  }

  void refuse(const std::string& name, const std::string& cause) {
    if (fault.empty()) fault = "--" + name + ": " + cause;
  }

  std::uint32_t count(const std::string& name, std::string_view value, double most) {
    const double number = parse_amount(value).value_or(0);
    if (number >= 1 && number <= most && number == std::floor(number)) {
      return static_cast<std::uint32_t>(number);
    }
    refuse(name,
           quote(value) + " is not a whole number from 1 to " + std::to_string(std::lround(most)));
    return 1;
  }

  // 0 if the option was not given, here and below.
  std::uint32_t count(const std::string& name, double most) {
    return options_.get(name) ? count(name, text(name), most) : 0;
  }

  double megabytes(const std::string& name) {
    if (!options_.get(name)) return 0;
    std::string value = text(name);
    if (value.size() > 2 && lower(value).ends_with('b')) value.pop_back();
    const double amount = parse_amount(value, BaseUnit::kMegabyte).value_or(-1);
    if (amount >= 0 && amount < 1e12 && value.find('.') == std::string::npos)
      return std::ceil(amount);
    refuse(name, quote(text(name)) + " is not a whole amount such as 500M or 16G");
    return 0;
  }

  double seconds(const std::string& name) {
    if (!options_.get(name)) return 0;
    const auto time = parse_conf_time(text(name));
    if (!time) refuse(name, time.error());
    const Time given = time.value_or(0);
    return given == 0 || given == kUnlimitedTime ? kInfinity : static_cast<double>(given);
  }

  // `prefix` makes a GRES of each item of a list such as `a100:2`.
  void add_gres(const std::string& name, const std::string& prefix, GresCounts& counts) {
    const std::string value = text(name);
    for (const std::string_view item : split(value, ',')) {
      const auto read = parse_gres(prefix + std::string(item));
      const auto is_count = [](const auto& each) {
        return each.second == std::floor(each.second) && each.second < 1e12;
      };
      if (!read || !std::ranges::all_of(*read, is_count)) {
        refuse(name, quote(value) + " is not like " + (prefix.empty() ? "gpu:2" : "2 or a100:2"));
        return;
      }
      for (const auto& [gres, count] : *read) {
        if (count > 0 && !equals_ignoring_case(gres, "none")) add_to(counts, gres, count);
      }
    }
  }

  std::string fault;

 private:
  const SbatchOptions& options_;
};

constexpr double kMostOnANode = 65533;
constexpr double kMostInAJob = 1e7;

void read_tasks(const SbatchOptions& options, OptionReader& read, JobRequest& request) {
  JobLayout& layout = request.layout;
  if (const auto range = options.get("nodes")) {
    const std::size_t dash = range->find('-', 1);
    request.nodes = read.count("nodes", range->substr(0, dash), kMostInAJob);
    layout.top_nodes = dash == std::string::npos
                           ? request.nodes
                           : read.count("nodes", range->substr(dash + 1), kMostInAJob);
    if (layout.top_nodes < request.nodes) read.refuse("nodes", quote(*range) + " runs backwards");
  }
  layout.cpus_per_task = std::max(read.count("cpus-per-task", kMostOnANode), 1U);
  layout.tasks_per_node = read.count("ntasks-per-node", kMostOnANode);
  double tasks = read.count("ntasks", kMostInAJob);
  request.has_tasks = tasks > 0;
  request.has_cpus = options.get("cpus-per-task").has_value();
  if (tasks > 0) {
    request.nodes = std::min(request.nodes, static_cast<std::uint32_t>(tasks));
    layout.top_nodes = std::min(layout.top_nodes, static_cast<std::uint32_t>(tasks));
  } else {
    tasks = static_cast<double>(request.nodes) * std::max(layout.tasks_per_node, 1U);
  }
  if (tasks * layout.cpus_per_task > 1e9) read.refuse("ntasks", "the job has over 10^9 CPUs");
  layout.tasks = static_cast<std::uint32_t>(std::min(tasks, 1e9));
}

}  // namespace

Result<JobRequest> JobRequest::from(const SbatchOptions& options) {
  if (const auto& given = options.memory_options(); given.size() > 1) {
    return failure("sbatch takes only one of " + *given.begin() + " and " + *given.rbegin());
  }
  OptionReader read(options);
  JobRequest request;
  request.account = lower(read.text("account"));
  request.partitions = read.text("partition");
  request.qos = lower(read.text("qos"));
  request.reservation = read.text("reservation");
  request.wckey = read.text("wckey");
  request.constraint = read.text("constraint");
  request.required_nodes = read.text("nodelist");
  request.excluded_nodes = read.text("exclude");
  request.array = read.text("array");
  if (options.get("array") && count_tasks(request.array) == 0) {
    read.refuse("array", quote(request.array) + " is not a list of tasks such as 1-100 or 0-9:2%4");
  }
  request.time_limit = read.seconds("time");
  request.time_min = read.seconds("time-min");
  if (const auto nice = options.get("nice"); nice && *nice != "0") {
    request.nice = static_cast<std::int32_t>(nice->empty() ? 100 : read.count("nice", *nice, 2e9));
  }
  read_tasks(options, read, request);

  JobLayout& layout = request.layout;
  if (const auto exclusive = options.get("exclusive")) {
    layout.shuns_others = is_listed("user mcs", lower(*exclusive));
    request.whole_nodes = !layout.shuns_others;
  }
  layout.memory = options.get("mem") ? MemoryAmount{read.megabytes("mem"), false}
                                     : MemoryAmount{read.megabytes("mem-per-cpu"), true};
  request.has_memory = options.get("mem") || options.get("mem-per-cpu");
  layout.memory_per_gpu = read.megabytes("mem-per-gpu");
  layout.cpus_per_gpu = read.count("cpus-per-gpu", kMostOnANode);
  read.add_gres("gres", "", layout.gres_per_node);
  read.add_gres("gpus-per-node", "gpu:", layout.gres_per_node);
  read.add_gres("gpus-per-task", "gpu:", layout.gres_per_task);
  read.add_gres("gpus", "gpu:", layout.gres_per_job);
  if (!read.fault.empty()) return failure(read.fault);
  return request;
}

}  // namespace priority::inline analysis

// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "io/trace/trace_file.h"
#include "replay/replay.h"

namespace priority::replay {

/// A small trace and site, written by hand. Times count from kBegin.
struct Scene {
  static constexpr Time kBegin = 1'700'000'000;

  struct Line {
    Time submit = 0;
    Time run = 0;
    Time limit = 0;
    std::string tres = "cpu=1";
    std::string user = "ann";
    std::string account = "bio";
    std::string partition = "main";
    std::string qos = "normal";
    Time eligible = 0;
  };

  std::vector<Line> lines;
  Settings settings{};
  ReplaySetup site{};

  explicit Scene(std::vector<Line> jobs, Amount machine = {8, 0, 0}) : lines(std::move(jobs)) {
    site.nodes = {machine};
    site.cluster.tres.emplace_back("gres/gpu");
  }

  /// Gives the site `site.nodes` in these partitions.
  void add_partition(const std::string& name, std::vector<std::size_t> nodes) {
    site.cluster.partitions.emplace_back().name = name;
    site.members.push_back(std::move(nodes));
  }

  Workload workload() {
    std::string text =
        "JobID|Submit|Eligible|ElapsedRaw|Timelimit|AllocTRES|User|Account|Partition|QOS\n";
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const Line& job = lines[i];
      text += std::to_string(i + 1) + "|" + std::to_string(kBegin + job.submit) + "|" +
              std::to_string(kBegin + job.eligible) + "|" + std::to_string(job.run) +
              "|0:" + std::to_string(job.limit) + "|" + job.tres + "|" + job.user + "|" +
              job.account + "|" + job.partition + "|" + job.qos + "\n";
    }
    site.policy = Policy::compile(settings, site.cluster.tres).value();
    return fit(read_trace(bytes_of(text)).value(), site).value();
  }

  std::vector<Time> starts() {
    const Workload fitted = workload();
    std::vector<Time> schedule = replay(fitted, site.policy).starts;
    for (Time& start : schedule) start -= kBegin;
    return schedule;
  }
};

}  // namespace priority::replay

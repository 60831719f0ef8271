// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "replay/inputs/inputs.h"
#include "replay/replay.h"

namespace priority::replay {

/// A small site and its jobs, as the files of a folder. Times count from kBegin.
struct SlurmScene {
  static constexpr Time kBegin = 1'700'000'040;
  static constexpr Time kUnrecorded = -1;

  struct Line {
    Time submit = 0;
    Time run = 100;
    Time limit = 0;  ///< 0: the run time
    std::string tres = "cpu=4,node=1";
    std::string user = "ann";
    std::string account = "bio";
    std::string partition{};
    std::string qos = "normal";
    std::string options{};  ///< of sbatch
    std::string constraint{};
    std::string id{};
    std::string asked{};  ///< ReqTRES, if it differs
    Time eligible = 0;
    Time start = kUnrecorded;  ///< give it for all jobs or none
    std::string state = "COMPLETED";
  };

  std::string conf;  ///< with no partition, one has all nodes
  std::vector<Line> lines;
  std::map<std::string, std::string> files{};
  /// Both schedulers act within two seconds.
  std::string parameters = "batch_sched_delay=0,bf_interval=1,bf_resolution=1";
  ReplayRequest request{};

  [[nodiscard]] std::string trace() const {
    const bool recorded = lines[0].start != kUnrecorded;
    std::string text = fmt::format(
        "JobID|Submit|Eligible|{}ElapsedRaw|Timelimit|ReqTRES|AllocTRES|User|Account|Partition|QOS|"
        "Constraints|State|SubmitLine\n",
        recorded ? "Start|" : "");
    std::size_t number = 0;
    for (const Line& job : lines) {
      ++number;
      text += fmt::format(
          "{}|{}|{}|{}{}|0:{}|{}|{}|{}|{}|{}|{}|{}|{}|sbatch {} job.sh\n",
          job.id.empty() ? std::to_string(number) : job.id, kBegin + job.submit,
          kBegin + job.eligible, recorded ? fmt::format("{}|", kBegin + job.start) : "", job.run,
          job.limit > 0 ? job.limit : job.run, job.asked.empty() ? job.tres : job.asked, job.tres,
          job.user, job.account, job.partition, job.qos, job.constraint, job.state, job.options);
    }
    return text;
  }

  [[nodiscard]] ReplayInputs load() const {
    std::string folder = testing::TempDir() + "scene-XXXXXX";
    if (mkdtemp(folder.data()) == nullptr) throw std::runtime_error("no temporary folder");
    auto all = files;
    all["trace.txt"] = trace();
    all["slurm.conf"] = fmt::format(
        "SelectType=select/cons_tres\nSchedulerParameters={}\n{}\n{}\n", parameters, conf,
        conf.find("PartitionName") == std::string::npos ? "PartitionName=p Nodes=ALL Default=YES"
                                                        : "");
    for (const auto& [name, text] : all) std::ofstream(fmt::format("{}/{}", folder, name)) << text;
    ReplayRequest asked = request;
    asked.trace = folder;
    auto inputs = load_inputs(asked);
    std::filesystem::remove_all(folder);
    if (!inputs) throw std::runtime_error(inputs.error().errors[0].text());
    return std::move(*inputs);
  }

  /// When each job first starts, rounded down to tens: that hides the schedulers' own delays. It
  /// must be the same under several seeds.
  [[nodiscard]] std::vector<Time> starts() const {
    const ReplayInputs inputs = load();
    const Workload& workload = inputs.policies[0].workload;
    std::vector<Time> first;
    for (std::uint64_t seed = 0; seed < 4; ++seed) {
      std::vector<Time> times = replay(workload, workload.context.policy, {seed}).starts;
      for (Time& time : times) time = (time - kBegin) / 10 * 10;
      if (seed == 0) first = times;
      EXPECT_EQ(times, first) << "seed " << seed;
    }
    return first;
  }
};

}  // namespace priority::replay

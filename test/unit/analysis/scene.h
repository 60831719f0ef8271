// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "analysis/setup/comparison.h"

namespace priority {

/// A cluster as the controller would tell it. Change `view`, then compare().
///
///     root > science > physics > ann, bob        one node of 64 CPUs,
///                      biology > cat             in the partitions short and long;
///            geology > dan                       the QOS normal and high
struct LiveScene {
  static constexpr Time kNow = 1'800'000'000;
  enum Id : std::uint32_t {
    kRoot = 1,
    kScience,
    kGeology,
    kPhysics,
    kBiology,
    kAnn,
    kBob,
    kCat,
    kDan
  };

  LiveScene() {
    view.now = kNow;
    view.enforces_limits = true;
    view.conf.priority_type = kCustomType;
    view.conf.storage_type = "accounting_storage/slurmdbd";
    view.conf.state_save_location = "/nonexistent";
    view.conf.tres_known = true;
    view.cluster.cpus = 64;
    view.cluster.nodes = 1;
    view.conf.nodes.push_back({"n1", 64, 1, {}});
    for (const char* name : {"short", "long"}) {
      view.conf.partitions.emplace_back().name = name;
      view.conf.partitions.back().nodes = {0};
      view.cluster.partitions.emplace_back().name = name;
      view.cluster.partitions.back().tres = {64, 0, 0, 1, 64};
    }
    view.cluster.qos = {{1, "normal"}, {2, "high", 10}};
    view.qos_rules.resize(2);
    view.qos_loads.resize(2);
    view.accounting.associations.reserve(kDan);
    for (const Association& each :
         std::vector<Association>{{kRoot, kNoParent, "root", "", ""},
                                  {kScience, kRoot, "science", "", ""},
                                  {kGeology, kRoot, "geology", "", ""},
                                  {kPhysics, kScience, "physics", "", ""},
                                  {kBiology, kScience, "biology", "", ""},
                                  {kAnn, kPhysics, "physics", "ann", ""},
                                  {kBob, kPhysics, "physics", "bob", ""},
                                  {kCat, kBiology, "biology", "cat", ""},
                                  {kDan, kGeology, "geology", "dan", ""}}) {
      view.add_association(each, {});
      LiveAssociation& added =
          view.associations.emplace_back(LiveAssociation{view.accounting.associations.back()});
      added.standing = {0, kMissing, kMissing, kMissing, kMissing, kMissing};
    }
  }

  Settings& settings() { return view.conf.settings; }
  LiveAssociation& association(Id id) { return view.associations[id - 1]; }

  void charge(Id user, double usage) {
    for (std::uint32_t id = user; id != kNoParent;
         id = view.associations[id - 1].association.parent) {
      view.associations[id - 1].raw_usage += usage;
    }
  }

  /// Jobs get the ids 1, 2... and one row each. They have waited for an hour.
  LiveJob& submit(Id user, std::uint32_t cpus = 1, std::uint32_t partition = 0,
                  std::uint32_t qos = 0) {
    const auto at = static_cast<std::uint32_t>(view.jobs.size());
    LiveJob& live = view.jobs.emplace_back();
    live.job.id = at + 1;
    live.job.uid = live.job.association = user;
    live.job.size_cpus = cpus;
    live.job.time_limit = 3600;
    live.job.submit = live.job.accrue = live.begin = kNow - 3600;
    live.job.tres = view.tres_counts.emplace_back(std::vector<std::uint64_t>{cpus, 0, 0, 1, cpus});
    live.state = LiveJob::State::kWaiting;
    live.priority = live.rows = 1;
    live.first_row = at;
    live.user = association(user).association.user;
    live.account = association(user).association.account;
    view.rows.push_back({at, partition, qos, true, {}});
    return live;
  }

  LiveJob& run(Id user, std::uint32_t cpus, Time seconds_left) {
    LiveJob& live = submit(user, cpus);
    live.state = LiveJob::State::kRunning;
    live.job.eligible = view.rows.back().listed = false;
    live.start = kNow - 3600;
    live.end = kNow + seconds_left;
    live.billing = cpus;
    return live;
  }

  /// Uses up the scene. `overrides` are as for --set.
  std::unique_ptr<LiveComparison> compare(const std::vector<std::string>& overrides = {}) {
    auto comparison = std::make_unique<LiveComparison>(
        std::move(view),
        [&](const SlurmConf& running) { return read_slurm_conf("", overrides, running); });
    EXPECT_THAT(comparison->wanted().conf.errors, testing::IsEmpty());
    return comparison;
  }

  LiveView view;
};

}  // namespace priority

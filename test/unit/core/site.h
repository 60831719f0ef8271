// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdlib>
#include <ctime>
#include <deque>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/kept_books.h"
#include "priority/snapshot.h"

namespace priority {

inline constexpr Time kNoon = 1'800'014'400;  // 2027-01-15 12:00 UTC, a Friday
inline constexpr Time kHour = 3600;
inline constexpr std::size_t kGpu = 8;
inline constexpr double kParent = -1;  ///< as shares: Fairshare=parent

inline TresNames tres_with_gpu() {
  TresNames tres = default_tres();
  tres.emplace_back("gres/gpu");
  return tres;
}

inline std::shared_ptr<const Policy> compiled(const Settings& settings,
                                              const TresNames& tres = tres_with_gpu()) {
  auto policy = Policy::compile(settings, tres);
  if (!policy) throw std::runtime_error(policy.error()[0].message);
  return *policy;
}

/// Sets the time zone for as long as it lives.
class TimeZone {
 public:
  explicit TimeZone(const char* zone) {
    if (const char* before = std::getenv("TZ")) before_ = before;
    setenv("TZ", zone, 1);
    tzset();
  }
  TimeZone(const TimeZone&) = delete;
  TimeZone& operator=(const TimeZone&) = delete;
  ~TimeZone() {
    before_ ? setenv("TZ", before_->c_str(), 1) : unsetenv("TZ");
    tzset();
  }

 private:
  std::optional<std::string> before_;
};

/// A small cluster that a test builds up by name: 4 nodes, 64 CPUs, 256 GB and 8 GPUs.
struct Site {
  Site() {
    cluster.tres = tres_with_gpu();
    cluster.cpus = 64;
    cluster.nodes = 4;
    cluster.partitions.reserve(8);  // jobs point into these
    cluster.qos.reserve(8);
    partition("main", 1);
  }

  Partition& partition(const std::string& name, std::uint32_t job_factor) {
    return cluster.partitions.emplace_back(
        Partition{name, job_factor, 1, kInfinity, {64, 262144, 0, 4, 64, 0, 0, 0, 8}, {}});
  }

  Qos& qos(const std::string& name, std::uint32_t priority) {
    const auto next = static_cast<std::uint32_t>(cluster.qos.size() + 1);
    return cluster.qos.emplace_back(Qos{next, name, priority});
  }

  Association& account(const std::string& name, double shares = 1,
                       const std::string& parent = "root") {
    return add(name, {0, id(parent), name, "", "", shares, shares == kParent});
  }

  /// `key` is the user's name, or NAME@ANYTHING for a further association of the same user.
  Association& user(const std::string& key, const std::string& in, double shares = 1,
                    double used = 0) {
    usage[key] = used;
    return add(key, {0, id(in), in, key.substr(0, key.find('@')), "", shares, shares == kParent});
  }

  [[nodiscard]] std::uint32_t id(const std::string& key) const { return ids_.at(key); }

  Job& job(const std::string& key, std::uint32_t cpus = 1, Time waited = 0,
           std::vector<Placement> rows = {}) {
    if (rows.empty()) rows.push_back({cluster.partitions.data(), nullptr});
    Job& added = jobs.emplace_back();
    added.id = static_cast<std::uint32_t>(jobs.size());
    added.association = id(key);
    added.uid = id(key.substr(0, key.find('@')));
    added.size_cpus = cpus;
    added.submit = added.accrue = kNoon - waited;
    added.placements = rows_.emplace_back(std::move(rows));
    request(added, cpus);
    return added;
  }

  void request(Job& job, std::uint64_t cpus, std::uint64_t megabytes = 0, std::uint64_t gpus = 0) {
    job.tres = requests_.emplace_back(
        std::vector<std::uint64_t>{cpus, megabytes, 0, 1, cpus, 0, 0, 0, gpus});
  }

  void policy_file(const std::string& text) {
    settings.parameters = "file=p";
    settings.policy_text = text;
  }

  Context context() {
    cluster.normalize();
    const auto policy = compiled(settings);
    return {policy, std::make_shared<Cluster>(cluster),
            std::make_shared<Tree>(associations, policy->parameters().shares), tables};
  }

  Snapshot snapshot(Time now = kNoon) {
    const Context fixed = context();
    Usage given;
    given.raw.resize(fixed.tree->size());
    for (const auto& [key, used] : usage) given.raw[fixed.tree->find(id(key))] = used;
    given.named = kept.usage(fixed).named;
    return prepare(fixed, given, std::vector<Job>(jobs.begin(), jobs.end()), now);
  }

  Standing standing(const std::string& key) {
    const Snapshot now = snapshot();
    return now.standing(now.tree().find(id(key)));
  }

  Score score(const Job& job, std::size_t row = 0) {
    return snapshot().score(job, job.placements[row]);
  }

  /// What a formula gives for a job, before any bound.
  double value(const std::string& formula, const Job& job, std::size_t row = 0) {
    const std::string others = settings.parameters;
    settings.parameters += ",site=" + formula;
    const double result = snapshot().explain(job, job.placements[row], kSite).result;
    settings.parameters = others;
    return result;
  }

  Settings settings;
  Cluster cluster;
  Tables tables;
  KeptBooks kept;
  std::vector<Association> associations{{1, kNoParent, "root", "", ""}};
  std::map<std::string, double> usage;
  std::deque<Job> jobs;

 private:
  Association& add(const std::string& key, Association association) {
    association.id = ids_[key] = static_cast<std::uint32_t>(associations.size() + 1);
    return associations.emplace_back(std::move(association));
  }

  std::map<std::string, std::uint32_t> ids_{{"root", 1}};
  std::deque<std::vector<Placement>> rows_;
  std::deque<std::vector<std::uint64_t>> requests_;
};

/// A sighting of a run that was never suspended, at one billing point for each CPU.
inline priority::Run ran(std::uint32_t job_id, std::uint32_t association, double cpus, Time start,
                         Time until, bool finished = true) {
  priority::Run run;
  run.job_id = job_id;
  run.state = finished ? Run::State::kFinished : Run::State::kRunning;
  run.start = run.submitted = start;
  run.until = until;
  run.seconds = until - start;
  run.rate = {{Holder::kAssociation, association}, 0, 0, 1, cpus, {cpus}};
  return run;
}

/// root > science > physics, with ann and bob; root > arts, with cy.
inline void add_people(Site& site) {
  site.account("science");
  site.account("physics", 1, "science");
  site.account("arts");
  site.user("ann", "physics");
  site.user("bob", "physics");
  site.user("cy", "arts");
}

}  // namespace priority

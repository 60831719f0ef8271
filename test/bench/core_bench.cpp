// SPDX-License-Identifier: GPL-2.0-or-later
// The core's three steps, and the state file's encoding, with no Slurm.
#include <benchmark/benchmark.h>

#include <random>

#include "io/state/state_encoder.h"
#include "priority/snapshot.h"

namespace priority {
namespace {

constexpr Time kToday = 1'800'000'000;
constexpr std::uint32_t kUsers = 10'000;
constexpr std::uint32_t kFirstUser = 2000;
constexpr const char* kGroupPolicy =
    "fairshare=min(level_fs,1),age=wait/account_sum(wait),jobsize=cpus/account_max(cpus)";
constexpr const char* kWindowPolicy =
    "fairshare=2^(-account_usage/account_shares),shares=users,usage_window=14d";

// Three levels of ten accounts, ten users in each of the last, and 100,000 jobs.
struct Site {
  explicit Site(const char* parameters) {
    Settings settings;
    settings.weights.fill(100'000);
    settings.tres_weights = "CPU=1000,Mem=1000";
    settings.parameters = parameters;
    context.policy = *Policy::compile(settings, default_tres());
    auto cluster = std::make_shared<Cluster>();
    cluster->cpus = 16'000;
    cluster->nodes = 250;
    cluster->partitions.push_back({"main", 1, 1, kInfinity, {16'000, 1U << 27U}, {}});
    cluster->normalize();
    row.partition = cluster->partitions.data();
    context.cluster = cluster;

    std::mt19937 random(1);
    const auto below = [&](std::uint32_t end) {
      return static_cast<std::uint32_t>(random() % end);
    };
    std::vector<Association> all{{1, kNoParent, "root", "", ""}};
    for (std::uint32_t id = 2; id <= 1111; ++id) {
      all.push_back({id, (id + 8) / 10, "a" + std::to_string(id), "", "", 1.0 + below(100)});
    }
    for (std::uint32_t user = 0; user < kUsers; ++user) {
      all.push_back({kFirstUser + user, 112 + user / 10, "", "u" + std::to_string(user), ""});
      Run& run = runs.emplace_back();
      run.job_id = user + 1;
      run.start = kToday - below(10 * kDay);
      run.rate = {{Holder::kAssociation, kFirstUser + user}, 1, 0, 1, 8, {8, 16'000, 0, 1, 8}};
    }
    context.tree = std::make_shared<Tree>(all, context.policy->parameters().shares);
    for (std::uint32_t id = 1; id <= 100'000; ++id) {
      Job& job = jobs.emplace_back();
      job.id = id;
      job.uid = job.association = kFirstUser + below(kUsers);
      job.size_cpus = 1 + below(64);
      job.submit = job.accrue = kToday - below(kDay);
      job.tres = request;
      job.placements = {&row, 1};
    }
    kept.books.advance(kToday);
    kept.books.configure(*context.policy);
    kept.books.set_tree(context.tree);
    for (Run& run : runs) {
      run.until = run.start;
      kept.runs.see(kept.books, run, {});
    }
    advance(kToday);
  }

  void advance(Time now) {
    Pricer pricer(context, kept.books);
    kept.runs.settle(kept.books, pricer, now);
  }

  [[nodiscard]] Usage usage() const {
    return kept.books.usage(*context.policy, *context.tree, Holder::kAssociation);
  }

  Context context;
  Placement row;
  std::array<std::uint64_t, 4> request{8, 16'000, 0, 1};
  std::vector<Job> jobs;
  std::vector<Run> runs;
  UsageState kept;
};

void advance_10k_runs(benchmark::State& state, const char* parameters) {
  Site site(parameters);
  for (Time now = kToday; state.KeepRunning();) site.advance(now += 300);
}

void prepare_10k_users_100k_jobs(benchmark::State& state, const char* parameters) {
  const Site site(parameters);
  while (state.KeepRunning()) {
    const Usage usage = site.usage();
    benchmark::DoNotOptimize(prepare(site.context, usage, site.jobs, kToday).time());
  }
}

void score_100k_jobs(benchmark::State& state, const char* parameters) {
  const Site site(parameters);
  const Snapshot snapshot = prepare(site.context, site.usage(), site.jobs, kToday);
  while (state.KeepRunning()) {
    for (const Job& job : site.jobs)
      benchmark::DoNotOptimize(snapshot.score(job, site.row).priority);
  }
}

void encode_10k_users(benchmark::State& state, const char* parameters) {
  Site site(parameters);
  std::string bytes;
  while (state.KeepRunning()) bytes = StateEncoder().encode({}, site.kept, {}).bytes;
  state.counters["bytes"] = static_cast<double>(bytes.size());
}

#define UNDER(step, name, parameters) \
  BENCHMARK_CAPTURE(step, name, parameters)->Unit(benchmark::kMillisecond)
UNDER(advance_10k_runs, plain, "");
UNDER(advance_10k_runs, window, kWindowPolicy);
UNDER(prepare_10k_users_100k_jobs, plain, "");
UNDER(prepare_10k_users_100k_jobs, groups, kGroupPolicy);
UNDER(prepare_10k_users_100k_jobs, window, kWindowPolicy);
UNDER(score_100k_jobs, plain, "");
UNDER(score_100k_jobs, groups, kGroupPolicy);
UNDER(encode_10k_users, plain, "");
UNDER(encode_10k_users, window, kWindowPolicy);

}  // namespace
}  // namespace priority

// SPDX-License-Identifier: GPL-2.0-or-later
// `spolicy whatif --json` for a million jobs: our writer, beside two ways to use nlohmann-json.
#include <benchmark/benchmark.h>

#include <nlohmann/json.hpp>
#include <string>

#include "cli/output/json_writer.h"

namespace {

constexpr unsigned kJobs = 1'000'000;

nlohmann::ordered_json json_of_job(unsigned id) {
  nlohmann::ordered_json job;
  job.emplace("job_id", id);
  job.emplace("job", std::to_string(id));
  job.emplace("user", "ann");
  job.emplace("account", "physics");
  job.emplace("partition", "short");
  job.emplace("qos", "normal");
  for (const char* key : {"priority", "new_priority", "rank", "new_rank"}) job.emplace(key, id);
  return job;
}

void json_writer(benchmark::State& state) {
  while (state.KeepRunning()) {
    priority::cli::JsonWriter json;
    json.array();
    for (unsigned id = 0; id < kJobs; ++id) {
      json.object().field("job_id", id).field("job", std::to_string(id)).field("user", "ann");
      json.field("account", "physics").field("partition", "short").field("qos", "normal");
      for (const char* key : {"priority", "new_priority", "rank", "new_rank"}) json.field(key, id);
      json.end();
    }
    benchmark::DoNotOptimize(json.text().size());
  }
}

void nlohmann_job_by_job(benchmark::State& state) {
  while (state.KeepRunning()) {
    std::string text;
    for (unsigned id = 0; id < kJobs; ++id) text.append(json_of_job(id).dump()) += ',';
    benchmark::DoNotOptimize(text.size());
  }
}

void nlohmann_whole_tree(benchmark::State& state) {
  while (state.KeepRunning()) {
    nlohmann::ordered_json jobs;
    for (unsigned id = 0; id < kJobs; ++id) jobs.push_back(json_of_job(id));
    benchmark::DoNotOptimize(jobs.dump().size());
  }
}

BENCHMARK(json_writer)->Unit(benchmark::kMillisecond);
BENCHMARK(nlohmann_job_by_job)->Unit(benchmark::kMillisecond);
BENCHMARK(nlohmann_whole_tree)->Unit(benchmark::kMillisecond);

}  // namespace

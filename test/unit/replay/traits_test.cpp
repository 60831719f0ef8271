// SPDX-License-Identifier: GPL-2.0-or-later
// What formulas read of a job in a trace, beyond its request.
#include <gmock/gmock.h>

#include "replay/scenes.h"

namespace priority::replay {
namespace {

// Job 1 fills the machine; 2 and 3 wait for it, with these values in these further columns.
struct ThreeJobs {
  std::string columns;
  std::string second;
  std::string third;
  std::string steps{};

  [[nodiscard]] Workload under(const std::string& parameters) const {
    const std::string text = "JobID|Submit|ElapsedRaw|NCPUS|User|" + columns +
                             "\n1|1700000000|100|8|ann|" + second + "\n2|1700000001|100|8|ann|" +
                             second + "\n3|1700000002|100|8|ann|" + third + "\n" + steps;
    Settings settings;
    settings.parameters = parameters;
    ReplaySetup site;
    site.nodes = {{8, 0, 0}};
    site.policy = Policy::compile(settings, site.cluster.tres).value();
    return fit(read_trace(bytes_of(text)).value(), site).value();
  }

  [[nodiscard]] bool third_goes_first(const std::string& parameters) const {
    const Workload workload = under(parameters);
    const std::vector<Time> starts = replay(workload, workload.context.policy).starts;
    return starts[2] < starts[1];
  }
};

TEST(Traits, TheSubmitLineTellsInteractiveJobs) {
  for (const char* line : {"srun --pty bash", "/usr/bin/salloc -N1", "srun a | b"}) {
    const ThreeJobs jobs{"SubmitLine", "sbatch --wrap srun", line};
    EXPECT_TRUE(jobs.third_goes_first("site=9*interactive")) << line;
    EXPECT_FALSE(jobs.third_goes_first("site=9*!interactive")) << line;
  }
}

TEST(Traits, AJobWithNoBatchStepIsInteractive) {
  const ThreeJobs jobs{"QOS", "a", "a", "2.batch|1700000001|100|8||\n3.0|1700000002|100|8||\n"};
  EXPECT_TRUE(jobs.third_goes_first("site=9*interactive"));
}

TEST(Traits, ANoteSaysWhenTheTraceCannotTell) {
  using testing::Contains;
  using testing::HasSubstr;
  const auto note = Contains(HasSubstr("'interactive'"));
  EXPECT_THAT((ThreeJobs{"QOS", "a", "a"}.under("site=interactive").notes), note);
  EXPECT_THAT((ThreeJobs{"QOS", "a", "a"}.under("site=cpus").notes), testing::Not(note));
  EXPECT_THAT((ThreeJobs{"SubmitLine", "sbatch", "sbatch"}.under("site=interactive").notes),
              testing::Not(note));
}

TEST(Traits, AnUnlimitedJobHasNoTimeLimitAsInThePlugin) {
  ReplaySetup site;
  site.nodes = {{8, 0, 0}};
  site.policy = Policy::compile({}, site.cluster.tres).value();
  const Workload workload =
      fit(read_trace(
              bytes_of("JobID|Submit|ElapsedRaw|NCPUS|User|Timelimit\n"
                       "1|1700000000|9|1|ann|UNLIMITED\n2|1700000000|9|1|ann|Partition_Limit\n"))
              .value(),
          site)
          .value();
  EXPECT_EQ(workload.jobs[0].time_limit(), kInfinity);
  EXPECT_EQ(workload.jobs[1].time_limit(), 0);
}

}  // namespace
}  // namespace priority::replay

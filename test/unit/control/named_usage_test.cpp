// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/named_usage.h"

#include "control/test_environment.h"
#include "io/state/heartbeat.h"
#include "io/state/named_ledger_sections.h"

namespace priority {
namespace {

class NamedUsageOfASite : public testing::Test {
 protected:
  NamedUsageOfASite() {
    site.user("ann", "root");
    site.policy_file("[ledger l]\nhalf_life = none\n[ledger p]\nhalf_life = 1d\nper = partition");
    context = site.context();
    step({}, kNoon);
  }

  void step(std::vector<DetailedRun> runs, Time now) {
    usage->gather(runs);
    usage->step(context, Holder::kAssociation, std::move(runs), now, [](auto) { return false; });
    main.advance({}, now);
  }

  DetailedRun run(std::uint32_t id, double cpus, Time until, bool finished) {
    return {ran(id, site.id("ann"), cpus, kNoon, until, finished), {}};
  }

  double used(std::size_t ledger = 0, const std::string& partition = "") {
    const auto all = usage->ledgers().usage(*context.policy, *context.tree, Holder::kAssociation);
    return all.at(ledger).at(partition).raw.at(context.tree->find(site.id("ann")));
  }

  void save() {
    StateEncoder::Ledgers ledgers{{"", &main}};
    std::vector<state::Section> sections;
    list_named_ledgers(usage->ledgers(), ledgers, sections);
    const StateEncoder::Save made = encoder.encode({}, ledgers, sections);
    encoder.confirm();
    file = made.kind == StateEncoder::Save::Kind::kWhole ? made.bytes : file + made.bytes;
    heartbeat = encode_heartbeat(made.vouch, {});
  }

  void restart() {
    const Heartbeat beat = decode_heartbeat(heartbeat).value();
    SavedState saved = decode_state(file, &beat.record).value();
    usage = std::make_unique<NamedUsage>();
    usage->load(saved);
  }

  Site site;
  Context context;
  std::unique_ptr<NamedUsage> usage = std::make_unique<NamedUsage>();
  Ledger main;
  StateEncoder encoder;
  std::string file;
  std::string heartbeat;
};

TEST_F(NamedUsageOfASite, AnEndingOutlastsAStepThatFailed) {
  usage->note(run(1, 2, kNoon + 20, true));
  std::vector<DetailedRun> abandoned;
  usage->gather(abandoned);
  step({}, kNoon + 40);
  EXPECT_EQ(used(), 2 * 20);
}

TEST_F(NamedUsageOfASite, AJobThatIsRequeuedAndRestartedDuringASweepPaysForEachRunOnce) {
  step({run(1, 2, kNoon + 10, false)}, kNoon + 10);
  DetailedRun again = run(1, 2, kNoon + 35, true);
  again.run.start = again.run.submitted = kNoon + 30;
  again.run.seconds = 5;
  usage->note(run(1, 2, kNoon + 21, true));
  usage->note(again);
  step({run(1, 2, kNoon + 20, false)}, kNoon + 40);
  EXPECT_EQ(used(), 2 * (21 + 5));
}

TEST_F(NamedUsageOfASite, AResizeThatSlurmReportsIsPricedAtTheNewSize) {
  DetailedRun before = run(1, 20, kNoon + 45, false);
  DetailedRun after = run(1, 10, kNoon + 135, true);
  before.run.resized = after.run.resized = kNoon + 45;
  usage->note_before_resize(before);
  step({after}, kNoon + 140);
  EXPECT_EQ(used(), 20 * 45 + 10 * 90);
}

TEST_F(NamedUsageOfASite, WhatEndedSinceTheLastStepIsInTheLastSave) {
  usage->note(run(1, 2, kNoon + 10, true));
  usage->close(kNoon + 20);
  save();
  restart();
  step({run(1, 2, kNoon + 10, true)}, kNoon + 30);
  EXPECT_EQ(used(), 20);
}

TEST_F(NamedUsageOfASite, APurgedJobThatACrashBringsBackIsNotChargedAgain) {
  step({run(1, 2, kNoon + 10, true)}, kNoon + kHour);
  usage->ledgers().forget_runs([](auto) { return true; });
  save();
  restart();
  step({run(1, 2, kNoon + 10, true)}, kNoon + 2 * kHour);
  EXPECT_EQ(used(), 20);
}

TEST_F(NamedUsageOfASite, AnIdleHeartbeatStaysSmallWithManyPartitionsAndStillCarriesTheDecay) {
  std::vector<DetailedRun> runs;
  for (std::uint32_t id = 1; id <= 200; ++id) {
    runs.push_back(run(id, 1, kNoon + 10, true));
    runs.back().details.partition = std::to_string(id);
  }
  step(runs, kNoon + 10);
  save();
  const double before = used(1, "7");
  const std::string busy = file;
  step({}, kNoon + 10 + kDay);
  save();
  EXPECT_EQ(file, busy);
  EXPECT_LT(heartbeat.size(), 4096);
  restart();
  EXPECT_DOUBLE_EQ(used(1, "7"), before / 2);
}

}  // namespace
}  // namespace priority

// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/ledger_changes.h"

#include <gtest/gtest.h>

#include <random>

#include "core/site.h"

namespace priority {
namespace {

Tree flat_tree_without(std::uint32_t users, std::uint32_t absent) {
  std::vector<Association> all{{1, kNoParent, "root", "", ""}};
  for (std::uint32_t id = 2; id < 2 + users; ++id) {
    if (id != absent) all.push_back({id, 1, "root", "u" + std::to_string(id), ""});
  }
  return Tree(all);
}

void expect_same_ledger(const Ledger& copy, const Ledger& ledger) {
  const LedgerState& state = ledger.state();
  ASSERT_EQ(copy.state().time, state.time);
  ASSERT_EQ(copy.state().cleared, state.cleared);
  ASSERT_EQ(copy.state().rows.size(), state.rows.size());
  for (std::uint32_t at = 0; at < state.rows.size(); ++at) {
    const std::uint32_t there = copy.find(state.rows[at].holder);
    ASSERT_NE(there, kNoIndex);
    ASSERT_EQ(copy.state().rows[there].parent, state.rows[at].parent);
    for (std::size_t i = 0; i < ledger.width(); ++i) {
      ASSERT_NEAR(copy.counters(there)[i], ledger.counters(at)[i], 1e-9);
    }
    const auto buckets = state.windows[0].newest(at, 0);
    const auto copied = copy.state().windows[0].newest(there, 0);
    for (std::size_t i = 0; i < buckets.size(); ++i) ASSERT_NEAR(copied[i], buckets[i], 1e-3) << i;
  }
  ASSERT_EQ(copy.state().marks.size(), state.marks.size());
  for (const auto& [id, mark] : state.marks) {
    const auto& other = copy.state().marks.at(id);
    ASSERT_EQ(std::tie(other.state, other.start, other.until, other.seconds, other.rate.holder),
              std::tie(mark.state, mark.start, mark.until, mark.seconds, mark.rate.holder));
  }
}

TEST(LedgerChanges, BringASavedCopyUpToDateWhateverHappened) {
  Settings settings;
  settings.half_life = 500;
  settings.parameters = "usage_window=330s";
  const auto policy = compiled(settings);
  std::size_t applied = 0;
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    Time now = kNoon;
    Ledger ledger;
    ledger.configure(*policy);
    Ledger copy;
    std::map<std::uint32_t, Time> started;
    for (int step = 0; step < 150; ++step) {
      now +=
          random() % 50 == 0 ? (random() % 2 == 0 ? 1000 : -20) : static_cast<Time>(random() % 12);
      ledger.configure(*policy);
      if (random() % 8 == 0) ledger.set_tree(flat_tree_without(4, 2 + random() % 8));
      if (random() % 20 == 0) ledger.overwrite({Holder::kAssociation, 3}, std::array{7.0});
      if (random() % 90 == 0) ledger.reset(now);
      if (random() % 6 == 0) started.emplace(step, now - static_cast<Time>(random() % 40));
      std::vector<priority::Run> runs;
      runs.reserve(started.size());
      for (const auto& [id, start] : started) {
        runs.push_back(ran(id, 2 + id % 4, 2, start, now, random() % 4 == 0));
      }
      ledger.advance(runs, now);
      for (const auto& run : runs) {
        if (run.state == Run::State::kFinished) started.erase(run.job_id);
      }
      ledger.forget_runs([&](std::uint32_t id) { return !started.contains(id); });
      if (random() % 3 == 0) continue;  // a save that is left out
      if (const auto changes = ledger.changes()) {
        ASSERT_TRUE(copy.apply(*changes));
        ++applied;
      } else {
        copy = Ledger(ledger.state());
      }
      ledger.mark_saved();
      ASSERT_NO_FATAL_FAILURE(expect_same_ledger(copy, ledger)) << seed << " " << step;
    }
  }
  EXPECT_GT(applied, 800);
}

TEST(LedgerChanges, NameOnlyTheRowsThatWereCharged) {
  Settings settings;
  settings.parameters = "usage_window=100s";
  Ledger ledger;
  ledger.configure(*compiled(settings));
  ledger.set_tree(flat_tree_without(50, 0));
  ledger.advance(std::array{ran(1, 2, 4, kNoon - 90, kNoon)}, kNoon);
  ledger.mark_saved();

  ledger.configure(*compiled(settings));
  ledger.set_tree(flat_tree_without(50, 0));
  ledger.advance({}, kNoon + 30);
  EXPECT_TRUE(ledger.changes()->idle());

  ledger.advance(std::array{ran(2, 9, 4, kNoon + 30, kNoon + 33, false)}, kNoon + 33);
  const LedgerChanges changes = ledger.changes().value();
  ASSERT_EQ(changes.rows.size(), 1);
  EXPECT_EQ(changes.rows[0].row.holder.id, 9);
  EXPECT_LE(changes.rows[0].buckets[0].size(), 5);
  EXPECT_EQ(changes.marks.size(), 1);
}

}  // namespace
}  // namespace priority

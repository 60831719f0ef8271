// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/state/state_file.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <zlib.h>

#include <random>

#include "core/site.h"
#include "io/file.h"
#include "io/state/checksum.h"
#include "io/state/state_encoder.h"

namespace priority {
namespace {

// Written by releases 1.0 and 1.1. They must never be changed: every later release has to open
// them.
std::string fixture(const std::string& name) {
  return read_file(SOURCE_DIR "/test/unit/io/state/fixtures/" + name + ".state", 1U << 20U).value();
}

std::string in_present_format(const std::string& bytes) {
  SavedState state = decode_state(bytes).value();
  return StateEncoder().encode(state.header, state.usage, {}).bytes;
}

// One state, as each format holds it.
class EachFormat : public testing::TestWithParam<int> {
 protected:
  static std::string file() {
    return GetParam() == 1 ? fixture("version-1") : in_present_format(fixture("version-1"));
  }
};
INSTANTIATE_TEST_SUITE_P(StateFile, EachFormat, testing::Values(1, kStateVersion),
                         testing::PrintToStringParamName());

TEST_P(EachFormat, OpensWhole) {
  auto state = decode_state(file());
  ASSERT_TRUE(state) << state.error().message;
  EXPECT_EQ(state->version, GetParam());
  const StateHeader& header = state->header;
  EXPECT_EQ(header.parameters, "usage_window=1000s");
  EXPECT_EQ(header.tres_weights, "CPU=5");
  EXPECT_EQ(header.dampening, 2);
  EXPECT_TRUE(header.with_database);
  EXPECT_EQ(header.period, 300);
  EXPECT_EQ(header.previous_decay, kNoon - 300);
  EXPECT_EQ(header.last_charge, kNoon + 1);
  ASSERT_EQ(header.users.size(), 1);
  EXPECT_EQ(header.users[0].uid, 1000);
  EXPECT_EQ(header.users[0].name, "ann");
  KeptBooks kept{std::move(state->usage.books), std::move(state->usage.runs)};
  const Books& books = kept.books;
  EXPECT_EQ(books.ledgers()[0].last_reset, kNoon - 5000);
  EXPECT_EQ(books.ledgers()[0].since, kNoon - 5000);
  EXPECT_EQ(counter(books, 7), 400);
  EXPECT_EQ(counter(books, 7, kWallCounter), 100);
  EXPECT_EQ(counter(books, 7, books.main().counter_of("gres/gpu").value()), 200);
  EXPECT_EQ(counter(books, 1, kRawCounter, Holder::kQos), 400);
  EXPECT_EQ(counter(books, 1000, kRawCounter, Holder::kUser), 50);

  // Job 42 had been charged for 100 s at 4 a second. 50 s more, and half of the first 100 s age
  // out.
  Site site;
  site.settings.half_life = 0;
  site.settings.parameters = header.parameters;
  site.associations.push_back({7, 1, "root", "ann", ""});
  kept.step(site.context(), std::array{ran(42, 7, 4, kNoon - 100, kNoon + 50)}, kNoon + 950);
  EXPECT_EQ(counter(books, 7), 600);
  EXPECT_NEAR(kept.usage(site.context()).raw[1], 400, 1e-3);
  Time seconds = 0;
  for (const Receipt& each : kept.runs.take_receipts()) seconds += each.seconds();
  EXPECT_EQ(seconds, 150);
}

// From real controllers under usage_window=100h, with no decay: ann ran 10 CPUs, and 60 hours later
// bob ran 5, for the seconds that Slurm gave as their run times.
TEST(StateFile, OpensWhatAControllerOfRelease1SavedWithAndWithoutSlurmdbd) {
  for (const auto& [name, ann, bob] : {std::tuple("slurmdbd", 10 * 1003, 5 * 1002),
                                       std::tuple("no-database", 10 * 1001, 5 * 1001)}) {
    const SavedState state = decode_state(fixture(std::string("version-1-") + name)).value();
    EXPECT_EQ(state.header.with_database, state.header.users.empty());
    Window window = state.usage.books.main().state().windows.at(0);
    const auto in_window = [&](Time now) {
      std::vector<double> totals = window.totals(now);
      for (double& each : totals) each = std::round(each * 100) / 100;  // buckets are floats
      std::erase(totals, 0);
      std::sort(totals.begin(), totals.end());
      return totals;
    };
    const Time saved = state.time();
    EXPECT_THAT(in_window(saved), testing::ElementsAre(bob, ann));
    window.advance(saved, saved + 50 * kHour, 0);
    EXPECT_THAT(in_window(saved + 50 * kHour), testing::ElementsAre(bob));
  }
}

// From a real controller with no decay. For 1,000 s ann ran 10 CPUs and 2 GPUs, and bob 5 and 1.
// Then bob's job was refunded, and he was charged an hour.
TEST(StateFile, OpensWhatAControllerOfRelease11SavedWithALedgerAndALog) {
  for (const std::string& bytes : {fixture("version-2"), in_present_format(fixture("version-2"))}) {
    const SavedState state = decode_state(bytes).value();
    const Books& books = state.usage.books;
    const auto raw_usage = [&](const BookName& name) {
      const Book& book = books.books().at(name);
      std::vector<double> found;
      for (const BookState::Row& row : book.state().rows) {
        if (book.value(row.holder) > 0) found.push_back(book.value(row.holder));
      }
      return found;
    };
    EXPECT_THAT(raw_usage({}), testing::UnorderedElementsAre(10000, 3600));
    EXPECT_THAT(raw_usage({std::string(kQosLedger)}), testing::ElementsAre(10000));
    EXPECT_THAT(raw_usage({"gpu", "main"}), testing::ElementsAre(2000));
    EXPECT_THAT(state.header.policy_text.value(), testing::HasSubstr("[ledger gpu]"));
    const UsageLog& log = state.usage.log;
    ASSERT_EQ(log.size(), 2);
    EXPECT_EQ(log[0].refunds.at(0).job, "2");
    EXPECT_EQ(log[1].reason, "late invoice");
    EXPECT_EQ(books.history().events().back().amount, 3600);
  }
}

// The same with no slurmdbd and grants of CPUs, where ann ran 1,000 s and bob 1,001, on
// 31 December 2026.
TEST(StateFile, OpensTheStateAndTheReceiptsThatAControllerOfRelease12Saved) {
  const UsageState usage = decode_state(fixture("version-3")).value().usage;
  const Holder ann{Holder::kUser, 20000};
  EXPECT_EQ(usage.books.main().value(ann), 10000);
  EXPECT_EQ(usage.books.main().value({Holder::kUser, 20001}), 3600);
  EXPECT_EQ(usage.books.books().at({"cpu"}).value(ann), 10000);
  EXPECT_EQ(usage.books.book_of_day({"cpu", "", false, 20818}).value(ann), 10000);
  EXPECT_EQ(usage.log.at(0).refunds.at(0).job, "2");

  std::map<std::string, double> paid;
  const auto damage = decode_journal(
      read_file(SOURCE_DIR "/test/unit/io/state/fixtures/version-1.receipts", 1U << 20U).value(),
      usage.books.tres(), {}, [&](const Receipt& run) {
        paid[run.details.user] =
            run.price_in("cpu").value().rate * static_cast<double>(run.seconds());
      });
  EXPECT_EQ(damage.value(), "");
  EXPECT_EQ(paid, (std::map<std::string, double>{{"ann", 10000}, {"bob", 5005}}));
}

TEST_P(EachFormat, NoticesEveryCutAndEveryFlippedByte) {
  const std::string good = file();
  for (std::size_t at = 0; at < good.size(); ++at) {
    ASSERT_FALSE(decode_state(good.substr(0, at))) << at;
    std::string flipped = good;
    flipped[at] ^= 0x10;
    ASSERT_FALSE(decode_state(flipped)) << at;
  }
  const auto longer = decode_state(good + '\0');
  EXPECT_TRUE(GetParam() == 1 ? !longer : !longer.value().unread.empty());
}

TEST_P(EachFormat, TellsANewerFormatFromDamage) {
  std::string bytes = file();
  bytes[20] ^= 1;
  EXPECT_FALSE(decode_state(bytes).error().newer);
  bytes[8] = kStateVersion + 1;
  EXPECT_TRUE(decode_state(bytes).error().newer);
  EXPECT_THAT(decode_state(bytes).error().message, testing::HasSubstr("newer format"));
  for (std::size_t bit = 0; bit < 32; ++bit) {
    bytes = file();
    bytes[8 + bit / 8] = static_cast<char>(bytes[8 + bit / 8] ^ (1 << bit % 8));
    EXPECT_FALSE(decode_state(bytes).error().newer) << bit;
  }
}

TEST(StateFile, TheChecksumIsZlibs) {
  std::mt19937 random(1);
  for (std::string bytes; bytes.size() < 200; bytes += static_cast<char>(random())) {
    const auto* data = reinterpret_cast<const Bytef*>(bytes.data());
    ASSERT_EQ(priority::crc32(bytes), ::crc32(0, data, bytes.size()));
  }
}

}  // namespace
}  // namespace priority

// SPDX-License-Identifier: GPL-2.0-or-later
#include <gtest/gtest.h>

#include <random>

#include "core/site.h"

namespace priority {
namespace {

void expect_same_book(const Book& copy, const Book& book) {
  const BookState& state = book.state();
  ASSERT_EQ(copy.state().time, state.time);
  ASSERT_EQ(copy.state().rows.size(), state.rows.size());
  for (std::uint32_t at = 0; at < state.rows.size(); ++at) {
    const std::uint32_t there = copy.find(state.rows[at].holder);
    ASSERT_NE(there, kNoIndex);
    ASSERT_EQ(copy.state().rows[there].parent, state.rows[at].parent);
    for (std::size_t i = 0; i < book.width(); ++i) {
      ASSERT_NEAR(copy.counters(there)[i], book.counters(at)[i], 1e-9);
    }
    const auto buckets = state.windows[0].newest(at, 0);
    const auto copied = copy.state().windows[0].newest(there, 0);
    for (std::size_t i = 0; i < buckets.size(); ++i) ASSERT_NEAR(copied[i], buckets[i], 1e-3) << i;
  }
}

TEST(BookChanges, BringASavedCopyUpToDateWhateverHappened) {
  std::size_t applied = 0;
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    const auto anyone = [&] {
      return Holder{Holder::kAssociation, 2 + std::uint32_t(random() % 6)};
    };
    const std::array rate{2.0, 1.0};
    Book book(kNoon, {}, {500, 330});
    Book copy;
    for (int step = 0; step < 150; ++step) {
      const Time now = book.state().time + (random() % 50 == 0 ? 1000 : Time(random() % 12));
      book.advance(now);
      if (random() % 8 == 0) {
        const Holder gone = anyone();
        book.hand_over(gone, {Holder::kAssociation, 1});
        book.remove({&gone, 1});
      }
      if (random() % 8 == 0) book.set_parent(anyone(), random() % 3);
      if (random() % 20 == 0) book.overwrite(anyone(), std::array{7.0});
      if (random() % 20 == 0) book.scale(anyone(), 0.5);
      if (random() % 90 == 0) book.clear();
      if (random() % 10 == 0) book.flow(anyone(), rate, 2, 1);
      if (random() % 2 == 0) book.charge(anyone(), rate, now - 1 - Time(random() % 40), now);
      if (random() % 3 == 0) continue;  // a save that is left out
      if (const auto changes = book.changes()) {
        ASSERT_TRUE(copy.apply(*changes));
        ++applied;
      } else {
        copy = Book(book.state());
      }
      book.mark_saved();
      ASSERT_NO_FATAL_FAILURE(expect_same_book(copy, book)) << seed << " " << step;
    }
  }
  EXPECT_GT(applied, 800);
}

TEST(BookChanges, NameOnlyTheRowsThatWereCharged) {
  const std::array rate{4.0, 1.0};
  Book book(kNoon, {}, {kDay, 100});
  for (std::uint32_t id = 1; id < 50; ++id)
    book.charge({Holder::kAssociation, id}, rate, kNoon - 90, kNoon);
  book.mark_saved();
  book.configure({kDay, 100});
  book.advance(kNoon + 30);
  EXPECT_TRUE(book.changes()->idle());

  book.flow({Holder::kAssociation, 9}, rate, 4, 1);
  book.advance(kNoon + 33);
  const BookChanges changes = book.changes().value();
  ASSERT_EQ(changes.rows.size(), 1);
  EXPECT_EQ(changes.rows[0].row.holder.id, 9);
  EXPECT_LE(changes.rows[0].buckets[0].size(), 5);
}

}  // namespace
}  // namespace priority

// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/write_order.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace priority {
namespace {

// A queue as the scheduler sees it while a recalculation writes it back.
class QueueUnderWrites {
 public:
  QueueUnderWrites(unsigned seed, std::uint32_t range) : random_(seed), range_(range) {
    for (std::uint32_t id = 1; id <= 25; ++id) {
      for (const RowWrite& row : score(id, seed % 2 == 0 ? id / 4 : random_() % 4)) {
        rows_[{id, row.row}] = {row, row.old};
        if (row.priority != row.old) order_.plan(row);
      }
    }
  }

  // A submission, or an update to a job that is there.
  void maybe_score_a_job() {
    if (random_() % 3 != 0) return;
    const std::uint32_t id = 1 + random_() % 40;
    std::erase_if(rows_, [&](const auto& each) { return each.first.first == id; });
    order_.withdraw(id);
    for (const RowWrite& row : score(id, random_() % 8)) {
      rows_[{id, row.row}] = {row, order_.arrive(row)};
    }
  }

  void sort() { order_.sort(); }

  bool write_a_slice() {
    std::vector<RowWrite> writes;
    const bool more = order_.take(1 + random_() % 3, writes);
    for (const RowWrite& write : writes)
      rows_.at({write.job_id, write.row}).stored = write.priority;
    return more;
  }

  [[nodiscard]] int rows_passed() const {
    int count = 0;
    for (const auto& [key, a] : rows_) {
      for (const auto& [other, b] : rows_) {
        count += ahead(a, a.write.old, b, b.write.old) &&
                 ahead(a, a.write.priority, b, b.write.priority) &&
                 !ahead(a, a.stored, b, b.stored);
      }
    }
    return count;
  }

  [[nodiscard]] bool all_written() const {
    return std::ranges::all_of(
        rows_, [](const auto& each) { return each.second.stored == each.second.write.priority; });
  }

 private:
  struct Row {
    RowWrite write;
    std::uint32_t stored = 0;
  };

  static bool ahead(const Row& a, std::uint32_t of_a, const Row& b, std::uint32_t of_b) {
    if (of_a != of_b) return of_a > of_b;
    if (a.write.submit != b.write.submit) return a.write.submit < b.write.submit;
    return a.write.job_id < b.write.job_id;
  }

  std::vector<RowWrite> score(std::uint32_t id, std::uint32_t submit) {
    std::vector<RowWrite> rows(1 + random_() % 3);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const auto priority = [&] { return static_cast<std::uint32_t>(1 + random_() % range_); };
      rows[i] = {priority(), priority(), submit, id, 0, id, static_cast<std::uint16_t>(i)};
    }
    return rows;
  }

  std::mt19937 random_;
  std::uint32_t range_;
  WriteOrder order_;
  std::map<std::pair<std::uint32_t, std::uint16_t>, Row> rows_;
};

TEST(WriteOrder, NoRowEverPassesOneThatIsAheadOfItBeforeAndAfter) {
  // From nearly all tied to the whole range of priorities.
  for (const std::uint32_t range : {4U, 5000U, 0xffffffffU}) {
    for (unsigned seed = 0; seed < 30; ++seed) {
      QueueUnderWrites queue(seed, range);
      for (int i = 0; i < 6; ++i) queue.maybe_score_a_job();
      queue.sort();
      for (bool more = true; more;) {
        queue.maybe_score_a_job();
        ASSERT_EQ(queue.rows_passed(), 0) << range << " " << seed;
        more = queue.write_a_slice();
        ASSERT_EQ(queue.rows_passed(), 0) << range << " " << seed;
      }
      ASSERT_TRUE(queue.all_written()) << range << " " << seed;
    }
  }
}

// No order of whole jobs is safe for these two.
TEST(WriteOrder, InterleavesTheRowsOfJobsInSeveralPartitions) {
  WriteOrder order;
  order.plan({30, 10, 0, 1, 0, 1, 0});
  order.plan({25, 5, 0, 1, 0, 1, 1});
  order.plan({25, 5, 0, 2, 0, 2, 0});
  order.plan({30, 10, 0, 2, 0, 2, 1});
  order.sort();
  std::vector<RowWrite> writes;
  EXPECT_FALSE(order.take(4, writes));
  std::string written;
  for (const RowWrite& write : writes) written += " AB"[write.job_id] + std::to_string(write.row);
  EXPECT_EQ(written, "A0B1A1B0");
}

}  // namespace
}  // namespace priority

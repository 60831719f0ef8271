// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/scoring/job_scores.h"

#include <algorithm>
#include <utility>

namespace priority::plugin {

std::span<std::uint32_t> store_columns(job_record_t& record, const JobBatch::Item& item,
                                       std::span<const Score> scores) {
  if (record.prio_factors == nullptr) record.prio_factors = slurm_new<Factors>();
  Factors& factors = *record.prio_factors;
  set_factors(factors, scores[item.main_row].columns);
  factors.tres_cnt = static_cast<std::uint32_t>(scores.size() * kColumns);
  make_room(factors.priority_tres, factors.tres_cnt);
  for (std::size_t row = 0; row < scores.size(); ++row) {
    std::copy_n(scores[row].columns.begin(), kColumns, factors.priority_tres + row * kColumns);
  }
  return row_priorities(record, scores.size(), item.reordered);
}

bool store_scores(job_record_t& record, const JobBatch::Item& item, std::span<const Score> scores,
                  const Flags& flags) {
  if (!item.several) {
    store_score(record, scores[0]);
    return false;
  }
  const std::span<std::uint32_t> rows = store_columns(record, item, scores);
  bool moved = false;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::uint32_t priority = stored_priority(scores[row].priority, rows[row], flags);
    moved |= std::exchange(rows[row], priority) != priority;
  }
  return moved;
}

void clear_columns(job_record_t& record) {
  if (record.prio_factors == nullptr) return;
  set_factors(*record.prio_factors, {});
  record.prio_factors->priority_site = 0;
}

void prefetch_rows(job_record_t& record) {
  prefetch(row_priorities_member(record));
  if (record.prio_factors != nullptr)
    prefetch_bytes(record.prio_factors->priority_tres, 2 * sizeof(Columns));
}

bool load_columns(const job_record_t& record, std::size_t row, std::size_t rows, Columns& columns) {
  const Factors* factors = record.prio_factors;
  // The site field has an offset, so it is 0 only in factors that were never filled in.
  if (factors == nullptr || factors->priority_site == 0) return false;
  if (rows > 1) {
    if (factors->tres_cnt != rows * kColumns) return false;
    std::copy_n(factors->priority_tres + row * kColumns, kColumns, columns.begin());
    return true;
  }
  columns = {factors->priority_age,
             factors->priority_assoc,
             factors->priority_fs,
             factors->priority_js,
             factors->priority_part,
             factors->priority_qos,
             static_cast<double>(factors->priority_site) - NICE_OFFSET};
  return true;
}

}  // namespace priority::plugin

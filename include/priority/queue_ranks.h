// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "priority/id_index.h"
#include "priority/result.h"

namespace priority {

/// Numbered lines of jobs in order of submission, such as one for each user. Joining, leaving and
/// finding a place each take logarithmic time.
class QueueRanks {
 public:
  /// The submit time and the job's id.
  using Place = std::pair<Time, std::uint32_t>;

  QueueRanks();
  ~QueueRanks();
  QueueRanks(const QueueRanks& other);
  QueueRanks(QueueRanks&& other) noexcept;
  QueueRanks& operator=(QueueRanks other) noexcept;

  /// `entry` is a small number by which leave() knows the job. It must not be in a line already.
  void join(std::uint32_t entry, std::uint32_t line, Place place);
  void leave(std::uint32_t entry);

  /// Ends the first filling. ahead() is valid from then on.
  void seal();

  /// How many jobs of the line come before this place.
  [[nodiscard]] std::size_t ahead(std::uint32_t line, Place place) const;

 private:
  struct Member {
    Time submit = 0;
    std::uint32_t job_id = 0;
    std::uint32_t line = kNoIndex;
  };
  struct Changes;

  Changes& changes();

  std::vector<Member> members_;            // by entry
  std::vector<std::vector<Place>> lines_;  // as first filled
  std::unique_ptr<Changes> changes_;       // who has come and gone since; null if nobody has
  bool sealed_ = false;
};

}  // namespace priority

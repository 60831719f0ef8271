// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "cli/command.h"
#include "cli/output/explain/blocker_words.h"
#include "cli/output/explain/job_remarks.h"
#include "cli/output/json_writer.h"

namespace priority {

/// The forms in which `spolicy explain` shows some rows of the queue.
class JobPrinter {
 public:
  JobPrinter(const LiveComparison& comparison, const RankedQueue& queue,
             std::vector<std::uint32_t> rows);
  JobPrinter(const JobPrinter&) = delete;
  JobPrinter& operator=(const JobPrinter&) = delete;

  /// Adds `jobs` to the open object.
  void write(JsonWriter& json);
  /// What stops each, with an empty line after it.
  void print_blockers();
  /// Each one's place and columns.
  void print(const Invocation& call);
  /// One table of all their columns, for scripts.
  void print_flat(const Invocation& call) const;
  /// A line each.
  void print_brief(const Invocation& call);

 private:
  std::optional<BlockerWords> words_on(std::uint32_t row);
  void write_row(std::uint32_t row, JsonWriter& json);
  void print_row(std::uint32_t row, const Invocation& call);
  [[nodiscard]] std::string turn_of(std::uint32_t row) const;
  [[nodiscard]] const std::string& partition_of(std::uint32_t row) const;
  [[nodiscard]] std::string qos_of(std::uint32_t row) const;

  const LiveComparison& comparison_;
  const LiveView& view_;
  const RankedQueue& queue_;
  std::vector<std::uint32_t> rows_;
  BlockerFinder blockers_;
  JobRemarks remarks_;
};

}  // namespace priority

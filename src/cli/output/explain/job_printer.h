// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "cli/command.h"
#include "cli/output/explain/answers.h"

namespace priority::cli {

/// The forms in which `spolicy explain` shows some jobs.
class JobPrinter {
 public:
  JobPrinter(const Setup& setup, const RankedQueue& queue, std::vector<const LiveJob*> jobs);
  JobPrinter(const JobPrinter&) = delete;
  JobPrinter& operator=(const JobPrinter&) = delete;

  /// Adds `jobs` to the open object.
  void write(JsonWriter& json);
  /// For each that is pending: why, when and what to do, with an empty line after them.
  void print_answers();
  /// Each one's place and columns.
  void print(const Invocation& call);
  /// One table of all their columns, for scripts.
  void print_flat(const Invocation& call) const;
  /// A line each, and for people the advice below.
  void print_brief(const Invocation& call);

  [[nodiscard]] const Answers& answers() const { return answers_; }

 private:
  void write_row(const RowAnswer& answer, JsonWriter& json);
  void print_row(const RowAnswer& answer, bool is_best, const Invocation& call);
  [[nodiscard]] const std::string& partition_of(std::uint32_t row) const;
  [[nodiscard]] std::string qos_of(std::uint32_t row) const;

  const Setup& setup_;
  const LiveView& view_;
  const RankedQueue& queue_;
  std::vector<const LiveJob*> jobs_;
  std::vector<std::uint32_t> rows_;
  Answers answers_;
};

}  // namespace priority::cli

// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/command.h"
#include "cli/output/json_writer.h"
#include "cli/output/text.h"
#include "priority/receipt.h"

namespace priority::cli {

/// The output of `spolicy usage receipts`.
class ReceiptPrinter {
 public:
  explicit ReceiptPrinter(const Invocation& call);

  void add(const Receipt& run, bool refunded);
  /// An error if there are too many.
  Result<void> print(const std::vector<std::string>& warnings);

 private:
  static constexpr std::size_t kMost = 1'000'000;

  const Invocation& call_;
  JsonWriter json_;
  TextTable table_;
  std::size_t count_ = 0;
};

}  // namespace priority::cli

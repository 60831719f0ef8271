// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "analysis/delivery/past.h"

namespace priority::inline analysis {

/// How much of one TRES each job of the past held. Like sreport, it applies no QOS's usage factor.
///
/// Billing is what Slurm recorded. In a trace that has none, or a row with no AllocTRES, it follows
/// from slurm.conf's weights, and with no weights it is CPUs.
class PastPrices {
 public:
  /// Fails if no job held the TRES. `past` must outlive the result.
  static Result<PastPrices> of(const SitePast& past, const std::string& tres);

  [[nodiscard]] double rate(const TraceJob& job) const;

  /// What is really counted: `cpu`, if billing was asked for and nothing says what that is.
  [[nodiscard]] const std::string& tres() const {
    return past_->ledger.empty() ? past_->trace.tres[tres_] : past_->ledger;
  }
  /// Whether the job's billing is not on record, and so follows from the weights or its CPUs.
  [[nodiscard]] bool works_out(const TraceJob& job) const {
    return !weights_.empty() && !(has_billing_ && job.tells_tres);
  }
  [[nodiscard]] bool has_weights() const { return has_weights_; }

 private:
  PastPrices(const SitePast& past, std::size_t tres) : past_(&past), tres_(tres) {}

  Result<void> find_weights();

  const SitePast* past_;
  std::size_t tres_;
  bool has_billing_ = false;
  bool has_weights_ = false;
  std::vector<std::vector<double>> weights_;  // by the trace's partitions, then by its TRES
};

}  // namespace priority::inline analysis

// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "replay/metrics.h"

namespace priority::tune {

/// What a search can aim at or hold within bounds. The last two are better when higher.
inline constexpr std::array<std::string_view, 8> kFigureNames{
    "mean_wait",          "median_wait",           "p95_wait",    "max_wait",
    "worst_account_wait", "mean_bounded_slowdown", "utilization", "fairness"};
using Figures = std::array<double, kFigureNames.size()>;

/// Whether that figure is in seconds.
constexpr bool is_wait(std::size_t figure) { return kFigureNames[figure].ends_with("_wait"); }

/// Whether that figure is a fraction, and best at 1.
constexpr bool is_fraction(std::size_t figure) {
  return kFigureNames[figure] == "utilization" || kFigureNames[figure] == "fairness";
}

Figures figures_of(const replay::Metrics& metrics);

struct Constraint {
  std::string text;
  std::size_t figure = 0;
  bool at_most = true;
  bool relative = false;  ///< `bound` multiplies the baseline's figure
  double bound = 0;

  /// By what part of the bound `figures` miss it; 0 if they keep it.
  [[nodiscard]] double excess(const Figures& figures, const Figures& baseline) const;
};

struct Goal {
  std::size_t objective = 0;
  std::vector<Constraint> constraints;

  /// A constraint is like `max_wait<=baseline`, `p95_wait<=1.1*baseline`, `max_wait<=2d` or
  /// `utilization>=80%`.
  static Result<Goal> parse(std::string_view objective, std::span<const std::string> constraints);

  /// Lower is better: first by how far the constraints are missed, then by the objective.
  [[nodiscard]] std::pair<double, double> cost(const Figures& figures,
                                               const Figures& baseline) const;

  /// Whether `figures` keep every constraint, and either beat the baseline or it breaks one.
  [[nodiscard]] bool improves(const Figures& figures, const Figures& baseline) const;

  [[nodiscard]] bool maximizes() const { return is_fraction(objective); }
  /// As its objective or in a constraint.
  [[nodiscard]] bool uses(std::string_view figure) const;
};

}  // namespace priority::tune

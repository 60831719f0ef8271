// SPDX-License-Identifier: GPL-2.0-or-later
#include "tune/goal.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "priority/calendar.h"
#include "priority/text.h"

namespace priority::tune {
namespace {

Result<std::size_t> find_figure(std::string_view text) {
  std::string name = lower(trim(text));
  std::replace(name.begin(), name.end(), '-', '_');
  const std::vector<std::string> names(kFigureNames.begin(), kFigureNames.end());
  const auto found = std::find(names.begin(), names.end(), name);
  if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
  return failure(fmt::format("{} is not one of {}{}", quote(trim(text)), fmt::join(names, ", "),
                             suggestion(name, names)));
}

Result<double> parse_bound(std::string_view text, std::size_t figure) {
  if (is_wait(figure)) {
    return parse_duration(text).map([](Time seconds) { return static_cast<double>(seconds); });
  }
  const bool percent = text.ends_with('%');
  const auto number = parse_number(text.substr(0, text.size() - (percent ? 1 : 0)));
  if (!number || *number < 0) return failure(quote(text) + " is not a number, nor `baseline`");
  const double bound = *number / (percent ? 100 : 1);
  if (is_fraction(figure) && bound > 1) {
    return failure(fmt::format("{} is at most 1, or 100%", kFigureNames[figure]));
  }
  return bound;
}

Result<Constraint> parse_constraint(std::string_view text) {
  const auto sign = text.find_first_of("<>");
  if (sign == std::string_view::npos || !text.substr(sign + 1).starts_with('=')) {
    return failure("write it like 'max_wait<=baseline', with <= or >=, in quotes");
  }
  const auto figure = find_figure(text.substr(0, sign));
  if (!figure) return failure(figure.error());
  Constraint result{std::string(text), *figure, text[sign] == '<', false, 1};
  const auto factors = split(text.substr(sign + 2), '*');
  const auto is_baseline = [](auto word) { return equals_ignoring_case(word, "baseline"); };
  result.relative = std::count_if(factors.begin(), factors.end(), is_baseline) == 1;
  if (!result.relative || factors.size() > 2) {
    const auto bound = parse_bound(trim(text.substr(sign + 2)), *figure);
    if (!bound) return failure(bound.error());
    result.bound = *bound;
  } else if (factors.size() == 2) {
    const std::string_view factor = factors[is_baseline(factors[0]) ? 1 : 0];
    result.bound = parse_number(factor).value_or(-1);
    if (result.bound < 0) return failure(quote(factor) + " is not a positive number");
  }
  return result;
}

}  // namespace

Figures figures_of(const replay::Metrics& metrics) {
  const replay::Summary& all = metrics.overall;
  return {all.mean_wait,
          all.median_wait,
          all.p95_wait,
          all.max_wait,
          metrics.worst_account_wait,
          all.mean_bounded_slowdown,
          all.utilization,
          metrics.fairness};
}

double Constraint::excess(const Figures& figures, const Figures& baseline) const {
  const double limit = relative ? bound * baseline[figure] : bound;
  const double over = at_most ? figures[figure] - limit : limit - figures[figure];
  return over > 0 ? over / (limit > 0 ? limit : 1) : 0;
}

Result<Goal> Goal::parse(std::string_view objective, std::span<const std::string> constraints) {
  const auto figure = find_figure(objective);
  if (!figure) return failure("--objective: " + figure.error());
  Goal goal{*figure, {}};
  for (const std::string& text : constraints) {
    auto constraint = parse_constraint(text);
    if (!constraint) return failure("--constraint " + quote(text) + ": " + constraint.error());
    goal.constraints.push_back(std::move(*constraint));
  }
  return goal;
}

std::pair<double, double> Goal::cost(const Figures& figures, const Figures& baseline) const {
  double excess = 0;
  for (const Constraint& each : constraints) excess += each.excess(figures, baseline);
  return {excess, maximizes() ? -figures[objective] : figures[objective]};
}

bool Goal::uses(std::string_view figure) const {
  return kFigureNames[objective] == figure ||
         std::any_of(constraints.begin(), constraints.end(),
                     [&](const Constraint& each) { return kFigureNames[each.figure] == figure; });
}

bool Goal::improves(const Figures& figures, const Figures& baseline) const {
  const auto ours = cost(figures, baseline);
  return ours.first == 0 && ours < cost(baseline, baseline);
}

}  // namespace priority::tune

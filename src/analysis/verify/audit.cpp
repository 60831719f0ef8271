// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/verify/audit.h"

#include <algorithm>
#include <cmath>

#include "analysis/reported_usage.h"

namespace priority::inline analysis {
namespace {

// Priorities are whole numbers.
constexpr double kPointsOfSlack = 1;

Time earliest_scoring(const Setup& setup) {
  const LiveView& view = setup.view;
  const Time period = setup.running.policy().calc_period();
  const Time known = setup.view.plugin.recalculated;
  const Time age = view.now - known;
  // An older file may be a copy from when this host was the controller.
  if (known != 0 && age >= 0 && age <= 3 * period + 60) return known;
  return view.now - period - std::max<Time>(period / 10, 5);
}

double points_in(const Score& score, std::size_t column) {
  return column == kTresColumn ? score.tres : score.columns[column];
}

void widen(Difference& difference, double points) {
  difference.least = std::min(difference.least, points);
  difference.most = std::max(difference.most, points);
}

bool is_within(const Difference& difference, double slack) {
  return difference.live >= difference.least - slack && difference.live <= difference.most + slack;
}

}  // namespace

Audit::Audit(const Setup& setup)
    : view_(setup.view),
      setup_(setup),
      jobs_(view_, setup),
      earliest_(earliest_scoring(setup)),
      totals_then_(totals_at_recalculation(setup)),
      then_(prepare(setup.context, usage_then(), jobs_.all(), earliest_)),
      now_(prepare(setup.context, setup.usage, jobs_.all(), view_.now + view_.reading_took)),
      changes_(view_, earliest_),
      accruals_(view_, earliest_ - std::min(kAccrualDelay, setup.policy().calc_period())),
      causes_(setup) {
  const Policy& policy = setup.policy();
  bool any_weight = !policy.tres_weights().empty();
  computable_[kTresColumn] = setup.can_compute_tres();
  any_computable_ = any_weight && computable_[kTresColumn];
  for (std::size_t i = 0; i < kColumns; ++i) {
    const auto column = static_cast<Column>(i);
    const bool on =
        column == kSite ? policy.formula(kSite) != nullptr : policy.settings().weights[i] > 0;
    computable_[i] = setup.can_compute(column);
    any_weight |= on;
    any_computable_ |= on && computable_[i];
  }
  any_computable_ |= !any_weight;
  // multifactor takes accounts' usage before it charges a period, and users' after. Such totals do
  // not add up, so they go to the algorithm as they are.
  if (totals_then_ && !setup.running.custom && policy.algorithm() == Algorithm::kClassic) {
    lagging_factors_ = classic(setup.tree(), *totals_then_, policy.settings().dampening).factor;
  }
}

Usage Audit::usage_then() const {
  Usage usage = setup_.usage;
  if (totals_then_) usage.raw = own_parts(setup_.tree(), *totals_then_);
  return usage;
}

// How far a factor can be off when usage comes from fractions with six decimals.
double Audit::rounding(std::uint32_t at) const {
  if (at == kNoIndex || (!totals_then_ && !setup_.no_history)) return 0;
  return std::min(2e-6 / setup_.tree().node(at).cluster_shares, 0.02);
}

bool Audit::can_compare(const LiveJob& job) const {
  const auto rows = std::span(view_.rows).subspan(job.first_row, job.rows);
  return any_computable_ && job.pending() &&
         std::any_of(rows.begin(), rows.end(), [](const LiveRow& row) { return row.listed; });
}

void Audit::compare(const LiveJob& job, std::vector<Difference>& differences) const {
  for (std::uint32_t row = job.first_row; row < job.first_row + job.rows; ++row) {
    if (view_.rows[row].listed) compare_row(row, differences);
  }
}

// For a column that follows the clock, and need not do so in one direction.
bool Audit::agrees_between(const Job& job, Difference& difference) const {
  const auto points_at = [&](const Job& scored, Time time) {
    return points_in(then_.score(scored, jobs_.placement(difference.row), time), difference.column);
  };
  if (job.accrue > earliest_ - kAccrualDelay) {
    Job unaccrued = job;
    unaccrued.accrue = 0;
    const double points = points_at(unaccrued, std::max(earliest_, job.submit));
    if (std::abs(points - difference.live) <= kPointsOfSlack) return true;
  }
  constexpr Time kSamples = 16;
  for (Time i = 1; i <= kSamples; ++i) {
    widen(difference, points_at(job, earliest_ + (now_.time() - earliest_) * i / kSamples));
  }
  return is_within(difference, kPointsOfSlack);
}

void Audit::compare_row(std::uint32_t row, std::vector<Difference>& differences) const {
  const Policy& policy = setup_.policy();
  const Job& job = jobs_.job(row);
  const Score then = then_.score(job, jobs_.placement(row));
  std::optional<Score> now;
  for (std::size_t i = 0; i <= kTresColumn; ++i) {
    const double live = points_in(view_.rows[row].reported, i);
    const double computed = points_in(then, i);
    if (!computable_[i] || std::abs(live - computed) <= kPointsOfSlack) continue;
    if (!now) now = now_.score(job, jobs_.placement(row));
    Difference difference{row, i, live, computed, computed, computed, false, Cause::kUnknown, {}};
    widen(difference, points_in(*now, i));

    const auto column = static_cast<Column>(i);
    const Needs needs = i == kTresColumn ? Needs() : policy.needs(column);
    const Formula* formula = i == kTresColumn ? nullptr : policy.formula(column);
    const std::uint32_t at = setup_.tree().find(job.association);
    const double weight = i < kWeightedColumns ? policy.settings().weights[i] : 0;
    const bool plain_share = i == kFairshare && formula == nullptr;
    if (plain_share && at < lagging_factors_.size())
      widen(difference, lagging_factors_[at] * weight);
    const bool is_rank = plain_share && policy.algorithm() == Algorithm::kFairTree;
    const double rounded = needs.any(Need::kUsage) && !is_rank ? rounding(at) * weight : 0;
    if (is_within(difference, kPointsOfSlack + rounded)) continue;
    if (needs.any(Need::kWait | Need::kClock) && !needs.any(Need::kQueue) &&
        agrees_between(job, difference)) {
      continue;
    }

    difference.reads_others =
        needs.any(Need::kUsage | Need::kQueue | Need::kRunning | Need::kLedger | Need::kGrants);
    const RecentChanges& changes = needs.any(Need::kWait) ? accruals_ : changes_;
    if ((formula != nullptr && changes.touch(*formula, row)) ||
        (setup_.new_users && needs.any(Need::kUsage | Need::kShares))) {
      difference.cause = Cause::kChangedWhileReading;
    } else if (formula == nullptr) {
      difference.cause = causes_.of_column(difference);
    }
    differences.push_back(difference);
  }
}

std::optional<double> Audit::other_fairshare(std::uint32_t at) const {
  const LiveAssociation* told = setup_.view.reported(setup_.tree()[at].id);
  const Formula* formula = setup_.policy().formula(kFairshare);
  const Needs needs = formula != nullptr ? formula->needs() : Needs();
  // These move between recalculations, and leave no trace in sshare.
  if (told == nullptr || !setup_.tree().node(at).is_user() || setup_.no_formulas ||
      (needs | Need::kUsage).any(setup_.unseen) ||
      needs.any(Need::kRunning | Need::kHistory | Need::kLedger | Need::kGrants)) {
    return std::nullopt;
  }
  const double computed = then_.standing(at).fairshare;
  Difference difference{0,        kFairshare,      told_fairshare(setup_.running, *told),
                        computed, computed,        computed,
                        true,     Cause::kUnknown, {}};
  widen(difference, now_.standing(at).fairshare);
  if (at < lagging_factors_.size()) widen(difference, lagging_factors_[at]);
  const double printed = 2e-6 / std::max(setup_.tree().node(at).cluster_shares, 1e-4);
  const bool is_rank = formula == nullptr && setup_.policy().algorithm() == Algorithm::kFairTree;
  if (std::isnan(difference.live) || is_within(difference, is_rank ? 1e-6 : printed)) {
    return std::nullopt;
  }
  return computed;
}

std::vector<std::string> Audit::skipped_columns() const {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < kColumns; ++i) {
    if (!computable_[i]) names.emplace_back(kColumnNames[i]);
  }
  if (!computable_[kTresColumn]) names.emplace_back("tres");
  return names;
}

}  // namespace priority::inline analysis

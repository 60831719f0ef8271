// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/forecast.h"

#include <algorithm>
#include <cmath>

#include "io/format.h"
#include "priority/calendar.h"
#include "priority/text.h"

namespace priority::inline analysis {
namespace {

// Long enough for today's usage to have all but gone.
Time usual_horizon(const Policy& policy, Time now) {
  const Settings& settings = policy.settings();
  Time horizon = settings.half_life > 0 ? std::min(6 * settings.half_life, 366 * kDay) : 28 * kDay;
  if (const auto start = period_start(settings.reset_period, now);
      start && settings.half_life == 0) {
    for (horizon = 2 * kDay; period_start(settings.reset_period, now + horizon - kDay) == start;) {
      horizon += kDay;
    }
  }
  const Time window = policy.parameters().usage_window;
  return window > 0 && (window < horizon || settings.half_life == 0) ? window + window / 20
                                                                     : horizon;
}

void follow_course(const Setup& setup, const ForecastRequest& request, std::uint32_t at,
                   Course& course) {
  const Time now = setup.view.now;
  const Time horizon = request.horizon > 0 ? request.horizon
                                           : usual_horizon(request.ledger != nullptr
                                                               ? *request.ledger->context().policy
                                                               : setup.policy(),
                                                           now);
  const Time steps = std::min(request.steps, horizon);
  const auto fairshare_at = [&](Projection& branch, Time time) {
    const Usage usage = branch.advance(time);
    return (request.ledger != nullptr
                ? request.ledger->snapshot(usage, course.ledger_partition, time)
                : Snapshot(setup.context, usage, time))
        .standing(at)
        .fairshare;
  };
  const Projection start(setup, request.others, request.load, request.user);
  Projection projection = start;
  for (Time step = 0; step <= steps; ++step) {
    const Time time = now + horizon * step / steps;
    course.points.push_back({time, fairshare_at(projection, time)});
  }
  const auto reached =
      std::find_if(course.points.begin(), course.points.end(),
                   [&](const ForecastPoint& point) { return point.fairshare >= request.target; });
  if (reached == course.points.end()) return;
  Time late = reached->time;
  for (Time early = reached == course.points.begin() ? late : (reached - 1)->time;
       late - early > 1;) {
    const Time middle = early + (late - early) / 2;
    Projection branch = start;
    (fairshare_at(branch, middle) >= request.target ? late : early) = middle;
  }
  course.recovery = late;
}

std::vector<std::uint32_t> associations_to_forecast(const Setup& setup,
                                                    const ForecastRequest& request,
                                                    Caveats& caveats) {
  const Tree& tree = setup.tree();
  std::vector<std::uint32_t> found;
  for (std::uint32_t at = 0; at < tree.size(); ++at) {
    if (tree[at].user != request.user) continue;
    if (!request.account.empty() && !equals_ignoring_case(tree[at].account, request.account)) {
      continue;
    }
    const LiveAssociation* told = setup.view.reported(tree[at].id);
    found.insert(told != nullptr && told->is_default ? found.begin() : found.end(), at);
  }
  std::vector<std::uint32_t> chosen;
  std::vector<std::string> others;
  for (const std::uint32_t at : found) {
    const std::string& account = tree[at].account;
    if (account == tree[found[0]].account) {
      chosen.push_back(at);
    } else if (std::count(others.begin(), others.end(), account) == 0) {
      others.push_back(account);
    }
  }
  if (!others.empty()) {
    caveats.add_note(request.user + " is also in " + join(others) + "; see --account");
  }
  std::sort(chosen.begin(), chosen.end(), [&](std::uint32_t a, std::uint32_t b) {
    return tree[a].partition < tree[b].partition;
  });
  return chosen;
}

}  // namespace

std::vector<Course> forecast(const Setup& setup, const ForecastRequest& request, Caveats& caveats) {
  const Time now = setup.view.now;
  std::vector<Course> courses;
  for (const std::uint32_t at : associations_to_forecast(setup, request, caveats)) {
    if (request.ledger != nullptr) {
      for (const std::string& partition : request.ledger->partitions()) {
        const Association& association = setup.tree()[at];
        if (!association.partition.empty() && !partition.empty() &&
            partition != association.partition)
          continue;
        courses.push_back({association.account, association.partition, partition, {}, {}});
        follow_course(setup, request, at, courses.back());
      }
      continue;
    }
    Course& course = courses.emplace_back();
    course.account = setup.tree()[at].account;
    course.partition = setup.tree()[at].partition;
    if (!setup.no_usage && setup.can_compute(kFairshare)) {
      follow_course(setup, request, at, course);
    } else {
      const double present =
          setup.standing(Snapshot(setup.context, setup.usage, now), at).fairshare;
      if (!std::isnan(present)) course.points.push_back({now, present});
    }
  }
  if (request.ledger != nullptr) return courses;
  add_fairshare_caveats(setup, caveats);
  add_window_caveat(setup, caveats);
  return courses;
}

}  // namespace priority::inline analysis

// SPDX-License-Identifier: GPL-2.0-or-later
#include "tune/search.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

#include "priority/calendar.h"
#include "priority/text.h"

namespace priority::tune {
namespace {

// The weights come first, by Column.
constexpr std::array<std::string_view, kWeightedColumns + 2> kRangeKeys{
    "PriorityWeightAge",     "PriorityWeightAssoc",     "PriorityWeightFairshare",
    "PriorityWeightJobSize", "PriorityWeightPartition", "PriorityWeightQOS",
    "PriorityDecayHalfLife", "PriorityMaxAge"};
constexpr std::size_t kHalfLifeKey = kWeightedColumns;

Result<std::int64_t> parse_range_end(std::string_view text, bool is_weight) {
  if (is_weight) {
    const double value = parse_number(trim(text)).value_or(-1);
    if (value >= 0 && value <= kMaxPriority && value == std::floor(value))
      return std::llround(value);
    return failure(quote(text) + " is not a whole number from 0 to 4294967295");
  }
  auto seconds = parse_duration(text);
  if (seconds && (*seconds == 0 || *seconds % 60 != 0 || *seconds > kMaxPriority)) {
    return failure(quote(text) + " is not a whole number of minutes from 1 up to 136 years");
  }
  return seconds;
}

// Maps a range onto 0 to 1. It is the ratios of weights that matter, hence logarithms; the offset
// lets a range start at 0.
class Scale {
 public:
  explicit Scale(const Range& range)
      : range_(range),
        offset_(range.low > 0 ? 0 : std::max(1.0, static_cast<double>(range.high) / 100)),
        low_(std::log(static_cast<double>(range.low) + offset_)),
        high_(std::log(static_cast<double>(range.high) + offset_)) {}

  [[nodiscard]] double position(std::int64_t value) const {
    const auto inside = static_cast<double>(std::clamp(value, range_.low, range_.high));
    return high_ > low_ ? (std::log(inside + offset_) - low_) / (high_ - low_) : 0;
  }

  // A round number, as a person would write it.
  [[nodiscard]] std::int64_t value(double at) const {
    if (at <= 0 || at >= 1) return at <= 0 ? range_.low : range_.high;
    const double exact = std::exp(std::lerp(low_, high_, at)) - offset_;
    const double size = std::min(exact, static_cast<double>(range_.high - range_.low));
    double unit = std::pow(10, std::floor(std::log10(std::max(size, 10.0))) - 1);
    if (range_.setting >= kWeightedColumns) {
      unit = size >= 4 * kDay ? kDay : (size >= 4 * 3600 ? 3600 : 60);
    }
    return std::clamp<std::int64_t>(std::llround(std::round(exact / unit) * unit), range_.low,
                                    range_.high);
  }

 private:
  Range range_;
  double offset_;
  double low_;
  double high_;
};

class Sampler {
 public:
  Sampler(const Search& search, const Candidate& baseline)
      : scales_(search.ranges.begin(), search.ranges.end()),
        random_(search.seed),
        seen_{baseline} {}

  // A Latin hypercube, a little wider than the ranges so that their ends get tried too.
  std::vector<Candidate> spread(std::size_t count) {
    std::vector<Candidate> candidates(count);
    std::vector<std::size_t> strata(count);
    std::iota(strata.begin(), strata.end(), 0);
    for (const Scale& scale : scales_) {
      for (std::size_t i = 0; i < count; ++i) {
        std::swap(strata[i], strata[i + random_() % (count - i)]);
        const double at = (static_cast<double>(strata[i]) + uniform()) / static_cast<double>(count);
        candidates[i].push_back(scale.value(std::lerp(-0.1, 1.1, at)));
      }
    }
    std::erase_if(candidates, [&](const Candidate& each) { return !seen_.insert(each).second; });
    return candidates;
  }

  // Looks further afield when all that is near has been tried.
  std::vector<Candidate> near(std::span<const Trial> leaders, std::size_t count, double radius) {
    constexpr std::size_t kAttemptsEach = 20;
    std::vector<Candidate> candidates;
    for (std::size_t i = 0; candidates.size() < count && i < kAttemptsEach * count; ++i) {
      const Candidate& centre = leaders[i % leaders.size()].candidate;
      const std::size_t lap = i / count;
      Candidate candidate;
      for (std::size_t j = 0; j < scales_.size(); ++j) {
        const double move = (2 * uniform() - 1) * radius * static_cast<double>(1 + lap);
        candidate.push_back(scales_[j].value(scales_[j].position(centre[j]) + move));
      }
      if (seen_.insert(candidate).second) candidates.push_back(std::move(candidate));
    }
    return candidates;
  }

 private:
  // The standard fixes the generator's output, but not its distributions'.
  double uniform() { return std::ldexp(static_cast<double>(random_() >> 11U), -53); }

  std::vector<Scale> scales_;
  std::mt19937_64 random_;
  std::set<Candidate> seen_;
};

}  // namespace

Result<Range> Range::parse(std::string_view text) {
  const auto equals = text.find('=');
  const auto dots = text.find("..", equals);
  if (dots == std::string_view::npos) return failure("write it like PriorityWeightAge=0..100000");
  const std::string_view name = trim(text.substr(0, equals));
  const std::vector<std::string> keys(kRangeKeys.begin(), kRangeKeys.end());
  const auto found = std::find_if(keys.begin(), keys.end(),
                                  [&](const auto& key) { return equals_ignoring_case(key, name); });
  if (found == keys.end()) {
    return failure(fmt::format("{} is not one of {}{}", quote(name), fmt::join(keys, ", "),
                               suggestion(name, keys)));
  }
  const auto setting = static_cast<std::size_t>(found - keys.begin());
  const bool is_weight = setting < kWeightedColumns;
  const auto low = parse_range_end(text.substr(equals + 1, dots - equals - 1), is_weight);
  const auto high = parse_range_end(text.substr(dots + 2), is_weight);
  if (!low || !high) return failure(low ? high.error() : low.error());
  if (*low > *high) return failure("the lower end comes first");
  return Range{setting, *low, *high};
}

std::string_view Range::key() const { return kRangeKeys[setting]; }

std::int64_t Range::get(const Settings& settings) const {
  if (setting < kWeightedColumns) return settings.weights[setting];
  return setting == kHalfLifeKey ? settings.half_life : settings.max_age;
}

void Range::set(Settings& settings, std::int64_t value) const {
  if (setting < kWeightedColumns) {
    settings.weights[setting] = static_cast<std::uint32_t>(value);
  } else {
    (setting == kHalfLifeKey ? settings.half_life : settings.max_age) = value;
  }
}

Candidate Search::candidate_of(const Settings& settings) const {
  Candidate candidate;
  for (const Range& range : ranges) candidate.push_back(range.get(settings));
  return candidate;
}

Settings Search::apply(Settings settings, const Candidate& candidate) const {
  for (std::size_t i = 0; i < ranges.size(); ++i) ranges[i].set(settings, candidate[i]);
  return settings;
}

Result<std::vector<Trial>> Search::run(const Candidate& baseline, const Evaluate& evaluate) const {
  constexpr std::size_t kRounds = 3;
  constexpr std::size_t kLeaders = 3;
  constexpr double kFirstRadius = 0.3;
  Sampler sampler(*this, baseline);
  std::vector<Candidate> candidates = sampler.spread((trials + 1) / 2);
  candidates.insert(candidates.begin(), baseline);
  std::vector<Trial> done;
  for (std::size_t round = 1;; ++round) {
    const auto figures = evaluate(candidates);
    if (!figures) return failure(figures.error());
    for (std::size_t i = 0; i < candidates.size(); ++i)
      done.push_back({candidates[i], (*figures)[i]});
    const auto better = [&, base = done[0].figures](const Trial& a, const Trial& b) {
      return goal.cost(a.figures, base) < goal.cost(b.figures, base);
    };
    std::stable_sort(done.begin() + 1, done.end(), better);
    if (round == kRounds) return done;

    // The baseline may be the best place to look near.
    std::vector<Trial> leaders = done;
    std::stable_sort(leaders.begin(), leaders.end(), better);
    leaders.resize(std::min(leaders.size(), kLeaders));
    const std::size_t left = trials + 1 - done.size();
    candidates =
        sampler.near(leaders, left / (kRounds - round), kFirstRadius / static_cast<double>(round));
  }
}

Result<Time> split_time(const replay::Workload& workload, double fraction) {
  std::vector<Time> times;
  times.reserve(workload.jobs.size());
  for (const replay::Workload::Entry& job : workload.jobs) {
    if (workload.counts(job)) times.push_back(job.eligible);
  }
  std::sort(times.begin(), times.end());
  const auto second = std::upper_bound(times.begin(), times.end(), times.front());
  if (second == times.end()) {
    return failure("all jobs arrive at one time, so there is no later part to check on");
  }
  const auto at = static_cast<std::size_t>(fraction * static_cast<double>(times.size()));
  return std::max(*second, times[std::min(at, times.size() - 1)]);
}

}  // namespace priority::tune

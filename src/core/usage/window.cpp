// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/window.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

namespace priority {
namespace {

constexpr std::size_t kBuckets = Window::kBuckets;

// A bucket that has decayed this far holds nothing worth keeping; dividing by less could overflow.
constexpr double kFaintest = 1e-18;

double overlap(double from, double to, double other_from, double other_to) {
  return std::max(0.0, std::min(to, other_to) - std::max(from, other_from));
}

// The closed bucket that is `age` places after the oldest.
struct Bucket {
  std::size_t slot;
  double from;
  double to;
};

Bucket bucket(const Window& window, std::size_t age) {
  const double from = window.open_since - static_cast<double>(kBuckets - age) * window.width();
  return {(window.oldest + age) % kBuckets, from, from + window.width()};
}

double bucket_start(Time time, Time length) {
  constexpr auto kCount = static_cast<Time>(kBuckets);
  const Time number = time * kCount / length;
  return static_cast<double>(number * length) / kCount;
}

void add_closed(Window& window, std::size_t row, std::size_t slot, double usage) {
  if (usage == 0) return;
  if (window.scales[slot] < kFaintest) {
    if (std::abs(usage) < kFaintest) return;
    for (std::size_t each = 0; each < window.open.size(); ++each) {
      window.closed[each * kBuckets + slot] = 0;
    }
    window.scales[slot] = 1;
  }
  float& stored = window.closed[row * kBuckets + slot];
  constexpr double kLargest = 1e36;  // fits a float
  stored =
      static_cast<float>(std::clamp(stored + usage / window.scales[slot], -kLargest, kLargest));
}

// Shares `usage` among the buckets in proportion to their part of [from, to].
void share_out(Window& window, std::size_t row, double usage, double from, double to) {
  if (usage == 0) return;
  if (to <= from) {
    window.open[row] += usage;
    return;
  }
  const double density = usage / (to - from);
  window.open[row] += density * overlap(from, to, window.open_since, to);
  const double first = (from - bucket(window, 0).from) / window.width();
  for (auto age = static_cast<std::size_t>(std::clamp<double>(first, 0, kBuckets)); age < kBuckets;
       ++age) {
    const Bucket each = bucket(window, age);
    if (each.from >= to) break;
    add_closed(window, row, each.slot, density * overlap(from, to, each.from, each.to));
  }
}

}  // namespace

double decay(double seconds, double half_life) {
  return half_life > 0 ? std::exp2(-seconds / half_life) : 1;
}

double decayed_seconds(double from, double to, double now, double half_life) {
  if (to <= from) return 0;
  if (half_life <= 0) return to - from;
  const double mean_life = half_life / std::numbers::ln2;
  return -std::expm1((from - to) / mean_life) * mean_life * decay(now - to, half_life);
}

Window::Window(std::string counted, Time seconds, Time now)
    : tres(std::move(counted)),
      length(seconds),
      open_since(bucket_start(now, seconds)),
      scales(kBuckets, 1) {}

void Window::resize(std::size_t rows) {
  open.resize(rows);
  closed.resize(rows * kBuckets);
}

void Window::scale(std::size_t row, double part) {
  open[row] *= part;
  for (float& usage : std::span(closed).subspan(row * kBuckets, kBuckets)) {
    usage = static_cast<float>(usage * part);
  }
}

void Window::spread_evenly(std::size_t row, double usage, Time now) {
  // From the start of the oldest bucket, of which only the part inside the window will count.
  const auto to = static_cast<double>(now);
  const double from = bucket(*this, 0).from;
  share_out(*this, row, usage * (to - from) / static_cast<double>(length), from, to);
}

void Window::move(std::size_t from, std::size_t to) {
  open[to] += open[from];
  for (std::size_t slot = 0; slot < kBuckets; ++slot) {
    closed[to * kBuckets + slot] += closed[from * kBuckets + slot];
  }
  scale(from, 0);
}

void Window::advance(Time before, Time now, double half_life) {
  age(decay(static_cast<double>(now - before), half_life), bucket_start(now, length));
}

void Window::age(double left, double opens) {
  if (left != 1) {  // a change of one row must not cost a pass over all
    for (double& usage : open) usage *= left;
  }
  for (double& scale : scales) scale = scale < kFaintest ? 0 : scale * left;
  const double ended = std::round((opens - open_since) / width());
  if (ended < 1) return;
  open_since = opens;
  // One step more than there are buckets drops the bucket that was open, too.
  for (auto steps = static_cast<std::size_t>(std::min<double>(ended, kBuckets + 1)); steps > 0;
       --steps) {
    scales[oldest] = 1;
    for (std::size_t row = 0; row < open.size(); ++row) {
      closed[row * kBuckets + oldest] = 0;
      add_closed(*this, row, oldest, std::exchange(open[row], 0));
    }
    oldest = (oldest + 1) % kBuckets;
  }
}

std::vector<double> Window::newest(std::size_t row, Time since) const {
  std::vector<double> usage{open[row]};
  for (std::size_t place = kBuckets; place-- > 0;) {
    const Bucket each = bucket(*this, place);
    if (each.to + 1 <= static_cast<double>(since)) break;  // with a second for rounding
    usage.push_back(closed[row * kBuckets + each.slot] * scales[each.slot]);
  }
  return usage;
}

void Window::set_newest(std::size_t row, std::span<const double> usage) {
  if (!usage.empty()) open[row] = usage[0];
  for (std::size_t i = 1; i < std::min(usage.size(), kBuckets + 1); ++i) {
    const std::size_t slot = bucket(*this, kBuckets - i).slot;
    closed[row * kBuckets + slot] = 0;
    add_closed(*this, row, slot, usage[i]);
  }
}

void Window::spread(Time from, Time to, Time now, double half_life, Spread& spread) const {
  const auto begin = static_cast<double>(from);
  const auto end = static_cast<double>(to);
  spread.seconds.clear();
  spread.skipped = static_cast<std::size_t>(
      std::clamp<double>(std::floor((open_since - end) / width()) + 1, 0, kBuckets + 1));
  for (std::size_t back = spread.skipped; back <= kBuckets; ++back) {
    const double opens = open_since - static_cast<double>(back) * width();
    const double closes = back == 0 ? end : std::min(end, opens + width());
    if (closes <= begin) break;
    spread.seconds.push_back(
        decayed_seconds(std::max(begin, opens), closes, static_cast<double>(now), half_life));
  }
}

void Window::charge(std::size_t row, double rate, const Spread& spread) {
  std::size_t back = spread.skipped;
  for (const double seconds : spread.seconds) {
    if (back == 0) {
      open[row] += rate * seconds;
    } else {
      add_closed(*this, row, bucket(*this, kBuckets - back).slot, rate * seconds);
    }
    ++back;
  }
}

bool Window::is_aligned() const {
  const double number = open_since / width();
  return std::abs(number - std::round(number)) < 1e-4;
}

std::vector<double> Window::totals(Time now) const {
  std::array<double, kBuckets> weights{};
  std::copy(scales.begin(), scales.end(), weights.begin());
  weights[oldest] *= std::clamp(1 - (static_cast<double>(now) - open_since) / width(), 0.0, 1.0);
  std::vector<double> result = open;
  for (std::size_t row = 0; row < result.size(); ++row) {
    std::array<double, 4> sums{};  // four at a time, so that the additions overlap
    static_assert(kBuckets % 4 == 0);
    for (std::size_t slot = 0; slot < kBuckets; slot += 4) {
      for (std::size_t i = 0; i < 4; ++i) {
        sums[i] += weights[slot + i] * closed[row * kBuckets + slot + i];
      }
    }
    result[row] += sums[0] + sums[1] + sums[2] + sums[3];
  }
  return result;
}

Window Window::with_length(Time seconds, Time now) const {
  Window other(tres, seconds, now);
  other.resize(open.size());
  for (std::size_t row = 0; row < open.size(); ++row) {
    for (std::size_t age = 0; age < kBuckets; ++age) {
      const Bucket each = bucket(*this, age);
      share_out(other, row, closed[row * kBuckets + each.slot] * scales[each.slot], each.from,
                each.to);
    }
    share_out(other, row, open[row], open_since, static_cast<double>(now));
  }
  return other;
}

}  // namespace priority

// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/lane.h"

#include <algorithm>
#include <bit>

namespace priority::replay {

void Lane::set_plan(std::size_t at, std::uint32_t plan) {
  plans_[at += width()] = plan;
  for (; at > 1; at /= 2) plans_[at / 2] = std::min(plans_[at], plans_[at ^ 1U]);
}

void Lane::append(const Slot& slot, std::uint32_t plan) {
  if (empty()) slots_.clear();
  if (slots_.size() == width()) {
    // Drop what was removed, and leave room for as many again as remain.
    std::vector<std::uint32_t> kept;
    for (std::uint32_t at = 0; at < slots_.size(); ++at) {
      if (this->plan(at) == kNoIndex) continue;
      slots_[kept.size()] = slots_[at];
      kept.push_back(this->plan(at));
    }
    slots_.resize(kept.size());
    plans_.assign(2 * std::bit_ceil(2 * kept.size()), kNoIndex);
    std::copy(kept.begin(), kept.end(), plans_.begin() + static_cast<std::ptrdiff_t>(width()));
    for (std::size_t at = width() - 1; at > 0; --at) {
      plans_[at] = std::min(plans_[2 * at], plans_[2 * at + 1]);
    }
  }
  slots_.push_back(slot);
  set_plan(slots_.size() - 1, plan);
}

}  // namespace priority::replay

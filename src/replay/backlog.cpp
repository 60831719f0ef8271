// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/backlog.h"

namespace priority::replay {
namespace {

constexpr auto kGoesFirst = [](const Backlog::Waiting& a, const Backlog::Waiting& b) {
  return a.goes_before(b);
};

}  // namespace

Backlog::Backlog(const Workload& workload, Priorities& priorities)
    : workload_(workload),
      priorities_(priorities),
      open_lanes_(workload.kinds.size() + workload.throttles.size(), kNoIndex) {}

std::uint32_t Backlog::priority_of(Lane::Slot& slot) {
  if (slot.epoch != epoch_) slot = {slot.job, priorities_.rescore(slot.job, slot.priority), epoch_};
  return slot.priority;
}

Backlog::Waiting Backlog::waiting_at(Waiting head, std::uint32_t slot) {
  Lane::Slot& found = lanes_[head.lane][slot];
  if (found.job == head.job) return head;
  head.job = head.turn = found.job;
  head.priority = priority_of(found);
  return head;
}

void Backlog::enqueue_next(std::uint32_t head, std::uint32_t from, std::uint32_t longest) {
  const std::uint32_t slot = lanes_[heads_[head].lane].seek(from, longest);
  if (slot == kNoIndex) return;
  cursors_.push_back({waiting_at(heads_[head], slot), slot, head});
  std::push_heap(cursors_.begin(), cursors_.end(), comes_later);
}

std::uint32_t& Backlog::open_lane(const Workload::Entry& job) {
  return open_lanes_[job.array == kNoIndex ? job.kind : workload_.kinds.size() + job.array];
}

bool Backlog::can_follow(Lane& lane, const Waiting& job) {
  const auto since = [&](std::uint32_t at) {
    const Time accrual = priorities_.accrual(at);
    return accrual == 0 ? kEndOfTime : accrual;
  };
  const std::uint32_t last = lane.back().job;
  return workload_.jobs[last].kind == job.kind && last < job.job && since(last) <= since(job.job) &&
         priority_of(lane.back()) >= job.priority;
}

void Backlog::add(std::uint32_t job, std::uint32_t rank, std::uint32_t turn, Time now) {
  const Workload::Entry& entry = workload_.jobs[job];
  Waiting waiting{rank, priorities_.admit(job, now), turn, job, entry.kind, kNoIndex};
  const bool shares = turn == job && priorities_.keeps_order_within_kinds();
  std::uint32_t& open = open_lane(entry);
  if (shares && open != kNoIndex && can_follow(lanes_[open], waiting)) {
    waiting.lane = open;
  } else {
    if (free_lanes_.empty()) {
      free_lanes_.push_back(static_cast<std::uint32_t>(lanes_.size()));
      lanes_.emplace_back();
    }
    waiting.lane = free_lanes_.back();
    free_lanes_.pop_back();
    heads_.push_back(waiting);
    if (shares) open = waiting.lane;
  }
  lanes_[waiting.lane].append({job, waiting.priority, epoch_}, entry.plan);
  ++size_;
}

// Takes out the heads at `marks_`, and enters their lanes anew.
void Backlog::renew_heads() {
  std::sort(marks_.begin(), marks_.end());
  marks_.erase(std::unique(marks_.begin(), marks_.end()), marks_.end());
  for (const std::size_t at : marks_) {
    const Waiting head = heads_[at];
    if (const std::uint32_t slot = lanes_[head.lane].seek(0, kAnyPlan); slot != kNoIndex) {
      heads_.push_back(waiting_at(head, slot));
      continue;
    }
    free_lanes_.push_back(head.lane);
    std::uint32_t& open = open_lane(workload_.jobs[head.job]);
    if (open == head.lane) open = kNoIndex;
  }
  // Closes the gaps from the front: that moves no more than the walk has read.
  Waiting* const heads = heads_.data();
  for (std::size_t i = marks_.size(); i-- > 0;) {
    const std::size_t from = i == 0 ? first_ : marks_[i - 1] + 1;
    std::move_backward(heads + from, heads + marks_[i], heads + marks_[i] + (marks_.size() - i));
  }
  first_ += marks_.size();
  if (2 * first_ > sorted_) {
    heads_.erase(heads_.begin(), heads_.begin() + static_cast<std::ptrdiff_t>(first_));
    sorted_ -= first_;
    first_ = 0;
  }
}

void Backlog::recalculate(Time now) {
  // Such a policy has a lane for each job.
  std::vector<std::uint32_t> all;
  for (std::size_t at = first_; priorities_.policy().reads_queue() && at < heads_.size(); ++at) {
    all.push_back(heads_[at].job);
  }
  priorities_.recalculate(now, all);
  ++epoch_;
  for (std::size_t at = first_; at < heads_.size(); ++at) {
    // The jobs of a long queue lie all over the workload.
    constexpr std::size_t kAhead = 8;
    if (at + kAhead < heads_.size()) __builtin_prefetch(&workload_.jobs[heads_[at + kAhead].job]);
    heads_[at].priority = priorities_.rescore(heads_[at].job, heads_[at].priority);
  }
  reorder();
}

std::vector<Backlog::Waiting> Backlog::list() {
  std::vector<Waiting> all;
  all.reserve(size_);
  walk([](std::uint32_t) { return kAnyPlan; },
       [&](const Waiting& waiting, std::uint32_t) {
         all.push_back(waiting);
         return Step::kLeave;
       });
  return all;
}

// A recalculation leaves long stretches of the queue in order, so this merges those.
void Backlog::reorder() {
  marks_.assign(1, first_);
  for (std::size_t at = first_ + 1; at < heads_.size(); ++at) {
    if (kGoesFirst(heads_[at], heads_[at - 1])) marks_.push_back(at);
  }
  sorted_ = heads_.size();
  Waiting* const base = heads_.data();
  while (marks_.size() > 1) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < marks_.size(); i += 2) {
      if (i + 1 < marks_.size()) {
        Waiting* second = base + marks_[i + 1];
        Waiting* const end = base + (i + 2 < marks_.size() ? marks_[i + 2] : heads_.size());
        Waiting* out = std::upper_bound(base + marks_[i], second, *second, kGoesFirst);
        scratch_.assign(out, second);
        for (const Waiting& first : scratch_) {
          while (second != end && kGoesFirst(*second, first)) *out++ = *second++;
          *out++ = first;
        }
      }
      marks_[kept++] = marks_[i];
    }
    marks_.resize(kept);
  }
}

void Backlog::merge_new_heads() {
  if (sorted_ == heads_.size()) return;
  Waiting* old_end = heads_.data() + sorted_;
  Waiting* out = heads_.data() + heads_.size();
  scratch_.assign(old_end, out);
  std::sort(scratch_.rbegin(), scratch_.rend(), kGoesFirst);
  for (const Waiting& job : scratch_) {
    Waiting* const place = std::upper_bound(heads_.data() + first_, old_end, job, kGoesFirst);
    out = std::move_backward(place, old_end, out);
    *--out = job;
    old_end = place;
  }
  sorted_ = heads_.size();
}

}  // namespace priority::replay

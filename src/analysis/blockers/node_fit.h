// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "live/view.h"

// Whether a waiting job fits on some nodes, and what it would be given there. It goes by counts,
// and knows nothing of sockets, switches or which cores are near a GPU.
namespace priority::inline analysis {

/// What one node could do for a job.
struct NodeOffer {
  std::size_t node = 0;
  double tasks = 0;
  const NodeRoom* room = nullptr;
  double seconds = kInfinity;  ///< for which the job could have the node
};

enum class Occupied : bool { kAsNow, kNotAtAll };

/// The offers of those of `nodes` that have room for a task of the job.
std::vector<NodeOffer> offers_for(const LiveView& view, const LiveJob& job,
                                  std::span<const std::size_t> nodes, Occupied occupied);

/// Whether a job would be given the same on any of them.
bool are_alike(const LiveView& view, std::span<const NodeOffer> offers);

/// The fewest of the offers that hold the job between them; 0 if they cannot.
std::size_t nodes_needed(const LiveJob& job, std::vector<NodeOffer> offers);

/// The longest run for which enough of the offers last; 0 if the job does not fit on them all.
double longest_fit(const LiveJob& job, std::vector<NodeOffer> offers);

/// What the row's job gets on the fewest of `nodes`, if they are empty, by Site::tres: whole cores,
/// and whole nodes if it is exclusive. What it asked for, if it fits on none.
std::vector<std::uint64_t> allocation_of(const LiveView& view, std::uint32_t row,
                                         std::span<const std::size_t> nodes);

/// The GRES of a job that runs on so many nodes.
GresCounts gres_in_all(const JobLayout& layout, double nodes);

}  // namespace priority::inline analysis

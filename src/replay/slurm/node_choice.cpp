// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/slurm/node_choice.h"

#include <algorithm>
#include <span>
#include <tuple>

namespace priority::replay {

NodeChooser::NodeChooser(const SlurmModel& model) : model_(model) {
  for (const SlurmModel::Node& node : model.nodes) weights_.push_back(node.weight);
}

template <class Together>
void NodeChooser::form_groups(const Together& together) {
  groups_.clear();
  const std::span<const Offer> all = offers;
  for (std::uint32_t at = 0; at < all.size();) {
    Group group{at, 0, weights_[all[at].node]};
    do {
      group.cpus += all[at++].free_cpus;
    } while (at < all.size() && together(all[at - 1].node, all[at].node) &&
             weights_[all[at].node] == group.weight);
    group.nodes = at - group.first;
    groups_.push_back(group);
  }
}

// Takes nodes from the front of a group, until `count` are chosen.
void NodeChooser::take(Group& group, std::uint32_t count) {
  for (; group.nodes > 0 && chosen_.size() < count; --group.nodes) {
    chosen_.push_back(offers[group.first++].node);
  }
}

void NodeChooser::take_tightest(const Group& group) {
  const auto first = offers.begin() + group.first;
  const auto tighter = [](const Offer& a, const Offer& b) { return a.free_cpus < b.free_cpus; };
  chosen_.push_back(std::min_element(first, first + group.nodes, tighter)->node);
}

void NodeChooser::choose_least_loaded(std::uint32_t count) {
  const auto key = [&](const Offer& offer) {
    return std::tuple(model_.nodes[offer.node].weight, -offer.free_cpus, offer.node);
  };
  std::partial_sort(offers.begin(), offers.begin() + count, offers.end(),
                    [&](const Offer& a, const Offer& b) { return key(a) < key(b); });
  for (std::uint32_t at = 0; at < count; ++at) chosen_.push_back(offers[at].node);
}

// The smallest run that suffices, or else the largest. For the last node, the tightest in its run.
void NodeChooser::choose_runs(std::uint32_t count) {
  form_groups([](std::uint32_t before, std::uint32_t node) { return before + 1 == node; });
  while (chosen_.size() < count) {
    const std::size_t wanted = count - chosen_.size();
    const auto key = [&](const Group& run) {
      const bool suffices = run.nodes >= wanted;
      return std::tuple(run.nodes == 0, run.weight, !suffices, suffices ? run.cpus : -run.cpus);
    };
    Group& best =
        *std::min_element(groups_.begin(), groups_.end(),
                          [&](const Group& a, const Group& b) { return key(a) < key(b); });
    wanted > 1 ? take(best, count) : take_tightest(best);
  }
}

// The leaf with the fewest nodes that suffice, or else with the most.
void NodeChooser::choose_leaves(std::uint32_t count) {
  const auto place = [&](const Offer& offer) {
    return std::tuple(model_.nodes[offer.node].weight, model_.nodes[offer.node].leaf, offer.node);
  };
  const auto before = [&](const Offer& a, const Offer& b) { return place(a) < place(b); };
  if (!std::is_sorted(offers.begin(), offers.end(), before)) {
    std::sort(offers.begin(), offers.end(), before);
  }
  form_groups([&](std::uint32_t a, std::uint32_t b) {
    return model_.nodes[a].leaf == model_.nodes[b].leaf;
  });
  while (chosen_.size() < count) {
    const std::size_t wanted = count - chosen_.size();
    const auto key = [&](const Group& leaf) {
      const bool suffices = leaf.nodes >= wanted;
      const std::int64_t size = model_.leaves_by_cpus && !suffices ? leaf.cpus : leaf.nodes;
      return std::tuple(leaf.nodes == 0, leaf.weight, !suffices, suffices ? size : -size);
    };
    Group& best =
        *std::min_element(groups_.begin(), groups_.end(),
                          [&](const Group& a, const Group& b) { return key(a) < key(b); });
    wanted == 1 && model_.leaves_by_cpus ? take_tightest(best) : take(best, count);
  }
}

const std::vector<std::uint32_t>& NodeChooser::choose(const SlurmModel::Demand& demand) {
  chosen_.clear();
  if (offers.size() == demand.nodes) {
    for (const Offer& offer : offers) chosen_.push_back(offer.node);
  } else if (model_.partitions[demand.partition].least_loaded) {
    choose_least_loaded(demand.nodes);
  } else if (model_.leaves > 0) {
    choose_leaves(demand.nodes);
  } else {
    choose_runs(demand.nodes);
  }
  offers.clear();
  return chosen_;
}

}  // namespace priority::replay

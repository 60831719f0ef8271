// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <span>

#include "priority/open_runs.h"

namespace priority {

/// Books with their runs, kept as the plugin's steps keep them.
struct KeptBooks {
  /// Takes up the context as of `now`, and charges what is new in the sightings.
  void step(const Context& context, std::span<const DetailedRun> sightings, Time now) {
    runs.set_tres(books, context.policy->tres());
    if (books.time() == 0) books.advance(now);
    if (!books.has_rules()) books.configure(*context.policy, &context.cluster->qos);
    if (context.tree->size() > 1 && with_database) books.set_tree(context.tree);
    for (const DetailedRun& each : sightings) runs.see(books, each.run, each.details);
    Pricer pricer(context, books);
    runs.settle(books, pricer, now);
    books.configure(*context.policy, &context.cluster->qos);
    runs.price_in_new_ledgers(books, pricer);
    runs.settle(books, pricer, now);
  }
  void step(const Context& context, std::span<const Run> sightings, Time now) {
    std::vector<DetailedRun> detailed;
    for (const Run& run : sightings) detailed.push_back({run, {}});
    step(context, detailed, now);
  }
  void step(const Context& context, Time now) { step(context, std::span<const Run>(), now); }

  [[nodiscard]] Usage usage(const Context& context) const {
    return books.usage(*context.policy, *context.tree,
                       with_database ? Holder::kAssociation : Holder::kUser);
  }

  Books books;
  OpenRuns runs;
  bool with_database = true;
};

inline double counter(const Books& books, std::uint32_t id, std::size_t index = kRawCounter,
                      Holder::Kind kind = Holder::kAssociation) {
  return (kind == Holder::kQos ? books.qos() : books.main()).value({kind, id}, index);
}

}  // namespace priority

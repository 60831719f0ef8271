// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "control/accepted_policy.h"
#include "control/test_environment.h"
#include "control/usage/bookkeeper.h"

namespace priority {

/// The plugin's keeping of usage, on real files, with a site and clocks that a test changes.
struct TestController {
  TestController() {
    site.settings.half_life = 0;
    site.qos("normal", 0);
    add_people(site);
  }

  /// Starts anew from what is saved, as after kill -9.
  void restart() {
    keeper.reset();
    store.emplace(environment, environment.folder);
    keeper.emplace(environment, *store).load(with_database);
  }

  /// A recalculation and its save. `counters` are those that an admin has changed in Slurm.
  Result<void> step(const std::vector<Sighting>& sightings = {},
                    std::vector<Bookkeeper::FoundCounters> counters = {},
                    const UsageRequest* request = nullptr) {
    if (!keeper) restart();
    context = site.context();
    store->check_files();
    const Time now = keeper->read_clock();
    keeper->step({context, now, with_database, std::move(counters), sightings,
                  [](std::uint32_t) { return false; }});
    keeper->set_mirrored(with_database);
    StateHeader& header = keeper->header();
    note_accepted(site.settings, header);
    header.with_database = with_database;
    header.period = 300;
    header.last_charge = now;
    auto served = request != nullptr ? keeper->serve(*request) : Result<void>();
    keeper->collect_receipts();
    save();
    return served;
  }

  void save() {
    keeper->write_receipts();
    keeper->capture();
    static_cast<void>(store->commit());
    const LastDecay decay{books().controller_time(), books().ledgers()[0].last_reset};
    store->beat({}, decay);
    keeper->header().previous_decay = decay.ran;
  }

  /// A sighting of a job of this user that began at `start` and has run until now.
  Sighting run(std::uint32_t job_id, const std::string& user, double cpus, Time start,
               bool finished = true) {
    Sighting seen{{ran(job_id, site.id(user), cpus, start, environment.time, finished), {}}};
    seen.run.rate.qos = 1;
    seen.run.rate.usage_factor = site.cluster.qos[0].usage_factor;
    seen.run.rate.tres = {cpus, 0, 0, 1, cpus};
    seen.details.partition = "main";
    seen.details.submit = seen.details.eligible = start;
    return seen;
  }

  /// Lets a job run for so long, and charges it.
  void run_for(std::uint32_t job_id, const std::string& user, double cpus, Time seconds) {
    environment.pass(seconds);
    step({run(job_id, user, cpus, environment.time - seconds)});
  }

  [[nodiscard]] const Books& books() const { return keeper->books(); }

  /// In all of a ledger's books of one period.
  [[nodiscard]] double held(const std::string& key, const std::string& ledger = "",
                            bool previous = false) const {
    double sum = 0;
    for (const auto& [name, book] : books().books()) {
      if (name.ledger != ledger || name.previous != previous) continue;
      sum += book.value({Holder::kAssociation, site.id(key)});
    }
    return sum;
  }

  [[nodiscard]] UsageState saved() const {
    return read_state_folder(environment.folder).state.value().usage;
  }
  [[nodiscard]] std::string journal_folder() const {
    return environment.path(std::string(kJournalFolderName));
  }

  TestEnvironment environment;
  Site site;
  Context context;
  bool with_database = true;
  std::optional<StateStore> store;
  std::optional<Bookkeeper> keeper;
};

}  // namespace priority

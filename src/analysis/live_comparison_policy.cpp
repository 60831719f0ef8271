// SPDX-License-Identifier: GPL-2.0-or-later
// The policy that the controller really runs, and its tables.
#include <unistd.h>

#include <algorithm>

#include "analysis/live_comparison.h"
#include "analysis/usage/books.h"
#include "control/accepted_policy.h"
#include "io/policy_text.h"
#include "priority/policy_file.h"
#include "priority/text.h"

namespace priority {

void LiveComparison::read_state() {
  if (std::exchange(state_read_, true)) return;
  saved_ = PluginData::read(view_);
  if (running_.custom || saved_.never_saved) return;
  // Whatever the plugin saved when it last ran, it lacks the jobs since.
  const bool in_sight = view_.plugin.plugin != PluginRecord::Plugin::kOutOfSight;
  saved_ = {};
  saved_.state = failure(std::string("priority/custom is not running, and ") +
                         (in_sight ? "has counted nothing since it saved its usage"
                                   : "what it may have saved is only on the controller"));
}

// The controller tells only the file's name.
void LiveComparison::find_policy_text(Settings& settings) {
  const std::string name = policy_file_named(settings.parameters);
  const auto& status = view_.plugin.status;
  if (status && policy_file_named(status->given.parameters) == name) {
    settings.policy_text = status->given.policy_text;
    settings.policy_fault = status->given.policy_fault;
    return;
  }
  read_state();
  if (saved_.accepted && policy_file_named(saved_.accepted->parameters) == name) {
    settings.policy_text = saved_.accepted->policy_text;
    return;
  }
  settings = with_local_policy_file(view_);
  if (saved_.accepted) {
    // The plugin has not accepted a file of this name.
    set_policy_text(settings, failure(printable(name) + " was not accepted"));
  } else if (const auto parsed = Parameters::read(settings); parsed) {
    caveats_.add_note("this host's copy of " + printable(name) +
                      " is not confirmed to be in force (" + saved_.state.error() + ")");
  } else if (parsed.error().setting == kPolicyFileSetting) {
    set_policy_text(settings, failure(parsed.error().message));
  }
}

// After a reconfigure with a typo the controller shows the text that it refused.
void LiveComparison::compile_running() {
  SlurmConf& conf = running_.conf;
  conf.folder = view_.conf_folder;
  if (!running_.custom) limit_to_multifactor(conf);
  if (!policy_file_named(conf.settings.parameters).empty()) find_policy_text(conf.settings);
  const auto& status = view_.plugin.status;
  AcceptedPolicy accepted = accept_policy(conf.settings, conf.tres, {});
  if (!accepted.problems.empty()) {
    if (running_.custom && !status) read_state();
    accepted = accept_policy(conf.settings, conf.tres,
                             status ? status->in_force : saved_.accepted.value_or(Settings()));
    running_.no_formulas = !status && !saved_.accepted;
  } else if (saved_.copy_header && !saved_.copy_header->rejection.empty()) {
    caveats_.add_alert("the policy as it is written is not in force: " +
                       saved_.copy_header->rejection);
  }
  const Settings given = std::exchange(conf.settings, accepted.policy->settings());
  running_.context.policy = accepted.policy;
  for (const Problem& problem : accepted.problems) {
    if (running_.no_formulas && problem.setting == kPolicyFileSetting) {
      caveats_.add_unseen("the policy file (" + problem.message + "; " + saved_.state.error() +
                          ")");
      conf.settings = given;  // so that nothing is changed in a file that is not there
      continue;
    }
    caveats_.add_alert("the controller's " + problem.setting + " is wrong (" + problem.message +
                       ")" +
                       (running_.custom ? ", so it is not in force: the last good one is" : ""));
  }
  if (running_.no_formulas) caveats_.add_unseen("the settings that are in force");
}

// Only the controller knows whether a table that has no rows had some, which then stay in force.
Result<std::shared_ptr<const Table>> LiveComparison::load_table(const TableSource& source,
                                                                bool is_new) const {
  if (view_.plugin.status) return source.load_as_plugin(view_.conf.state_save_location);
  auto table = source.load();
  if (is_new || !table || !*table || !may_be_emptied(**table)) return table;
  return failure(printable(source.path) + " has no rows, and no line '# empty'");
}

void LiveComparison::load_tables(Setup& setup, bool is_new) {
  const bool database = view_.conf.has_database();
  const auto sources = table_sources(setup.policy(), view_.conf_folder, database);
  const auto in_force = table_sources(running_.policy(), view_.conf_folder, database);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const TableSource& source = sources[i];
    const bool of_grants = source.need == Need::kGrants;
    const auto published = of_grants ? nullptr : saved_.table_for(source, in_force[i]);
    const auto table = published ? published : load_table(source, is_new);
    if (table) {
      source.in(setup.context.tables) = *table;
      continue;
    }
    if (!of_grants) setup.unseen |= source.need;
    const bool broken = access(source.path.c_str(), R_OK) == 0;
    if (is_new && broken) {
      setup.conf.errors.push_back(
          setup.conf.about("PriorityParameters", source.key + ": " + table.error()));
      continue;
    }
    if (of_grants) continue;  // the plugin's balances serve in its place
    caveats_.add_unseen("the table " + source.key + " (" + table.error() + ")");
    if (broken && !view_.plugin.status) {
      caveats_.add_alert("the table " + source.key +
                         " looks broken; if it is, its last good values are in force");
    }
  }
}

Result<void> check_prices_are_known(const Setup& setup) {
  for (const LedgerRule& rule : setup.policy().parameters().ledgers) {
    for (const TableKind& table : kTableKinds) {
      if (!rule.charge.needs().any(table.need) || !setup.unseen.any(table.need)) continue;
      return failure("the ledger " + rule.name +
                     " is priced from a table that cannot be read; see spolicy status");
    }
  }
  return {};
}

// Empty if they cannot be seen. A ledger that the saved state lacks has no usage yet.
std::vector<LedgerUsage> LiveComparison::named_usage(const Setup& setup) const {
  const auto named_in = [&](const Books& books) {
    return books.usage(setup.policy(), setup.tree(), holder_kind()).named;
  };
  if (setup.policy().parameters().ledgers.empty()) return {};
  if (setup.rebuilt) return named_in(*setup.rebuilt);
  const auto is_kept = [&](const LedgerRule& rule) {
    return saved_.state && saved_.state->usage.books.ledger(rule.name) != nullptr;
  };
  const auto& in_force = running_.policy().parameters().ledgers;
  if (running_.no_formulas || !std::all_of(in_force.begin(), in_force.end(), is_kept)) return {};
  // The state also keeps ledgers that the running policy has dropped, and publish_dir does not.
  const auto is_known = [&](const LedgerRule& rule) {
    return is_kept(rule) || saved_.never_saved || (saved_.state && !saved_.copy_header);
  };
  if (!std::ranges::all_of(setup.policy().parameters().ledgers, is_known)) return {};
  return saved_.state ? named_in(saved_.state->usage.books) : named_in(Books());
}

}  // namespace priority

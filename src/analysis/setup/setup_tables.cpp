// SPDX-License-Identifier: GPL-2.0-or-later
// The tables of a setup: the published copies, or else the files.
#include <unistd.h>

#include "analysis/setup/setup_parts.h"
#include "priority/text.h"

namespace priority::inline analysis {
namespace {

// Only the controller knows whether a table that has no rows had some, which then stay in force.
Result<std::shared_ptr<const Table>> load_table(const LiveView& view, const TableSource& source,
                                                bool is_new) {
  if (view.plugin.status) return source.load_as_plugin(view.conf.state_save_location);
  auto table = source.load();
  if (is_new || !table || !*table || !may_be_emptied(**table)) return table;
  return failure(printable(source.path) + " has no rows, and no line '# empty'");
}

}  // namespace

void load_tables(Setup& setup, bool is_new, Caveats& caveats) {
  const LiveView& view = setup.view;
  const bool database = view.conf.has_database();
  const auto sources = table_sources(setup.policy(), view.conf_folder, database);
  const auto in_force = table_sources(setup.running.policy(), view.conf_folder, database);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const TableSource& source = sources[i];
    const bool of_grants = source.need == Need::kGrants;
    const auto published = of_grants ? nullptr : setup.cluster.saved.table_for(source, in_force[i]);
    const auto table = published ? published : load_table(view, source, is_new);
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
    caveats.add_unseen("the table " + source.key + " (" + table.error() + ")");
    if (broken && !view.plugin.status) {
      caveats.add_alert("the table " + source.key +
                        " looks broken; if it is, its last good values are in force");
    }
  }
}

}  // namespace priority::inline analysis

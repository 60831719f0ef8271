// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>

#include "control/table_source.h"
#include "io/state/balances_file.h"
#include "io/state/published.h"
#include "live/view.h"

namespace priority::inline analysis {

/// What the plugin has saved, from StateSaveLocation or failing that from `publish_dir`.
struct PluginData {
  std::optional<Settings> accepted;        ///< the last accepted values
  Result<SavedState> state = failure("");  ///< an error says why its usage cannot be seen
  std::optional<CopyHeader> copy_header;   ///< of a published copy
  Tables tables;                           ///< the same
  /// StateSaveLocation is in sight and has no state, so the plugin would start with no usage.
  bool never_saved = false;

  static PluginData read(const LiveView& view);

  /// The published table, if it is from the file of `source` and has what that reads.
  /// `in_force` is the running policy's source of the same kind.
  [[nodiscard]] std::shared_ptr<const Table> table_for(const TableSource& source,
                                                       const TableSource& in_force) const;
};

/// The controller's settings, with this host's copy of their policy file, which may be another.
Settings with_local_policy_file(const LiveView& view);

/// The copy in the `publish_dir` that the controller's settings name, or else that file does.
Result<Published> find_published(const LiveView& view);

/// The plugin's balances, as far as the caller may see them.
struct FoundBalances {
  AllBalances ledgers;
  bool own_copy = false;  ///< under PrivateData: it has just what the caller may see
};
/// From StateSaveLocation, or failing that from `publish_dir`. It reads no state on the controller.
Result<FoundBalances> find_balances(const LiveView& view);

}  // namespace priority::inline analysis

// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "control/table_source.h"
#include "io/trace/trace_file.h"
#include "site/files/account_records.h"
#include "site/files/confs.h"
#include "site/files/site_folder.h"

namespace priority::site {

/// The files that describe a site and its past, as the user named them.
struct SiteFiles {
  std::string trace;  ///< a file, or a folder from `spolicy collect`
  TraceOptions reading;
  std::vector<std::string> confs;  ///< with none, the cluster's own slurm.conf
  std::vector<std::string> overrides;
  std::vector<std::string> shares;
};

/// Reads those files, each when it is asked for. A folder's slurm.conf stands for the cluster's,
/// and its accounts come before those of `shares`. An error starts with a path.
class SiteReader {
 public:
  static Result<SiteReader> open(const SiteFiles& files);

  /// What to call the trace.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] const SiteFolder::Facts& facts() const { return folder_.facts; }

  /// One for each of `confs`, or the cluster's own.
  [[nodiscard]] std::vector<NamedConf> confs() const;
  /// `conf` names the cluster, unless the options do.
  [[nodiscard]] Result<AccountRecords> accounts(const SlurmConf& conf) const;
  [[nodiscard]] Result<Trace> trace() const;
  /// The folder's copy serves the folder's own policy, and any other whose path leads nowhere.
  [[nodiscard]] Result<std::shared_ptr<const Table>> table(TableSource source,
                                                           const NamedConf& policy) const;

 private:
  SiteFiles files_;
  SiteFolder folder_;  // for a trace that is a file, it has only that
};

}  // namespace priority::site

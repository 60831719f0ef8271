// SPDX-License-Identifier: GPL-2.0-or-later
#include "site/files/site_reader.h"

#include <unistd.h>

#include "site/files/account_files.h"

namespace priority::site {

Result<SiteReader> SiteReader::open(const SiteFiles& files) {
  SiteReader reader;
  reader.files_ = files;
  reader.files_.reading.may_lack_cluster = !files.shares.empty();
  reader.folder_.trace = files.trace;
  if (!SiteFolder::is_folder(files.trace)) return reader;
  return SiteFolder::open(files.trace).map([&](SiteFolder folder) {
    reader.folder_ = std::move(folder);
    return reader;
  });
}

std::string SiteReader::name() const {
  return folder_.path.empty() ? last_part_of(files_.trace) : files_.trace;
}

std::vector<NamedConf> SiteReader::confs() const {
  const std::string own = folder_.conf.empty() ? find_slurm_conf().value_or("") : folder_.conf;
  return read_confs(own, files_.confs, files_.overrides);
}

Result<AccountRecords> SiteReader::accounts(const SlurmConf& conf) const {
  std::vector<std::string> paths = folder_.accounts;
  paths.insert(paths.end(), files_.shares.begin(), files_.shares.end());
  return read_account_files(
      paths, files_.reading.cluster.empty() ? conf.cluster_name : files_.reading.cluster);
}

Result<Trace> SiteReader::trace() const {
  return open_bytes(folder_.trace)
      .and_then([&](auto bytes) { return read_trace(std::move(bytes), files_.reading); })
      .map_error([&](const std::string& why) {
        return (folder_.trace == "-" ? name() : folder_.trace) + ": " + why;
      });
}

Result<std::shared_ptr<const Table>> SiteReader::table(TableSource source,
                                                       const NamedConf& policy) const {
  if (!folder_.path.empty() && (policy.is_own || access(source.path.c_str(), F_OK) != 0)) {
    source.path = folder_.copy_of(source.path).value_or(source.path);
  }
  return source.load();
}

}  // namespace priority::site

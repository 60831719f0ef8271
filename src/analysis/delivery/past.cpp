// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/delivery/past.h"

#include "control/table_source.h"
#include "io/conf/load_policy.h"
#include "site/files/account_files.h"
#include "site/files/confs.h"

namespace priority {
namespace {

// Of the policy, only where shares come from bears on the past.
Result<void> read_past_settings(const ReplayRequest& request, const site::SiteFolder& folder,
                                SitePast& past) {
  const std::string own = folder.conf.empty() ? find_slurm_conf().value_or("") : folder.conf;
  site::NamedConf named = std::move(site::read_confs(own, request.confs, request.overrides)[0]);
  past.conf = std::move(named.conf);
  const auto policy = compile_policy(past.conf);
  if (!policy) return failure(past.conf.errors.at(0).text());
  past.share_source = policy->parameters().shares;
  for (TableSource source : table_sources(*policy, named.table_folder, past.conf.has_database())) {
    if (source.slot != &Tables::users || past.conf.has_database()) continue;
    if (!folder.path.empty()) source.path = folder.copy_of(source.path).value_or(source.path);
    const auto table = source.load();
    if (!table) return failure(table.error());
    past.user_data = *table;
  }
  return {};
}

}  // namespace

Result<SitePast> load_past(const ReplayRequest& request) {
  site::SiteFolder folder;
  folder.trace = request.trace;
  if (site::SiteFolder::is_folder(request.trace)) {
    auto opened = site::SiteFolder::open(request.trace);
    if (!opened) return failure(opened.error());
    folder = std::move(*opened);
  }
  SitePast past;
  past.name = folder.path.empty() ? site::last_part_of(request.trace) : request.trace;
  past.facts = folder.facts;
  if (const auto read = read_past_settings(request, folder, past); !read) {
    if (!request.confs.empty() || !request.overrides.empty()) return failure(read.error());
    past.notes.push_back("the settings could not all be read: " + read.error());
  }

  TraceOptions reading = request.reading;
  reading.as_recorded = true;
  folder.accounts.insert(folder.accounts.end(), request.shares.begin(), request.shares.end());
  const auto records = site::read_account_files(
      folder.accounts, reading.cluster.empty() ? past.conf.cluster_name : reading.cluster);
  if (!records) return failure(records.error());
  past.accounting = records->build().accounting;

  auto trace = open_bytes(folder.trace).and_then([&](auto bytes) {
    return read_trace(std::move(bytes), reading);
  });
  if (!trace)
    return failure((folder.trace == "-" ? past.name : folder.trace) + ": " + trace.error());
  past.trace = std::move(*trace);
  return past;
}

}  // namespace priority

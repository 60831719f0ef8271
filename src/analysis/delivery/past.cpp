// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/delivery/past.h"

#include "io/conf/load_policy.h"

namespace priority::inline analysis {
namespace {

// Of the policy, only where shares come from bears on the past.
Result<void> read_past_settings(const site::SiteReader& reader, SitePast& past) {
  const site::NamedConf named = reader.confs()[0];
  past.conf = named.conf;
  const auto policy = compile_policy(past.conf);
  if (!policy) return failure(past.conf.errors.at(0).text());
  past.share_source = policy->parameters().shares;
  for (const TableSource& source :
       table_sources(*policy, named.table_folder, past.conf.has_database())) {
    if (source.need != Need::kUserTable || past.conf.has_database()) continue;
    const auto table = reader.table(source, named);
    if (!table) return failure(table.error());
    past.user_data = *table;
  }
  return {};
}

}  // namespace

Result<SitePast> load_past(const site::SiteFiles& given) {
  site::SiteFiles files = given;
  files.reading.as_recorded = true;
  const auto reader = site::SiteReader::open(files);
  if (!reader) return failure(reader.error());
  SitePast past;
  past.name = reader->name();
  past.facts = reader->facts();
  if (const auto read = read_past_settings(*reader, past); !read) {
    if (!files.confs.empty() || !files.overrides.empty()) return failure(read.error());
    past.notes.push_back("the settings could not all be read: " + read.error());
  }
  const auto records = reader->accounts(past.conf);
  if (!records) return failure(records.error());
  if (!records->remark.empty()) past.notes.push_back(records->remark);
  past.accounting = records->build().accounting;
  auto trace = reader->trace();
  if (!trace) return failure(trace.error());
  past.trace = std::move(*trace);
  return past;
}

}  // namespace priority::inline analysis

// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/conf/load_policy.h"

#include "io/file.h"
#include "io/table/reader.h"
#include "priority/text.h"

namespace priority {

std::shared_ptr<const Policy> compile_policy(SlurmConf& conf) {
  const auto policy = Policy::compile(conf.settings, conf.tres);
  if (policy) {
    const Policy& given = **policy;
    if (given.needs().any(Need::kLabels | Need::kPartitionTable | Need::kQosTable) ||
        !given.parameters().ledgers.empty() || given.reads(Variable::kUserRunningJobs) ||
        given.reads(Variable::kAccountRunningJobs) ||
        !given.columns(Need::kAccountTable).texts.empty() ||
        !given.columns(Need::kUserTable).texts.empty()) {
      conf.errors.push_back(conf.about("PriorityParameters", "spolicy cannot work this out yet"));
    }
  }
  if (policy) return conf.errors.empty() ? *policy : nullptr;
  for (const Problem& problem : policy.error()) {
    conf.errors.push_back(conf.about(problem.setting, problem.message));
  }
  return nullptr;
}

std::string table_path(const Policy& policy, bool of_users, const std::string& conf_folder) {
  const Parameters& parameters = policy.parameters();
  const std::string& path = of_users ? parameters.user_data : parameters.account_data;
  return path.empty() || path.starts_with('/') ? path : conf_folder + path;
}

Result<std::shared_ptr<const Table>> load_table(const std::string& path,
                                                std::vector<std::string> required, bool of_users) {
  if (path.empty()) return nullptr;
  const auto bytes = read_file(path, kMaxTableBytes);
  if (!bytes) return failure(bytes.error());
  if (of_users) required.emplace_back("shares");
  auto table = parse_table(*bytes, path, required);
  if (!table) return failure(table.error());
  if (of_users) required.pop_back();
  for (const std::string& column : required) {
    if (table->find_column(column)) continue;
    return failure(printable(path) + ": there is no column " + quote(column) +
                   suggestion(column, table->columns()));
  }
  return std::make_shared<const Table>(std::move(*table));
}

}  // namespace priority

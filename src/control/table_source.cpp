// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/table_source.h"

#include "io/file.h"
#include "io/table/reader.h"
#include "priority/text.h"

namespace priority {

std::vector<TableSource> table_sources(const Policy& policy, const std::string& conf_folder,
                                       bool with_database) {
  const auto path = [&](const std::string& given) {
    return given.empty() || given.starts_with('/') ? given : conf_folder + given;
  };
  // With slurmdbd the shares are sacctmgr's.
  std::vector<std::string> shares;
  if (!with_database) shares.emplace_back("shares");
  const Parameters& parameters = policy.parameters();
  return {{"account_data",
           path(parameters.account_data),
           policy.account_columns(),
           {},
           &Tables::accounts},
          {"user_data", path(parameters.user_data), policy.user_columns(), shares, &Tables::users}};
}

Result<Table> TableSource::parse(std::string_view bytes, std::string_view file_name) const {
  std::vector<std::string> used = read;
  used.insert(used.end(), optional.begin(), optional.end());
  return parse_table(bytes, file_name, used);
}

std::string TableSource::lacks(const Table& table, const std::string& column) const {
  return printable(path) + ": there is no column " + quote(column) +
         suggestion(column, table.columns());
}

Result<std::shared_ptr<const Table>> TableSource::load() const {
  if (path.empty()) return nullptr;
  auto table = read_file(path, kMaxTableBytes).and_then([&](const std::string& bytes) {
    return parse(bytes, path);
  });
  if (!table) return failure(table.error());
  for (const std::string& column : read) {
    if (!table->find_column(column)) return failure(lacks(*table, column));
  }
  return std::make_shared<const Table>(std::move(*table));
}

}  // namespace priority

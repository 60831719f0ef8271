// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/table_source.h"

#include <algorithm>

#include "io/file.h"
#include "io/policy_text.h"
#include "io/table/reader.h"
#include "priority/text.h"

namespace priority {

std::vector<TableSource> table_sources(const Policy& policy, const std::string& conf_folder,
                                       bool with_database) {
  std::vector<TableSource> sources;
  for (const TableKind& kind : kTableKinds) {
    const auto& [numbers, texts] = policy.columns(kind.need);
    TableSource& source =
        sources.emplace_back(TableSource{std::string(kind.key),
                                         policy_path(policy.parameters().*kind.path, conf_folder),
                                         numbers,
                                         {},
                                         kind.slot,
                                         texts});
    source.read.insert(source.read.end(), texts.begin(), texts.end());
    // With slurmdbd the shares are sacctmgr's.
    if (kind.need == Need::kUserTable && !with_database) source.optional.emplace_back("shares");
  }
  return sources;
}

Result<Table> TableSource::parse(std::string_view bytes, std::string_view file_name) const {
  std::vector<std::string> numbers = read;
  std::erase_if(numbers, [&](const std::string& column) {
    return std::find(texts.begin(), texts.end(), column) != texts.end();
  });
  numbers.insert(numbers.end(), optional.begin(), optional.end());
  return parse_table(bytes, file_name, numbers, texts, key.substr(0, key.find('_')));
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

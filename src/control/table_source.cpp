// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/table_source.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/file.h"
#include "io/policy_text.h"
#include "io/table/grants.h"
#include "io/table/reader.h"
#include "priority/text.h"

namespace priority::inline control {
namespace {

// A failed export may leave lines with no value below its header: `(0 rows)`, a rule of dashes,
// `ERROR: no such table`, or names alone.
bool has_rows(const Table& table) {
  return !table.grants().empty() ||
         std::ranges::any_of(table.names(), [&](const std::string& name) {
           return (table.columns().empty() && name.find(' ') == std::string::npos) ||
                  std::ranges::any_of(table.columns(), [&](const std::string& column) {
                    return !std::isnan(table.value(name, column)) ||
                           !table.text(name, column).empty();
                  });
         });
}

}  // namespace

bool may_be_emptied(const Table& table) { return !table.declared_empty() && !has_rows(table); }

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
                                         kind.need,
                                         texts});
    source.read.insert(source.read.end(), texts.begin(), texts.end());
    // With slurmdbd the shares are sacctmgr's.
    if (kind.need == Need::kUserTable && !with_database) source.optional.emplace_back("shares");
  }
  for (const LedgerRule& rule : policy.parameters().ledgers) {
    if (rule.grants.empty()) continue;
    sources.push_back({"ledger." + rule.name + ".grants",
                       policy_path(rule.grants, conf_folder),
                       {},
                       {},
                       Need::kGrants,
                       {},
                       rule.name});
  }
  return sources;
}

std::shared_ptr<const Table>& TableSource::in(Tables& tables) const {
  const auto* kind = std::ranges::find(kTableKinds, need, &TableKind::need);
  return kind != kTableKinds.end() ? tables.*kind->slot : tables.grants[ledger];
}

Result<Table> TableSource::parse(std::string_view bytes, std::string_view file_name) const {
  if (!ledger.empty()) return parse_grants(bytes, file_name);
  std::vector<std::string> numbers = read;
  std::erase_if(numbers, [&](const std::string& column) {
    return std::find(texts.begin(), texts.end(), column) != texts.end();
  });
  numbers.insert(numbers.end(), optional.begin(), optional.end());
  return parse_table(bytes, file_name, numbers, texts, key.substr(0, key.find('_')));
}

std::string TableSource::lacks(const Table& table, const std::string& column) const {
  std::vector<std::string> spellable;
  std::vector<std::string> others;
  for (const std::string& name : table.columns()) {
    const bool plain =
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
    (plain ? spellable : others).push_back(name);
  }
  std::string hint = suggestion(column, spellable);
  if (hint.empty() && !others.empty()) {
    hint = fmt::format("; no formula can spell the header {}, so rename it if you mean that one",
                       quote(nearest(column, others).value_or(others[0])));
  }
  return printable(path) + ": there is no column " + quote(column) + hint;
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

Result<std::shared_ptr<const Table>> TableSource::load_as_plugin(
    const std::string& state_folder) const {
  auto table = load();
  if (!table || !*table) return table;
  const auto whole = read_file(path, kMaxTableBytes).and_then([&](const std::string& bytes) {
    return check_not_cut(bytes, copy_in(state_folder));
  });
  if (!whole) return failure(whole.error());
  if (!may_be_emptied(**table)) return table;
  return check_not_emptied(**table, last_good(state_folder).get()).map([&] { return *table; });
}

std::string TableSource::copy_in(const std::string& state_folder) const {
  return state_folder + "/priority_custom_" + key;
}

std::shared_ptr<const Table> TableSource::last_good(const std::string& state_folder) const {
  const std::string copy = copy_in(state_folder);
  auto table = read_file(copy, kMaxTableBytes).and_then([&](const std::string& bytes) {
    return parse(bytes, copy);
  });
  return table ? std::make_shared<const Table>(std::move(*table)) : nullptr;
}

// Many files are saved with no last line end, so that alone shows nothing.
Result<void> TableSource::check_not_cut(std::string_view bytes, const std::string& copy) const {
  if (bytes.empty() || bytes.ends_with('\n')) return {};
  const std::string earlier = read_file(copy, kMaxTableBytes).value_or("");
  if (!earlier.ends_with('\n')) return {};
  const auto separators = [](std::string_view line) {
    return std::ranges::count_if(
        line, [](char c) { return c == ',' || c == ';' || c == '|' || c == '\t'; });
  };
  const std::size_t last = bytes.rfind('\n');
  if (last == std::string_view::npos) return {};
  const std::string_view above =
      bytes.substr(0, last).substr(bytes.substr(0, last).rfind('\n') + 1);
  const bool is_start =
      earlier.starts_with(bytes) && earlier[bytes.size()] != '\n' && earlier[bytes.size()] != '\r';
  const std::string_view row = trim(bytes.substr(last));
  if (row.empty() || row.starts_with('#') || (!is_start && separators(row) >= separators(above)))
    return {};
  return failure(printable(path) +
                 ": it seems to be cut off in its last row; if it is whole, end that line");
}

Result<void> TableSource::check_not_emptied(const Table& table, const Table* earlier) const {
  if (earlier == nullptr || !has_rows(*earlier) || !may_be_emptied(table)) return {};
  return failure(printable(path) +
                 ": it had rows and now has none; if that is meant, add the line '# empty'");
}

}  // namespace priority::inline control

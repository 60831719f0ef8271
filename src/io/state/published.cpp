// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/state/published.h"

#include <algorithm>
#include <bit>

#include "io/file.h"
#include "io/format.h"
#include "io/state/state_encoder.h"
#include "io/state/state_folder.h"
#include "priority/policy_file.h"
#include "priority/text.h"

namespace priority::inline io {
namespace {

constexpr std::string_view kCopyHeaderTag = "imprint";
constexpr std::size_t kLargestPublished = std::size_t{1} << 30U;

std::string tables_preamble() { return state::preamble("PRIOTABL", 1); }

void copy_header_layout(auto& io, auto& copy_header) {
  state::fields(io, copy_header.cluster, copy_header.rejection, copy_header.withheld.people,
                copy_header.withheld.partitions);
}

// The books that anybody may see, with no history.
Books public_part(const Books& books, bool shows_main, Withheld withheld) {
  BooksState shown;
  shown.lead = books.lead();
  shown.books[{}] = shows_main ? Book(books.main().state()) : Book(books.time(), {}, {});
  if (shows_main) shown.ledgers[0] = books.ledgers()[0];
  for (const Ledger& ledger : books.ledgers()) {
    const bool by_partition = std::ranges::any_of(books.books(), [&](const auto& each) {
      return each.first.ledger == ledger.name && !each.first.partition.empty();
    });
    if (!ledger.is_named() || withheld.people || ledger.dropped != 0 ||
        (withheld.partitions && by_partition)) {
      continue;
    }
    shown.ledgers.emplace_back(ledger).unpriced_job = 0;
    for (const auto& [name, book] : books.books()) {
      if (name.ledger == ledger.name) shown.books[name] = Book(book.state());
    }
  }
  return Books(std::move(shown));
}

// Its columns, each a name and whether it is text; then its rows, each a name and its cells.
void write_table(state::Writer& out, const Table& table, const Policy::Columns& read) {
  std::vector<std::pair<std::string, bool>> columns;
  for (const bool as_text : {false, true}) {
    for (const std::string& column : as_text ? read.texts : read.numbers) {
      if (table.find_column(column)) columns.emplace_back(column, as_text);
    }
  }
  out.list(columns, [&](const auto& column) { state::fields(out, column.first, column.second); });
  out.list(table.names(), [&](const std::string& row) {
    out.field(row);
    for (const auto& [column, as_text] : columns) {
      as_text ? out.field(table.text(row, column))
              : out.field(std::bit_cast<std::uint64_t>(table.value(row, column)));
    }
  });
}

Table read_published_table(state::Reader& in) {
  std::vector<std::string> names;
  std::vector<bool> as_text;
  in.list(names, [&](std::string& name) {
    bool text = false;
    state::fields(in, name, text);
    as_text.push_back(text);
  });
  Table table(names);
  std::vector<double> values(names.size());
  std::vector<std::string_view> texts(names.size());
  for (std::size_t rows = in.count(); rows > 0; --rows) {
    std::string_view row;
    in.field(row);
    for (std::size_t i = 0; i < names.size(); ++i) {
      auto bits = std::bit_cast<std::uint64_t>(kMissing);
      as_text[i] ? in.field(texts[i]) : in.field(bits);
      values[i] = std::bit_cast<double>(bits);
    }
    state::require(table.add(row, values), "a row is repeated");
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (as_text[i]) table.add_text(i, texts[i]);
    }
  }
  return table;
}

// What ties the tables to the policy whose columns they hold.
std::string policy_bytes(const std::string& parameters, const std::optional<std::string>& text) {
  return parameters + "\n" + without_comments(text.value_or(""));
}

void read_published_tables(std::string_view bytes, Published& published) {
  const StateHeader& header = published.state.header;
  for (const auto& section : state::only_record(bytes, tables_preamble()).sections) {
    if (section.tag == "policy") {
      state::require(section.body == policy_bytes(header.parameters, header.policy_text),
                     "it is another policy's");
    }
    for (const TableKind& kind : kTableKinds) {
      if (section.tag != kind.key) continue;
      state::read_all(section.body, [&](state::Reader& in) {
        published.tables.*kind.slot = std::make_shared<Table>(read_published_table(in));
      });
    }
  }
}

}  // namespace

std::string encode_published_state(StateHeader header, const CopyHeader& copy_header,
                                   const Books& books) {
  const bool shows_main = !header.with_database && !copy_header.withheld.people;
  if (!shows_main) header.users.clear();
  if (header.policy_text) header.policy_text = without_comments(*header.policy_text);
  UsageState shown{public_part(books, shows_main, copy_header.withheld), {}, {}, {}};
  const state::Section section{
      std::string(kCopyHeaderTag), "", false,
      state::written([&](state::Writer& out) { copy_header_layout(out, copy_header); })};
  return StateEncoder().encode(header, shown, {section}).bytes;
}

std::string encode_published_tables(const Policy& policy, const Tables& tables, bool with_database,
                                    Withheld withheld) {
  std::string bytes = tables_preamble();
  state::RecordWriter record(bytes, 0);
  const Settings& settings = policy.settings();
  record.add({"policy", "", false, policy_bytes(settings.parameters, settings.policy_text)});
  for (const TableKind& kind : kTableKinds) {
    const bool hidden = kind.need == Need::kPartitionTable
                            ? withheld.partitions
                            : withheld.people && kind.need != Need::kQosTable;
    const auto& table = tables.*kind.slot;
    if (hidden || !table) continue;
    Policy::Columns read = policy.columns(kind.need);
    if (kind.need == Need::kUserTable && !with_database &&
        std::count(read.numbers.begin(), read.numbers.end(), "shares") == 0) {
      read.numbers.emplace_back("shares");
    }
    record.add(kind.key, "", false, [&](state::Writer& out) { write_table(out, *table, read); });
  }
  record.finish();
  return bytes;
}

Result<Published> read_published(const std::string& folder, Time now) {
  std::string path = path_in(folder, kPublishedStateName);
  const auto about = [&](const std::string& cause) { return failure(printable(path) + cause); };
  auto bytes = read_file(path, kLargestPublished);
  if (!bytes) return failure(bytes.error());
  auto saved = decode_state(*bytes);
  if (!saved) return about(": " + saved.error().message);
  if (is_out_of_date(*saved, now)) {
    return about(" is out of date: it is from " + format_time(saved->time()));
  }
  Published published{{}, std::move(*saved), {}};
  try {
    for (const state::Section& section : published.state.sections) {
      if (section.tag != kCopyHeaderTag) continue;
      state::read_all(section.body,
                      [&](state::Reader& in) { copy_header_layout(in, published.copy_header); });
    }
    path = path_in(folder, kPublishedTablesName);
    bytes = read_file(path, kLargestPublished);
    if (!bytes) return failure(bytes.error());
    read_published_tables(*bytes, published);
  } catch (const state::Damage& damage) {
    return about(std::string(": ") + damage.what);
  }
  return published;
}

}  // namespace priority::inline io

// SPDX-License-Identifier: GPL-2.0-or-later
#include "site/files/sacctmgr_dump.h"

#include <fmt/format.h>

#include <set>
#include <utility>

#include "priority/text.h"

namespace priority::site {
namespace {

// `Account - 'name':Key='value':Key=value`
struct DumpLine {
  std::string kind;
  std::string name;
  RecordValues values;

  [[nodiscard]] std::string text(const std::string& key) const {
    const auto found = values.find(key);
    return found == values.end() ? "" : found->second;
  }
};

// Cuts at each colon outside quotes. A quote closes only at the end of a value, since descriptions
// hold apostrophes.
std::vector<std::string> dump_pieces(std::string_view text) {
  std::vector<std::string> pieces(1);
  char open = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (open == 0 && (c == '\'' || c == '"')) {
      open = c;
    } else if (open != 0 && c == open &&
               (i + 1 == text.size() || trim(text.substr(i + 1, 8)).starts_with(':'))) {
      open = 0;
    } else if (open == 0 && c == ':') {
      pieces.emplace_back();
    } else {
      pieces.back() += c;
    }
  }
  return pieces;
}

DumpLine parse_dump_line(std::string_view text) {
  const auto dash = text.find('-');
  if (dash == std::string_view::npos) return {};
  const auto pieces = dump_pieces(text.substr(dash + 1));
  DumpLine line{lower(trim(text.substr(0, dash))), std::string(trim(pieces[0])), {}};
  for (const std::string_view piece : std::span(pieces).subspan(1)) {
    const auto equals = piece.find('=');
    if (equals == std::string_view::npos) continue;
    line.values[record_key(piece.substr(0, equals))] = trim(piece.substr(equals + 1));
  }
  return line;
}

class DumpReader {
 public:
  explicit DumpReader(AccountRecords& records) : records_(records) {
    records.associations.push_back({"root", "", "", "", {}});
  }

  Result<void> read(const DumpLine& line) {
    if (line.name.empty()) {
      return failure(
          "it is not a line of `sacctmgr dump`, nor the header of `sacctmgr -P show qos`, "
          "`sacctmgr -P show assoc` or `sshare -aP`");
    }
    if (line.kind == "parent") {
      const auto found = accounts_.find(lower(line.name));
      if (found == accounts_.end()) {
        return failure("the parent " + quote(line.name) + " is not an account above this line");
      }
      parent_ = found->second;
      return {};
    }
    if (auto added = add(line); !added) return added;
    return AccountRecords::check(line.values);
  }

  [[nodiscard]] bool empty() const { return !has_qos_ && users_.empty() && accounts_.size() == 1; }

 private:
  Result<void> add(const DumpLine& line) {
    bool fresh = true;
    if (line.kind == "qos") {
      has_qos_ = true;
      records_.qos.push_back({line.name, line.values});
    } else if (line.kind == "cluster" || line.kind == "machine") {
      if (std::exchange(has_cluster_, true)) return failure("a dump holds one cluster only");
      records_.associations.push_back({"root", "", "", "", line.values});
    } else if (line.kind == "user") {
      const std::string partition = line.text("partition");
      fresh = users_.insert(lower(parent_ + '\n' + line.name + '\n' + partition)).second;
      records_.associations.push_back({parent_, line.name, partition, "", line.values});
    } else if (line.kind == "account" && equals_ignoring_case(line.name, "root")) {
      records_.associations.push_back({"root", "", "", "", line.values});
    } else if (line.kind == "account" || line.kind == "project") {
      fresh = accounts_.emplace(lower(line.name), line.name).second;
      records_.associations.push_back({line.name, "", "", parent_, line.values});
    } else {
      return failure(quote(line.kind) + " is not Cluster, Parent, Account, User or QOS");
    }
    if (!fresh) return failure(fmt::format("the {} {} comes twice", line.kind, quote(line.name)));
    return {};
  }

  AccountRecords& records_;
  std::map<std::string, std::string> accounts_{{"root", "root"}};  // as first spelt
  std::set<std::string> users_;
  std::string parent_ = "root";
  bool has_cluster_ = false;
  bool has_qos_ = false;
};

}  // namespace

Result<void> read_dump_lines(std::optional<std::string_view> line, LineReader& lines,
                             AccountRecords& records) {
  DumpReader reader(records);
  for (; line; line = lines.next()) {
    const std::string_view text = trim(*line);
    if (text.empty() || text.starts_with('#')) continue;
    if (const auto read = reader.read(parse_dump_line(text)); !read) {
      return failure(fmt::format("line {}: {}", lines.number(), read.error()));
    }
  }
  if (!lines.error().empty()) return failure(lines.error());
  if (reader.empty()) {
    return failure("it names no account or user; write it with `sacctmgr dump CLUSTER file=FILE`");
  }
  return {};
}

Result<Accounting> read_sacctmgr_dump(ByteSource source) {
  LineReader lines(std::move(source));
  AccountRecords records;
  return read_dump_lines(lines.next(), lines, records).map([&] {
    return records.build().accounting;
  });
}

}  // namespace priority::site

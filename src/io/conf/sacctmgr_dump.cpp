// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/conf/sacctmgr_dump.h"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "priority/text.h"

namespace priority {
namespace {

constexpr double kSharesOfParent = 0x7fffffff;

// `Account - 'name':Key='value':Key=value`
struct DumpLine {
  std::string kind;
  std::string name;
  std::map<std::string, std::string> values;

  [[nodiscard]] std::string text(const std::string& key) const {
    const auto found = values.find(key);
    return found == values.end() ? "" : found->second;
  }

  [[nodiscard]] Result<double> number(const std::string& key, double fallback) const {
    const std::string value = text(key);
    if (value.empty() || value == "-1") return fallback;
    const double parsed = parse_number(value).value_or(-1);
    if (parsed < 0 || parsed > 0xffffffff) {
      return failure(fmt::format("{} {} is not a number from 0 to 4294967295", key, quote(value)));
    }
    return parsed;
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
    std::string key = lower(trim(piece.substr(0, equals)));
    line.values[key == "shares" || key == "share" ? "fairshare" : key] =
        trim(piece.substr(equals + 1));
  }
  return line;
}

class DumpReader {
 public:
  DumpReader() { result.associations.push_back({1, kNoParent, "root", "", ""}); }

  Result<void> read(const DumpLine& line) {
    if (line.name.empty()) return failure("it is not a line of `sacctmgr dump`");
    if (line.kind == "qos") return read_qos(line);
    if (line.kind == "cluster" || line.kind == "machine") {
      if (std::exchange(has_cluster_, true)) return failure("a dump holds one cluster only");
      return read_settings(line, result.associations[0]);
    }
    if (line.kind == "parent") {
      const auto found = accounts_.find(lower(line.name));
      if (found == accounts_.end()) {
        return failure("the parent " + quote(line.name) + " is not an account above this line");
      }
      parent_ = found->second;
      return {};
    }
    const bool is_user = line.kind == "user";
    if (!is_user && line.kind != "account" && line.kind != "project") {
      return failure(quote(line.kind) + " is not Cluster, Parent, Account, User or QOS");
    }
    const Association& parent = result.associations[parent_];
    Association added;
    added.id = static_cast<std::uint32_t>(result.associations.size() + 1);
    added.parent = parent.id;
    added.account = is_user ? parent.account : line.name;
    added.priority = parent.priority;
    if (is_user) {
      added.user = line.name;
      added.partition = line.text("partition");
      if (const std::string account = line.text("defaultaccount"); !account.empty()) {
        result.default_accounts[lower(line.name)] = lower(account);
      }
    }
    const bool fresh =
        is_user ? users_.emplace(parent_, lower(added.user + '\n' + added.partition)).second
                : accounts_.emplace(lower(line.name), added.id - 1).second;
    if (!fresh) return failure(fmt::format("the {} {} comes twice", line.kind, quote(line.name)));
    return read_settings(line, result.associations.emplace_back(std::move(added)));
  }

  Accounting result;

 private:
  static Result<void> read_settings(const DumpLine& line, Association& association) {
    const auto shares = equals_ignoring_case(line.text("fairshare"), "parent")
                            ? kSharesOfParent
                            : line.number("fairshare", 1);
    const auto priority = line.number("priority", association.priority);
    if (!shares || !priority) return failure(shares ? priority.error() : shares.error());
    association.use_parent = *shares == kSharesOfParent && association.parent != kNoParent;
    association.shares = *shares == kSharesOfParent ? 1 : *shares;
    association.priority = static_cast<std::uint32_t>(*priority);
    return {};
  }

  Result<void> read_qos(const DumpLine& line) {
    const auto priority = line.number("priority", 0);
    const auto factor = line.number("usagefactor", 1);
    if (!priority || !factor) return failure(priority ? factor.error() : priority.error());
    result.qos.push_back({static_cast<std::uint32_t>(result.qos.size() + 1), line.name,
                          static_cast<std::uint32_t>(*priority), *factor});
    return {};
  }

  std::map<std::string, std::size_t> accounts_{{"root", 0}};
  std::set<std::pair<std::size_t, std::string>> users_;
  std::size_t parent_ = 0;
  bool has_cluster_ = false;
};

}  // namespace

Result<Accounting> read_sacctmgr_dump(ByteSource source) {
  LineReader lines(std::move(source));
  DumpReader reader;
  while (const auto line = lines.next()) {
    const std::string_view text = trim(*line);
    if (text.empty() || text.starts_with('#')) continue;
    if (const auto read = reader.read(parse_dump_line(text)); !read) {
      return failure(fmt::format("line {}: {}", lines.number(), read.error()));
    }
  }
  if (!lines.error().empty()) return failure(lines.error());
  if (reader.result.associations.size() == 1 && reader.result.qos.empty()) {
    return failure("it names no account or user; write it with `sacctmgr dump CLUSTER file=FILE`");
  }
  return std::move(reader.result);
}

}  // namespace priority

// SPDX-License-Identifier: GPL-2.0-or-later
#include "site/files/account_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "io/csv_rows.h"
#include "priority/text.h"
#include "site/files/sacctmgr_dump.h"

namespace priority::site {
namespace {

std::vector<std::string> listing_cells(std::string_view line, char delimiter) {
  std::vector<std::string> cells;
  read_csv_rows(line, delimiter, [&](const CsvRow& row) {
    cells.assign(row.cells.begin(), row.cells.end());
    return false;
  });
  return cells;
}

// A listing of sacctmgr or sshare, perhaps as a spreadsheet saved it.
class AccountListing {
 public:
  // Nothing if `header` is not one.
  static std::optional<AccountListing> from_header(std::string_view header) {
    for (const char delimiter : {'|', '\t', ';', ','}) {
      AccountListing listing;
      listing.delimiter_ = delimiter;
      const auto cells = listing_cells(header, delimiter);
      for (const std::string& cell : cells) listing.keys_.push_back(record_key(cell));
      // sshare's FairShare is the factor, not the shares.
      for (std::size_t i = 0; i < cells.size(); ++i) {
        if (cells[i] == "FairShare" ||
            (equals_ignoring_case(cells[i], "FairShare") && listing.has("normshares"))) {
          listing.keys_[i].clear();
        }
      }
      if (listing.has("jobid")) break;
      if (listing.has("account") || listing.has("name")) return listing;
    }
    return std::nullopt;
  }

  Result<void> add(std::string_view line) {
    const auto cells = listing_cells(line, delimiter_);
    // A spreadsheet's row of sums. Slurm's own names are in lower case.
    if (cells.empty() || cells[0] == "Total") return {};
    if (cells.size() > keys_.size()) return failure("it has more values than the header has names");
    RecordValues values;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (!cells[i].empty()) values[keys_[i]] = cells[i];
    }
    const auto take = [&](const char* key) {
      const auto node = values.extract(key);
      return node ? node.mapped() : "";
    };
    const std::string name = take(has("account") ? "account" : "name");
    if (name.empty()) return failure("it names no account or QOS");
    if (auto checked = AccountRecords::check(values); !checked) return checked;
    if (!has("account")) {
      by_cluster_[""].qos.push_back({name, values});
      return {};
    }
    AccountRecords::OfAssociation record{
        name, take("user"), take("partition"), take("parname"), {}};
    if (record.user.empty()) follow_indentation(line, record);
    AccountRecords& records = by_cluster_[lower(take("cluster"))];
    record.values = std::move(values);
    add_up_usage(record, records);
    records.associations.push_back(std::move(record));
    return {};
  }

  Result<AccountRecords> of_cluster(std::string_view cluster) && {
    if (by_cluster_.empty()) return failure("it has a header and nothing else");
    if (by_cluster_.size() == 1) return std::move(by_cluster_.begin()->second);
    const auto found = by_cluster_.find(lower(cluster));
    if (found != by_cluster_.end()) return std::move(found->second);
    return failure(fmt::format("it covers {} clusters, such as {}; choose one with --cluster",
                               by_cluster_.size(), quote(by_cluster_.rbegin()->first)));
  }

 private:
  [[nodiscard]] bool has(std::string_view key) const {
    return std::find(keys_.begin(), keys_.end(), key) != keys_.end();
  }

  // sshare, and sacctmgr's `tree`, indent each account by its depth.
  void follow_indentation(std::string_view line, AccountRecords::OfAssociation& record) {
    for (std::size_t at = 0; keys_[at] != "account"; ++at) {
      line.remove_prefix(line.find(delimiter_) + 1);
    }
    const std::size_t depth = line.substr(line.starts_with('"') ? 1 : 0).find_first_not_of(' ');
    while (!above_.empty() && above_.back().first >= depth) above_.pop_back();
    if (record.parent.empty() && !above_.empty()) record.parent = above_.back().second;
    above_.emplace_back(depth, record.account);
  }

  // Without -m, sshare gives a user's row for each partition and does not say which.
  static void add_up_usage(AccountRecords::OfAssociation& record, const AccountRecords& records) {
    if (records.associations.empty() || !record.values.contains("rawusage")) return;
    const auto& last = records.associations.back();
    if (last.account != record.account || last.user != record.user ||
        last.partition != record.partition || !last.values.contains("rawusage")) {
      return;
    }
    std::string& usage = record.values["rawusage"];
    usage = fmt::format("{}", parse_number(usage).value_or(0) +
                                  parse_number(last.values.at("rawusage")).value_or(0));
  }

  char delimiter_ = '|';
  std::vector<std::string> keys_;
  std::vector<std::pair<std::size_t, std::string>> above_;
  std::map<std::string, AccountRecords> by_cluster_;
};

bool is_aligned_header(std::string_view line) {
  const auto words = split(line, ' ');
  return words.size() > 1 && words[1][0] != '-' &&
         (words[0] == "Name" || words[0] == "Account" || words[0] == "Cluster");
}

// Where no file gives any account a parent, one with no users shows that there is a tree to miss.
// Otherwise there may be none, which gets a remark.
Result<void> check_for_lost_tree(const std::string& path, AccountRecords& records) {
  std::set<std::string> accounts;
  std::set<std::string> with_users;
  for (const auto& each : records.associations) {
    if (!each.parent.empty()) return {};
    if (equals_ignoring_case(each.account, "root")) continue;
    (each.user.empty() ? accounts : with_users).insert(lower(each.account));
  }
  const auto explain = [&](const std::string& outcome) {
    return fmt::format(
        "{}: it has no ParentName column, so {}; add ParentName to sacctmgr's format=, or use "
        "`sacctmgr dump`",
        path, outcome);
  };
  for (const std::string& account : accounts) {
    if (with_users.empty() || with_users.contains(account)) continue;
    return failure(explain(fmt::format(
        "no tree, and the account {} has no users, so others may be under it", quote(account))));
  }
  if (accounts.size() > 1) records.remark = explain("every account is taken to be under root");
  return {};
}

}  // namespace

Result<void> read_account_file(ByteSource source, std::string_view cluster,
                               AccountRecords& records) {
  LineReader lines(std::move(source));
  auto line = lines.next();
  while (line && (trim(*line).empty() || trim(*line).starts_with('#'))) line = lines.next();
  auto listing = line ? AccountListing::from_header(*line) : std::nullopt;
  if (!listing && line && is_aligned_header(*line)) {
    return failure("its columns are aligned, which cuts values short; write it again with -P");
  }
  if (!listing) return read_dump_lines(line, lines, records);
  while ((line = lines.next())) {
    if (const auto added = listing->add(*line); !added) {
      return failure(fmt::format("line {}: {}", lines.number(), added.error()));
    }
  }
  if (!lines.error().empty()) return failure(lines.error());
  return std::move(*listing).of_cluster(cluster).map([&](const AccountRecords& read) {
    records.qos.insert(records.qos.end(), read.qos.begin(), read.qos.end());
    records.associations.insert(records.associations.end(), read.associations.begin(),
                                read.associations.end());
  });
}

Result<AccountRecords> read_account_files(const std::vector<std::string>& paths,
                                          std::string_view cluster) {
  AccountRecords records;
  std::string listed;
  for (const std::string& path : paths) {
    const auto read = open_bytes(path).and_then(
        [&](auto bytes) { return read_account_file(std::move(bytes), cluster, records); });
    if (!read) return failure(path + ": " + read.error());
    if (listed.empty() && !records.associations.empty()) listed = path;
  }
  return check_for_lost_tree(listed, records).map([&] { return std::move(records); });
}

}  // namespace priority::site

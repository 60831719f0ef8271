// SPDX-License-Identifier: GPL-2.0-or-later
#include "site/files/account_records.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "io/table/cell.h"
#include "priority/text.h"

namespace priority::site {
namespace {

constexpr double kSharesOfParent = 0x7fffffff;

Result<double> record_shares(const RecordValues& values) {
  const auto found = values.find("fairshare");
  if (found != values.end() && equals_ignoring_case(found->second, "parent")) {
    return kSharesOfParent;
  }
  return record_number(values, "fairshare", 1);
}

void merge_values(const RecordValues& from, RecordValues& into) {
  for (const auto& [key, value] : from) into[key] = value;
}

class AssociationBuilder {
 public:
  AssociationBuilder(const AccountRecords& records, Site& result) : result_(result) {
    if (records.associations.empty()) return;
    position_of({"root", "", "", "", {}});
    for (const Record& record : records.associations) merge(record);
    ids_.resize(merged_.size());
    for (std::size_t at = 0; at < merged_.size(); ++at) add_with_ancestors(at);
  }

 private:
  using Record = AccountRecords::OfAssociation;

  std::size_t position_of(const Record& record) {
    const auto [found, added] = positions_.try_emplace(
        {lower(record.account), lower(record.user), lower(record.partition)}, merged_.size());
    if (added) {
      merged_.push_back({record.account, record.user, record.partition, "", {}});
      parents_.push_back(0);
    }
    return found->second;
  }

  void merge(const Record& record) {
    const std::string& above = record.user.empty() ? record.parent : record.account;
    const std::size_t parent = above.empty() ? 0 : position_of({above, "", "", "", {}});
    const std::size_t at = position_of(record);
    if (!above.empty()) parents_[at] = parent;
    merge_values(record.values, merged_[at].values);
  }

  // Parents get their ids first. A circle is cut by putting its top under the root.
  void add_with_ancestors(std::size_t at) {
    std::vector<std::size_t> chain;
    for (; ids_[at] == 0; at = parents_[at]) {
      ids_[at] = kNoIndex;
      chain.push_back(at);
    }
    std::uint32_t parent = ids_[at] != kNoIndex ? ids_[at] : (at == 0 ? kNoParent : 1);
    for (auto each = chain.rbegin(); each != chain.rend(); ++each) {
      parent = ids_[*each] = add(merged_[*each], parent);
    }
  }

  std::uint32_t add(const Record& record, std::uint32_t parent) {
    auto& all = result_.accounting.associations;
    const double shares = record_shares(record.values).value_or(1);
    const double inherited = parent == kNoParent ? 0 : all[parent - 1].priority;
    const auto id = static_cast<std::uint32_t>(all.size() + 1);
    result_.add_association(
        {id, parent, record.account, record.user, record.partition,
         shares == kSharesOfParent ? 1 : shares, shares == kSharesOfParent && parent != kNoParent,
         static_cast<std::uint32_t>(
             record_number(record.values, "priority", inherited).value_or(0))},
        parse_rules(record.values, result_.tres).value_or(AccountRules{}));
    if (record.user.empty()) return id;
    if (const auto usual = record.values.find("defacct"); usual != record.values.end()) {
      result_.accounting.default_accounts[lower(record.user)] = lower(usual->second);
    }
    if (const auto usage = record.values.find("rawusage"); usage != record.values.end()) {
      result_.sshare_usage.resize(merged_.size());
      result_.sshare_usage[id - 1] = parse_number(usage->second).value_or(0);
    }
    return id;
  }

  Site& result_;
  std::map<std::tuple<std::string, std::string, std::string>, std::size_t> positions_;
  std::vector<Record> merged_;
  std::vector<std::size_t> parents_;
  std::vector<std::uint32_t> ids_;
};

}  // namespace

Result<void> AccountRecords::check(const RecordValues& values) {
  // Slurm writes these whole, so a spreadsheet has grouped the digits of 9.000.
  for (const char* key : {"fairshare", "priority", "rawusage"}) {
    const auto found = values.find(key);
    if (found == values.end()) continue;
    const auto [with_point, with_comma] = read_numeral(found->second);
    if (with_point && with_comma && with_point != with_comma) {
      return failure(
          fmt::format("{} {} is ambiguous; write it with no separator", key, quote(found->second)));
    }
  }
  for (const auto& number : {record_shares(values), record_number(values, "priority", 0),
                             record_number(values, "usagefactor", 1)}) {
    if (!number) return failure(number.error());
  }
  if (const auto usage = values.find("rawusage");
      usage != values.end() && parse_number(usage->second).value_or(-1) < 0) {
    return failure("RawUsage " + quote(usage->second) + " is not a number");
  }
  TresNames tres = default_tres();
  const auto rules = parse_rules(values, tres);
  return rules ? Result<void>() : failure(rules.error());
}

Site AccountRecords::build() const {
  Site result;
  const AssociationBuilder builder(*this, result);
  result.accounting.lacks_shares = std::ranges::none_of(
      associations, [](const OfAssociation& each) { return each.values.contains("fairshare"); });
  std::vector<OfQos> merged;
  std::map<std::string, std::size_t> positions;
  for (const OfQos& record : qos) {
    const auto [found, added] = positions.try_emplace(lower(record.name), merged.size());
    if (added) merged.push_back({record.name, {}});
    merge_values(record.values, merged[found->second].values);
  }
  for (const auto& [name, values] : merged) {
    result.cluster.qos.push_back(
        {static_cast<std::uint32_t>(result.qos_rules.size() + 1), name,
         static_cast<std::uint32_t>(record_number(values, "priority", 0).value_or(0)),
         record_number(values, "usagefactor", 1).value_or(1)});
    result.qos_rules.push_back(parse_rules(values, result.tres).value_or(AccountRules{}));
  }
  return result;
}

}  // namespace priority::site

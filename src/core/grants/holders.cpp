// SPDX-License-Identifier: GPL-2.0-or-later
#include "core/grants/holders.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "priority/text.h"

namespace priority {
namespace {

// Of a row that renews, the periods that end before `first` matter only for the last of them.
void add_periods(const Grant& row, Day first, Day last, std::vector<GrantPeriod>& periods) {
  const double granted = row.hours * kSecondsInHour;
  if (row.months == 0) return periods.push_back({row.name, row.start, row.end, granted});
  constexpr Day kLongestMonth = 31;
  const Day needed = std::min(first, row.end);
  int months = static_cast<int>(std::max<Day>(needed - row.start, 0) / kLongestMonth);
  months -= months % row.months;
  for (Day start = months_after(row.start, months); start <= row.end;) {
    const Day next = months_after(row.start, months += row.months);
    if (next > needed) periods.push_back({row.name, start, std::min(next - 1, row.end), granted});
    if (start > last) return;
    start = next;
  }
}

}  // namespace

std::string holder_key(const std::string& account, const std::string& user) {
  return lower((account.empty() ? "root" : account) + '\n' + user);
}

GrantHolders::GrantHolders(std::span<const Grant> rows, const Tree& tree, Day first, Day last)
    : tree_(tree) {
  std::map<std::string, GrantBalance> found;
  for (const Grant& row : rows) {
    const auto [entry, added] = found.try_emplace(holder_key(row.account, row.user));
    GrantBalance& balance = entry->second;
    if (added) balance = {lower(row.account), row.user};
    balance.last_day = std::max(balance.last_day, row.end);
    add_periods(row, first, last, balance.grants);
  }
  for (auto& [key, balance] : found) {
    std::ranges::sort(balance.grants, {}, [](const GrantPeriod& each) {
      return std::tie(each.end, each.start, each.name, each.granted);
    });
    by_name_[key] = static_cast<std::uint32_t>(balances_.size());
    balances_.push_back(std::move(balance));
  }
  for (std::uint32_t at = 0; at < tree.size(); ++at) {
    if (!tree.node(at).is_user()) accounts_[lower(tree[at].account)] = at;
    add_source(at, tree[at].user);
  }
}

void GrantHolders::add_source(std::uint32_t position, const std::string& user,
                              std::span<const std::string> gone_accounts) {
  const auto link = [&](const std::string& account, const std::string& member) {
    const auto found = by_name_.find(holder_key(account, member));
    if (found != by_name_.end()) links_.push_back(found->second);
  };
  const auto first_link = static_cast<std::uint32_t>(links_.size());
  const auto link_both = [&](const std::string& account) {
    if (!user.empty()) link(account, user);
    link(account, "");
  };
  std::ranges::for_each(gone_accounts, link_both);
  for (auto at = tree_.account_of(position); at != kNoIndex; at = tree_.node(at).parent) {
    link_both(tree_[at].account);
  }
  sources_.push_back({position, user, first_link, static_cast<std::uint32_t>(links_.size())});
}

std::uint32_t GrantHolders::source_of(Holder holder, const Books& books) {
  if (const std::uint32_t at = tree_.find(holder.id); at != kNoIndex) return at;
  const auto fresh = static_cast<std::uint32_t>(sources_.size());
  if (const std::uint32_t at = by_id_.insert(holder.id, fresh); at != fresh) return at;

  // It counts for the accounts that it was under: those that are gone, and from the nearest whose
  // name is still in the tree, those above that today.
  std::vector<std::string> gone;
  const DailyUsage::Known& known = *books.daily().known();
  auto former = holder.kind == Holder::kAssociation ? known.find(holder.id) : known.end();
  const std::string user = former != known.end() ? former->second.user : "";
  std::uint32_t position = tree_.find(books.heir(holder).id);
  for (std::size_t depth = 0; former != known.end() && depth < known.size(); ++depth) {
    if (const auto named = accounts_.find(lower(former->second.account));
        named != accounts_.end()) {
      position = named->second;
      break;
    }
    if (std::ranges::count(gone, former->second.account) == 0)
      gone.push_back(former->second.account);
    former = known.find(former->second.parent);
  }
  add_source(position != kNoIndex ? position : 0, user, gone);
  return fresh;
}

}  // namespace priority

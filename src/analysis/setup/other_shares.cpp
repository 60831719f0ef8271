// SPDX-License-Identifier: GPL-2.0-or-later
// Other shares than the controller's.
#include <map>
#include <tuple>

#include "analysis/setup/comparison.h"
#include "analysis/setup/setup_parts.h"
#include "io/format.h"
#include "priority/text.h"

namespace priority::inline analysis {
namespace {

constexpr std::uint32_t kFirstMadeUpId = 0xf0000000;

auto name_key(const Association& association) {
  return std::tuple(lower(association.account), lower(association.user),
                    lower(association.partition));
}

std::string name_as_setting(const Association& association) {
  return (association.is_user() ? "User=" + association.user + " " : "") +
         "Account=" + association.account +
         (association.partition.empty() ? "" : " Partition=" + association.partition);
}

std::string shares_as_text(const Association& association) {
  return association.use_parent ? "parent" : format_number(association.shares);
}

// Usage stays with its association, wherever that goes.
std::vector<double> carried_over(const std::vector<double>& values, const Tree& from,
                                 const Tree& to) {
  std::vector<double> carried(to.size());
  for (std::uint32_t at = 0; at < from.size(); ++at) carried[to.find(from[at].id)] = values[at];
  return carried;
}

}  // namespace

Result<void> LiveComparison::try_shares(const std::vector<Association>& dumped) {
  if (!view_.conf.has_database()) {
    return failure(
        "with no slurmdbd, shares come from the 'shares' column of user_data; name another table "
        "instead");
  }
  if (view_.hidden.associations)
    return failure("PrivateData hides the usage that other shares would be set against");
  const std::shared_ptr<const Tree> old = wanted_.context.tree;
  std::vector<Association> all = old->associations();
  std::map<decltype(name_key({})), std::uint32_t> by_name;
  for (std::uint32_t at = 0; at < all.size(); ++at) by_name.emplace(name_key(all[at]), at);

  const Tree written(dumped);
  std::vector<std::uint32_t> positions(written.size());  // in `all`
  for (std::uint32_t at = 1; at < written.size(); ++at) {
    const Association& wish = written[at];
    const auto [found, added] = by_name.emplace(name_key(wish), all.size());
    positions[at] = found->second;
    if (added) all.emplace_back(wish).id = kFirstMadeUpId + at;
    Association& own = all[found->second];
    const Association& parent = all[positions[written.node(at).parent]];
    const std::string name = name_as_setting(own);
    if (added || shares_as_text(own) != shares_as_text(wish)) {
      wanted_.changes.push_back(
          {name + " Fairshare", added ? "" : shares_as_text(own), shares_as_text(wish)});
    }
    if (!added && own.parent != parent.id) {
      wanted_.changes.push_back(
          {name + " Parent", (*old)[old->node(found->second).parent].account, parent.account});
    }
    own.parent = parent.id;
    own.shares = wish.shares;
    own.use_parent = wish.use_parent;
  }

  const Usage before = wanted_.usage;
  wanted_.context.tree = std::make_shared<const Tree>(std::move(all), old->source());
  wanted_.other_tree = true;
  find_usage(wanted_);
  wanted_.usage.raw = carried_over(before.raw, *old, wanted_.tree());
  for (std::size_t i = 0; i < before.tres.size(); ++i) {
    wanted_.usage.tres[i] = carried_over(before.tres[i], *old, wanted_.tree());
  }
  if (old->source() == ShareSource::kUsers) {
    cluster_.caveats.add_note("under shares=users an account's own Fairshare counts for nothing");
  }
  return {};
}

}  // namespace priority::inline analysis

// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/delivery/recipients.h"

#include <fmt/format.h>

#include <cmath>

#include "io/trace/trace_builder.h"
#include "priority/text.h"
#include "site/share_tree.h"

namespace priority::inline analysis {
namespace {

template <class Find>
std::vector<std::uint32_t> for_each_run(const Trace& trace, const Find& find) {
  std::vector<std::uint32_t> found;
  found.reserve(trace.jobs.size() + trace.running.size());
  for (const auto* list : {&trace.jobs, &trace.running}) {
    for (const TraceJob& job : *list) found.push_back(find(job));
  }
  return found;
}

Recipients recipients_by_name(const Trace& trace, const std::vector<std::string>& names,
                              std::uint32_t TraceJob::*name) {
  Recipients result;
  for (const std::string& each : names) result.all.push_back({each.empty() ? "unknown" : each});
  result.of_job = for_each_run(trace, [&](const TraceJob& job) { return job.*name; });
  return result;
}

void add_known_shares(double& sum, double shares) {
  if (!std::isnan(shares)) sum = (std::isnan(sum) ? 0 : sum) + shares;
}

// The share tree, with each job's place in it.
class Entitlements {
 public:
  explicit Entitlements(const SitePast& past) : given_(past.accounting.associations.size()) {
    site::ShareTreeBuilder builder(past.trace, past.accounting);
    result_.of_job =
        for_each_run(past.trace, [&](const TraceJob& job) { return builder.association_of(job); });
    tree_ = builder.build(past.share_source, past.user_data.get());
    for (std::uint32_t& each : result_.of_job) each = tree_.find(each);
    result_.shares_assumed = builder.assumes_shares(past.user_data.get());
    if (given_ > 0 && builder.made_up() > 0) disown_strangers(builder);
  }

  // The root's row is for the users who stand directly under it.
  Recipients by_account() && {
    const std::vector<double> shares = account_shares();
    std::vector<std::uint32_t> rows(tree_.size());
    for (std::uint32_t at = 0; at < tree_.size(); ++at) {
      const std::uint32_t parent = tree_.node(at).parent;
      rows[at] =
          tree_[at].is_user() ? rows[parent] : static_cast<std::uint32_t>(result_.all.size());
      if (tree_[at].is_user()) continue;
      result_.all.push_back({tree_[at].account, at == 0 || parent == 0 ? kNoIndex : rows[parent],
                             shares[at], at > 0 && !is_stranger(at)});
    }
    return std::move(*this).with_rows(rows);
  }

  // A user's shares are those of all their associations, and unknown if one of these shares its
  // parent's.
  Recipients by_user() && {
    NameList names(std::vector<std::string>{});
    std::vector<std::uint32_t> rows(tree_.size());
    for (std::uint32_t at = 0; at < tree_.size(); ++at) {
      if (!tree_[at].is_user()) continue;
      rows[at] = names.add(tree_[at].user);
      if (rows[at] == result_.all.size()) result_.all.push_back({tree_[at].user});
      if (is_stranger(at)) continue;
      Recipients::One& user = result_.all[rows[at]];
      add_known_shares(user.shares, tree_.node(at).cluster_shares);
      user.listed_when_idle |= tree_[at].user != "root";
    }
    for (std::uint32_t at = 0; at < tree_.size(); ++at) {
      if (tree_[at].is_user() && tree_.node(at).use_parent) result_.all[rows[at]].shares = kMissing;
    }
    return std::move(*this).with_rows(rows);
  }

 private:
  [[nodiscard]] bool is_stranger(std::uint32_t at) const {
    return given_ > 0 && tree_[at].id > given_;
  }

  // Those who have left must not thin the shares of the others.
  void disown_strangers(const site::ShareTreeBuilder& builder) {
    std::vector<double> shares(tree_.size(), kMissing);
    for (std::uint32_t at = 0; at < tree_.size(); ++at) {
      if (is_stranger(at)) shares[at] = 0;
    }
    tree_ = tree_.reshared(tree_.source(), shares);
    const Association& first = builder.first_made_up();
    result_.notes.push_back(
        fmt::format("accounts and users that have jobs but no shares on file: {} (first: {})",
                    builder.made_up(), quote(first.is_user() ? first.user : first.account)));
  }

  // An account at Fairshare=parent has what its members hold.
  [[nodiscard]] std::vector<double> account_shares() const {
    std::vector<double> shares(tree_.size(), kMissing);
    for (std::uint32_t at = tree_.size(); --at > 0;) {
      const Tree::Node& node = tree_.node(at);
      if (!node.use_parent && !is_stranger(at)) shares[at] = node.cluster_shares;
      if (node.parent == 0 ? node.is_user() : tree_.node(node.parent).use_parent) {
        add_known_shares(shares[node.parent], shares[at]);
      }
    }
    return shares;
  }

  Recipients with_rows(const std::vector<std::uint32_t>& rows) && {
    for (std::uint32_t& each : result_.of_job) each = rows[each];
    return std::move(result_);
  }

  std::size_t given_;
  Tree tree_;
  Recipients result_;
};

}  // namespace

Recipients find_recipients(const SitePast& past, ReportBy by) {
  const Trace& trace = past.trace;
  if (by == ReportBy::kAccount) return Entitlements(past).by_account();
  if (by == ReportBy::kUser) return Entitlements(past).by_user();
  return by == ReportBy::kQos ? recipients_by_name(trace, trace.qos, &TraceJob::qos)
                              : recipients_by_name(trace, trace.partitions, &TraceJob::partition);
}

}  // namespace priority::inline analysis

// SPDX-License-Identifier: GPL-2.0-or-later
// The share tree and its usage, from what the controller tells.
#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "analysis/reported_usage.h"
#include "analysis/setup/setup_parts.h"

namespace priority::inline analysis {
namespace {

// The users that PrivateData leaves, under stand-ins for their accounts.
void add_stand_ins(std::vector<Association>& associations) {
  constexpr std::uint32_t kStandInRoot = 0xfffffff0;
  std::map<std::uint32_t, std::string> absent;
  for (const Association& each : associations) {
    if (each.is_user()) absent[each.parent] = each.account;
  }
  for (const Association& each : associations) absent.erase(each.id);
  const auto add = [&](std::uint32_t id, std::uint32_t parent, const std::string& account) {
    associations.push_back({id, parent, account, "", ""});
  };
  const auto root = std::find_if(absent.begin(), absent.end(),
                                 [](const auto& each) { return each.second == "root"; });
  const std::uint32_t root_id = root == absent.end() ? kStandInRoot : root->first;
  absent.erase(root_id);
  if (std::none_of(associations.begin(), associations.end(),
                   [](const Association& each) { return each.parent == kNoParent; })) {
    add(root_id, kNoParent, "root");
  }
  for (const auto& [id, account] : absent) add(id, root_id, account);
}

std::vector<double> own_reported(const LiveView& view, const Tree& tree,
                                 const std::function<double(const LiveAssociation&)>& total_of) {
  std::vector<double> totals(tree.size(), kMissing);
  for (std::uint32_t at = 0; at < tree.size(); ++at) {
    if (const LiveAssociation* told = view.reported(tree[at].id)) totals[at] = total_of(*told);
  }
  return own_parts(tree, totals);
}

std::vector<double> reported_tres(const LiveView& view, const Tree& tree, std::size_t tres) {
  return own_reported(view, tree, [&](const LiveAssociation& each) {
    return tres < each.tres_usage.size() ? each.tres_usage[tres] : 0;
  });
}

// The saved books as of now, under its policy. Unless they have more than the controller tells, the
// main one holds `raw`, by position, and the controller's usage of each TRES.
Books reported_books(const Setup& setup, std::vector<double> raw) {
  const LiveView& view = setup.view;
  const PluginData& saved = setup.cluster.saved;
  const Tree& tree = setup.tree();
  Books books = saved.state ? saved.state->usage.books : Books();
  if (books.time() == 0) books.advance(view.now);
  books.configure(setup.policy());
  books.advance(view.now + books.lead());
  if (setup.cluster.saved_main() != nullptr) return books;
  Book& main = books.book({});
  std::vector<std::vector<double>> by_counter{std::move(raw), std::vector<double>(tree.size())};
  for (std::size_t tres = 0; tres < books.tres().size(); ++tres) {
    by_counter.push_back(reported_tres(view, tree, tres));
  }
  main.clear();
  std::vector<double> counters(main.width());
  for (std::uint32_t at = 0; at < tree.size(); ++at) {
    for (std::size_t i = 0; i < counters.size(); ++i) counters[i] = by_counter[i][at];
    if (std::ranges::any_of(counters, [](double each) { return each > 0; })) {
      main.overwrite({view.holder_kind(), tree[at].id}, counters);
    }
  }
  return books;
}

// Empty if they cannot be seen. A ledger that the saved state lacks has no usage yet.
std::vector<LedgerUsage> named_usage(const Setup& setup) {
  const LiveView& view = setup.view;
  const PluginData& saved = setup.cluster.saved;
  const auto named_in = [&](const Books& books) {
    return books.usage(setup.policy(), setup.tree(), view.holder_kind()).named;
  };
  if (setup.policy().parameters().ledgers.empty()) return {};
  if (setup.rebuilt) return named_in(*setup.rebuilt);
  const auto is_kept = [&](const LedgerRule& rule) {
    return saved.state && saved.state->usage.books.ledger(rule.name) != nullptr;
  };
  const auto& in_force = setup.running.policy().parameters().ledgers;
  if (setup.running.no_formulas || !std::all_of(in_force.begin(), in_force.end(), is_kept))
    return {};
  // The state also keeps ledgers that the running policy has dropped, and publish_dir does not.
  const auto is_known = [&](const LedgerRule& rule) {
    return is_kept(rule) || saved.never_saved || (saved.state && !saved.copy_header);
  };
  if (!std::ranges::all_of(setup.policy().parameters().ledgers, is_known)) return {};
  return saved.state ? named_in(saved.state->usage.books) : named_in(Books());
}

}  // namespace

Books Setup::present_books() const { return rebuilt ? *rebuilt : reported_books(*this, usage.raw); }

Books controllers_books(const Setup& running) {
  return reported_books(running,
                        own_reported(running.view, running.tree(), &LiveAssociation::raw_usage));
}

std::shared_ptr<const Tree> make_tree(const Setup& setup) {
  const LiveView& view = setup.view;
  const PluginData& saved = setup.cluster.saved;
  if (!view.conf.has_database()) {
    std::vector<UnixUser> users = saved.state ? saved.state->header.users : std::vector<UnixUser>();
    IdIndex known;
    for (const UnixUser& user : users) known.insert(user.uid, 0);
    for (const LiveJob& job : view.jobs) {
      if (known.find(job.job.uid) != kNoIndex) continue;
      known.insert(job.job.uid, 0);
      users.push_back({job.job.uid, job.user});
    }
    return std::make_shared<const Tree>(Tree::of_users(users, setup.context.tables.users.get()));
  }
  std::vector<Association> associations;
  associations.reserve(view.associations.size());
  for (const LiveAssociation& each : view.associations) associations.push_back(each.association);
  if (view.hidden.associations) add_stand_ins(associations);
  return std::make_shared<const Tree>(std::move(associations), setup.policy().parameters().shares);
}

void find_usage(Setup& setup) {
  const LiveView& view = setup.view;
  const PluginData& saved = setup.cluster.saved;
  const Tree& tree = setup.tree();
  const Policy& policy = setup.policy();
  const bool database = view.conf.has_database();
  // With no database, multifactor counts no usage at all.
  const bool counted =
      setup.rebuilt ||
      (setup.custom && (saved.state || (saved.never_saved && !setup.running.custom)));
  setup.no_usage =
      database ? view.hidden.associations : !counted || setup.unseen.any(Need::kUserTable);
  setup.new_users =
      !database && saved.state && tree.distinct_users() > saved.state->header.users.size();
  Usage& usage = setup.usage;
  if (setup.rebuilt) {
    usage = setup.rebuilt->usage(policy, tree, view.holder_kind());
    setup.no_history = false;
  } else if (setup.cluster.saved_main() != nullptr) {
    Books books = saved.state->usage.books;
    books.configure(policy);
    usage = books.usage(policy, tree, view.holder_kind());
  } else if (database) {
    setup.no_history = setup.running.policy().parameters().usage_window > 0;
    // Usage inside the window is at most the whole, which bounds its unknown scale.
    double scale = kInfinity;
    for (const LiveAssociation& each : view.associations) {
      const double fraction = each.standing.norm_usage;
      if (fraction > 1e-3 && each.association.parent != kNoParent) {
        scale = std::min(scale, each.raw_usage / fraction);
      }
    }
    if (!std::isfinite(scale)) scale = 1;
    usage.raw = own_reported(view, tree, [&](const LiveAssociation& each) {
      if (!setup.no_history) return each.raw_usage;
      return each.association.parent == kNoParent ? kMissing : each.standing.norm_usage * scale;
    });
    for (const std::size_t tres : policy.fair_tree_tres()) {
      usage.tres.push_back(reported_tres(view, tree, tres));
    }
  }
  if (policy.settings().reset_period == ResetPeriod::kNow &&
      setup.running.policy().settings().reset_period != ResetPeriod::kNow) {
    usage = {};
  }
  usage.raw.resize(tree.size());
  usage.tres.resize(policy.fair_tree_tres().size(), std::vector<double>(tree.size()));
  usage.named = named_usage(setup);
  find_grants(setup);
  usage.running.assign(tree.size(), 0);
  usage.running_jobs.assign(tree.size(), 0);
  for (const LiveJob& job : view.jobs) {
    const std::uint32_t at = tree.find(job.job.association);
    if (job.state != LiveJob::State::kRunning || at == kNoIndex) continue;
    usage.running[at] += job.billing;
    ++usage.running_jobs[at];
  }
}

}  // namespace priority::inline analysis

// SPDX-License-Identifier: GPL-2.0-or-later
// The share tree and its usage, from what the controller tells.
#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/live_comparison.h"
#include "analysis/reported_usage.h"

namespace priority {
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

}  // namespace

const Book* LiveComparison::saved_main() const {
  if (!saved_.state || view_.hidden.associations) return nullptr;
  const Book& main = saved_.state->usage.books.main();
  return !view_.conf.has_database() || !main.state().windows.empty() ? &main : nullptr;
}

// The saved books as of now, under `policy`. Unless they have more than the controller tells, the
// main one holds `raw`, by position, and the controller's usage of each TRES.
Books LiveComparison::reported_books(const Policy& policy, const Tree& tree,
                                     std::vector<double> raw) const {
  Books books = saved_.state ? saved_.state->usage.books : Books();
  if (books.time() == 0) books.advance(view_.now);
  books.configure(policy);
  books.advance(view_.now + books.lead());
  if (saved_main() != nullptr) return books;
  Book& main = books.book({});
  std::vector<std::vector<double>> by_counter{std::move(raw), std::vector<double>(tree.size())};
  for (std::size_t tres = 0; tres < books.tres().size(); ++tres) {
    by_counter.push_back(reported_tres(tree, tres));
  }
  main.clear();
  std::vector<double> counters(main.width());
  for (std::uint32_t at = 0; at < tree.size(); ++at) {
    for (std::size_t i = 0; i < counters.size(); ++i) counters[i] = by_counter[i][at];
    if (std::ranges::any_of(counters, [](double each) { return each > 0; })) {
      main.overwrite({holder_kind(), tree[at].id}, counters);
    }
  }
  return books;
}

const Books* LiveComparison::saved_books(const Setup& setup) const {
  if (setup.rebuilt) return setup.rebuilt.get();
  return saved_.state ? &saved_.state->usage.books : nullptr;
}

Books LiveComparison::present_books(const Setup& setup) const {
  return setup.rebuilt ? *setup.rebuilt
                       : reported_books(setup.policy(), setup.tree(), setup.usage.raw);
}

std::vector<double> LiveComparison::own_reported(
    const Tree& tree, const std::function<double(const LiveAssociation&)>& total_of) const {
  std::vector<double> totals(tree.size(), kMissing);
  for (std::uint32_t at = 0; at < tree.size(); ++at) {
    if (const LiveAssociation* told = reported(tree[at].id)) totals[at] = total_of(*told);
  }
  return own_parts(tree, totals);
}

std::vector<double> LiveComparison::reported_tres(const Tree& tree, std::size_t tres) const {
  return own_reported(tree, [&](const LiveAssociation& each) {
    return tres < each.tres_usage.size() ? each.tres_usage[tres] : 0;
  });
}

Holder::Kind LiveComparison::holder_kind() const {
  return view_.conf.has_database() ? Holder::kAssociation : Holder::kUser;
}

std::shared_ptr<const Tree> LiveComparison::make_tree(const Setup& setup) const {
  if (!view_.conf.has_database()) {
    std::vector<UnixUser> users =
        saved_.state ? saved_.state->header.users : std::vector<UnixUser>();
    IdIndex known;
    for (const UnixUser& user : users) known.insert(user.uid, 0);
    for (const LiveJob& job : view_.jobs) {
      if (known.find(job.job.uid) != kNoIndex) continue;
      known.insert(job.job.uid, 0);
      users.push_back({job.job.uid, job.user});
    }
    return std::make_shared<const Tree>(Tree::of_users(users, setup.context.tables.users.get()));
  }
  std::vector<Association> associations;
  associations.reserve(view_.associations.size());
  for (const LiveAssociation& each : view_.associations) associations.push_back(each.association);
  if (view_.hidden.associations) add_stand_ins(associations);
  return std::make_shared<const Tree>(std::move(associations), setup.policy().parameters().shares);
}

void LiveComparison::find_usage(Setup& setup) const {
  const Tree& tree = setup.tree();
  const Policy& policy = setup.policy();
  const bool database = view_.conf.has_database();
  // With no database, multifactor counts no usage at all.
  const bool counted =
      setup.rebuilt || (setup.custom && (saved_.state || (saved_.never_saved && !running_.custom)));
  setup.no_usage =
      database ? view_.hidden.associations : !counted || setup.unseen.any(Need::kUserTable);
  setup.new_users =
      !database && saved_.state && tree.distinct_users() > saved_.state->header.users.size();
  Usage& usage = setup.usage;
  if (setup.rebuilt) {
    usage = setup.rebuilt->usage(policy, tree, holder_kind());
    setup.no_history = false;
  } else if (saved_main() != nullptr) {
    Books books = saved_.state->usage.books;
    books.configure(policy);
    usage = books.usage(policy, tree, holder_kind());
  } else if (database) {
    setup.no_history = running_.policy().parameters().usage_window > 0;
    // Usage inside the window is at most the whole, which bounds its unknown scale.
    double scale = kInfinity;
    for (const LiveAssociation& each : view_.associations) {
      const double fraction = each.standing.norm_usage;
      if (fraction > 1e-3 && each.association.parent != kNoParent) {
        scale = std::min(scale, each.raw_usage / fraction);
      }
    }
    if (!std::isfinite(scale)) scale = 1;
    usage.raw = own_reported(tree, [&](const LiveAssociation& each) {
      if (!setup.no_history) return each.raw_usage;
      return each.association.parent == kNoParent ? kMissing : each.standing.norm_usage * scale;
    });
    for (const std::size_t tres : policy.fair_tree_tres()) {
      usage.tres.push_back(reported_tres(tree, tres));
    }
  }
  if (policy.settings().reset_period == ResetPeriod::kNow &&
      running_.policy().settings().reset_period != ResetPeriod::kNow) {
    usage = {};
  }
  usage.raw.resize(tree.size());
  usage.tres.resize(policy.fair_tree_tres().size(), std::vector<double>(tree.size()));
  usage.named = named_usage(setup);
  find_grants(setup);
  usage.running.assign(tree.size(), 0);
  usage.running_jobs.assign(tree.size(), 0);
  for (const LiveJob& job : view_.jobs) {
    const std::uint32_t at = tree.find(job.job.association);
    if (job.state != LiveJob::State::kRunning || at == kNoIndex) continue;
    usage.running[at] += job.billing;
    ++usage.running_jobs[at];
  }
}

Standing LiveComparison::standing(const Snapshot& snapshot, std::uint32_t at) const {
  Standing standing = snapshot.standing(at);
  const LiveAssociation* told = reported(snapshot.tree()[at].id);
  const bool fair_tree = running_.policy().algorithm() == Algorithm::kFairTree;
  const bool is_user = snapshot.tree().node(at).is_user();
  if (wanted_.no_usage) {
    if (told == nullptr) return {kMissing, kMissing, kMissing, kMissing, kMissing, kMissing};
    standing = told->standing;
    if (!fair_tree) standing.level_fs = kMissing;
    standing.fairshare = told_fairshare(running_, *told);
    if (!changes_.empty()) standing.fairshare = kMissing;
  } else if (told != nullptr && is_user && changes_.empty() && (running_.custom || fair_tree)) {
    // What jobs get, also where multifactor breaks a tie otherwise or a table is out of sight.
    standing.fairshare = told->standing.fairshare;
  } else if (!wanted_.can_compute(kFairshare)) {
    standing.fairshare = kMissing;
  }
  if (wanted_.no_history) standing.usage = kMissing;
  return standing;
}

}  // namespace priority

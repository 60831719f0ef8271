// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/grant_keeper.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/grants/holders.h"

namespace priority {
namespace {

using DayCells = std::pair<Day, std::shared_ptr<const DailyUsage::Cells>>;

std::vector<DayCells> days_in(const DailyUsage& usage, const std::string& ledger,
                              Holder::Kind kind) {
  std::vector<DayCells> days;
  const auto end = usage.days().upper_bound({ledger, kind, kLastDay});
  for (auto each = usage.days().lower_bound({ledger, kind, kFirstDay}); each != end; ++each) {
    days.emplace_back(each->first.day, each->second);
  }
  return days;
}

// Draws a day's usage from a holder's grants, whose use so far is in `used`. Returns how much of it
// the grants that are in force `today` gave.
double draw_grants(std::span<const GrantPeriod> grants, std::span<double> used, Day day,
                   double amount, Day today) {
  double of_today = 0;
  const auto take = [&](std::size_t at, double part) {
    used[at] += part;
    amount -= part;
    if (grants[at].in_force(today)) of_today += part;
  };
  const auto ended = static_cast<std::size_t>(
      std::ranges::lower_bound(grants, day, {}, &GrantPeriod::end) - grants.begin());
  std::optional<std::size_t> overdrawn;
  if (ended > 0) overdrawn = ended - 1;
  for (std::size_t at = ended; at < grants.size() && amount > 0; ++at) {
    if (!grants[at].in_force(day)) continue;
    take(at, std::clamp(grants[at].granted - used[at], 0.0, amount));
    overdrawn = at;
  }
  if (overdrawn && amount > 0) take(*overdrawn, amount);
  return of_today;
}

}  // namespace

// One ledger's grants, for one table, tree and day.
class GrantKeeper::Draws {
 public:
  struct Basis {
    std::shared_ptr<const Table> table;
    std::shared_ptr<const Tree> tree;
    std::shared_ptr<const DailyUsage::Known> known;
    Holder::Kind kind;
    Day first;  // that has usage
    Day today;
    Day last;

    bool operator==(const Basis&) const = default;
  };

  explicit Draws(Basis basis)
      : basis_(std::move(basis)),
        holders_(basis_.table ? basis_.table->grants() : std::span<const Grant>(), *basis_.tree,
                 basis_.first, basis_.last) {
    for (const GrantBalance& each : holders_.balances()) {
      first_period_.push_back(first_period_.back() + each.grants.size());
    }
    of_day_.resize(holders_.balances().size());
  }

  [[nodiscard]] const Basis& basis() const { return basis_; }

  // No day before `open` is expected to change soon.
  GrantBalances balances(const Books& books, std::span<const DayCells> days,
                         std::span<const DayCells> committed, Day open) {
    const bool same = settled_days_.size() <= days.size() &&
                      std::equal(settled_days_.begin(), settled_days_.end(), days.begin());
    if (settled_days_.empty() || !same || settled_days_.back().first >= open) {
      settled_days_.clear();
      settled_ = {std::vector<double>(first_period_.back()), std::vector<double>(of_day_.size())};
    }
    for (days = days.subspan(settled_days_.size()); !days.empty() && days[0].first < open;
         days = days.subspan(1)) {
      draw(books, settled_days_.emplace_back(days[0]), settled_);
    }
    Drawn now = settled_;
    for (const DayCells& day : days) draw(books, day, now);
    if (committed.empty()) return describe(now, now);
    // A running job draws on the grants of its own day, which may have ended.
    std::vector<DayCells> both(days.size() + committed.size());
    std::ranges::merge(days, committed, both.begin(), {}, &DayCells::first, &DayCells::first);
    Drawn at_most = settled_;
    for (const DayCells& day : both) draw(books, day, at_most);
    return describe(now, at_most);
  }

 private:
  struct Drawn {
    std::vector<double> periods;    // of all holders, end to end
    std::vector<double> recent;     // by holder
    std::vector<double> links{};    // from the grants in force
    std::vector<double> sources{};  // from any or none
  };
  struct DaySum {
    double amount = 0;
    double in_force = 0;  // the part of it that the grants in force gave
  };

  void draw(const Books& books, const DayCells& day, Drawn& drawn) {
    const auto& ids = day.second->ids;
    const auto& amounts = day.second->amounts;
    const auto& links = holders_.links();
    std::vector<std::uint32_t> sources;
    std::vector<std::uint32_t> touched;
    const auto for_each_link = [&](std::size_t cell, const auto& visit) {
      const GrantHolders::Source& source = holders_.sources()[sources[cell]];
      for (auto link = source.first_link; amounts[cell] > 0 && link < source.end_link; ++link) {
        visit(link, of_day_[links[link]]);
      }
    };
    for (std::size_t cell = 0; cell < ids.size(); ++cell) {
      sources.push_back(holders_.source_of({basis_.kind, ids[cell]}, books));
      for_each_link(cell, [&](std::uint32_t link, DaySum& sum) {
        if (sum.amount == 0) touched.push_back(links[link]);
        sum.amount += amounts[cell];
      });
    }
    for (const std::uint32_t at : touched) {
      DaySum& sum = of_day_[at];
      sum.in_force = draw_grants(holders_.balances()[at].grants,
                                 std::span(drawn.periods).subspan(first_period_[at]), day.first,
                                 sum.amount, basis_.today) /
                     sum.amount;
      if (day.first > basis_.today - GrantBalance::kRecentDays) drawn.recent[at] += sum.amount;
    }
    drawn.links.resize(links.size());
    drawn.sources.resize(holders_.sources().size());
    for (std::size_t cell = 0; cell < ids.size(); ++cell) {
      drawn.sources[sources[cell]] += amounts[cell];
      for_each_link(cell, [&](std::uint32_t link, const DaySum& sum) {
        drawn.links[link] += amounts[cell] * sum.in_force;
      });
    }
    for (const std::uint32_t at : touched) of_day_[at] = {};
  }

  [[nodiscard]] GrantBalances describe(Drawn& now, const Drawn& at_most) const {
    GrantBalances result;
    result.today = basis_.today;
    result.all = holders_.balances();
    std::size_t period = 0;
    for (std::size_t at = 0; at < result.all.size(); ++at) {
      GrantBalance& balance = result.all[at];
      balance.per_day = now.recent[at] / GrantBalance::kRecentDays;
      for (GrantPeriod& grant : balance.grants) {
        grant.used = now.periods[period];
        const double reserved = at_most.periods[period++] - grant.used;
        if (!grant.in_force(basis_.today)) continue;
        balance.granted += grant.granted;
        balance.used += grant.used;
        balance.reserved += reserved;
        balance.start = std::min(balance.start, grant.start);
        balance.end = std::max(balance.end, grant.end);
      }
    }
    now.links.resize(holders_.links().size());
    now.sources.resize(holders_.sources().size());
    add_payers(now, result);
    for (GrantBalance& balance : result.all) merge_members(balance.members);
    return result;
  }

  void add_payers(const Drawn& drawn, GrantBalances& result) const {
    const Tree& tree = *basis_.tree;
    std::vector<GrantPayer> payers;
    payers.reserve(tree.size());
    for (std::size_t at = 0; at < holders_.sources().size(); ++at) {
      const GrantHolders::Source& source = holders_.sources()[at];
      const auto links = std::span(holders_.links())
                             .subspan(source.first_link, source.end_link - source.first_link);
      if (at < tree.size()) {
        const Association& own = tree[source.position];
        payers.push_back({own.id, own.account, own.user, 0, {links.begin(), links.end()}});
      }
      double counted = links.empty() ? drawn.sources[at] : drawn.links[source.first_link];
      for (std::size_t i = links.size(); i-- > 0;) {
        GrantBalance& balance = result.all[links[i]];
        const double used = drawn.links[source.first_link + i];
        if (balance.user.empty()) counted = used;
        if (used > 0) balance.members.push_back({source.user, used});
      }
      payers[source.position].drawn += counted;
    }
    for (GrantPayer& payer : payers) result.add(std::move(payer));
  }

  // A user may have several associations under one holder.
  static void merge_members(std::vector<GrantBalance::Member>& members) {
    std::ranges::sort(members, {}, &GrantBalance::Member::user);
    for (std::size_t at = 1; at < members.size(); ++at) {
      if (members[at].user != members[at - 1].user) continue;
      members[at].used += std::exchange(members[at - 1].used, 0);
    }
    std::erase_if(members, [](const GrantBalance::Member& each) { return each.used == 0; });
    std::ranges::stable_sort(members, std::greater<>(), &GrantBalance::Member::used);
  }

  Basis basis_;
  GrantHolders holders_;
  std::vector<std::size_t> first_period_{0};  // of each holder, in Drawn::periods
  std::vector<DaySum> of_day_;                // by holder; all 0 between days
  std::vector<DayCells> settled_days_;        // the first days, which `settled_` holds
  Drawn settled_;
};

void GrantKeeper::add_balances(const Context& context, const Books& books, Holder::Kind kind,
                               Day today, const DailyUsage& committed, Usage& usage) {
  auto earlier = std::exchange(ledgers_, {});
  const auto& rules = context.policy->parameters().ledgers;
  for (std::size_t i = 0; i < rules.size(); ++i) {
    const std::string& name = rules[i].name;
    const auto table = context.tables.grants.find(name);
    if (rules[i].grants.empty() || table == context.tables.grants.end()) continue;
    const std::vector<DayCells> days = days_in(books.daily(), name, kind);
    const std::vector<DayCells> running = days_in(committed, name, kind);
    const Day open = std::min(
        {today, books.daily().first_flowing(), running.empty() ? today : running[0].first});
    const Draws::Basis basis{table->second,
                             context.tree,
                             books.daily().known(),
                             kind,
                             days.empty() ? open : std::min(days.front().first, open),
                             today,
                             days.empty() ? today : std::max(days.back().first, today)};
    std::shared_ptr<Draws>& draws = ledgers_[name] = std::move(earlier[name]);
    if (!draws || draws->basis() != basis) draws = std::make_shared<Draws>(basis);
    auto balances = std::make_shared<GrantBalances>(draws->balances(books, days, running, open));
    balances->ledger = name;
    const Ledger* kept = books.ledger(name);
    balances->since = kept != nullptr ? kept->since : books.time();
    use_balances(i, std::move(balances), *context.tree, usage);
  }
}

void use_balances(std::size_t ledger, std::shared_ptr<const GrantBalances> balances,
                  const Tree& tree, Usage& usage) {
  if (ledger < usage.named.size()) {
    std::vector<double>& raw = usage.named[ledger][""].raw;
    raw.assign(tree.size(), 0);
    for (const GrantPayer& payer : balances->payers()) {
      if (const std::uint32_t at = tree.find(payer.id); at != kNoIndex) raw[at] = payer.drawn;
    }
  }
  usage.grants.resize(std::max(usage.grants.size(), ledger + 1));
  usage.grants[ledger] = std::move(balances);
}

void commit_run(const Receipt& receipt, double seconds, DailyUsage& committed) {
  const Holder holder = receipt.rate.holder;
  for (const Price& price : receipt.prices) {
    if (price.day == 0 || std::isnan(price.rate) || holder.is_nobody()) continue;
    committed.add({price.ledger, holder.kind, price.day}, holder.id,
                  price.rate * std::clamp(seconds, 0.0, kLongestRun));
  }
}

}  // namespace priority

// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/check/name_advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "cli/output/check/grant_advice.h"
#include "io/format.h"
#include "priority/text.h"

namespace priority::cli {
namespace {

// Why no job can have a name, as the end of a sentence; nothing if one can. Looking for a similar
// name is slow, so it is done only with `suggest`.
using NameObjection =
    std::function<std::optional<std::string>(const std::string& name, bool suggest)>;
struct NameObjections : std::map<TextVariable, NameObjection> {
  using map::map;
  NameObjection under;  // for an account that stands for those below it too
};

// With no names at all they are probably out of sight, and it objects to nothing.
NameObjection unless_among(const std::vector<std::string>& all) {
  std::set<std::string> lowered;
  std::vector<std::string> names;
  for (const std::string& name : all) {
    if (!name.empty() && lowered.insert(lower(name)).second) names.push_back(name);
  }
  return [=](const std::string& name, bool suggest) -> std::optional<std::string> {
    if (names.empty() || lowered.contains(lower(name))) return std::nullopt;
    return suggest ? suggestion(name, names) : "";
  };
}

NameObjection unless_partition(const SlurmConf& conf) {
  std::vector<std::string> names;
  names.reserve(conf.partitions.size());
  for (const ConfPartition& partition : conf.partitions) names.push_back(partition.name);
  return unless_among(names);
}

// Who is in each account, by its name in lower case.
class AccountMembers {
 public:
  explicit AccountMembers(const Tree& tree) : own_users_(tree.size()), any_users_(tree.size()) {
    for (std::uint32_t at = tree.size(); at-- > 0;) {
      const Tree::Node& node = tree.node(at);
      if (!node.is_user()) positions_[lower(tree[at].account)] = at;
      if (at == 0) break;
      if (node.is_user()) own_users_[node.parent] = true;
      if (node.is_user() || any_users_[at]) any_users_[node.parent] = true;
    }
  }

  // A table's row passes down to sub-accounts, while `account==` is the job's own account.
  [[nodiscard]] std::optional<std::string> objection(const std::string& name,
                                                     bool inherited) const {
    const auto found = positions_.find(lower(name));
    if (found == positions_.end() || own_users_[found->second]) return std::nullopt;
    if (!any_users_[found->second]) return ": no user is in " + quote(name) + " or below it";
    if (inherited) return std::nullopt;
    return fmt::format(
        ": {0} only has sub-accounts, and a job's account is the one that its user is in; write "
        "under({0})",
        quote(name));
  }

 private:
  std::vector<bool> own_users_;
  std::vector<bool> any_users_;
  std::map<std::string, std::uint32_t> positions_;
};

void warn_of_name(SlurmConf& conf, std::string message) {
  // A let can bring one mistake into several formulas.
  const auto same = [&](const Finding& each) { return each.message == message; };
  if (std::any_of(conf.warnings.begin(), conf.warnings.end(), same)) return;
  conf.warnings.push_back(conf.about("PriorityParameters", std::move(message)));
}

void advise_on_literals(const Formula& formula, const NameObjections& objections, SlurmConf& conf) {
  for (const Input& input : formula.inputs()) {
    if (input.argument) advise_on_literals(*input.argument, objections, conf);
    if (input.variable == Variable::kUnder && input.sides[0].kind == TextVariable::kLiteral &&
        objections.under) {
      if (const auto why = objections.under(input.sides[0].literal, true)) {
        warn_of_name(conf, printable(input.text) + " is never true on this cluster" + *why);
      }
    }
    if (input.variable != Variable::kNameIs && input.variable != Variable::kRowNameIs) continue;
    for (const std::size_t side : {0, 1}) {
      const Text& text = input.sides[side];
      const auto objection = objections.find(input.sides[1 - side].kind);
      if (text.kind != TextVariable::kLiteral || objection == objections.end()) continue;
      if (const auto why = objection->second(text.literal, true)) {
        warn_of_name(conf, printable(input.text) + " is never true on this cluster" + *why);
      }
    }
  }
}

void advise_on_literals(const Policy& policy, const NameObjections& objections, SlurmConf& conf) {
  for (const auto& formula : policy.parameters().formulas) {
    if (formula) advise_on_literals(*formula, objections, conf);
  }
  for (const LedgerRule& rule : policy.parameters().ledgers)
    advise_on_literals(rule.charge, objections, conf);
  for (const SiteRule& rule : policy.parameters().rules)
    advise_on_literals(rule.when, objections, conf);
}

void list_stray_rows(const Table* table, const std::string& kind, const NameObjection& objection,
                     std::vector<std::string>& messages) {
  if (table == nullptr) return;
  constexpr std::size_t kMostNamed = 10;
  std::size_t strays = 0;
  for (const std::string& name : table->names()) {
    const auto why = objection(name, strays < kMostNamed);
    if (!why || ++strays > kMostNamed) continue;
    messages.push_back(fmt::format("{}_data: the row {} matches no {}{}", kind, quote(name),
                                   why->starts_with(':') ? "job" : kind, *why));
  }
  if (strays > kMostNamed) {
    messages.push_back(
        fmt::format("{0}_data: {1} more rows match no {0}", kind, strays - kMostNamed));
  }
}

NameObjections objections_of_cluster(const Setup& setup) {
  const LiveView& view = setup.view;
  std::vector<std::string> accounts;
  std::vector<std::string> users;
  std::vector<std::string> qos;
  for (const LiveAssociation& each : view.associations) {
    if (view.hidden.associations) break;
    accounts.push_back(each.association.account);
    users.push_back(each.association.user);
  }
  qos.reserve(view.cluster.qos.size());
  for (const Qos& each : view.cluster.qos) qos.push_back(each.name);

  const auto unless_account = [&](bool inherited) -> NameObjection {
    return [members = AccountMembers(setup.tree()), unless_known = unless_among(accounts),
            unseen = accounts.empty(), inherited](const std::string& name, bool suggest) {
      const auto unknown = unless_known(name, suggest);
      return unknown || unseen ? unknown : members.objection(name, inherited);
    };
  };
  NameObjections objections{{TextVariable::kAccount, unless_account(false)},
                            {TextVariable::kUser, unless_among(users)},
                            {TextVariable::kQos, unless_among(qos)}};
  objections.under = unless_account(true);
  if (!view.hidden.partitions) objections[TextVariable::kPartition] = unless_partition(setup.conf);
  if (!view.conf.has_database()) {
    objections[TextVariable::kQos] = [](const std::string& name, bool) {
      return name.empty() ? std::nullopt
                          : std::optional<std::string>(": with no slurmdbd a job has no QOS");
    };
    objections[TextVariable::kUser] = [](const std::string& name, bool) {
      const bool known = user_id(name) || user_id(lower(name)) || parse_number(name);
      return known ? std::nullopt : std::optional<std::string>("");
    };
  }
  return objections;
}

}  // namespace

void advise_on_partition_names(const Policy& policy, SlurmConf& conf) {
  if (conf.whole)
    advise_on_literals(policy, {{TextVariable::kPartition, unless_partition(conf)}}, conf);
}

std::vector<std::string> stray_rows(const Setup& setup) {
  const NameObjections objections = objections_of_cluster(setup);
  const Tables& tables = setup.context.tables;
  std::vector<std::string> messages;
  list_stray_rows(tables.accounts.get(), "account", objections.under, messages);
  list_stray_rows(tables.users.get(), "user", objections.at(TextVariable::kUser), messages);
  list_stray_rows(tables.qos.get(), "qos", objections.at(TextVariable::kQos), messages);
  if (const auto found = objections.find(TextVariable::kPartition); found != objections.end()) {
    list_stray_rows(tables.partitions.get(), "partition", found->second, messages);
  }
  std::ranges::move(stray_grants(setup), std::back_inserter(messages));
  return messages;
}

void advise_on_names(const Setup& setup, SlurmConf& conf) {
  for (std::string& message : stray_rows(setup)) warn_of_name(conf, std::move(message));
  for (std::string& message : accounts_with_no_grant(setup)) warn_of_name(conf, std::move(message));
  NameObjections objections = objections_of_cluster(setup);
  if (conf.whole) objections.erase(TextVariable::kPartition);  // see advise_on_partition_names()
  advise_on_literals(setup.policy(), objections, conf);
}

}  // namespace priority::cli

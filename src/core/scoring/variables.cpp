// SPDX-License-Identifier: GPL-2.0-or-later
// What each name in a formula means.
#include <array>
#include <cmath>

#include "core/formula/stack_limit.h"
#include "core/scoring/dispatch.h"
#include "core/scoring/scored_row.h"
#include "priority/snapshot.h"
#include "priority/text.h"

namespace priority {
namespace {

std::string_view text_of(const Text& text, const Job& job, const Placement& row,
                         const Association* association) {
  switch (text.kind) {
    case Text::Kind::kUser:
      return job.user.empty() && association != nullptr ? association->user : job.user;
    case Text::Kind::kAccount:
      return job.account.empty() && association != nullptr ? association->account : job.account;
    case Text::Kind::kPartition:
      return row.partition != nullptr ? row.partition->name : std::string_view();
    case Text::Kind::kQos:
      return row.qos != nullptr ? row.qos->name : std::string_view();
    case Text::Kind::kLiteral:
      break;
  }
  return text.literal;
}

}  // namespace

// Kept apart, or the code that a submission runs would be spread over many pages.
[[gnu::noinline]] double Snapshot::evaluate(const Formula& formula,
                                            const ScoredRow& subject) const {
  std::array<double, kMaxInputs> values;  // NOLINT: filling it would cost more than the formula
  const auto& inputs = formula.inputs();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    values[i] = read(inputs[i].variable, inputs[i], subject);
  }
  return formula.evaluate({values.data(), inputs.size()});
}

[[gnu::flatten]] void Snapshot::read(const Input& input, std::span<const ScoredRow> subjects,
                                     std::span<double> values) const {
  const auto read_all = [&](Variable variable) {
    for (std::size_t i = 0; i < subjects.size(); ++i) {
      values[i] = read(variable, input, subjects[i]);
    }
  };
  // Each of the commonest gets a loop of its own.
  using enum Variable;
  dispatch<kWait, kCpus, kNodes, kMemGb, kTres, kTimeLimit, kGroupTotal>(input.variable, read_all);
}

// `variable` is the input's.
double Snapshot::read(Variable variable, const Input& input, const ScoredRow& subject) const {
  const Job& job = subject.job;
  const Tables& tables = context_.tables;
  switch (variable) {
    case Variable::kAgeFactor:
      return default_factor(kAge, subject);
    case Variable::kAssocFactor:
      return default_factor(kAssoc, subject);
    case Variable::kFairshareFactor:
      return default_factor(kFairshare, subject);
    case Variable::kJobSizeFactor:
      return default_factor(kJobSize, subject);
    case Variable::kPartitionFactor:
      return default_factor(kPartition, subject);
    case Variable::kQosFactor:
      return default_factor(kQos, subject);
    case Variable::kSiteFactor:
      return job.site_factor;
    case Variable::kWait:
      return subject.wait();
    case Variable::kCpus:
      return subject.tres(kCpu);
    case Variable::kNodes:
      return subject.tres(kNode);
    case Variable::kMemGb:
      return subject.tres(kMemory) / 1024;
    case Variable::kTres:
      if (input.slot != kBilling) return subject.tres(input.slot);
      [[fallthrough]];
    case Variable::kBilling:
      if (subject.row.partition == nullptr) return subject.tres(kCpu);
      return billing(job.tres, subject.row.partition->billing_weights, policy().tres(),
                     policy().settings().flags);
    case Variable::kTimeLimit:
      return subject.time_limit();
    case Variable::kDeadline:
      return job.deadline != 0 ? static_cast<double>(job.deadline) : kInfinity;
    case Variable::kRestarts:
      return job.restarts;
    case Variable::kGroupTotal:
      return read_total(input, subject);
    case Variable::kUserRank:
      return queue_.rank(job.uid, job.submit, job.id);
    case Variable::kRowNameIs:
    case Variable::kNameIs: {
      const Association* association = subject.at != kNoIndex ? &tree()[subject.at] : nullptr;
      return static_cast<double>(
          equals_ignoring_case(text_of(input.sides[0], job, subject.row, association),
                               text_of(input.sides[1], job, subject.row, association)));
    }
    case Variable::kNow:
      return static_cast<double>(subject.now);
    case Variable::kToday:
      return static_cast<double>(today_);
    case Variable::kAccountColumn:
      if (job.account.empty() || !tables.accounts) break;
      if (const double value = tables.accounts->value(job.account, input.name);
          !std::isnan(value)) {
        return value;
      }
      return account_columns_[input.slot][0];
    case Variable::kUserColumn:
      if (job.user.empty() || !tables.users) break;
      return tables.users->value(job.user, input.name);
    default:
      break;
  }
  return subject.at != kNoIndex ? read_association(input, subject.at) : kMissing;
}

double Snapshot::read_association(const Input& input, std::uint32_t at) const {
  const auto of = [&](Algorithm algorithm) -> const FairShares& {
    return algorithms_[static_cast<std::size_t>(algorithm)];
  };
  const auto of_cluster = [&](double usage) { return totals_[0] > 0 ? usage / totals_[0] : 0; };
  const Tree::Node& node = tree().node(at);
  const std::uint32_t account = tree().account_of(at);
  switch (input.variable) {
    case Variable::kFairTree:
      return of(Algorithm::kFairTree).factor[at];
    case Variable::kFairTreeOfTres:
      return ledger_factors_[input.slot][at];
    case Variable::kClassic:
      return of(Algorithm::kClassic).factor[at];
    case Variable::kDepthOblivious:
      return of(Algorithm::kDepthOblivious).factor[at];
    case Variable::kLevelFs:
      return of(Algorithm::kFairTree).level_fs[at];
    case Variable::kUserUsage:
      return of_cluster(totals_[at]);
    case Variable::kUserShares:
      return node.cluster_shares;
    case Variable::kAccountUsage:
      return of_cluster(totals_[account]);
    case Variable::kAccountShares:
      return tree().node(account).cluster_shares;
    case Variable::kRawUsage:
      return totals_[at];
    case Variable::kAccountRawUsage:
      return totals_[account];
    case Variable::kAssocPriority:
      return tree()[at].priority;
    case Variable::kUserRunning:
      return node.is_user() ? user_running_[node.user] : 0;
    case Variable::kAccountRunning:
      return account_running_[account];
    case Variable::kAccountColumn:
      return account_columns_[input.slot][at];
    case Variable::kUserColumn:
      return user_columns_[input.slot][at];
    default:
      return kMissing;
  }
}

double Snapshot::read_total(const Input& input, const ScoredRow& subject) const {
  const bool counted = subject.entry != kNoIndex;
  if (counted && input.group != Group::kPartition)
    return queue_.own_total(subject.entry, input.slot);
  double own = kMissing;
  if (!counted) own = input.argument ? evaluate(*input.argument, subject) : 1;
  return queue_.total(input.slot, group_of(input.group, subject), own);
}

}  // namespace priority

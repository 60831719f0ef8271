// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/explain/turn_words.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "cli/output/explain/separation.h"
#include "io/format.h"

namespace priority::cli {
namespace {

// The clause after "because", for a row beside a rival that has more points. With no rival, it is
// about the row alone.
class GapWords {
 public:
  GapWords(const Setup& setup, const RankedQueue& queue, std::uint32_t row,
           std::optional<std::uint32_t> rival)
      : setup_(setup),
        queue_(queue),
        row_(row),
        rival_(rival),
        job_(setup.view.job_of(row)),
        your_(job_.job.uid == getuid() ? "your" : job_.user + "'s") {}

  [[nodiscard]] std::string of_term(std::size_t term, double points) const {
    const Policy& policy = queue_.snapshot().policy();
    if (term == kNiceTerm) return "--nice sets it back against them";
    if (term == kTresTerm) return "they ask for more of the resources that earn points here";
    const auto column = static_cast<Column>(term);
    if (const Formula* formula = policy.formula(column))
      return of_formula(*formula, column, points);
    return of_factor(column);
  }

 private:
  [[nodiscard]] std::string of_factor(Column column) const {
    switch (column) {
      case kAge:
        return rival_ ? "they have waited longer" : "it has not waited long yet";
      case kFairshare:
        return of_fair_share();
      case kJobSize:
        return queue_.snapshot().policy().settings().favor_small ? "smaller jobs go first here"
                                                                 : "larger jobs go first here";
      case kQos:
        return "another QOS has a higher priority than its own";
      case kPartition:
        return "other partitions have a higher priority";
      case kAssoc:
        return "the site gives other users or projects a higher priority";
      default:
        return "the site has given other jobs more points by hand or by a plugin";
    }
  }

  // Fair share is decided where the two part in the account tree.
  [[nodiscard]] std::string of_fair_share() const {
    const Snapshot& snapshot = queue_.snapshot();
    const Tree& tree = snapshot.tree();
    const auto path = share_path(tree, tree.find(job_.job.association));
    auto first = path.begin() + (path.empty() ? 0 : 1);
    auto last = path.end();
    if (rival_) {
      const auto theirs = share_path(tree, tree.find(queue_.job(*rival_).association));
      first = std::ranges::mismatch(path, theirs).in1;
      if (first != last) last = first + 1;
    }
    for (auto at = first; at != last && at != path.begin() && !setup_.no_usage; ++at) {
      const double times = snapshot.standing(*at).usage / snapshot.standing(*(at - 1)).usage /
                           tree.node(*at).level_shares;
      if (!(times >= 1.05) || std::isinf(times)) continue;
      const std::string how_many =
          format_number(times < 10 ? std::round(times * 10) / 10 : std::round(times));
      if (!tree[*at].is_user()) {
        return fmt::format("{} project {} has used {} times its share lately", your_,
                           tree[*at].account, how_many);
      }
      const std::string& account = tree[*at].account;
      return fmt::format("{0} jobs have used {1} times {0} share{2} lately", your_, how_many,
                         *(at - 1) == 0 || account.empty() ? "" : " of " + account);
    }
    return "other people have used less of their share lately";
  }

  // The input whose value in the rival would raise the formula most. With no rival, the first that
  // is about past use.
  [[nodiscard]] std::optional<std::size_t> deciding_input(const Formula& formula, Column column,
                                                          std::vector<double> values) const {
    const auto& inputs = formula.inputs();
    std::optional<std::size_t> best;
    if (!rival_) {
      const auto found = std::ranges::find_if(inputs, [](const Input& input) {
        return input.needs().any(Need::kUsage | Need::kLedger | Need::kGrants);
      });
      if (found != inputs.end()) best = found - inputs.begin();
      return best;
    }
    if (formula.needs().any(setup_.unseen)) return best;
    const Explanation theirs = queue_.explain(*rival_, column);
    double highest = -kInfinity;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double other = theirs.inputs[i].value;
      if (other == values[i] || (std::isnan(other) && std::isnan(values[i]))) continue;
      const double own = std::exchange(values[i], other);
      const double result = formula.evaluate(values);
      values[i] = own;
      if (!best || result > highest) best = i;
      highest = std::fmax(highest, result);
    }
    return best;
  }

  // Empty for what has no plainer name than the formula's own.
  [[nodiscard]] std::string subject_of(const Input& input, double value) const {
    using enum Variable;
    const bool seen = !input.needs().any(setup_.unseen) && std::isfinite(value);
    const std::string hours = seen ? " (" + format_hours(value / 3600) + " hours)" : "";
    switch (input.variable) {
      case kAccountRawUsage:
        return "what " + your_ + " project has used" + hours;
      case kGrantLeft:
        return "what is left of " + your_ + " project's grant" + hours;
      case kGrantUsed:
        return "what " + your_ + " project has used of its grant" + hours;
      case kGranted:
        return "the size of " + your_ + " project's grant" + hours;
      case kCost:
        return "what it can cost" + hours;
      case kUserRawUsage:
      case kRawUsage:
        return "what " + your_ + " jobs have used" + hours;
      case kWait:
      case kAgeFactor:
        return "how long it has waited";
      case kCpus:
      case kNodes:
      case kMemGb:
      case kTres:
      case kBilling:
      case kJobSizeFactor:
        return "its size";
      case kTimeLimit:
        return "its time limit";
      case kQosFactor:
      case kQosPriority:
        return "its QOS";
      default:
        break;
    }
    if (input.needs().any(Need::kUsage)) return "past use beside " + your_ + " share";
    if (input.needs().any(Need::kRunning)) return "the jobs that are running already";
    return input.needs().any(Need::kQueue) ? "the other jobs that are waiting" : "";
  }

  [[nodiscard]] std::string of_formula(const Formula& formula, Column column, double points) const {
    std::vector<double> values;
    for (const auto& input : queue_.explain(row_, column).inputs) values.push_back(input.value);
    std::string loss = fmt::format("the site's {} formula gives it {:.0f} points less{}",
                                   kColumnNames[column], points, rival_ ? "" : " than the most");
    const auto at = deciding_input(formula, column, values);
    if (!at) return loss;
    const Input& input = formula.inputs()[*at];
    if (input.needs().any(Need::kUsage) && !input.needs().any(Need::kHistory | Need::kLedger)) {
      return of_fair_share();
    }
    const std::string subject = subject_of(input, values[*at]);
    return "of " + (subject.empty() ? "its " + input.text : subject) + ", for which " + loss;
  }

  const Setup& setup_;
  const RankedQueue& queue_;
  std::uint32_t row_;
  std::optional<std::uint32_t> rival_;
  const LiveJob& job_;
  std::string your_;
};

// With the other jobs out of sight, the column that is furthest from its weight is the best guess.
std::string weakest_column(const Setup& setup, const RankedQueue& queue, std::uint32_t row) {
  const auto& weights = queue.snapshot().policy().settings().weights;
  std::optional<std::size_t> weakest;
  double most = 1;
  for (std::size_t column = 0; column < weights.size(); ++column) {
    const double lacks = weights[column] - queue[row].columns[column];
    if (std::isnan(lacks) && weights[column] > 0) return "";
    if (!(lacks >= most)) continue;
    weakest = column;
    most = lacks;
  }
  if (!weakest || setup.no_formulas) return "";
  return " It loses most points because " +
         GapWords(setup, queue, row, std::nullopt).of_term(*weakest, most) + ".";
}

std::string main_cause(const Setup& setup, const RankedQueue& queue, std::uint32_t row,
                       const JobsAhead& ahead) {
  if (setup.view.job_of(row).fixed) return "an admin has set its priority";
  const Points own = points_of(queue, row);
  std::optional<std::size_t> widest;
  double most = 0.5;
  for (std::size_t term = 0; term < own.size() && 2 * ahead.scored > ahead.all; ++term) {
    const double gap = ahead.sums[term] / static_cast<double>(ahead.scored) - own[term];
    if (!(gap > most)) continue;
    widest = term;
    most = gap;
  }
  const auto rule = queue.compare(ahead.middle, row).rule;
  using enum site::QueueOrder::Rule;
  if (rule == kPreemption) return "their QOS may preempt its own";
  if (rule == kReservation) return "they have a reservation";
  if (rule == kSubmitTime || rule == kJobId) return "they have the same priority and came first";
  if (setup.view.job_of(ahead.middle).fixed) return "an admin has set their priority";
  if (!widest || setup.no_formulas ||
      std::ranges::any_of(own, [](double each) { return std::isnan(each); })) {
    return "they have a higher priority";
  }
  return GapWords(setup, queue, row, ahead.best[*widest]).of_term(*widest, most);
}

}  // namespace

std::string turn_words(const Setup& setup, const RankedQueue& queue, std::uint32_t row,
                       const JobsAhead* ahead) {
  const bool quoted = setup.view.job_of(row).quoted;
  const std::string& partition = queue.placement(row).partition->name;
  const std::string waits = quoted ? "would wait" : "waits";
  if (ahead == nullptr) {
    return fmt::format("{} in {}, where its place cannot be seen.{}",
                       quoted ? "would join the queue" : "waits for its turn", partition,
                       weakest_column(setup, queue, row));
  }
  if (ahead->all == ahead->blocked) {
    const std::string first =
        fmt::format("{} first in line in {}{}", quoted ? "would be" : "is", partition,
                    ahead->all > 0 ? " among the jobs that can start" : "");
    if (ahead->elsewhere > 0) {
      return fmt::format("{}, but behind {} of partitions that share its nodes.", first,
                         count_of(ahead->elsewhere, "job"));
    }
    return first + (quoted ? ", and start once enough of its nodes are free."
                           : ", and waits for enough of its nodes to be free.");
  }
  return fmt::format("{} for its turn behind {} in {}, mainly because {}.", waits,
                     count_of(ahead->all, "job"), partition, main_cause(setup, queue, row, *ahead));
}

}  // namespace priority::cli

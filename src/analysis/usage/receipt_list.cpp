// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/usage/receipt_list.h"

#include <algorithm>

#include "analysis/usage/job_choice.h"
#include "live/view.h"
#include "priority/text.h"

namespace priority::inline analysis {

std::set<std::string> accounts_under(const std::string& account,
                                     const std::vector<Association>& all) {
  std::set<std::string> names{lower(account)};
  const Tree tree(all);
  for (std::uint32_t at = 1; at < tree.size(); ++at) {
    if (names.contains(lower(tree[tree.node(at).parent].account)))
      names.insert(lower(tree[at].account));
  }
  return names;
}

Result<std::vector<std::string>> for_each_receipt(const std::string& state_folder,
                                                  UsageState& usage,
                                                  const std::vector<Association>& accounts,
                                                  const ReceiptFilter& filter,
                                                  const ReceiptVisit& visit) {
  std::vector<JobName> names;
  IdIndex ids;
  for (const std::string& job : filter.jobs) {
    auto name = JobName::parse(job);
    if (!name) return failure(name.error());
    ids.insert(names.emplace_back(std::move(*name)).id, 0);
  }
  const auto is_named = [&](std::uint32_t job_id, std::uint32_t leader) {
    return names.empty() || ids.find(job_id) != kNoIndex || ids.find(leader) != kNoIndex;
  };
  const Refunds refunds(usage.log);
  const std::set<std::string> under = accounts_under(filter.account, accounts);
  const bool any_account = filter.account.empty() || under.contains("root");
  const auto show = [&](const Receipt& run, bool ended) {
    if ((any_account || under.contains(lower(run.details.account))) &&
        (filter.user.empty() || equals_ignoring_case(filter.user, run.details.user)) &&
        run.ended() >= filter.from.value_or(0) && (!filter.to || run.began() < *filter.to)) {
      visit(run, refunds.of(run), ended);
    }
  };
  std::vector<Receipt> named;
  std::vector<bool> named_ended;
  const auto take = [&](Receipt& run, bool ended) {
    // A job that has no association has only its uid.
    if (run.details.user.empty()) run.details.user = user_name(run.details.uid);
    if (names.empty()) return show(run, ended);
    named.push_back(run);
    named_ended.push_back(ended);
  };

  auto journal = JournalReader::open(state_folder, usage);
  const auto read = journal.and_then([&](JournalReader& files) {
    return files.read_all([&](Receipt& run) { take(run, true); }, is_named);
  });
  if (!read) return failure(read.error());
  usage.runs.revise(usage.books, [&](Receipt& run, bool ended) {
    if (is_named(run.job_id, std::max(run.details.array_id, run.details.het_id))) take(run, ended);
  });
  const JobChoice choice(named, filter.to);
  std::set<std::size_t> shown;
  for (const JobName& name : names) {
    const std::vector<std::size_t> runs = choice.runs_of(name);
    if (runs.empty()) return failure("there is no receipt of job " + printable(name.text));
    for (const std::size_t at : runs) {
      if (shown.insert(at).second) show(named[at], named_ended[at]);
    }
  }
  return journal->damage();
}

}  // namespace priority::inline analysis

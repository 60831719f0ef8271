// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/usage/job_choice.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <numeric>
#include <set>

#include "priority/settings.h"
#include "priority/text.h"

namespace priority::inline analysis {
namespace {

std::uint32_t leader_of(const Receipt& run) {
  return std::max(run.details.array_id, run.details.het_id);
}

// Whether `later` is the same job as `earlier`, after a resize or a requeue, and not a new job that
// has been given its id.
bool continues(const Receipt& earlier, const Receipt& later) {
  constexpr Time kLongestPause = 7 * kDay;
  if (earlier.start == later.start && earlier.start != 0) return true;
  return (later.details.restarts > 0 || earlier.has(Receipt::kInterrupted)) &&
         later.details.user == earlier.details.user &&
         later.details.submit - std::max(earlier.ended(), earlier.details.submit) <= kLongestPause;
}

}  // namespace

Result<JobName> JobName::parse(const std::string& text) {
  JobName name{text};
  const char* const end = text.data() + text.size();
  auto read = std::from_chars(text.data(), end, name.id);
  if (read.ec == std::errc() && read.ptr != end && (*read.ptr == '_' || *read.ptr == '+')) {
    name.mark = *read.ptr;
    read = std::from_chars(read.ptr + 1, end, name.index);
  }
  if (read.ec == std::errc::invalid_argument || (read.ec == std::errc() && read.ptr != end)) {
    return failure(quote(text) + " is not a job id such as 1234 or 1234_7");
  }
  // Slurm takes 0, and its markers from 0xfffffffe on, for any job.
  constexpr std::uint32_t kLargestId = 0xfffffffd;
  if (read.ec != std::errc() || name.id == 0 || name.id > kLargestId) {
    return failure("there is no such job as " + printable(text));
  }
  return name;
}

JobChoice::JobChoice(std::span<const Receipt> runs, std::optional<Time> before) : runs_(runs) {
  std::vector<std::size_t> order(runs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t at) {
    return std::pair(std::max(runs[at].details.submit, runs[at].start), runs[at].began());
  });
  std::map<std::string, std::size_t> latest;  // by the job's name
  for (const std::size_t at : order) {
    const auto [found, added] = latest.try_emplace(runs[at].job(), lineages_.size());
    if (added || !continues(runs[lineages_[found->second].runs.back()], runs[at])) {
      found->second = lineages_.size();
      lineages_.push_back({{}, runs[at].details.submit});
    }
    lineages_[found->second].runs.push_back(at);
  }
  std::erase_if(lineages_, [&](const Lineage& each) { return before && each.submit >= *before; });
  std::reverse(lineages_.begin(), lineages_.end());
  std::ranges::stable_sort(lineages_, std::greater<>(), &Lineage::submit);
  for (std::size_t at = 0; at < lineages_.size(); ++at) {
    const Receipt& run = runs[lineages_[at].runs[0]];
    by_id_.emplace_back(run.job_id, at);
    if (leader_of(run) != 0 && leader_of(run) != run.job_id)
      by_id_.emplace_back(leader_of(run), at);
  }
  std::ranges::sort(by_id_);
}

std::vector<std::size_t> JobChoice::runs_of(const JobName& name) const {
  // The components of a heterogeneous job are submitted a moment apart.
  constexpr Time kOneSubmission = 5;
  std::vector<std::size_t> chosen;
  std::set<std::uint32_t> parts;
  const Receipt* first = nullptr;
  Time submitted = 0;  // once a part is met that was never requeued, and so still has that time
  for (auto each = std::ranges::lower_bound(by_id_, std::pair(name.id, std::size_t{0}));
       each != by_id_.end() && each->first == name.id; ++each) {
    const Lineage& lineage = lineages_[each->second];
    const Receipt& run = runs_[lineage.runs[0]];
    const RunDetails& details = run.details;
    if (name.mark != 0 && ((name.mark == '_' ? details.array_id : details.het_id) != name.id ||
                           details.index != name.index)) {
      continue;
    }
    const bool is_part = name.mark == 0 && leader_of(run) == name.id;
    const bool is_new_part = is_part && parts.insert(details.index).second;
    if (first != nullptr &&
        (!is_new_part || details.array_id != first->details.array_id ||
         details.user != first->details.user || lineage.submit < submitted - kOneSubmission)) {
      break;
    }
    chosen.insert(chosen.end(), lineage.runs.begin(), lineage.runs.end());
    if (!is_part) break;
    first = &run;
    if (submitted == 0 && details.restarts == 0) submitted = lineage.submit;
  }
  std::ranges::sort(chosen, {}, [&](std::size_t at) { return std::pair(runs_[at].began(), at); });
  return chosen;
}

}  // namespace priority::inline analysis

// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/trace/jobcomp.h"

#include <algorithm>
#include <array>
#include <utility>

#include "io/line_reader.h"
#include "priority/text.h"

namespace priority::inline io {
namespace {

struct JobcompKey {
  std::string_view key;
  Field field;
};

// A record is JobId, UserId and GroupId; the free text of Name; kMiddleKeys; the free text of
// WorkDir; and the rest, of which older releases have less.
constexpr std::array<JobcompKey, 8> kMiddleKeys{{{"JobState=", Field::kState},
                                                 {"Partition=", Field::kPartition},
                                                 {"TimeLimit=", Field::kTimelimit},
                                                 {"StartTime=", Field::kStart},
                                                 {"EndTime=", Field::kEnd},
                                                 {"NodeList=", Field::kOther},
                                                 {"NodeCnt=", Field::kAllocNodes},
                                                 {"ProcCnt=", Field::kAllocCpus}}};
constexpr std::array<JobcompKey, 9> kLastKeys{{{"ReservationName=", Field::kReservation},
                                               {"Tres=", Field::kReqTres},
                                               {"Gres=", Field::kReqGres},
                                               {"Account=", Field::kAccount},
                                               {"QOS=", Field::kQos},
                                               {"WcKey=", Field::kWckey},
                                               {"Cluster=", Field::kCluster},
                                               {"SubmitTime=", Field::kSubmit},
                                               {"EligibleTime=", Field::kEligible}}};

using Words = std::span<const std::string_view>;

// Of the last word that has it, since free text comes first. Slurm writes `unknown` for none.
std::string_view jobcomp_value(Words words, std::string_view key) {
  const auto found = std::find_if(words.rbegin(), words.rend(),
                                  [&](std::string_view word) { return word.starts_with(key); });
  const std::string_view value = found == words.rend() ? "" : found->substr(key.size());
  return value == "unknown" || value == "(null)" ? "" : value;
}

bool starts_middle(Words words) {
  return words.size() >= kMiddleKeys.size() &&
         std::equal(kMiddleKeys.begin(), kMiddleKeys.end(), words.begin(),
                    [](const JobcompKey& each, auto word) { return word.starts_with(each.key); });
}

// As sacct writes it. `rest` starts after the free text.
std::string jobcomp_id(std::string_view own, Words rest) {
  constexpr std::array<std::array<std::string_view, 3>, 3> kParts{
      {{"ArrayJobId=", "_", "ArrayTaskId="},
       {"HetJobId=", "+", "HetJobOffset="},
       {"PackJobId=", "+", "PackJobOffset="}}};
  for (const auto& [whole, mark, part] : kParts) {
    const std::string_view id = jobcomp_value(rest, whole);
    if (!id.empty()) return std::string(id).append(mark).append(jobcomp_value(rest, part));
  }
  return std::string(own);
}

}  // namespace

JobcompReader::JobcompReader(std::string cluster, TraceBuilder& builder)
    : builder_(builder), jobs_(std::move(cluster), builder) {
  FieldSet fields;
  for (const JobcompKey& each : kMiddleKeys) fields.set(static_cast<std::size_t>(each.field));
  for (const JobcompKey& each : kLastKeys) fields.set(static_cast<std::size_t>(each.field));
  // Of memory and GRES, the request is all that this log will ever tell.
  fields.set(static_cast<std::size_t>(Field::kAllocTres));
  jobs_.set_fields(fields);
}

bool JobcompReader::holds_job(std::string_view line) {
  const auto space = line.find(' ');
  return line.starts_with("JobId=") && space != line.npos &&
         line.substr(space).starts_with(" UserId=");
}

Result<void> JobcompReader::add_record() {
  if (!holds_job(record_)) return failure("it does not start with JobId= and UserId=");
  const auto all = split(record_, ' ');
  const Words words(all);
  Words rest;
  FieldValues values;
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (!starts_middle(words.subspan(at))) continue;
    if (!rest.empty()) return failure("its name or folder holds what looks like a record");
    rest = words.subspan(at);
  }
  if (rest.empty()) return failure("it lacks JobState= or one of the keys that follow that");
  for (const JobcompKey& each : kMiddleKeys) {
    values[each.field] = jobcomp_value(rest.first(kMiddleKeys.size()), each.key);
  }
  const auto last = std::find_if(rest.rbegin(), rest.rend(), [](std::string_view word) {
    return word.starts_with(kLastKeys[0].key);
  });
  if (last != rest.rend()) rest = rest.last(static_cast<std::size_t>(last - rest.rbegin()) + 1);
  for (const JobcompKey& each : kLastKeys) values[each.field] = jobcomp_value(rest, each.key);
  if (values[Field::kSubmit].empty()) return failure("it has no SubmitTime=");
  // Only runs are logged, and Slurm has already put a requeued one back in the queue.
  if (values[Field::kState] == "PENDING") values[Field::kState] = "REQUEUED";
  const std::string_view user = jobcomp_value(words.first(2), "UserId=");
  values[Field::kUser] = user.substr(0, user.find('('));
  const std::string id = jobcomp_id(jobcomp_value(words.first(1), "JobId="), rest);
  values[Field::kJobId] = id;
  return jobs_.add(values, number_);
}

void JobcompReader::end_record() {
  if (record_.empty()) return;
  if (const auto added = add_record(); !added) builder_.skip("unreadable", number_, added.error());
  record_.clear();
}

void JobcompReader::read(std::string_view line, std::size_t number) {
  line = trim(line);
  if (line.empty()) return;
  const auto end = record_.rfind(' ');
  const bool whole = end != std::string::npos && record_.compare(end, 10, " ExitCode=") == 0;
  if (holds_job(line) || whole || record_.size() > LineReader::kLongestLine) end_record();
  if (record_.empty()) number_ = number;
  record_.append(record_.empty() ? "" : " ").append(line);
}

void JobcompReader::finish() {
  end_record();
  jobs_.finish();
}

}  // namespace priority::inline io

// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/trace/sacct_row.h"

#include <algorithm>
#include <array>

#include "core/suffixes.h"
#include "io/table/cell.h"
#include "io/trace/sacct_values.h"
#include "priority/text.h"

namespace priority::inline io {
namespace {

using TresCounts = std::vector<std::uint64_t>;

std::uint64_t bounded_product(std::uint64_t count, std::uint64_t times) {
  return static_cast<std::uint64_t>(std::min<double>(
      static_cast<double>(count) * static_cast<double>(times), TraceBuilder::kLargestCount));
}

void set_tres(TresCounts& counts, std::string_view name, std::uint64_t value, NameList& tres) {
  if (value == 0 || (tres.names().size() >= TraceBuilder::kMostTres && !tres.find(name))) return;
  const std::size_t at = tres.add(name);
  counts.resize(std::max(counts.size(), at + 1));
  counts[at] = std::min(value, TraceBuilder::kLargestCount);
}

void read_tres_list(SacctRow& row, Field field, TresCounts& counts, NameList& tres,
                    bool with_billing) {
  if (is_unset(row.text(field))) return;
  std::uint64_t typed_gpus = 0;
  bool untyped_gpus = false;
  for (const std::string_view item : split(row.text(field), ',')) {
    const auto equals = std::min(item.find('='), item.size());
    const std::string name = lower(item.substr(0, equals));
    // These measure a job; they are not what it holds.
    if (name == "energy" || (name == "billing" && !with_billing)) continue;
    const auto value = parse_rounded_count(item.substr(std::min(equals + 1, item.size())),
                                           base_unit_of(name) == BaseUnit::kMegabyte);
    if (!value) row.complain(field, "a list like cpu=4,mem=8G");
    if (!row.complaint().empty()) break;
    set_tres(counts, name, value.value_or(0), tres);
    untyped_gpus = untyped_gpus || name == "gres/gpu";
    if (name.starts_with("gres/gpu:")) typed_gpus += value.value_or(0);
  }
  if (!untyped_gpus) set_tres(counts, "gres/gpu", typed_gpus, tres);
}

// The GPUs in ReqGRES or AllocGRES, which Slurm had before 20.11.
struct GresGpus {
  std::uint64_t plain = 0;  // for each node in ReqGRES, but for the whole job in AllocGRES
  std::uint64_t per_job = 0;
  std::uint64_t per_part = 0;  // for each task or socket
};

// `gpu`, `gpu:2`, `gpu:a100:2(IDX:0-1)` or `PER_NODE:gpu:2`.
GresGpus gpus_in(std::string_view list) {
  // What sacct prints where it cannot turn a GRES's id back into `gpu`.
  constexpr std::string_view kGpuId = "7696487";
  GresGpus gpus;
  for (const std::string_view written : split(list, ',')) {
    std::string item = lower(written.substr(0, written.find('(')));
    std::replace_if(
        item.begin(), item.end(), [](char c) { return c == '/' || c == '='; }, ':');
    auto parts = split(item, ':');
    std::uint64_t* sum = &gpus.plain;
    if (!parts.empty() && parts[0].starts_with("per_")) {
      if (parts[0] != "per_node") sum = parts[0] == "per_job" ? &gpus.per_job : &gpus.per_part;
      parts.erase(parts.begin());
    }
    if (!parts.empty() && parts[0] == "gres") parts.erase(parts.begin());
    if (parts.empty() || (parts[0] != "gpu" && parts[0] != kGpuId)) continue;
    *sum += parts.size() > 1 ? parse_count(parts.back()).value_or(1) : 1;
  }
  return gpus;
}

// Before Slurm 21.08 it ends in `c` for each CPU or `n` for each node.
std::uint64_t requested_memory(SacctRow& row, const TresCounts& counts) {
  std::string_view value = row.text(Field::kReqMem);
  if (is_unset(value) || value == "0?") return 0;
  std::uint64_t times = 1;
  if (const char last = lower(value).back(); last == 'c' || last == 'n') {
    times = std::max<std::uint64_t>(counts[last == 'c' ? kCpu : kNode], 1);
    value.remove_suffix(1);
  }
  auto each = parse_rounded_count(value, true);
  if (!each) row.complain(Field::kReqMem, "an amount like 4G");
  // Some releases print their "for each CPU" bit as part of the number.
  constexpr std::uint64_t kPerCpu = 0x80000000;
  if (each.value_or(0) / kPerCpu == 1) {
    each = each.value_or(0) - kPerCpu;
    times = counts[kCpu];
  }
  return bounded_product(each.value_or(0), times);
}

void read_old_gpus(SacctRow& row, RowResources& found, NameList& tres) {
  if (row.text(Field::kReqGres).empty() && row.text(Field::kAllocGres).empty()) return;
  const auto listed = [&](const TresCounts& counts) -> std::uint64_t {
    const auto at = tres.find("gres/gpu");
    return at && *at < counts.size() ? counts[*at] : 0;
  };
  const GresGpus asked = gpus_in(row.text(Field::kReqGres));
  const GresGpus given = gpus_in(row.text(Field::kAllocGres));
  const std::uint64_t nodes =
      std::max({found.requested[kNode], found.allocated[kNode], std::uint64_t{1}});
  const std::uint64_t least_asked =
      std::max(asked.per_job, bounded_product(std::max(asked.plain, asked.per_part), nodes));
  std::uint64_t total = listed(found.allocated);
  if (total == 0) total = std::max(given.plain, given.per_job);
  if (total == 0) total = listed(found.requested);
  found.gpus_guessed = total == 0 && asked.per_part > 0 && asked.plain + asked.per_job == 0;
  if (total == 0) total = least_asked;
  set_tres(found.allocated, "gres/gpu", total, tres);
  if (listed(found.requested) > 0) return;
  set_tres(found.requested, "gres/gpu", asked.per_part > 0 ? total : least_asked, tres);
}

}  // namespace

void SacctRow::complain(Field field, std::string_view what) {
  if (!complaint_.empty()) return;
  complaint_ = fmt::format("{} {} is not {}", field_name(field), quote(text(field)), what);
}

Time SacctRow::time(Field field) {
  if (is_unset(text(field))) return 0;
  const auto value = times_.parse(text(field));
  if (value) return *value;
  if (is_day_number(read_numeral(text(field)).with_point.value_or(0))) {
    complain(field, "a time, but a spreadsheet's day number; format the column as date and time");
  }
  complain(field, times_.study(text(field))
                      ? "a time that can be read in one way: no date in the file shows whether the "
                        "day or the month comes first; save the dates as YYYY-MM-DD"
                      : "a time like 2024-01-31T09:30:00; unset SLURM_TIME_FORMAT");
  return 0;
}

SacctRow::Times SacctRow::times(std::optional<Time> length) {
  constexpr std::array kInOrder{Field::kSubmit, Field::kEligible, Field::kStart, Field::kEnd};
  std::array<Time, 4> first{};
  std::array<Time, 4> doubts{};
  unsigned doubtful = 0;
  for (unsigned i = 0; i < first.size(); ++i) {
    first[i] = time(kInOrder[i]);
    if (i == 0 && first[i] == 0) complain(Field::kSubmit, "a time");
    doubts[i] = first[i] == 0 ? 0 : times_.doubt();
    doubtful |= doubts[i] > 0 ? 1U << i : 0;
  }
  Times best;
  int best_fit = -1;
  for (unsigned late = 0; late <= doubtful; ++late) {
    if ((late & ~doubtful) != 0) continue;
    std::array<Time, 4> read = first;
    Time latest = 0;
    int fit = 1;
    for (unsigned i = 0; i < read.size(); ++i) {
      read[i] += (late >> i & 1U) != 0 ? doubts[i] : 0;
      if (read[i] != 0 && read[i] < latest) fit = 0;
      latest = std::max(latest, read[i]);
    }
    if (read[3] - read[2] == length) fit += 2;
    best.in_doubt |= fit == best_fit;
    if (fit > best_fit) best = {read[0], read[1], read[2], read[3]};
    best_fit = std::max(best_fit, fit);
  }
  return best;
}

std::optional<Time> SacctRow::seconds(Field field, Field raw) const {
  const bool has_raw = !is_unset(text(raw));
  return has_raw || !text(field).empty() ? parse_elapsed(text(has_raw ? raw : field), has_raw)
                                         : std::nullopt;
}

std::uint64_t SacctRow::count(Field field) {
  if (is_unset(text(field))) return 0;
  const auto value = parse_rounded_count(text(field));
  if (!value) complain(field, "a whole number");
  return value.value_or(0);
}

RowResources read_resources(SacctRow& row, Time elapsed, NameList& tres, bool with_billing) {
  RowResources found{TresCounts(kNode + 1), TresCounts(kNode + 1)};
  TresCounts& asked = found.requested;
  TresCounts& given = found.allocated;
  asked[kCpu] = row.count(Field::kReqCpus);
  asked[kNode] = row.count(Field::kReqNodes);
  given[kCpu] = row.count(Field::kAllocCpus);
  given[kNode] = row.count(Field::kAllocNodes);
  read_tres_list(row, Field::kReqTres, asked, tres, false);
  read_tres_list(row, Field::kAllocTres, given, tres, with_billing);
  read_old_gpus(row, found, tres);
  if (given[kCpu] == 0 && elapsed > 0) {
    const Time cpu_time = row.seconds(Field::kCpuTime, Field::kCpuTimeRaw).value_or(0);
    set_tres(given, "cpu", static_cast<std::uint64_t>((cpu_time + elapsed / 2) / elapsed), tres);
  }
  found.only_request = given[kCpu] == 0 && elapsed > 0;
  // Each stands in for what the other lacks.
  const bool lists_allocation = !is_unset(row.text(Field::kAllocTres));
  const bool lists_request = !is_unset(row.text(Field::kReqTres));
  asked.resize(std::max(asked.size(), given.size()));
  given.resize(asked.size());
  for (std::size_t i = 0; i < asked.size(); ++i) {
    if (given[i] == 0 && (i <= kNode || !lists_allocation)) given[i] = asked[i];
    if (asked[i] == 0 && (i <= kNode || !lists_request)) asked[i] = given[i];
  }
  if (given[kMemory] == 0) given[kMemory] = asked[kMemory] = requested_memory(row, given);
  return found;
}

}  // namespace priority::inline io

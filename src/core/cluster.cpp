// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/cluster.h"

#include <algorithm>

#include "core/suffixes.h"
#include "priority/text.h"

namespace priority {
namespace {

// A weight with a suffix is for that many units: Mem=1G is 1 for each 1024 MB.
std::optional<double> parse_weight(std::string_view text, std::string_view tres) {
  // Slurm reads only the first letter of a suffix, so `GB` is `G`.
  const auto end = std::min(text.find_first_of(kSuffixLetters), text.size());
  const auto number = parse_number(text.substr(0, end));
  if (!number || end == text.size()) return number;
  // Slurm leaves the weight alone if the suffix is below the TRES's own unit.
  return *number / std::max(1.0, suffix_scale(text[end], base_unit_of(tres)).value_or(1));
}

}  // namespace

TresNames default_tres() {
  return {"cpu", "mem", "energy", "node", "billing", "fs/disk", "vmem", "pages"};
}

std::optional<std::size_t> find_tres(const TresNames& tres, std::string_view name) {
  for (std::size_t i = 0; i < tres.size(); ++i) {
    if (equals_ignoring_case(tres[i], name)) return i;
  }
  return std::nullopt;
}

Result<std::size_t> require_tres(const TresNames& tres, std::string_view name) {
  if (const auto at = find_tres(tres, name)) return *at;
  std::string hint;
  if (name.find('/') == std::string_view::npos) {
    const std::string gres = "gres/" + lower(name);
    hint = find_tres(tres, gres) ? "; did you mean " + quote(gres) + "?" : suggestion(name, tres);
  } else {
    hint = suggestion(name, tres);
  }
  return failure("Slurm does not track the TRES " + quote(name) + " (see AccountingStorageTRES)" +
                 hint);
}

Result<std::vector<double>> parse_tres_weights(std::string_view text, const TresNames& tres) {
  std::vector<double> weights;
  for (const std::string_view item : split(text, ',')) {
    const auto equals = item.find('=');
    if (equals == std::string_view::npos) return failure(quote(item) + " is not TRES=weight");
    const auto at = require_tres(tres, trim(item.substr(0, equals)));
    if (!at) return failure(at.error());
    const auto weight = parse_weight(trim(item.substr(equals + 1)), lower(tres[*at]));
    if (!weight) return failure("the weight in " + quote(item) + " is not a number");
    weights.resize(tres.size());
    weights[*at] = *weight;
  }
  return weights;
}

double billing(std::span<const std::uint64_t> counts, std::span<const double> weights,
               const TresNames& tres, const Flags& flags) {
  if (weights.empty()) return counts.empty() ? 0 : tres_amount(counts[kCpu]);
  const bool take_largest = flags.max_tres || flags.max_tres_gres;
  double largest = 0;
  double sum = 0;
  for (std::size_t i = 0; i < std::min({counts.size(), weights.size(), tres.size()}); ++i) {
    if (i == kBilling || weights[i] == 0) continue;
    const double cost = tres_amount(counts[i]) * weights[i];
    if (take_largest && (i == kCpu || i == kMemory || i == kNode ||
                         (!flags.max_tres_gres && tres[i].starts_with("gres/")))) {
      largest = std::max(largest, cost);
    } else {
      sum += cost;
    }
  }
  return largest + sum;
}

void Cluster::normalize() {
  double top = 1;
  for (const Partition& partition : partitions) top = std::max<double>(top, partition.job_factor);
  for (Partition& partition : partitions) partition.normalized = partition.job_factor / top;
  top = 1;
  for (const Qos& each : qos) top = std::max<double>(top, each.priority);
  for (Qos& each : qos) each.normalized = each.priority / top;
}

}  // namespace priority

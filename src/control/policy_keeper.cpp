// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/policy_keeper.h"

#include <fmt/format.h>

#include <utility>

#include "io/state/checksum.h"
#include "priority/calendar.h"

namespace priority::inline control {
namespace {

std::string describe_policy(const Policy& policy) {
  constexpr std::array<const char*, 3> kAlgorithms{"Fair Tree", "classic", "depth-oblivious"};
  const Settings& settings = policy.settings();
  std::string line = "policy in force: ";
  line += kAlgorithms[static_cast<std::size_t>(policy.algorithm())];
  line +=
      settings.half_life > 0 ? ", half-life " + format_duration(settings.half_life) : ", no decay";
  line += ", weights";
  for (std::size_t column = 0; column < kWeightedColumns; ++column) {
    line +=
        " " + std::string(kColumnNames[column]) + "=" + std::to_string(settings.weights[column]);
  }
  if (!settings.tres_weights.empty()) line += " " + settings.tres_weights;
  if (settings.parameters.empty()) return line + ", no PriorityParameters";
  line += ", PriorityParameters=" + settings.parameters;
  if (!settings.policy_text) return line;
  // So that an edit of the file shows in the log.
  line += fmt::format(" ({} bytes, CRC-32 {:08x})", settings.policy_text->size(),
                      crc32(*settings.policy_text));
  for (const LedgerRule& ledger : policy.parameters().ledgers) line += ", ledger " + ledger.name;
  return line;
}

}  // namespace

const std::shared_ptr<const Policy>& PolicyKeeper::update(const Settings& given,
                                                          const TresNames& tres) {
  if (!policy() || given != given_ || tres != tres_) {
    current_ = accept_policy(given, tres, accepted_);
    accepted_ = policy()->settings();
    given_ = given;
    tres_ = tres;
    complaint_.clear();
    if (std::string line = describe_policy(*policy()); line != announced_) {
      environment_.log_info(announced_ = std::move(line));
    }
  }
  if (!rejection().empty()) complaint_.raise(environment_, rejection());
  return policy();
}

}  // namespace priority::inline control

// SPDX-License-Identifier: GPL-2.0-or-later
// Any bytes as a policy file, as it is and with one key changed as by --set.
#include "priority/policy_file.h"

#include "try_policy.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace priority;
  Settings settings;
  settings.parameters = "file=p";
  const std::string text(reinterpret_cast<const char*>(data), size);
  settings.policy_text = text;
  try_policy(settings);
  constexpr std::array kKeys{"age", "let.owner", "ledger.gpu.charge"};
  settings.policy_text = with_policy_key(text, kKeys[size % kKeys.size()], "cpus").value();
  try_policy(settings);
  return 0;
}

// SPDX-License-Identifier: GPL-2.0-or-later
// Any bytes as PriorityParameters.
#include "try_policy.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  priority::Settings settings;
  settings.parameters.assign(reinterpret_cast<const char*>(data), size);
  priority::try_policy(settings);
  return 0;
}

// SPDX-License-Identifier: GPL-2.0-or-later
// Any bytes as `sacctmgr dump`: refused with a message, or a whole tree.
#include <cstdlib>

#include "io/conf/sacctmgr_dump.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace priority;
  const auto read = read_sacctmgr_dump(bytes_of({reinterpret_cast<const char*>(data), size}));
  if (read ? !Tree(read->associations).complete() : read.error().empty()) std::abort();
  return 0;
}

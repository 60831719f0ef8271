// SPDX-License-Identifier: GPL-2.0-or-later
// Any bytes as `sacctmgr dump`: refused with a message, or a whole tree.
#include <cstdlib>

#include "site/files/sacctmgr_dump.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace priority;
  const auto read = site::read_sacctmgr_dump(bytes_of({reinterpret_cast<const char*>(data), size}));
  if (!read && read.error().empty()) std::abort();
  if (!read || read->associations.empty()) return 0;
  // The tree has had to drop, make up and move nothing.
  const Tree tree(read->associations);
  if (tree.size() != read->associations.size() || tree[0].id != read->associations[0].id) {
    std::abort();
  }
  for (std::uint32_t at = 1; at < tree.size(); ++at) {
    if (tree[tree.node(at).parent].id != tree[at].parent) std::abort();
  }
  return 0;
}

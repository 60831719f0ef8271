// SPDX-License-Identifier: GPL-2.0-or-later
#include "site/site.h"

namespace priority {

bool has_preemption(const SlurmConf& conf) {
  const std::string_view type = conf.value("PreemptType");
  return mentions(type, "qos") || mentions(type, "partition_prio");
}

bool enforces_limits(const SlurmConf& conf) {
  const std::string_view value = conf.value("AccountingStorageEnforce");
  return mentions(value, "limits") || mentions(value, "safe") || mentions(value, "all") ||
         (value.empty() && conf.value("SlurmctldHost").empty() && !conf.whole);
}

}  // namespace priority

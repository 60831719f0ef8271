// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "site/files/account_rules.h"
#include "site/site.h"

namespace priority::site {

/// What one or more files say, each of which may know only a part.
struct AccountRecords {
  struct OfAssociation {
    std::string account;
    std::string user;
    std::string partition;
    std::string parent;  ///< of an account; empty if the file does not say
    RecordValues values;
  };
  struct OfQos {
    std::string name;
    RecordValues values;
  };

  std::vector<OfAssociation> associations;
  std::vector<OfQos> qos;
  std::string remark{};  ///< what had to be assumed, if anything

  /// Fails at the first value that cannot be read. A reader calls it for each record that it adds.
  static Result<void> check(const RecordValues& values);

  /// Records of the same association or QOS are merged, and for each key the last one counts.
  /// An account whose parent is unknown goes under the root. The site has no settings or nodes.
  [[nodiscard]] Site build() const;
};

}  // namespace priority::site

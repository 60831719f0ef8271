// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "priority/trace.h"

namespace priority::site {

/// Finds the association of each job of a trace, and makes up those that the site lacks.
class ShareTreeBuilder {
 public:
  ShareTreeBuilder(const Trace& trace, const Accounting& accounting);

  /// An id in the tree that build() returns.
  std::uint32_t association_of(const TraceJob& job);

  /// With neither accounts nor a dump, this is the plugin's tree for a site with no database.
  [[nodiscard]] Tree build(ShareSource source, const Table* user_data) const;
  [[nodiscard]] bool has_accounts() const { return has_accounts_; }
  /// Whether nothing gave any shares, so that all are equal.
  [[nodiscard]] bool assumes_shares(const Table* user_data) const {
    return has_accounts_ || user_data == nullptr ? lacks_shares_
                                                 : !user_data->find_column("shares");
  }

  /// How many associations were not given, and the first of them.
  [[nodiscard]] std::size_t made_up() const { return associations_.size() - given_; }
  [[nodiscard]] const Association& first_made_up() const { return associations_[given_]; }

 private:
  using Key = std::tuple<std::string, std::string, std::string>;  // user, account, partition

  std::uint32_t look_up(const std::string& user, const std::string& account,
                        const std::string& partition);
  std::uint32_t add(std::uint32_t parent, const std::string& account, const std::string& user);

  const Trace& trace_;
  bool has_accounts_;
  bool lacks_shares_;
  std::vector<Association> associations_;
  std::map<std::string, std::string> default_accounts_;
  std::size_t given_ = 0;
  std::map<Key, std::uint32_t> by_name_;
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>, std::uint32_t> by_position_;
};

}  // namespace priority::site

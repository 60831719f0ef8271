// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "priority/balances.h"
#include "priority/books.h"

namespace priority {

/// Says who holds a table's grants, and whose jobs count for each holder in today's tree.
class GrantHolders {
 public:
  /// An association, present or gone, whose links are `first_link` up to `end_link`.
  struct Source {
    std::uint32_t position = 0;  ///< in the tree: its own, or that of the account that it was in
    std::string user;
    std::uint32_t first_link = 0;
    std::uint32_t end_link = 0;
  };

  /// `tree` must outlive it. Rows that renew get the periods from the day `first` to `last`.
  GrantHolders(std::span<const Grant> rows, const Tree& tree, Day first, Day last);

  /// With nothing used, in order of their names.
  [[nodiscard]] const std::vector<GrantBalance>& balances() const { return balances_; }
  /// The tree's associations by position, then those that are gone, as source_of() meets them.
  [[nodiscard]] const std::vector<Source>& sources() const { return sources_; }
  /// Each is a position in balances(). A source has the nearest first.
  [[nodiscard]] const std::vector<std::uint32_t>& links() const { return links_; }

  std::uint32_t source_of(Holder holder, const Books& books);

 private:
  void add_source(std::uint32_t position, const std::string& user,
                  std::span<const std::string> gone_accounts = {});

  const Tree& tree_;
  std::vector<GrantBalance> balances_;
  std::unordered_map<std::string, std::uint32_t> by_name_;
  std::unordered_map<std::string, std::uint32_t> accounts_;  // positions, by name in lower case
  std::vector<Source> sources_;
  std::vector<std::uint32_t> links_;
  IdIndex by_id_;
};

}  // namespace priority

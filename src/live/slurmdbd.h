// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>

#include "live/libslurm.h"

namespace priority::inline live {

using RawList = std::remove_pointer_t<decltype(slurm_list_create(nullptr))>;
using DatabaseList = std::unique_ptr<RawList, decltype(&slurm_list_destroy)>;

inline DatabaseList take_list(RawList* list) { return {list, slurm_list_destroy}; }

/// The items must outlive the list. A list of one name takes that name's first character.
template <class Item>
DatabaseList list_of(Item* items, std::size_t count = 1) {
  DatabaseList list = take_list(slurm_list_create(nullptr));
  for (Item& item : std::span(items, count)) slurm_list_append(list.get(), &item);
  return list;
}

/// The failure of the last request to slurmdbd.
tl::unexpected<std::string> not_sent(std::string_view what);

/// A connection to slurmdbd, for one cluster. Jobs come as records, so no text that a user typed is
/// parsed.
class Slurmdbd {
 public:
  explicit Slurmdbd(std::string cluster) : cluster_(std::move(cluster)) {}
  Slurmdbd(const Slurmdbd&) = delete;
  Slurmdbd& operator=(const Slurmdbd&) = delete;
  ~Slurmdbd();

  /// Does nothing once it has succeeded. settings() and jobs() call it.
  Result<void> connect();
  [[nodiscard]] void* connection() const { return connection_; }
  /// For a condition's `cluster_list`.
  [[nodiscard]] RawList* clusters() const { return clusters_.get(); }

  /// As `sacctmgr show config` prints them.
  Result<std::string> settings();
  /// Visits each run of the jobs that fit, but for those that another cluster of a federation ran.
  Result<void> jobs(slurmdb_job_cond_t wanted,
                    const std::function<void(const slurmdb_job_rec_t&)>& visit);

  /// Empty if there never was such a QOS.
  [[nodiscard]] std::string qos_name(std::uint32_t id) const;
  /// The TRES' names and counts in a record's `1=4,2=8192`.
  [[nodiscard]] std::vector<std::pair<std::string_view, std::uint64_t>> tres(
      const char* by_id) const;

 private:
  std::string cluster_;
  DatabaseList clusters_ = list_of(cluster_.data());
  void* connection_ = nullptr;
  std::map<std::uint32_t, std::string> tres_;
  std::map<std::uint32_t, std::string> qos_;
};

}  // namespace priority::inline live

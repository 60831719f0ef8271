// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/format.h>

#include <charconv>

#include "live/slurmdbd.h"
#include "priority/text.h"

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
// Slurm's slurmdbd plugin calls this for slurmdb_config_get(), but libslurm does not export it, and
// the call would end the process. CMakeLists.txt exports this one in its place.
extern "C" void slurmdbd_free_conf(slurmdbd_conf_t* /*conf*/) {}
#endif

namespace priority::inline live {

tl::unexpected<std::string> not_sent(std::string_view what) {
  return failure(fmt::format("slurmdbd did not send {}: {}", what, slurm_strerror(errno)));
}

Slurmdbd::~Slurmdbd() {
  if (connection_ != nullptr) slurmdb_connection_close(&connection_);
}

// A job's record has only the ids of its TRES and its QOS, which may have been deleted since.
Result<void> Slurmdbd::connect() {
  if (!tres_.empty()) return {};
  if (connection_ == nullptr) connection_ = slurmdb_connection_get(nullptr);
  slurmdb_tres_cond_t all_tres{};
  slurmdb_qos_cond_t all_qos{};
  include_deleted(all_tres);
  include_deleted(all_qos);
  const DatabaseList tres =
      take_list(connection_ != nullptr ? slurmdb_tres_get(connection_, &all_tres) : nullptr);
  const DatabaseList qos = take_list(tres ? slurmdb_qos_get(connection_, &all_qos) : nullptr);
  if (!qos) return not_sent("its TRES and QOS");
  for_each<slurmdb_tres_rec_t>(tres.get(), [&](const auto& each) {
    tres_[each.id] =
        fmt::format("{}{}{}", text(each.type), text(each.name).empty() ? "" : "/", text(each.name));
  });
  for_each<slurmdb_qos_rec_t>(qos.get(),
                              [&](const auto& each) { qos_[each.id] = text(each.name); });
  return {};
}

Result<std::string> Slurmdbd::settings() {
  if (const auto open = connect(); !open) return failure(open.error());
  const DatabaseList settings = take_list(load_database_settings(connection_));
  if (!settings) return not_sent("its settings");
  std::string title;
  return printed([&](std::FILE* out) { slurm_print_key_pairs(out, settings.get(), title.data()); });
}

Result<void> Slurmdbd::jobs(slurmdb_job_cond_t wanted,
                            const std::function<void(const slurmdb_job_rec_t&)>& visit) {
  if (auto open = connect(); !open) return open;
  wanted.cluster_list = clusters();
  wanted.db_flags = SLURMDB_JOB_FLAG_NOTSET;
  wanted.flags |= JOBCOND_FLAG_DUP | JOBCOND_FLAG_NO_STEP | JOBCOND_FLAG_NO_TRUNC;
  const DatabaseList jobs = take_list(slurmdb_jobs_get(connection_, &wanted));
  if (!jobs) return not_sent("its jobs");
  for_each<slurmdb_job_rec_t>(jobs.get(), [&](const slurmdb_job_rec_t& job) {
    if ((job.state & JOB_REVOKED) == 0) visit(job);
  });
  return {};
}

std::string Slurmdbd::qos_name(std::uint32_t id) const {
  const auto found = qos_.find(id);
  return found != qos_.end() ? found->second : "";
}

std::vector<std::pair<std::string_view, std::uint64_t>> Slurmdbd::tres(const char* by_id) const {
  std::vector<std::pair<std::string_view, std::uint64_t>> counts;
  for (const std::string_view item : split(text(by_id), ',')) {
    const char* const end = item.data() + item.size();
    std::uint32_t id = 0;
    std::int64_t count = -1;  // counts near 2^64 mark what is unknown or not consumed
    const char* const equals = std::from_chars(item.data(), end, id).ptr;
    if (equals != end) std::from_chars(equals + 1, end, count);
    const auto name = tres_.find(id);
    if (name != tres_.end() && count >= 0) counts.emplace_back(name->second, count);
  }
  return counts;
}

}  // namespace priority::inline live

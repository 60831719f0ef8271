// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/format.h>
#include <unistd.h>

#include <set>

#include "io/trace/submit_line.h"
#include "live/database.h"
#include "live/slurmdbd.h"
#include "priority/text.h"

namespace priority::inline live {
namespace {

// Text that a user chose, as one value of a line.
std::string as_value(const char* typed) {
  std::string value(text(typed));
  std::erase_if(value, [](unsigned char c) { return c < ' ' || c == '"'; });
  return value.find('|') == std::string::npos ? value : '"' + value + '"';
}

std::string time_value(time_t time) {
  return time > 0 && time < NO_VAL ? std::to_string(time) : "Unknown";
}

std::string id_value(const slurmdb_job_rec_t& job) {
  if (job.array_task_id != NO_VAL) return fmt::format("{}_{}", job.array_job_id, job.array_task_id);
  if (job.het_job_id != 0) return fmt::format("{}+{}", job.het_job_id, job.het_job_offset);
  return std::to_string(job.jobid);
}

std::string limit_value(std::uint32_t minutes) {
  if (minutes >= NO_VAL) return minutes == INFINITE ? "UNLIMITED" : "Partition_Limit";
  return minutes == 0 ? "" : std::to_string(minutes);
}

class SlurmDatabase : public Database {
 public:
  explicit SlurmDatabase(std::string cluster) : link_(std::move(cluster)) {}

  Result<void> connect() { return link_.connect(); }

  Result<Access> access() override {
    const auto settings = link_.settings();
    if (!settings) return failure(settings.error());
    const std::string& shown = *settings;
    Access access{true, std::string(shown_setting(shown, "PurgeJobAfter"))};
    if (uid_ == 0 || shown_setting(shown, "SlurmUser").ends_with(fmt::format("({})", uid_)) ||
        read_caller()) {
      return access;
    }
    access.sees_all_jobs = !mentions(shown_setting(shown, "PrivateData"), "jobs");
    if (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)) access.sees_all_jobs.reset();
    return access;
  }

  [[nodiscard]] bool has_given_others_jobs() const override { return has_given_others_; }

  Result<void> job_rows(Time from, Time until,
                        const std::function<void(const std::string&)>& take) override {
    slurmdb_job_cond_t condition{};
    condition.usage_start = from;
    condition.usage_end = until;
    std::set<std::pair<std::uint32_t, Time>> seen;
    auto sent = link_.jobs(condition, [&](const slurmdb_job_rec_t& job) {
      // A requeue and a resize both renew the submit time.
      const std::pair<std::uint32_t, Time> run{job.jobid, job.submit};
      seen.insert(run);
      has_given_others_ |= job.uid != uid_ && !coordinated_.contains(text(job.account));
      if (!given_.contains(run)) take(row_of(job));
    });
    given_ = std::move(seen);
    return sent;
  }

  Result<std::int64_t> count_reservations(Time from, Time until) override {
    slurmdb_reservation_cond_t condition{};
    condition.cluster_list = link_.clusters();
    condition.time_start = from;
    condition.time_end = until;
    return count(slurmdb_reservations_get(link_.connection(), &condition), "its reservations");
  }

  Result<std::int64_t> count_node_outages(Time from, Time until) override {
    slurmdb_event_cond_t condition{};
    condition.cluster_list = link_.clusters();
    condition.event_type = SLURMDB_EVENT_NODE;
    condition.period_start = from;
    condition.period_end = until;
    return count(slurmdb_events_get(link_.connection(), &condition), "its node outages");
  }

 private:
  static Result<std::int64_t> count(RawList* list, std::string_view what) {
    if (list == nullptr) return not_sent(what);
    return slurm_list_count(take_list(list).get());
  }

  // Notes the accounts that the caller coordinates. Returns whether the caller is an operator.
  bool read_caller() {
    std::string name = user_name(uid_);
    const DatabaseList names = list_of(name.data());
    slurmdb_assoc_cond_t of_caller{};
    of_caller.user_list = names.get();
    slurmdb_user_cond_t condition{};
    condition.assoc_cond = &of_caller;
    condition.with_coords = 1;
    bool found = false;
    for_each<slurmdb_user_rec_t>(
        take_list(slurmdb_users_get(link_.connection(), &condition)).get(), [&](const auto& user) {
          found |= user.admin_level >= SLURMDB_ADMIN_OPERATOR;
          for_each<slurmdb_coord_rec_t>(user.coord_accts, [&](const auto& account) {
            coordinated_.emplace(text(account.name));
          });
        });
    return found;
  }

  [[nodiscard]] std::string tres_value(const char* by_id) const {
    std::string value;
    for (const auto& [name, count] : link_.tres(by_id)) {
      value += fmt::format("{}{}={}", value.empty() ? "" : ",", name, count);
    }
    return value;
  }

  std::string row_of(const slurmdb_job_rec_t& job) {
    return fmt::format(
        "{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}\n", id_value(job), job.jobid,
        job.user != nullptr ? as_value(job.user) : user_name(job.uid), as_value(job.account),
        as_value(job.partition), as_value(link_.qos_name(job.qosid).c_str()), job.submit,
        time_value(job.eligible), time_value(job.start), time_value(job.end), job.elapsed,
        limit_value(job.timelimit), tres_value(job.tres_req_str), tres_value(job.tres_alloc_str),
        as_value(job.resv_name), as_value(job.wckey), as_value(job.constraints),
        name_of_code("slurm_job_state_string", nullptr, job.state),
        reduce_submit_line(text(job.submit_line)));
  }

  Slurmdbd link_;
  uid_t uid_ = getuid();
  std::set<std::string, std::less<>> coordinated_;
  bool has_given_others_ = false;
  std::set<std::pair<std::uint32_t, Time>> given_;  // by the previous job_rows()
};

}  // namespace
}  // namespace priority::inline live

namespace priority::inline live {

Result<std::unique_ptr<Database>> Database::open(const std::string& cluster) {
  auto database = std::make_unique<SlurmDatabase>(cluster);
  if (const auto named = database->connect(); !named) return failure(named.error());
  return database;
}

}  // namespace priority::inline live

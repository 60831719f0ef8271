// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/format.h>
#include <unistd.h>

#include <map>
#include <set>

#include "io/trace/submit_line.h"
#include "live/database.h"
#include "live/libslurm.h"
#include "priority/text.h"

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
// Slurm's slurmdbd plugin calls this for slurmdb_config_get(), but libslurm does not export it, and
// the call would end the process. CMakeLists.txt exports this one in its place.
extern "C" void slurmdbd_free_conf(slurmdbd_conf_t* /*conf*/) {}
#endif

namespace priority::live {
namespace {

using RawList = std::remove_pointer_t<decltype(slurm_list_create(nullptr))>;
using DatabaseList = std::unique_ptr<RawList, decltype(&slurm_list_destroy)>;

DatabaseList take_list(RawList* list) { return {list, slurm_list_destroy}; }

// `name` must outlive the list.
DatabaseList list_of(std::string& name) {
  DatabaseList list = take_list(slurm_list_create(nullptr));
  slurm_list_append(list.get(), name.data());
  return list;
}

tl::unexpected<std::string> not_sent(std::string_view what) {
  return failure(fmt::format("slurmdbd did not send {}: {}", what, slurm_strerror(errno)));
}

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
  explicit SlurmDatabase(std::string cluster) : cluster_(std::move(cluster)) {}
  SlurmDatabase(const SlurmDatabase&) = delete;
  SlurmDatabase& operator=(const SlurmDatabase&) = delete;
  ~SlurmDatabase() override { slurmdb_connection_close(&connection_); }

  // A job's record has only the ids of its TRES and its QOS, which may have been deleted since.
  Result<void> read_names() {
    slurmdb_tres_cond_t all_tres{};
    slurmdb_qos_cond_t all_qos{};
    include_deleted(all_tres);
    include_deleted(all_qos);
    const DatabaseList tres =
        take_list(connection_ != nullptr ? slurmdb_tres_get(connection_, &all_tres) : nullptr);
    const DatabaseList qos = take_list(tres ? slurmdb_qos_get(connection_, &all_qos) : nullptr);
    if (!qos) return not_sent("its TRES and QOS");
    for_each<slurmdb_tres_rec_t>(tres.get(), [&](const auto& each) {
      tres_[std::to_string(each.id)] = fmt::format(
          "{}{}{}", text(each.type), text(each.name).empty() ? "" : "/", text(each.name));
    });
    for_each<slurmdb_qos_rec_t>(qos.get(),
                                [&](const auto& each) { qos_[each.id] = text(each.name); });
    return {};
  }

  Result<Access> access() override {
    const DatabaseList settings = take_list(load_database_settings(connection_));
    if (!settings) return not_sent("its settings");
    std::string title;
    const std::string shown =
        printed([&](std::FILE* out) { slurm_print_key_pairs(out, settings.get(), title.data()); });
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
    condition.cluster_list = clusters_.get();
    condition.db_flags = SLURMDB_JOB_FLAG_NOTSET;
    condition.flags = JOBCOND_FLAG_DUP | JOBCOND_FLAG_NO_STEP | JOBCOND_FLAG_NO_TRUNC;
    condition.usage_start = from;
    condition.usage_end = until;
    const DatabaseList jobs = take_list(slurmdb_jobs_get(connection_, &condition));
    if (!jobs) return not_sent("its jobs");
    std::set<std::pair<std::uint32_t, Time>> seen;
    for_each<slurmdb_job_rec_t>(jobs.get(), [&](const slurmdb_job_rec_t& job) {
      // In a federation, a revoked job is one that another cluster ran.
      if ((job.state & JOB_REVOKED) != 0) return;
      // A requeue and a resize both renew the submit time.
      const std::pair<std::uint32_t, Time> run{job.jobid, job.submit};
      seen.insert(run);
      has_given_others_ |= job.uid != uid_ && !coordinated_.contains(text(job.account));
      if (!given_.contains(run)) take(row_of(job));
    });
    given_ = std::move(seen);
    return {};
  }

  Result<std::int64_t> count_reservations(Time from, Time until) override {
    slurmdb_reservation_cond_t condition{};
    condition.cluster_list = clusters_.get();
    condition.time_start = from;
    condition.time_end = until;
    return count(slurmdb_reservations_get(connection_, &condition), "its reservations");
  }

  Result<std::int64_t> count_node_outages(Time from, Time until) override {
    slurmdb_event_cond_t condition{};
    condition.cluster_list = clusters_.get();
    condition.event_type = SLURMDB_EVENT_NODE;
    condition.period_start = from;
    condition.period_end = until;
    return count(slurmdb_events_get(connection_, &condition), "its node outages");
  }

 private:
  static Result<std::int64_t> count(RawList* list, std::string_view what) {
    if (list == nullptr) return not_sent(what);
    return slurm_list_count(take_list(list).get());
  }

  // Notes the accounts that the caller coordinates. Returns whether the caller is an operator.
  bool read_caller() {
    std::string name = user_name(uid_);
    const DatabaseList names = list_of(name);
    slurmdb_assoc_cond_t of_caller{};
    of_caller.user_list = names.get();
    slurmdb_user_cond_t condition{};
    condition.assoc_cond = &of_caller;
    condition.with_coords = 1;
    bool found = false;
    for_each<slurmdb_user_rec_t>(
        take_list(slurmdb_users_get(connection_, &condition)).get(), [&](const auto& user) {
          found |= user.admin_level >= SLURMDB_ADMIN_OPERATOR;
          for_each<slurmdb_coord_rec_t>(user.coord_accts, [&](const auto& account) {
            coordinated_.emplace(text(account.name));
          });
        });
    return found;
  }

  // From `1=4,2=8192`.
  [[nodiscard]] std::string tres_value(const char* by_id) const {
    std::string value;
    for (const std::string_view item : split(text(by_id), ',')) {
      const auto sides = split(item, '=');
      const auto name = sides.size() == 2 ? tres_.find(sides[0]) : tres_.end();
      // Counts near 2^64 mark what is unknown or not consumed.
      if (name == tres_.end() || parse_number(sides[1]).value_or(kInfinity) > 1e18) continue;
      value += fmt::format("{}{}={}", value.empty() ? "" : ",", name->second, sides[1]);
    }
    return value;
  }

  std::string row_of(const slurmdb_job_rec_t& job) {
    return fmt::format(
        "{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}\n", id_value(job), job.jobid,
        job.user != nullptr ? as_value(job.user) : user_name(job.uid), as_value(job.account),
        as_value(job.partition), as_value(qos_[job.qosid].c_str()), job.submit,
        time_value(job.eligible), time_value(job.start), time_value(job.end), job.elapsed,
        limit_value(job.timelimit), tres_value(job.tres_req_str), tres_value(job.tres_alloc_str),
        as_value(job.resv_name), as_value(job.wckey), as_value(job.constraints),
        name_of_code("slurm_job_state_string", nullptr, job.state),
        reduce_submit_line(text(job.submit_line)));
  }

  std::string cluster_;
  uid_t uid_ = getuid();
  std::set<std::string, std::less<>> coordinated_;
  bool has_given_others_ = false;
  DatabaseList clusters_ = list_of(cluster_);
  void* connection_ = slurmdb_connection_get(nullptr);
  std::map<std::string, std::string, std::less<>> tres_;  // by id
  std::map<std::uint32_t, std::string> qos_;
  std::set<std::pair<std::uint32_t, Time>> given_;  // by the previous job_rows()
};

}  // namespace
}  // namespace priority::live

namespace priority {

Result<std::unique_ptr<Database>> Database::open(const std::string& cluster) {
  auto database = std::make_unique<live::SlurmDatabase>(cluster);
  if (const auto named = database->read_names(); !named) return failure(named.error());
  return database;
}

}  // namespace priority

// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/collect/collect.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <filesystem>
#include <map>
#include <unordered_set>

#include <sys/stat.h>
#include "control/table_source.h"
#include "io/conf/load_policy.h"
#include "io/file.h"
#include "io/output_file.h"
#include "io/shell.h"
#include "io/table/writer.h"
#include "io/trace/submit_line.h"
#include "io/trace/trace_file.h"
#include "live/collect/conf_text.h"
#include "priority/policy_file.h"
#include "priority/text.h"
#include "site/files/site_folder.h"

namespace priority {
namespace {

namespace fs = std::filesystem;

// Times go to Slurm's commands in UTC and come back as Unix seconds, so summer time cannot matter.
constexpr std::string_view kPlainOutput =
    "unset SCONTROL_JSON SCONTROL_YAML SCONTROL_FEDERATION SLURM_JSON; "
    "export TZ=UTC SLURM_TIME_FORMAT=%s; ";
constexpr std::string_view kAssociationColumns =
    "Cluster,Account,User,Partition,ParentName,Fairshare,Priority,GrpJobs,GrpJobsAccrue,GrpTRES,"
    "GrpTRESMins,GrpTRESRunMins,GrpSubmitJobs,GrpWall,MaxJobs,MaxJobsAccrue,MaxSubmitJobs";
constexpr std::string_view kQosColumns =
    "Name,Priority,UsageFactor,Flags,Preempt,PreemptMode,PreemptExemptTime,GraceTime,"
    "UsageThreshold,LimitFactor,"
    "MinPrioThreshold,GrpJobs,GrpJobsAccrue,GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpSubmitJobs,"
    "GrpWall,"
    "MaxJobsPerUser,MaxJobsAccruePerUser,MaxTRESPerUser,MaxSubmitJobsPerUser,MaxJobsPerAccount,"
    "MaxJobsAccruePerAccount,MaxTRESPerAccount,MaxSubmitJobsPerAccount";

std::string utc_text(Time time) {
  const auto seconds = static_cast<std::time_t>(time);
  std::tm parts{};
  std::array<char, 32> text{};
  gmtime_r(&seconds, &parts);
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%S", &parts)};
}

// sacct lists a job on each day that it waited or ran. This lets each record through once, and
// reduces its last value, the command line.
class RecordSieve {
 public:
  static constexpr char kDelimiter = '\x1f';

  explicit RecordSieve(std::string_view columns) {
    const auto names = split(columns, ',');
    columns_ = names.size();
    submit_ =
        static_cast<std::size_t>(std::find(names.begin(), names.end(), "Submit") - names.begin());
  }

  void add_day(std::string_view lines, OutputFile& file) {
    std::unordered_set<std::string> today;
    for (std::string_view line : split(lines, '\n')) {
      std::string record;
      std::string key;  // the values up to Submit, which a requeue renews
      std::size_t column = 0;
      for (; column + 1 < columns_ && line.find(kDelimiter) != line.npos; ++column) {
        record.append(line.substr(0, line.find(kDelimiter))) += '|';
        line.remove_prefix(line.find(kDelimiter) + 1);
        if (column == submit_) key = record;
      }
      // A shorter line continues a command that has a line break in it.
      if (column + 1 < columns_) continue;
      today.insert(key);
      if (yesterday_.contains(key)) continue;
      ++records_;
      file.write(record + reduce_submit_line(line) + "\n");
    }
    yesterday_ = std::move(today);
  }

  [[nodiscard]] std::size_t records() const { return records_; }

 private:
  std::size_t columns_;
  std::size_t submit_;
  std::unordered_set<std::string> yesterday_;
  std::size_t records_ = 0;
};

class Collector {
 public:
  explicit Collector(const CollectRequest& request) : request_(request), folder_(request.folder) {}

  Result<Collected> run() && {
    std::error_code error;
    const bool existed = fs::exists(folder_, error);
    if (existed && !(fs::is_directory(folder_, error) &&
                     (fs::is_empty(folder_, error) ||
                      fs::exists(folder_ / site::SiteFolder::kFacts, error)))) {
      return failure(request_.folder +
                     ": it exists, and is neither an empty folder nor an earlier collection");
    }
    auto done = ask_controller().and_then([&] { return ask_for_accounts(); });
    if (done && !existed && !fs::create_directories(folder_, error)) {
      return failure(request_.folder + ": " + error.message());
    }
    if (done) fs::permissions(folder_, fs::perms::owner_all, error);
    done = done.and_then([&] { return save_trace(); }).and_then([&] { return save_files(); });
    if (done) return std::move(result_);
    if (!existed) fs::remove(folder_, error);
    return failure(done.error());
  }

 private:
  [[nodiscard]] Result<std::string> ask(const std::string& command) const {
    return request_.ask(std::string(kPlainOutput) + command).map_error([&](const std::string& why) {
      return fmt::format("{} failed: {}", command.substr(0, command.find(' ')), why);
    });
  }

  Result<void> keep(std::string_view name, const std::string& command) {
    return ask(command).map([&](std::string text) { files_[std::string(name)] = std::move(text); });
  }

  Result<void> ask_controller() {
    const auto config = ask("scontrol show config");
    if (!config) return failure(config.error());
    const auto nodes = ask("scontrol --all --future --oneliner show nodes");
    const auto partitions = ask("scontrol --all --oneliner show partitions");
    if (!nodes || !partitions) return failure(nodes ? partitions.error() : nodes.error());
    if (!shown_setting(*config, "AccountingStorageType").ends_with("slurmdbd")) {
      return failure(
          "this cluster has no slurmdbd to ask for its jobs; give `spolicy simulate` the log of "
          "JobCompType=jobcomp/filetxt instead");
    }
    result_.cluster = shown_setting(*config, "ClusterName");
    const std::string_view hidden = shown_setting(*config, "PrivateData");
    if (!hidden.empty() && hidden != "none" && geteuid() != 0) {
      result_.warnings.push_back(fmt::format(
          "PrivateData={} hides other users' records unless you are an operator, and a replay of "
          "your own jobs alone means nothing",
          hidden));
    }
    const std::string conf = conf_from_scontrol(*config, *nodes, *partitions);
    files_[std::string(site::SiteFolder::kConf)] = conf;
    copy_policy_files(conf, std::string(shown_setting(*config, "SLURM_CONF")));
    if (!mentions(shown_setting(*config, "TopologyPlugin"), "tree")) return {};
    return keep(site::SiteFolder::kTopology, "scontrol show topology");
  }

  void copy_policy_files(const std::string& text, const std::string& conf_path) {
    const auto include = [](const std::string& name) { return read_file(name, kMaxConfBytes); };
    SlurmConf conf = parse_slurm_conf(text, conf_path, include);
    const auto policy = compile_policy(conf);
    for (const Finding& error : conf.errors) {
      result_.warnings.push_back("the settings cannot be replayed as they are: " + error.setting +
                                 ": " + error.message);
    }
    if (!policy) return;
    if (conf.settings.policy_text) keep_policy_file(conf.settings);
    const std::string beside = conf_path.substr(0, conf_path.rfind('/') + 1);
    const auto sources = table_sources(*policy, beside, true);
    for (const TableSource& source : sources) {
      if (!source.path.empty()) copy_table(source, sources);
    }
  }

  // The saved settings name the copy, so that the folder needs nothing outside it.
  void keep_policy_file(const Settings& settings) {
    const std::string copy = (fs::path(site::SiteFolder::kCopies) /
                              fs::path(policy_file_named(settings.parameters)).filename())
                                 .string();
    files_[copy] = *settings.policy_text;
    std::string& conf = files_[std::string(site::SiteFolder::kConf)];
    if (const std::size_t at = conf.find(settings.parameters); at != std::string::npos) {
      conf.replace(at, settings.parameters.size(), with_policy_file(settings.parameters, copy));
    }
  }

  void copy_table(TableSource source, const std::vector<TableSource>& all) {
    // One file may serve as several tables.
    for (const TableSource& other : all) {
      if (other.path != source.path || other.key == source.key) continue;
      source.read.insert(source.read.end(), other.read.begin(), other.read.end());
      source.texts.insert(source.texts.end(), other.texts.begin(), other.texts.end());
    }
    const std::string name =
        (fs::path(site::SiteFolder::kCopies) / fs::path(source.path).filename()).string();
    const auto table = source.load();
    if (!table) {
      result_.warnings.push_back(fmt::format("{}; copy that file to {} yourself", table.error(),
                                             (folder_ / name).string()));
      return;
    }
    const std::string text = table_csv(**table, source.read, source.texts);
    if (files_.try_emplace(name, text).first->second != text) {
      result_.warnings.push_back("the policy names two files called " + quote(name) +
                                 ", and only one is saved");
    }
  }

  // These only add to what is not modelled, so a failure is no reason to stop.
  std::int64_t count_rows(const std::string& what) {
    const auto rows = ask(fmt::format("sacctmgr -nP show {} cluster={} start={} end={}", what,
                                      shell_word(result_.cluster), utc_text(request_.from),
                                      utc_text(request_.until)));
    if (!rows) result_.warnings.push_back(rows.error());
    return rows ? static_cast<std::int64_t>(split(*rows, '\n').size()) : 0;
  }

  Result<void> ask_for_accounts() {
    facts_ = {request_.from, request_.until, request_.now()};
    if (const auto usage =
            keep(site::SiteFolder::kShareUsage, "sshare --all --partition --parsable2");
        !usage) {
      result_.warnings.push_back(usage.error() + "; the replay will not know the usage held");
    }
    // With an earlier end, the usage now holds jobs that the trace lacks.
    constexpr Time kRecently = 600;
    if (request_.until < facts_.usage_at - kRecently)
      files_.erase(std::string(site::SiteFolder::kShareUsage));
    const auto kept = keep(site::SiteFolder::kAssociations,
                           fmt::format("sacctmgr -P show assoc where cluster={} format={}",
                                       shell_word(result_.cluster), kAssociationColumns));
    if (!kept) return failure(kept.error());
    facts_.reservations = count_rows("reservation format=Name");
    facts_.node_outages = count_rows("event event=Node format=NodeName");
    return keep(site::SiteFolder::kQos, fmt::format("sacctmgr -P show qos format={}", kQosColumns));
  }

  Result<void> save_trace() {
    const std::string_view format = kSacctCommand.substr(kSacctCommand.find("--format="));
    std::string header(format.substr(format.find('=') + 1));
    RecordSieve sieve(header);
    std::replace(header.begin(), header.end(), ',', '|');
    OutputFile file((folder_ / site::SiteFolder::kTrace).string());
    file.write(header + "\n");
    const auto days = static_cast<std::size_t>((request_.until - request_.from + kDay - 1) / kDay);
    for (std::size_t day = 0; day < days; ++day) {
      request_.progress(day, days, sieve.records());
      const Time from = request_.from + static_cast<Time>(day) * kDay;
      const auto lines = ask(
          fmt::format("sacct --allusers --allocations --duplicates --parsable2 --noheader --local "
                      "--delimiter={} --starttime={} --endtime={} {}",
                      RecordSieve::kDelimiter, utc_text(from),
                      utc_text(std::min(from + kDay, request_.until)), format));
      if (!lines) return failure(lines.error());
      sieve.add_day(*lines, file);
    }
    request_.progress(days, days, result_.records = sieve.records());
    if (result_.records == 0) result_.warnings.emplace_back("slurmdbd has no job in that period");
    result_.files.emplace_back(site::SiteFolder::kTrace);
    return file.commit();
  }

  Result<void> save_files() {
    files_[std::string(site::SiteFolder::kFacts)] = facts_.text();
    std::error_code ignored;
    for (const std::string_view name :
         {site::SiteFolder::kTopology, site::SiteFolder::kShareUsage}) {
      fs::remove(folder_ / name, ignored);  // of an earlier collection
    }
    for (const auto& [name, text] : files_) {
      mkdir((folder_ / name).parent_path().c_str(), S_IRWXU);
      OutputFile file((folder_ / name).string());
      file.write(text);
      if (auto written = file.commit(); !written) return written;
      result_.files.push_back(name);
    }
    return {};
  }

  const CollectRequest& request_;
  fs::path folder_;
  std::map<std::string, std::string> files_;  // all but the trace, by name in the folder
  site::SiteFolder::Facts facts_;
  Collected result_;
};

}  // namespace

Result<Collected> collect(const CollectRequest& request) { return Collector(request).run(); }

}  // namespace priority

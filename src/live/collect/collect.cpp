// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/collect/collect.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include <sys/stat.h>
#include "control/table_source.h"
#include "io/conf/load_policy.h"
#include "io/file.h"
#include "io/format.h"
#include "io/output_file.h"
#include "io/table/grants.h"
#include "io/table/writer.h"
#include "live/collect/conf_text.h"
#include "live/view.h"
#include "priority/policy_file.h"
#include "priority/text.h"
#include "site/files/account_listing.h"
#include "site/files/site_folder.h"

namespace priority::inline live {
namespace {

namespace fs = std::filesystem;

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
    auto done = ask_controller().and_then([&] { return ask_database(); });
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
  static tl::unexpected<std::string> hidden(std::string_view what) {
    return failure(fmt::format(
        "PrivateData in {} from you, and a part of the cluster would give wrong figures; "
        "run collect as root or as a Slurm operator",
        what));
  }

  Result<void> ask_controller() {
    const auto view = read_live(Detail::kShares);
    if (!view) return failure(view.error());
    if (!view->conf.has_database()) {
      return failure(
          "this cluster has no slurmdbd to ask for its jobs; give `spolicy simulate` the log of "
          "JobCompType=jobcomp/filetxt instead");
    }
    if (view->hidden.associations) return hidden("slurm.conf hides other people's shares");
    if (view->hidden.nodes || view->hidden.partitions)
      return hidden("slurm.conf hides nodes or partitions");
    const auto shown = show_cluster();
    if (!shown) return failure(shown.error());
    result_.cluster = view->conf.cluster_name;
    facts_ = {request_.from, request_.until, view->now};

    const std::string conf = file(site::SiteFolder::kConf) = conf_from(*shown);
    copy_policy_files(conf, *view);
    if (shown->topology.starts_with("SwitchName="))
      file(site::SiteFolder::kTopology) = shown->topology;
    file(site::SiteFolder::kAssociations) = association_listing(*view);
    file(site::SiteFolder::kQos) = qos_listing(*view);
    // If the period ended earlier, today's usage includes jobs that the trace lacks, so it is left
    // out.
    constexpr Time kRecently = 600;
    if (request_.until >= view->now - kRecently) {
      std::vector<double> usage(view->associations.size());
      std::ranges::transform(view->associations, usage.begin(), &LiveAssociation::raw_usage);
      file(site::SiteFolder::kShareUsage) = usage_listing(*view, usage);
    }
    return {};
  }

  std::string& file(std::string_view name) { return files_[std::string(name)]; }

  void copy_policy_files(const std::string& text, const LiveView& view) {
    const std::string conf_path = view.conf_folder + "slurm.conf";
    const auto include = [](const std::string& name) { return read_file(name, kMaxConfBytes); };
    SlurmConf conf = parse_slurm_conf(text, conf_path, include);
    // The files may have been edited since the plugin accepted them.
    const auto& status = view.plugin.status;
    if (status && status->in_force.parameters == conf.settings.parameters &&
        status->in_force.policy_text) {
      conf.settings.policy_text = status->in_force.policy_text;
      conf.settings.policy_fault.clear();
    }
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
      if (!source.path.empty())
        copy_table(source, sources, status ? view.conf.state_save_location : "");
    }
  }

  // The saved settings name the copy, so that the folder needs nothing outside it.
  void keep_policy_file(const Settings& settings) {
    const std::string copy = (fs::path(site::SiteFolder::kCopies) /
                              fs::path(policy_file_named(settings.parameters)).filename())
                                 .string();
    files_[copy] = *settings.policy_text;
    std::string& conf = file(site::SiteFolder::kConf);
    if (const std::size_t at = conf.find(settings.parameters); at != std::string::npos) {
      conf.replace(at, settings.parameters.size(), with_policy_file(settings.parameters, copy));
    }
  }

  void copy_table(TableSource source, const std::vector<TableSource>& all,
                  const std::string& state_folder) {
    // One file may serve as several tables.
    for (const TableSource& other : all) {
      if (other.path != source.path || other.key == source.key) continue;
      source.read.insert(source.read.end(), other.read.begin(), other.read.end());
      source.texts.insert(source.texts.end(), other.texts.begin(), other.texts.end());
    }
    const std::string name =
        (fs::path(site::SiteFolder::kCopies) / fs::path(source.path).filename()).string();
    const auto accepted = state_folder.empty() ? nullptr : source.last_good(state_folder);
    const auto table = accepted ? accepted : source.load();
    if (!table) {
      result_.warnings.push_back(fmt::format("{}; copy that file to {} yourself", table.error(),
                                             (folder_ / name).string()));
      return;
    }
    const std::string text = source.need == Need::kGrants
                                 ? grants_csv((*table)->grants())
                                 : table_csv(**table, source.read, source.texts);
    if (files_.try_emplace(name, text).first->second != text) {
      result_.warnings.push_back("the policy names two files called " + quote(name) +
                                 ", and only one is saved");
    }
  }

  Result<void> ask_database() {
    auto opened = Database::open(result_.cluster);
    if (!opened) return failure(opened.error());
    database_ = std::move(*opened);
    const auto access = database_->access();
    if (!access) return failure(access.error());
    if (!access->sees_all_jobs.value_or(true))
      return hidden("slurmdbd.conf hides other people's jobs");
    needs_proof_of_sight_ = !access->sees_all_jobs.has_value();
    if (const Time kept = purged_before(access->purge_after, facts_.usage_at); kept > facts_.from) {
      const std::string why =
          fmt::format("slurmdbd purges the jobs from before {} (PurgeJobAfter={})",
                      format_time(kept), access->purge_after);
      if (kept >= facts_.until) return failure(why);
      result_.warnings.push_back(why + ", so the collection begins there");
      facts_.from = kept;
    }
    result_.from = facts_.from;
    // These only add to what is not modelled, so a failure is no reason to stop.
    const auto or_warn = [&](const Result<std::int64_t>& count) {
      if (!count) result_.warnings.push_back(count.error());
      return count.value_or(0);
    };
    facts_.reservations = or_warn(database_->count_reservations(facts_.from, facts_.until));
    facts_.node_outages = or_warn(database_->count_node_outages(facts_.from, facts_.until));
    return {};
  }

  Result<void> save_trace() {
    OutputFile trace((folder_ / site::SiteFolder::kTrace).string());
    trace.write(Database::kHeader);
    const auto days = static_cast<std::size_t>((facts_.until - facts_.from + kDay - 1) / kDay);
    for (std::size_t day = 0; day < days; ++day) {
      request_.progress(day, days, result_.records);
      const Time from = facts_.from + static_cast<Time>(day) * kDay;
      auto asked = database_->job_rows(from, std::min(from + kDay, facts_.until),
                                       [&](const std::string& row) {
                                         trace.write(row);
                                         ++result_.records;
                                       });
      if (!asked) return asked;
    }
    request_.progress(days, days, result_.records);
    if (needs_proof_of_sight_ && !database_->has_given_others_jobs()) {
      return hidden("slurmdbd.conf seems to hide other people's jobs");
    }
    if (result_.records == 0) result_.warnings.emplace_back("slurmdbd has no job in that period");
    result_.files.emplace_back(site::SiteFolder::kTrace);
    return trace.commit();
  }

  Result<void> save_files() {
    file(site::SiteFolder::kFacts) = facts_.text();
    std::error_code ignored;
    for (const std::string_view name :
         {site::SiteFolder::kTopology, site::SiteFolder::kShareUsage}) {
      fs::remove(folder_ / name, ignored);  // of an earlier collection
    }
    for (const auto& [name, text] : files_) {
      mkdir((folder_ / name).parent_path().c_str(), S_IRWXU);
      OutputFile out((folder_ / name).string());
      out.write(text);
      if (auto written = out.commit(); !written) return written;
      result_.files.push_back(name);
    }
    return {};
  }

  const CollectRequest& request_;
  fs::path folder_;
  std::map<std::string, std::string> files_;  // all but the trace, by name in the folder
  site::SiteFolder::Facts facts_;
  std::unique_ptr<Database> database_;
  bool needs_proof_of_sight_ = false;  // slurmdbd did not say whether it shows the caller all jobs
  Collected result_;
};

}  // namespace

Result<Collected> collect(const CollectRequest& request) { return Collector(request).run(); }

}  // namespace priority::inline live

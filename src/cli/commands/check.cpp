// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "analysis/grants/queue_stops.h"
#include "analysis/setup/comparison.h"
#include "cli/output/caveats.h"
#include "cli/output/check/advice.h"
#include "cli/output/check/plugin_file.h"
#include "cli/output/text.h"
#include "control/table_source.h"
#include "io/conf/conf_policy.h"
#include "io/policy_text.h"
#include "live/slurm_parser.h"
#include "priority/text.h"

namespace priority::cli {
namespace {

// A check should not keep an admin waiting on a controller that is down.
constexpr unsigned kCheckPatience = 3;

void check_type(SlurmConf& conf) {
  const std::vector<std::string> types{"priority/custom", "priority/multifactor", "priority/basic"};
  const std::string& type = conf.priority_type;
  if (type.empty() || std::count(types.begin(), types.end(), type) > 0) return;
  const std::string hint =
      suggestion(type.find('/') == type.npos ? "priority/" + type : type, types);
  // One that is nothing like these may be a site's own.
  (hint.empty() ? conf.warnings : conf.errors)
      .push_back(conf.about("PriorityType", quote(type) + " is not a plugin that we know" + hint));
}

// `state_folder` is empty unless this is the controller.
void check_tables(const std::vector<TableSource>& sources, const std::string& state_folder,
                  SlurmConf& conf, Caveats& caveats) {
  const bool on_controller = !state_folder.empty();
  for (const TableSource& source : sources) {
    const auto table = on_controller ? source.load_as_plugin(state_folder) : source.load();
    if (!on_controller && table && *table && may_be_emptied(**table)) {
      caveats.add_note(source.key + ": " + printable(source.path) +
                       " has no rows; if it had any, they stay in force until it says '# empty'");
    }
    if (table && *table && !(*table)->remark().empty()) {
      caveats.add_note(source.key + ": " + (*table)->remark());
    }
    if (table) continue;
    if (access(source.path.c_str(), R_OK) == 0 || on_controller) {
      conf.errors.push_back(conf.about("PriorityParameters", source.key + ": " + table.error()));
    } else {
      caveats.add_unseen("the table " + source.key + " (" + table.error() + ")");
    }
  }
}

// `running` is null if no cluster was asked.
void check_companion(const Policy& policy, const SlurmConf* running, SlurmConf& conf,
                     Caveats& caveats) {
  if (!policy.stops_jobs()) return;
  const bool own = conf.whole || !conf.value("BurstBufferType").empty();
  if (!own && running == nullptr) {
    return caveats.add_note(
        "this policy stops jobs only where slurm.conf has BurstBufferType=burst_buffer/custom");
  }
  const SlurmConf& deciding = own ? conf : *running;
  if (!names_companion(deciding)) {
    const std::string cure =
        is_set(deciding.value("BurstBufferType"))
            ? "Slurm takes only one burst-buffer plugin, so give each ledger overdraft = inf, and "
              "no rule stop = yes"
            : "set it to burst_buffer/custom, or to stop nothing give each ledger overdraft = inf";
    conf.errors.push_back(conf.about(
        "BurstBufferType", "the policy could stop jobs, which takes the companion; " + cure));
  }
  const bool grants_stop =
      std::ranges::any_of(policy.parameters().ledgers, &LedgerRule::stops_jobs);
  if (grants_stop && conf.whole && conf.has_database() &&
      !is_set(conf.value("AccountingStorageEnforce"))) {
    conf.warnings.push_back(conf.about("AccountingStorageEnforce",
                                       "is not set, so a user who has no association can run jobs "
                                       "that no grant pays for; set it to associations"));
  }
}

// The plugin does not make the folder.
void check_publish_dir(const Policy& policy, const std::string& conf_folder, SlurmConf& conf) {
  if (policy.parameters().publish_dir.empty()) return;
  const std::string folder = policy_path(policy.parameters().publish_dir, conf_folder);
  if (access((folder + "/.").c_str(), W_OK) == 0) return;
  conf.warnings.push_back(conf.about(
      "PriorityParameters", "publish_dir: " + printable(folder) + ": " + std::strerror(errno)));
}

std::string subject_of(const std::string& path, bool configless, const Invocation& call) {
  const bool has_file =
      !call.overrides.empty() && call.overrides[0].starts_with(std::string(kPolicyOverride) + "=");
  const std::string options = !has_file                   ? "--set"
                              : call.overrides.size() > 1 ? "--policy and --set"
                                                          : "--policy";
  if (path.empty() && !configless) return "the settings of " + options + " alone";
  const std::string source = path == "-" ? "standard input" : path;
  return (configless ? "the running controller's settings" : source) +
         (call.overrides.empty() ? "" : " with " + options);
}

void write_partitions(const SlurmConf& conf, JsonWriter& json) {
  json.array("partitions");
  // Those of the running controller come without their nodes.
  if (!conf.nodes.empty() || !conf.future_nodes.empty()) {
    for (const Partition& partition : conf.cluster().partitions) {
      json.object().field("partition", partition.name).field("nodes", partition.tres[kNode]);
      json.field("cpus", partition.tres[kCpu]).field("memory", partition.tres[kMemory]);
      json.field("job_factor", partition.job_factor).field("tier", partition.tier);
      json.field("max_time", partition.max_time).end();
    }
  }
  json.end();
}

class Check : public Command {
 public:
  Syntax syntax() override {
    return {"check",
            "Say whether a policy is valid, and whether it is wise",
            {{"--offline", "", "Ask neither the running cluster nor Slurm's parser", &offline_},
             {"--strict", "", "Exit with 1 for a warning or an unreadable table too", &strict_}},
            "  spolicy check                  # this host's slurm.conf\n"
            "  spolicy check --conf new.conf\n"
            "  spolicy check --set 'PriorityParameters=age=wait/account_sum(wait)'\n"
            "  scontrol show config | spolicy check --conf -"};
  }

  Status run(const Invocation& call) override {
    const auto local = find_slurm_conf();
    std::string path = call.conf.empty() ? local.value_or("") : call.conf;
    // With no slurm.conf on this host, Slurm's commands look for a controller that hands one out.
    bool configless = path.empty() && call.overrides.empty();
    Result<LiveView> view = failure("there is no slurm.conf here");
    if (!offline_ && (local || configless)) view = read_live(Detail::kPriorities, kCheckPatience);
    // libslurm found no file but did find a controller, so a file in a usual place is a leftover.
    if (view && call.conf.empty() && std::getenv("SLURM_CONF") == nullptr) {
      path.clear();
      configless = true;
    }
    if (configless && !view) {
      return call.fail("there is no slurm.conf here, and no controller to ask; give --conf FILE");
    }
    SlurmConf base;
    if (view && configless) base = view->conf;
    if (view) base.tres = view->conf.tres;
    // Such a host is sent no policy file.
    if (const auto copy = view && configless ? find_published(*view) : failure("")) {
      if (copy->state.header.parameters == base.settings.parameters &&
          copy->copy_header.rejection.empty()) {
        base.settings.policy_text = copy->state.header.policy_text;
      }
    }
    base.tres_known = view.has_value();
    conf_ = read_slurm_conf(path, call.overrides, base);
    // The command before the pipe has probably failed.
    if (path == "-" && conf_.origins.empty() && conf_.partitions.empty() && conf_.nodes.empty() &&
        conf_.errors.empty() && !conf_.whole) {
      return call.fail("standard input holds no priority settings");
    }
    const bool is_own = call.conf.empty() && !path.empty();
    if (is_own && !offline_ && !conf_.whole && conf_.errors.empty()) {
      conf_.errors.push_back({{path, 0}, "SlurmctldHost", "Slurm needs one"});
    }
    verdict_ = judge_conf(conf_, offline_ ? std::nullopt : ask_slurms_parser(conf_));
    for (const std::string& note : verdict_.notes) caveats_.add_note(note);
    check_type(conf_);
    bool tables_read = true;
    if (const auto policy = compile_policy(conf_)) {
      // As root or SlurmUser. slurmctld writes this file at its first start, before any other.
      const bool on_controller =
          view && access((view->conf.state_save_location + "/clustername").c_str(), W_OK) == 0;
      // A fragment that stands alone does not say whether there is a slurmdbd.
      const bool database =
          conf_.has_database() || (!conf_.whole && (!view || view->conf.has_database()));
      const std::string folder = view ? view->conf_folder : path.substr(0, path.rfind('/') + 1);
      check_tables(table_sources(*policy, folder, database),
                   on_controller ? view->conf.state_save_location : "", conf_, caveats_);
      if (on_controller) check_publish_dir(*policy, folder, conf_);
      check_companion(*policy, view ? &view->conf : nullptr, conf_, caveats_);
      tables_read = caveats_.unseen.empty();
      advise_on_settings(*policy, conf_);
      if (view && conf_.errors.empty()) consult(std::move(*view));
    }
    // Offline, a file that leaves PluginDir to Slurm may well be another cluster's.
    if (is_own || !offline_ || !conf_.value("PluginDir").empty()) {
      check_plugin_file(std::getenv("PATH"), conf_, caveats_);
    }
    if (!view && !offline_ && local)
      caveats_.add_note("the queue was not checked: " + view.error());
    report(subject_of(path, configless, call), call);
    const bool doubtful = !conf_.warnings.empty() || !tables_read;
    return conf_.errors.empty() && !(strict_ && doubtful) ? Status::kFine : Status::kBadInput;
  }

 private:
  void consult(LiveView view) {
    const LiveComparison situation(std::move(view), [&](const SlurmConf& running) {
      SlurmConf wanted = conf_;
      if (!wanted.whole)
        wanted.partitions.insert(wanted.partitions.begin(), running.partitions.begin(),
                                 running.partitions.end());
      return wanted;
    });
    if (const auto& errors = situation.wanted().conf.errors; !errors.empty()) {
      return caveats_.add_note("the queue was not checked, since on the running cluster " +
                               errors[0].text());
    }
    live_ = true;
    for (const std::string& what : situation.wanted().caveats(true).unseen)
      caveats_.add_unseen(what);
    advise_on_cluster(situation.wanted(), conf_, caveats_);
  }

  void report(const std::string& subject, const Invocation& call) const {
    if (call.json) {
      JsonWriter json;
      json.object().field("valid", conf_.errors.empty()).field("live", live_);
      json.field("checked", subject).field("by_slurm", verdict_.by_slurm);
      json.field("not_judged", verdict_.not_judged);
      write_partitions(conf_, json);
      json.findings("errors", conf_.errors).findings("warnings", conf_.warnings).object("settings");
      for (const auto& [key, value] : describe_settings(conf_.settings)) json.field(key, value);
      write_caveats(caveats_, json.end());
      return json.print();
    }
    TextTable table({"<LEVEL", "<FILE", "LINE", "<SETTING", "<MESSAGE"});
    for (const bool error : {true, false}) {
      const std::string level = error ? "error" : "warning";
      for (const Finding& finding : error ? conf_.errors : conf_.warnings) {
        const std::size_t line = finding.origin.line;
        table.add({level, finding.origin.file, line > 0 ? std::to_string(line) : "",
                   finding.setting, finding.message});
        if (call.prose())
          print_line(level + ": " + finding.text(), error ? Style::kBad : Style::kWarning);
      }
    }
    if (!call.prose()) {
      table.print(call);
      print_notice("checked", subject);
    } else if (conf_.errors.empty() && conf_.warnings.empty()) {
      print_line(subject + ": OK", Style::kGood);
    } else {
      print_line(subject + ": " + count_of(conf_.errors.size(), "error") + ", " +
                 count_of(conf_.warnings.size(), "warning"));
    }
    for (const std::string& part : verdict_.not_judged) {
      call.prose() ? print_line("Not judged: " + part + ".") : print_notice("not judged", part);
    }
    print_caveats(caveats_, call);
  }

  bool offline_ = false;
  bool strict_ = false;
  bool live_ = false;
  SlurmConf conf_;
  ConfVerdict verdict_;
  Caveats caveats_;
};

}  // namespace

std::unique_ptr<Command> make_check() { return std::make_unique<Check>(); }

}  // namespace priority::cli

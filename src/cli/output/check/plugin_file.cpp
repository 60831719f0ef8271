// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/check/plugin_file.h"

#include <unistd.h>

#include <cerrno>

#include "analysis/grants/queue_stops.h"
#include "live/installed_slurm.h"
#include "priority/text.h"

namespace priority::cli {
namespace {

// slurmctld's own word; failing that, the version of the plugins that came with it.
std::optional<std::uint32_t> installed_version(const InstalledSlurm& slurm,
                                               std::vector<std::string_view> folders) {
  if (slurm.version) return slurm.version;
  if (!slurm.plugin_dir.empty()) folders.insert(folders.begin(), slurm.plugin_dir);
  for (const std::string_view folder : folders) {
    const auto version =
        read_plugin_version(slurm, std::string(folder) + "/priority_multifactor.so");
    if (version) return *version;
  }
  return std::nullopt;
}

// `name` is the file that `setting` makes Slurm load.
void check_one_plugin(const char* path, const std::string& setting, const std::string& name,
                      SlurmConf& conf, Caveats& caveats) {
  const InstalledSlurm slurm = find_installed_slurm(path != nullptr ? path : "/usr/bin");
  const bool is_set = !conf.value("PluginDir").empty();
  const std::string search(is_set ? conf.value("PluginDir") : slurm.plugin_dir);
  const auto folders = split(search, ':');
  const auto wanted = installed_version(slurm, folders);
  if (!wanted || folders.empty()) {
    return caveats.add_note("the plugin file was not checked: " +
                            std::string(wanted ? "PluginDir is not set, and its default is unknown"
                                               : "no installed Slurm was found through PATH"));
  }

  // As where Slurm was built without its shared library.
  if (!slurm.plugin_dir.empty()) {
    const auto stock = read_plugin_version(slurm, slurm.plugin_dir + "/priority_multifactor.so");
    if (!stock)
      return caveats.add_note("the plugin file was not checked, since even " + stock.error());
  }

  // Slurm takes the first that loads.
  std::string fault;
  for (const std::string_view folder : folders) {
    const std::string file = std::string(folder) + "/" + name;
    if (access(file.c_str(), R_OK) != 0) {
      if (errno != EACCES) continue;
      return caveats.add_note("the plugin file was not checked: you may not read " +
                              printable(file));
    }
    const auto version = read_plugin_version(slurm, file);
    if (version && *version == *wanted) return;
    if (!fault.empty()) continue;
    fault = version ? printable(file) + " was built for Slurm " + format_slurm_version(*version)
                    : version.error();
  }
  if (fault.empty()) fault = "there is no " + name + " in " + printable(search);

  const std::string version = format_slurm_version(*wanted);
  const std::string cure = "; install the plugin built for Slurm " + version;
  if (!slurm.controller.empty()) {
    conf.errors.push_back(conf.about(
        setting, fault + ", so " + printable(slurm.controller) + " will not start" + cure));
  } else if (setting == "PriorityType") {
    conf.warnings.push_back(
        conf.about(setting, fault + ", so sshare cannot load it on this host" + cure));
  }
}

}  // namespace

void check_plugin_file(const char* path, SlurmConf& conf, Caveats& caveats) {
  if (!conf.whole) return;
  if (conf.priority_type == "priority/custom") {
    check_one_plugin(path, "PriorityType", "priority_custom.so", conf, caveats);
  }
  if (names_companion(conf))
    check_one_plugin(path, "BurstBufferType", "burst_buffer_custom.so", conf, caveats);
}

}  // namespace priority::cli

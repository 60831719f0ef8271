// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/installed_slurm.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <glob.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "live/child.h"
#include "priority/text.h"

namespace priority::inline live {
namespace {

constexpr unsigned kVersionPatience = 5;

// With links resolved, or empty.
std::filesystem::path find_slurm_program(std::string_view path, const char* name) {
  for (const std::filesystem::path folder : split(path, ':')) {
    if (!folder.is_absolute()) continue;
    for (const auto& file : {folder / name, folder / "../sbin" / name}) {
      std::error_code error;
      if (access(file.c_str(), X_OK) == 0) return std::filesystem::canonical(file, error);
    }
  }
  return {};
}

// It prints a line such as `slurm 24.05.3` or `slurm-wlm 22.05.8`.
std::optional<std::uint32_t> ask_version(const std::string& program) {
  const auto outcome = run_in_child(
      [&] { return execl(program.c_str(), "slurmctld", "-V", nullptr); }, kVersionPatience);
  if (!outcome || outcome->status != 0) return std::nullopt;
  for (const std::string_view line : split(outcome->said, '\n')) {
    unsigned major = 0;
    unsigned minor = 0;
    unsigned micro = 0;
    // NOLINTNEXTLINE(cert-err34-c): the widths keep the numbers in range
    if (std::sscanf(std::string(line).c_str(), "%*s %2u.%2u.%2u", &major, &minor, &micro) == 3) {
      return major << 16U | minor << 8U | micro;
    }
  }
  return std::nullopt;
}

// Where Slurm's spec file, `make install`, slurm-smd and Debian put the plugins.
std::string stock_plugin_dir(const std::filesystem::path& prefix) {
  const std::string pattern = prefix / "{lib64,lib,lib/*}/slurm{,-wlm}/priority_multifactor.so";
  glob_t found{};
  std::string folder;
  if (glob(pattern.c_str(), GLOB_BRACE, nullptr, &found) == 0) {
    folder = std::filesystem::path(found.gl_pathv[0]).parent_path();
  }
  globfree(&found);
  return folder;
}

}  // namespace

InstalledSlurm find_installed_slurm(std::string_view path) {
  InstalledSlurm slurm;
  slurm.controller = find_slurm_program(path, "slurmctld");
  if (!slurm.controller.empty()) slurm.version = ask_version(slurm.controller);
  // A login node has no slurmctld, and a site may start it through a script that lies elsewhere.
  for (const char* name : {"slurmctld", "sshare"}) {
    const std::filesystem::path program = find_slurm_program(path, name);
    if (program.empty() || !slurm.plugin_dir.empty()) continue;
    slurm.plugin_dir = stock_plugin_dir(program.parent_path().parent_path());
  }
  return slurm;
}

Result<std::uint32_t> read_plugin_version(const InstalledSlurm& slurm, const std::string& file) {
  const auto outcome = run_in_child(
      [&] {
        // A plugin uses variables that this library defines.
        if (!slurm.plugin_dir.empty())
          dlopen((slurm.plugin_dir + "/libslurmfull.so").c_str(), RTLD_LAZY | RTLD_GLOBAL);
        void* plugin = dlopen(file.c_str(), RTLD_LAZY);
        const void* version = plugin != nullptr ? dlsym(plugin, "plugin_version") : nullptr;
        if (version == nullptr) {
          dprintf(STDOUT_FILENO, "%s", dlerror());
          return 1;
        }
        dprintf(STDOUT_FILENO, "%u", *static_cast<const std::uint32_t*>(version) & 0xffffffU);
        return 0;
      },
      kVersionPatience);
  if (!outcome) return failure(outcome.error());
  if (const auto version = parse_number(outcome->said); version && outcome->status == 0) {
    return static_cast<std::uint32_t>(*version);
  }
  return failure(fmt::format("{} cannot be loaded ({})", printable(file),
                             outcome->status ? printable(trim(outcome->said)) : "it is damaged"));
}

std::string format_slurm_version(std::uint32_t version) {
  return fmt::format("{}.{:02}.{}", version >> 16U, (version >> 8U) & 0xffU, version & 0xffU);
}

}  // namespace priority::inline live

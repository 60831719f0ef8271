// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/installed_slurm.h"

#include <fmt/format.h>
#include <glob.h>
#include <link.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <filesystem>

#include "io/file.h"
#include "live/child.h"
#include "priority/text.h"

namespace priority {
namespace {

constexpr std::size_t kMaxPluginBytes = std::size_t{512} << 20U;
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
  const auto outcome = live::run_in_child(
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

// Item `index` of an array in an ELF file, unless the file is too short.
template <class T>
std::optional<T> elf_item(std::string_view bytes, std::size_t offset, std::size_t index = 0) {
  if (offset > bytes.size() || index >= (bytes.size() - offset) / sizeof(T)) return std::nullopt;
  T item;
  std::memcpy(&item, bytes.data() + offset + index * sizeof(T), sizeof(T));
  return item;
}

// The value of an exported variable.
std::optional<std::uint32_t> elf_variable(std::string_view bytes, std::string_view name) {
  const auto header = elf_item<ElfW(Ehdr)>(bytes, 0);
  if (!header || !bytes.starts_with(ELFMAG)) return std::nullopt;
  const auto section = [&](std::size_t index) {
    return elf_item<ElfW(Shdr)>(bytes, header->e_shoff, index).value_or(ElfW(Shdr){});
  };
  const std::string wanted = std::string(name) + '\0';
  for (std::size_t index = 0; index < header->e_shnum; ++index) {
    const ElfW(Shdr) table = section(index);
    if (table.sh_type != SHT_DYNSYM) continue;
    for (std::size_t at = 0; at < table.sh_size / sizeof(ElfW(Sym)); ++at) {
      const auto symbol = elf_item<ElfW(Sym)>(bytes, table.sh_offset, at);
      if (!symbol) break;
      const std::size_t text = section(table.sh_link).sh_offset + symbol->st_name;
      if (text > bytes.size() || !bytes.substr(text).starts_with(wanted)) continue;
      const ElfW(Shdr) home = section(symbol->st_shndx);
      if (home.sh_type != SHT_PROGBITS) break;
      return elf_item<std::uint32_t>(bytes, home.sh_offset + symbol->st_value - home.sh_addr);
    }
    break;
  }
  return std::nullopt;
}

}  // namespace

InstalledSlurm find_installed_slurm(std::string_view path) {
  InstalledSlurm slurm;
  std::filesystem::path program = find_slurm_program(path, "slurmctld");
  slurm.controller = program;
  if (program.empty()) {
    program = find_slurm_program(path, "sshare");
  } else {
    slurm.version = ask_version(program);
  }
  if (!program.empty()) slurm.plugin_dir = stock_plugin_dir(program.parent_path().parent_path());
  return slurm;
}

Result<std::uint32_t> read_plugin_version(const std::string& file) {
  const auto bytes = read_file(file, kMaxPluginBytes);
  if (!bytes) return failure(bytes.error());
  if (const auto version = elf_variable(*bytes, "plugin_version")) return *version & 0xffffffU;
  return failure(printable(file) + " is damaged, or is no Slurm plugin");
}

std::string format_slurm_version(std::uint32_t version) {
  return fmt::format("{}.{:02}.{}", version >> 16U, (version >> 8U) & 0xffU, version & 0xffU);
}

}  // namespace priority

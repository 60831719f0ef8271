// SPDX-License-Identifier: GPL-2.0-or-later
#include "site/files/site_folder.h"

#include <fmt/format.h>

#include <array>
#include <filesystem>

#include "io/line_reader.h"
#include "priority/text.h"

namespace priority::site {
namespace {

constexpr std::array<std::pair<std::string_view, std::int64_t SiteFolder::Facts::*>, 5> kFactKeys{{
    {"From", &SiteFolder::Facts::from},
    {"Until", &SiteFolder::Facts::until},
    {"UsageAt", &SiteFolder::Facts::usage_at},
    {"Reservations", &SiteFolder::Facts::reservations},
    {"NodeOutages", &SiteFolder::Facts::node_outages},
}};

// The path of the file or of its gzipped form; empty if there is neither.
std::string path_if_there(const std::string& folder, std::string_view name) {
  std::error_code ignored;
  for (const char* suffix : {"", ".gz"}) {
    std::string path = fmt::format("{}{}{}", folder, name, suffix);
    if (std::filesystem::exists(path, ignored)) return path;
  }
  return "";
}

// Keys that a later release adds are passed over.
Result<void> read_facts(ByteSource source, SiteFolder::Facts& facts) {
  LineReader lines(std::move(source));
  while (const auto line = lines.next()) {
    const auto sides = split(line->substr(0, line->find('#')), '=');
    for (const auto& [key, member] : kFactKeys) {
      if (sides.empty() || !equals_ignoring_case(sides[0], key)) continue;
      const double value = sides.size() == 2 ? parse_number(sides[1]).value_or(-1) : -1;
      if (value < 0 || value > 1e12) {
        return failure(fmt::format("line {}: {} is not a whole number", lines.number(), key));
      }
      facts.*member = static_cast<std::int64_t>(value);
    }
  }
  return lines.error().empty() ? Result<void>() : failure(lines.error());
}

}  // namespace

std::string SiteFolder::Facts::text() const {
  std::string lines = "# Written by spolicy collect. Times are Unix seconds.\n";
  for (const auto& [key, member] : kFactKeys) lines += fmt::format("{}={}\n", key, this->*member);
  return lines;
}

bool SiteFolder::is_folder(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

Result<SiteFolder> SiteFolder::open(std::string path) {
  SiteFolder folder;
  folder.path = path.ends_with('/') ? std::move(path) : path + "/";
  folder.trace = path_if_there(folder.path, kTrace);
  if (folder.trace.empty()) {
    return failure(fmt::format("{}: Is a directory with no {}; `spolicy collect` writes one",
                               folder.path, kTrace));
  }
  folder.conf = path_if_there(folder.path, kConf);
  // sshare comes first, so that the shares that sacctmgr assigned win over those that it shows.
  for (const std::string_view name : {kShareUsage, kDump, kAssociations, kQos}) {
    if (auto file = path_if_there(folder.path, name); !file.empty())
      folder.accounts.push_back(file);
  }
  if (const std::string file = path_if_there(folder.path, kFacts); !file.empty()) {
    const auto read = open_bytes(file).and_then(
        [&](auto bytes) { return read_facts(std::move(bytes), folder.facts); });
    if (!read) return failure(file + ": " + read.error());
  }
  return folder;
}

std::optional<std::string> SiteFolder::copy_of(const std::string& original) const {
  const std::string name = original.substr(original.rfind('/') + 1);
  std::string copy = path_if_there(fmt::format("{}{}/", path, kCopies), name);
  return name.empty() || copy.empty() ? std::nullopt : std::optional(std::move(copy));
}

}  // namespace priority::site

// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/slurm_parser.h"

#ifndef PRIORITY_WITH_SLURM

namespace priority::inline live {

std::optional<std::string> slurms_own_conf() { return std::nullopt; }
std::optional<SlurmOpinion> ask_slurms_parser(const SlurmConf& /*conf*/) { return std::nullopt; }

}  // namespace priority::inline live

#else

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "io/conf/syntax.h"
#include "live/child.h"
#include "live/libslurm.h"
#include "priority/text.h"

namespace priority::inline live {
namespace {

constexpr unsigned kParserPatience = 10;
constexpr int kNoParser = 3;

// The first step of slurm_init(). The later ones load plugins, which a check should not run.
int parse_with_libslurm(const char* path) {
  void* forget = dlsym(RTLD_DEFAULT, "slurm_conf_destroy");
  void* parse = dlsym(RTLD_DEFAULT, "slurm_conf_init");
  if (forget == nullptr || parse == nullptr) return kNoParser;
  // The parent may have read this host's slurm.conf, to ask the controller.
  reinterpret_cast<int (*)()>(forget)();
  return reinterpret_cast<int (*)(const char*)>(parse)(path) == SLURM_SUCCESS ? 0 : kNoParser;
}

// What Slurm demands of a whole file or of this host, and `conf` leaves to others.
std::string missing_lines(const SlurmConf& conf) {
  const auto& lines = conf.text->lines;
  const auto lacks = [&](std::string_view key) {
    return std::none_of(lines.begin(), lines.end(), [&](const ConfLine& line) {
      return equals_ignoring_case(line.pairs[0].key, key);
    });
  };
  std::string text = "\n\n";
  if (lacks("PluginDir")) text += "PluginDir=/\n";
  if (!conf.whole) text += "SlurmctldHost=localhost\n";
  if (!conf.whole && lacks("ClusterName")) text += "ClusterName=fragment\n";
  return text;
}

int parse_copy(const std::string& text) {
  const int file = memfd_create("slurm.conf", 0);
  if (file < 0 || write(file, text.data(), text.size()) != static_cast<ssize_t>(text.size())) {
    return kNoParser;
  }
  return parse_with_libslurm(("/proc/self/fd/" + std::to_string(file)).c_str());
}

// The errors in what libslurm printed, without their prefixes or the name of our copy.
std::vector<std::string> errors_in(std::string_view said) {
  constexpr std::size_t kMostMessages = 20;
  std::vector<std::string> messages;
  for (const std::string_view line : split(said, '\n')) {
    const auto level = std::min(line.find("error: "), line.find("fatal: "));
    if (level == std::string_view::npos || messages.size() == kMostMessages) continue;
    std::string text = printable(line.substr(level + std::string_view("error: ").size(), 300));
    if (const auto copy = text.find("file /proc/self/fd/"); copy != std::string::npos) {
      text.erase(copy, text.find("line", copy) - copy);
    }
    if (text != "Unable to process configuration file") messages.push_back(std::move(text));
  }
  return messages;
}

}  // namespace

std::optional<std::string> slurms_own_conf() {
  if (const char* named = std::getenv("SLURM_CONF")) return named;
  // libslurm exports this for plugins, but no public header declares it.
  void* beside_conf = dlsym(RTLD_DEFAULT, "slurm_get_extra_conf_path");
  static const char* const built_in =
      beside_conf != nullptr ? reinterpret_cast<char* (*)(const char*)>(beside_conf)("slurm.conf")
                             : "";
  for (const char* path : {built_in, "/run/slurm/conf/slurm.conf"}) {
    if (access(path, F_OK) == 0) return path;
  }
  return std::nullopt;
}

std::optional<SlurmOpinion> ask_slurms_parser(const SlurmConf& conf) {
  // Each release has a libslurm of its own name, so this is also the one that is loaded.
  const SlurmRelease release{SLURM_VERSION_MAJOR(SLURM_VERSION_NUMBER),
                             SLURM_VERSION_MINOR(SLURM_VERSION_NUMBER)};
  const auto no_answer = [&](std::string why) {
    return SlurmOpinion{release, SlurmOpinion::Answer::kNone, {std::move(why)}};
  };
  if (!conf.text || conf.text->from_scontrol || conf.text->path.empty()) return std::nullopt;
  const ConfText& text = *conf.text;
  const auto is_beyond_syntax = [](const Finding& error) { return error.stage != Stage::kParser; };
  if (std::any_of(text.errors.begin(), text.errors.end(), is_beyond_syntax)) {
    return no_answer("the file could not be read whole");
  }
  struct stat status {};
  const bool in_place =
      conf.whole && stat(text.path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
  if (text.has_includes && !in_place) {
    return no_answer("it follows Include only from a whole slurm.conf on disk");
  }
  const std::string path = text.path.starts_with('/') ? text.path : "./" + text.path;
  // Slurm would wait a minute for an included file to appear.
  constexpr std::string_view kWaiting = "retrying in 1sec";
  const auto outcome = run_in_child(
      [&] {
        return text.has_includes ? parse_with_libslurm(path.c_str())
                                 : parse_copy(text.bytes + missing_lines(conf));
      },
      kParserPatience, kWaiting);
  if (!outcome) return no_answer(outcome.error());
  if (outcome->late) return no_answer("it took over " + std::to_string(kParserPatience) + " s");
  if (outcome->status == kNoParser) return no_answer("this libslurm does not offer it");
  SlurmOpinion opinion{
      release, outcome->status == 0 ? SlurmOpinion::Answer::kTaken : SlurmOpinion::Answer::kRefused,
      errors_in(outcome->said)};
  if (outcome->status != 0 && opinion.messages.empty()) {
    opinion.messages.emplace_back(outcome->status ? "it gives no reason" : "its parser crashed");
  }
  return opinion;
}

}  // namespace priority::inline live

#endif

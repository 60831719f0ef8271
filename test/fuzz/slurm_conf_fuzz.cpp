// SPDX-License-Identifier: GPL-2.0-or-later
// Any slurm.conf gives printable findings, and settings that read back as they are described.
#include <cstdint>
#include <cstdlib>

#include "io/conf/slurm_conf.h"
#include "priority/text.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace priority;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  // No real file is opened: `half` is the second half of the input.
  const IncludeReader include = [&](const std::string& path) -> Result<std::string> {
    if (path != "half") return failure("no such file");
    return std::string(text.substr(size / 2));
  };
  const SlurmConf conf = parse_slurm_conf(text, "slurm.conf", include);
  for (const auto* findings : {&conf.errors, &conf.warnings}) {
    for (const Finding& finding : *findings) {
      if (printable(finding.text()) != finding.text()) std::abort();
    }
  }
  if (conf.cluster().partitions.size() != conf.partitions.size()) std::abort();

  std::vector<std::string> overrides;
  for (const auto& [key, value] : describe_settings(conf.settings)) {
    overrides.push_back(std::string(key).append("=\"").append(value).append("\""));
  }
  if (parse_slurm_conf("", "", include, overrides).settings != conf.settings) std::abort();
  return 0;
}

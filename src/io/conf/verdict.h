// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/conf/slurm_conf.h"

// Whether slurmctld would start with a slurm.conf. Reading one for a replay asks far less.
namespace priority::inline io {

/// What the Slurm on this machine makes of a file.
struct SlurmOpinion {
  enum class Answer : std::uint8_t { kNone, kTaken, kRefused };

  SlurmRelease release;
  Answer answer = Answer::kNone;
  /// Its errors, some of which it survives. With no answer, the reason for that.
  std::vector<std::string> messages;
};

struct ConfVerdict {
  bool by_slurm = false;                ///< Slurm's own parser judged the file
  std::vector<std::string> not_judged;  ///< parts of the file, each with the reason
  std::vector<std::string> notes;
};

/// Adds to the errors and warnings of `conf`. Slurm's opinion outranks ours on keys and syntax.
/// Without one, whatever some supported release takes is accepted.
ConfVerdict judge_conf(SlurmConf& conf, const std::optional<SlurmOpinion>& slurm);

}  // namespace priority::inline io

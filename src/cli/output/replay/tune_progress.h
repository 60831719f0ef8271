// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>

#include "cli/output/progress.h"
#include "priority/result.h"
#include "tune/listener.h"

namespace priority::cli {

/// Tells standard error how a search goes: on a terminal in one line, in a log at each tenth.
class TuneProgress : public tune::TuneListener {
 public:
  TuneProgress();
  TuneProgress(const TuneProgress&) = delete;
  TuneProgress& operator=(const TuneProgress&) = delete;
  ~TuneProgress() override { clear_line(); }

  void notice(std::string_view text) override;
  void warning(std::string_view text) override;
  void step(std::string_view what) override;
  void progress(std::size_t done, std::size_t resumed, std::size_t total) override;

 private:
  void clear_line() const;

  std::optional<Progress> step_;
  bool terminal_;
  Time started_;
  std::size_t shown_ = 0;
};

}  // namespace priority::cli

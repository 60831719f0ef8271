// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/replay/tune_progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <ctime>

#include "cli/output/text.h"

namespace priority::cli {

TuneProgress::TuneProgress()
    : terminal_(isatty(STDERR_FILENO) != 0), started_(std::time(nullptr)) {}

void TuneProgress::clear_line() const {
  if (terminal_) std::fputs("\r\x1b[K", stderr);
}

void TuneProgress::notice(std::string_view text) {
  clear_line();
  print_notice("tune", text);
}

void TuneProgress::warning(std::string_view text) {
  clear_line();
  print_notice("warning", text);
}

void TuneProgress::step(std::string_view what) {
  clear_line();
  step_.emplace().begin(fmt::format("tune: {}", what));
}

void TuneProgress::progress(std::size_t done, std::size_t resumed, std::size_t total) {
  constexpr std::size_t kLinesInLog = 10;
  step_.reset();
  if (!terminal_ && done * kLinesInLog / total == shown_ * kLinesInLog / total) return;
  shown_ = done;
  std::string text = fmt::format("{} of {}", done, count_of(total, "trial"));
  if (done > resumed && done < total) {
    const double each =
        static_cast<double>(std::time(nullptr) - started_) / static_cast<double>(done - resumed);
    text += ", about " + format_span(each * static_cast<double>(total - done)) + " to go";
  }
  std::fputs(fmt::format("spolicy: tune: {}{}", text, terminal_ ? "\x1b[K\r" : "\n").c_str(),
             stderr);
}

}  // namespace priority::cli

// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "io/trace/times.h"
#include "priority/text.h"

namespace priority::cli {

/// A time as a trace may have it, or a date alone, which is the midnight that begins it.
inline Result<Time> parse_date_option(const std::string& option, const std::string& text) {
  TimeParser parser;
  for (const std::string& whole : {text, text + "T00:00:00"}) {
    if (const auto time = parser.parse(whole)) return *time;
  }
  return failure(option + " " + quote(text) + " is not a date like 2026-01-31");
}

}  // namespace priority::cli

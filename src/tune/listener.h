// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <string_view>

namespace priority::tune {

/// Hears what a search has to say while it runs.
class TuneListener {
 public:
  virtual ~TuneListener() = default;
  virtual void notice(std::string_view text) = 0;
  virtual void warning(std::string_view text) = 0;
  /// A step other than the trials begins.
  virtual void step(std::string_view what) = 0;
  /// Called several times a second. `resumed` of the `done` were in the journal already.
  virtual void progress(std::size_t done, std::size_t resumed, std::size_t total) = 0;
};

}  // namespace priority::tune

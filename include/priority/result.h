// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>
#include <tl/expected.hpp>
#include <utility>

namespace priority {

/// Seconds since the Unix epoch.
using Time = std::int64_t;

/// A value, or a message for an admin that names the cause.
template <class T>
using Result = tl::expected<T, std::string>;

inline tl::unexpected<std::string> failure(std::string message) {
  return tl::unexpected<std::string>(std::move(message));
}

}  // namespace priority

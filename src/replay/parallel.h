// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <functional>

namespace priority::replay {

/// The cores that this process may use.
std::size_t usable_cores();

/// Calls `work` for each number below `count`, on up to `threads` threads.
/// Meanwhile it calls `tick` on this thread, several times a second.
void run_in_parallel(std::size_t count, std::size_t threads,
                     const std::function<void(std::size_t)>& work,
                     const std::function<void()>& tick = {});

}  // namespace priority::replay

// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

namespace priority {

/// Calls `use(value)`. For each of `kKnown` that is a call with a constant, so that once it is
/// inlined, a `switch` on the value inside a loop of `use` costs nothing.
template <auto... kKnown, class Value, class Use>
[[gnu::always_inline]] inline void dispatch(Value value, const Use& use) {
  if (!((value == kKnown && (use(kKnown), true)) || ...)) use(value);
}

}  // namespace priority

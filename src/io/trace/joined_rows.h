// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "priority/trace.h"

namespace priority::inline io {

/// Makes one job of the rows that show one run, as joined exports have them: again, ended, or in
/// the pieces that `sacct --truncate` cuts. Marks a run as requeued if its job ran again, since
/// its State may only say why it stopped; so too a piece after which an export is missing. Such a
/// run moves from `running` to the end of `jobs`, and the others keep their order.
void join_rows(Trace& trace);

}  // namespace priority::inline io

// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "priority/trace.h"

namespace priority {

/// Makes one job of the rows that show one run, as joined exports have them: again, ended, or in
/// the pieces that `sacct --truncate` cuts. Marks a run as requeued if its job ran again, since
/// its State may only say why it stopped. Keeps the order.
void join_rows(Trace& trace);

}  // namespace priority

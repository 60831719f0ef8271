// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "io/state/fields.h"
#include "priority/open_runs.h"

// Receipts, packed small. docs/state-file.md gives the layout. Reading throws Damage.
namespace priority::inline io::state {

/// Whether a receipt with this job id, and this id of an array or a heterogeneous job, is wanted.
using JobFilter = std::function<bool(std::uint32_t job_id, std::uint32_t leader)>;

void pack_receipt(const Receipt& receipt, std::string& bytes);

/// Calls `visit` for each wanted receipt that pack_receipt() put in `bytes`. With no filter, all
/// are.
void unpack_receipts(std::string_view bytes, const JobFilter& wanted,
                     const std::function<void(Receipt&)>& visit);

void write_runs(Writer& out, const RunChanges& runs);
RunChanges read_runs(Reader& in);

}  // namespace priority::inline io::state

// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "analysis/delivery/delivery.h"
#include "cli/command.h"
#include "cli/output/json_writer.h"

// The forms of `spolicy report`.
namespace priority::cli {

/// With --parsable2, the columns are those of the CSV.
void print_delivery(const Delivery& delivery, const Invocation& call);

std::string delivery_csv(const Delivery& delivery);

/// Opens an object, and leaves it open.
void write_delivery(const Delivery& delivery, JsonWriter& json);

/// One page that needs no network. `delivery` must have its history.
Result<void> write_delivery_page(const std::string& path, const Delivery& delivery);

}  // namespace priority::cli

// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "cli/output/json_writer.h"
#include "cli/output/text.h"
#include "priority/balances.h"

// A grant as `balance` and `report` both show it, in hours.
namespace priority::cli {

inline double in_hours(double seconds) { return seconds / kSecondsInHour; }

/// These add to the open object. What is empty, or has no bound, is null.
void write_holder(const std::string& account, const std::string& user, JsonWriter& json);
void write_grant(const GrantPeriod& grant, JsonWriter& json);
void write_day(std::string_view key, Day day, JsonWriter& json);

/// `physics`, `ada in physics` or `ada`.
std::string holder_name(const std::string& account, const std::string& user);

TextTable table_of_grants();
void add_grant(const std::string& account, const std::string& user, const GrantPeriod& grant,
               TextTable& table);

}  // namespace priority::cli

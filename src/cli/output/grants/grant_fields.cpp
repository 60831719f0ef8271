// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/grants/grant_fields.h"

namespace priority::cli {
namespace {

void write_unless_empty(std::string_view key, const std::string& text, JsonWriter& json) {
  text.empty() ? json.key(key).null() : json.field(key, text);
}

}  // namespace

void write_holder(const std::string& account, const std::string& user, JsonWriter& json) {
  write_unless_empty("account", account, json);
  write_unless_empty("user", user, json);
}

void write_day(std::string_view key, Day day, JsonWriter& json) {
  write_unless_empty(key, format_day(day), json);
}

void write_grant(const GrantPeriod& grant, JsonWriter& json) {
  write_unless_empty("name", grant.name, json);
  write_day("start", grant.start, json);
  write_day("end", grant.end, json);
  json.field("granted", in_hours(grant.granted)).field("used", in_hours(grant.used));
}

std::string holder_name(const std::string& account, const std::string& user) {
  return user + (account.empty() || user.empty() ? "" : " in ") + account;
}

TextTable table_of_grants() {
  return TextTable({"<Holder", "<Start", "<End", "Granted", "Used", "Left", "<Name"});
}

void add_grant(const std::string& account, const std::string& user, const GrantPeriod& grant,
               TextTable& table) {
  const auto day = [](Day bound) {
    return bound == kFirstDay || bound == kLastDay ? "-" : format_day(bound);
  };
  table.add({holder_name(account, user), day(grant.start), day(grant.end),
             format_hours(in_hours(grant.granted)), format_hours(in_hours(grant.used)),
             format_hours(in_hours(grant.granted - grant.used)), grant.name});
}

}  // namespace priority::cli

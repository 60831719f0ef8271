// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/conf/slurm_conf.h"

namespace priority::cli {

/// Writes JSON as it goes: nlohmann-json takes several times as long (test/bench/json_bench.cpp).
/// The text is ASCII, and a number that is missing or infinite is null.
///
///     JsonWriter().object().field("jobs", 3).array("names").value("a").end().print();
class JsonWriter {
 public:
  /// These open a value; with `name`, a member of the open object.
  JsonWriter& object() { return open('{', '}'); }
  JsonWriter& array() { return open('[', ']'); }
  JsonWriter& object(std::string_view name) { return key(name).object(); }
  JsonWriter& array(std::string_view name) { return key(name).array(); }
  JsonWriter& end();

  JsonWriter& key(std::string_view name);
  JsonWriter& null() { return raw("null"); }
  JsonWriter& value(std::string_view text);
  JsonWriter& value(double number);
  template <std::integral T>
  JsonWriter& value(T number) {
    if constexpr (std::same_as<T, bool>) {
      return raw(number ? "true" : "false");
    } else {
      return raw(std::to_string(number));
    }
  }
  template <class T>
  JsonWriter& value(const std::optional<T>& maybe) {
    return maybe ? value(*maybe) : null();
  }
  template <class T>
  JsonWriter& value(const std::vector<T>& items) {
    array();
    for (const T& item : items) value(item);
    return end();
  }
  template <class T>
  JsonWriter& field(std::string_view name, const T& content) {
    return key(name).value(content);
  }
  JsonWriter& findings(std::string_view name, const std::vector<Finding>& items);

  /// Closes whatever is open.
  const std::string& text();
  /// text(), on standard output.
  void print();

 private:
  JsonWriter& open(char opening, char closing);
  JsonWriter& raw(std::string_view token);

  std::string text_;
  std::string closings_;
  bool needs_comma_ = false;
};

}  // namespace priority::cli

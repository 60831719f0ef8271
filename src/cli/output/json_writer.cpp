// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/json_writer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/output/text.h"

namespace priority::cli {

JsonWriter& JsonWriter::raw(std::string_view token) {
  if (needs_comma_) text_ += ',';
  text_ += token;
  needs_comma_ = true;
  return *this;
}

JsonWriter& JsonWriter::open(char opening, char closing) {
  raw({&opening, 1});
  closings_ += closing;
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::end() {
  text_ += closings_.back();
  closings_.pop_back();
  needs_comma_ = true;
  return *this;
}

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  text_ += ':';
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) {
  const auto plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (!std::all_of(text.begin(), text.end(), plain)) {
    return raw(nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace));
  }
  raw("\"");
  text_.append(text) += '"';
  return *this;
}

JsonWriter& JsonWriter::value(double number) {
  if (!std::isfinite(number)) return null();
  if (std::abs(number) < 1e15 && number == std::trunc(number)) {
    return value(static_cast<std::int64_t>(number));
  }
  std::array<char, 32> digits{};
  return raw({digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr});
}

JsonWriter& JsonWriter::findings(std::string_view name, const std::vector<Finding>& items) {
  array(name);
  for (const Finding& finding : items) {
    object().field("message", finding.text());
    if (!finding.origin.file.empty()) field("file", finding.origin.file);
    if (finding.origin.line > 0) field("line", finding.origin.line);
    if (finding.origin.column > 0) field("column", finding.origin.column);
    if (!finding.setting.empty()) field("setting", finding.setting);
    end();
  }
  return end();
}

const std::string& JsonWriter::text() {
  while (!closings_.empty()) end();
  return text_;
}

void JsonWriter::print() {
  write_output(text());
  write_output("\n");
}

}  // namespace priority::cli

// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/metrics.h"

#include <fmt/format.h>

#include <cmath>

#include "priority/text.h"

namespace priority::cli {

std::string PrometheusText::labels(
    std::initializer_list<std::pair<std::string_view, std::string_view>> pairs) {
  std::string text;
  for (const auto& [name, value] : pairs) {
    text.append(text.empty() ? "" : ",").append(name).append("=\"");
    for (const char c : printable(value)) {
      if (c == '\\' || c == '"') text += '\\';
      text += c;
    }
    text += '"';
  }
  return text;
}

PrometheusText& PrometheusText::gauge(std::string_view name, std::string_view help) {
  name_ = "spolicy_" + std::string(name);
  text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} gauge\n", name_, help);
  return *this;
}

PrometheusText& PrometheusText::add(double value, std::string_view more_labels) {
  if (std::isnan(value)) return *this;
  text_ += fmt::format("{}{{{}{}{}}} {}\n", name_, cluster_, more_labels.empty() ? "" : ",",
                       more_labels, std::isinf(value) ? "+Inf" : fmt::format("{}", value));
  return *this;
}

}  // namespace priority::cli

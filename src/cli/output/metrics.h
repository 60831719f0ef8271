// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace priority::cli {

/// Prometheus text. Every name starts with `spolicy_`, and every sample has the label `cluster`.
///
///     PrometheusText("lab").gauge("problem", "Help.").add(1, PrometheusText::labels({{"kind",
///     "late"}})).text();
class PrometheusText {
 public:
  explicit PrometheusText(std::string_view cluster) : cluster_(labels({{"cluster", cluster}})) {}

  /// Names and values, with the values escaped.
  static std::string labels(
      std::initializer_list<std::pair<std::string_view, std::string_view>> pairs);

  /// Begins the gauge that add() adds to.
  PrometheusText& gauge(std::string_view name, std::string_view help);
  /// A missing value has no sample.
  PrometheusText& add(double value, std::string_view more_labels = "");

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string cluster_;
  std::string name_;
  std::string text_;
};

}  // namespace priority::cli

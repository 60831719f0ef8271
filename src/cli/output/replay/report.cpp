// SPDX-License-Identifier: GPL-2.0-or-later
#include <algorithm>

#include "cli/output/replay/exports.h"
#include "cli/output/replay/outcome_json.h"
#include "cli/output/text.h"
#include "io/output_file.h"

namespace priority {
namespace {

// report.html with its style and scripts, put together by CMakeLists.txt.
constexpr char kReportPage[] =
#include "report_page.inc"
    ;

constexpr std::string_view kDataSlot = "\"@DATA@\"";
constexpr std::size_t kChartedAccounts = 60;

void write_history(const ReplayOutcome& outcome, const History& history, JsonWriter& json) {
  json.object("history").array("times");
  for (std::size_t step = 0; step < History::kSteps; ++step) {
    json.value(format_time(history.start_of(step)));
  }
  json.end().array("accounts");
  const auto& accounts = outcome.metrics.accounts;
  for (const auto& account :
       std::span(accounts).first(std::min(accounts.size(), kChartedAccounts))) {
    json.object()
        .field("name", account.name)
        .field("usage", history.usage(account.position))
        .field("factor", history.factor(account.position))
        .end();
  }
  json.end().end();
}

}  // namespace

Result<void> write_report(const std::string& path, const ReplayInputs& study,
                          std::span<const ReplayOutcome> outcomes) {
  JsonWriter json;
  json.object()
      .field("trace", study.trace_name)
      .field("warnings", study.warnings)
      .array("policies");
  for (const ReplayOutcome& outcome : outcomes) {
    write_outcome(outcome, json.object());
    if (outcome.history) write_history(outcome, *outcome.history, json);
    json.end();
  }
  // With no `<`, nothing in a name can end the script element that holds the data.
  std::string data;
  for (const char c : json.text()) data += c == '<' ? "\\u003c" : std::string_view(&c, 1);

  const std::string_view page(kReportPage, sizeof kReportPage - 1);
  const std::size_t slot = page.find(kDataSlot);
  OutputFile file(path);
  file.write(page.substr(0, slot));
  file.write(data);
  file.write(page.substr(slot + kDataSlot.size()));
  return file.commit();
}

}  // namespace priority

// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/caveats.h"

#include "cli/output/text.h"

namespace priority::cli {

void write_caveats(const Caveats& caveats, JsonWriter& json) {
  std::vector<std::string> notes = caveats.alerts;
  notes.insert(notes.end(), caveats.notes.begin(), caveats.notes.end());
  json.field("partial", !caveats.unseen.empty()).field("unseen", caveats.unseen);
  json.field("alerts", caveats.alerts).field("notes", notes);
}

void print_alerts(const Caveats& caveats, const Invocation& call) {
  for (const std::string& alert : caveats.alerts) {
    call.prose() ? print_line("Warning: " + alert + ".", Style::kWarning)
                 : print_notice("warning", alert);
  }
  if (call.prose() && !caveats.alerts.empty()) print_line();
}

void print_caveats(const Caveats& caveats, const Invocation& call) {
  if (!call.prose()) {
    for (const std::string& note : caveats.notes) print_notice("note", note);
    for (const std::string& what : caveats.unseen)
      print_notice("partial view", "cannot see " + what);
    return;
  }
  if (!caveats.notes.empty() || !caveats.unseen.empty()) print_line();
  for (const std::string& note : caveats.notes) print_line("Note: " + note + ".");
  if (!caveats.unseen.empty())
    print_line("This view is partial. It could not see:", Style::kWarning);
  for (const std::string& what : caveats.unseen) print_line("  - " + what);
}

}  // namespace priority::cli

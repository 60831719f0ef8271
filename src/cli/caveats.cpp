// SPDX-License-Identifier: GPL-2.0-or-later
#include <algorithm>

#include "cli/output/text.h"
#include "cli/situation.h"

namespace priority {

void Caveats::add_unseen(std::string what) {
  if (std::count(unseen.begin(), unseen.end(), what) == 0) unseen.push_back(std::move(what));
}

void Caveats::add_note(std::string note) {
  if (std::count(notes.begin(), notes.end(), note) == 0) notes.push_back(std::move(note));
}

void Caveats::write(JsonWriter& json) const {
  json.field("partial", !unseen.empty()).field("unseen", unseen).field("notes", notes);
}

void Caveats::print(const Invocation& call) const {
  if (!call.prose()) {
    for (const std::string& note : notes) print_notice("note", note);
    for (const std::string& what : unseen) print_notice("partial view", "cannot see " + what);
    return;
  }
  if (!notes.empty() || !unseen.empty()) print_line();
  for (const std::string& note : notes) print_line("Note: " + note + ".");
  if (!unseen.empty()) print_line("This view is partial. It could not see:", Style::kWarning);
  for (const std::string& what : unseen) print_line("  - " + what);
}

void add_fairshare_caveats(const LiveComparison& situation, Caveats& caveats) {
  const Formula* formula = situation.wanted().policy().formula(kFairshare);
  if (formula != nullptr && formula->varies_by_job()) {
    caveats.add_note("the fairshare formula differs from job to job, so this is fairshare_factor");
  }
  if (const auto setting = situation.rewrites_history()) {
    caveats.add_note("usage so far was recorded under the present " + *setting);
  }
}

}  // namespace priority

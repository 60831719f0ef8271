// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/caveats.h"

#include <algorithm>

namespace priority::inline analysis {

namespace {

void add_once(std::vector<std::string>& list, std::string text) {
  if (std::count(list.begin(), list.end(), text) == 0) list.push_back(std::move(text));
}

}  // namespace

void Caveats::add_alert(std::string alert) { add_once(alerts, std::move(alert)); }
void Caveats::add_unseen(std::string what) { add_once(unseen, std::move(what)); }
void Caveats::add_note(std::string note) { add_once(notes, std::move(note)); }

}  // namespace priority::inline analysis

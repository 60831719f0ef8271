// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/caveats.h"

#include <algorithm>

namespace priority {

void Caveats::add_unseen(std::string what) {
  if (std::count(unseen.begin(), unseen.end(), what) == 0) unseen.push_back(std::move(what));
}

void Caveats::add_note(std::string note) {
  if (std::count(notes.begin(), notes.end(), note) == 0) notes.push_back(std::move(note));
}

}  // namespace priority

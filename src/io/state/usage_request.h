// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/state/heartbeat.h"
#include "io/state/state_file.h"

// What `spolicy usage` and the plugin tell each other.
namespace priority::inline io {

struct UsageRequest {
  enum Purpose : std::uint8_t {
    kSave,  ///< charge all jobs up to now, and save
    kHold,  ///< the same, and then add nothing to the journal for a while: a rebuild is reading it
    kChange,
  };

  ControllerRun run;  ///< no other may act on it,
  Time expires = 0;   ///< and none after this
  Purpose purpose = kSave;
  UsageEntry entry;  ///< only its id, unless it is a change

  // A change holds only for the state that it was worked out on.
  std::uint64_t revision = 0;             ///< as in the answer to the request to save
  std::optional<JournalState> journal{};  ///< as it was, if the change replaces files of it
  Time complete_from = 0;                 ///< for the journal, if the change imports the jobs since
  Correction correction{};
};

struct UsageAnswer {
  std::string id;
  std::string refusal;  ///< empty if it is done and saved
  std::uint64_t revision = 0;
};

std::string encode_request(const UsageRequest& request);
Result<UsageRequest> decode_request(std::string_view bytes);
std::string encode_answer(const UsageAnswer& answer);
Result<UsageAnswer> decode_answer(std::string_view bytes);

}  // namespace priority::inline io

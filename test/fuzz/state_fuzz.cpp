// SPDX-License-Identifier: GPL-2.0-or-later
// Any bytes as the state file: refused with a message, or a ledger that works and saves again.
#include <cstdlib>
#include <cstring>

#include "io/state/checksum.h"
#include "io/state/named_ledger_sections.h"
#include "io/state/state_file.h"
#include "priority/snapshot.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace priority;
  std::string bytes(reinterpret_cast<const char*>(data), size);
  // With a wrong checksum, nothing behind it would ever be reached.
  if (size >= sizeof(std::uint32_t)) {
    const std::size_t body = size - sizeof(std::uint32_t);
    const std::uint32_t checksum = crc32(std::string_view(bytes).substr(0, body));
    std::memcpy(&bytes[body], &checksum, sizeof(checksum));
  }
  auto state = decode_state(bytes);
  if (!state) {
    if (state.error().message.empty()) std::abort();
    return 0;
  }

  constexpr Time kNow = 1'800'014'500;
  Settings settings;
  settings.parameters = size % 2 == 0 ? "usage_window=1000s" : "usage_window=1h";
  settings.parameters += ",fairshare=fair_tree('cpu')*fair_tree/(1+user_running)";
  const auto tree = std::make_shared<Tree>(
      std::vector<Association>{{1, kNoParent, "root", "", ""}, {7, 1, "root", "ann", ""}});
  const Context context{
      *Policy::compile(settings, default_tres()), std::make_shared<Cluster>(), tree, {}};
  take_named_ledgers(*state).advance(context, Holder::kAssociation, {}, kNow);
  Ledger ledger(std::move(state->ledger));
  ledger.configure(*context.policy);
  ledger.set_tree(*tree);
  ledger.set_qos({});
  const Run run{42,
                Run::State::kFinished,
                kNow - 200,
                kNow,
                200,
                0,
                0,
                kNow - 200,
                {{Holder::kAssociation, 7}, 1, 0, 1, 4, {4}}};
  ledger.advance({&run, 1}, kNow);
  const double factor = prepare(context, ledger.usage(*tree), {}, kNow).standing(1).fairshare;
  if (!(factor >= 0 && factor <= 1)) std::abort();
  encode_state(state->header, ledger.state(), bytes);
  if (!decode_state(bytes)) std::abort();
  return 0;
}

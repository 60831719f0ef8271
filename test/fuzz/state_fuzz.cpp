// SPDX-License-Identifier: GPL-2.0-or-later
// Any bytes as the state file: refused with a message, or books that work and save again.
#include <cstdlib>
#include <cstring>

#include "io/state/checksum.h"
#include "io/state/state_encoder.h"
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
  Books& books = state->usage.books;
  OpenRuns& runs = state->usage.runs;
  runs.set_tres(books, default_tres());
  books.configure(*context.policy, &context.cluster->qos);
  books.set_tree(tree);
  const Run run{42,
                Run::State::kFinished,
                kNow - 200,
                kNow,
                200,
                0,
                0,
                kNow - 200,
                {{Holder::kAssociation, 7}, 1, 0, 1, 4, {4}}};
  Pricer pricer(context, books);
  runs.see(books, run, {});
  runs.settle(books, pricer, kNow);
  const Usage usage = books.usage(*context.policy, *tree, Holder::kAssociation);
  const double factor = prepare(context, usage, {}, kNow).standing(1).fairshare;
  if (!(factor >= 0 && factor <= 1)) std::abort();
  if (!decode_state(StateEncoder().encode(state->header, state->usage, {}).bytes)) std::abort();
  return 0;
}

// SPDX-License-Identifier: GPL-2.0-or-later
// Any bytes as a file of the journal, or as its receipts: each receipt that is read can be valued
// and priced, and is the same once it is written and read again.
#include <cstdlib>

#include "io/state/journal_files.h"
#include "priority/valuation.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace priority;
  constexpr Time kNow = 1'800'014'500;
  Settings settings;
  settings.parameters = "file=p";
  settings.policy_text = "usage_window = 1h\n[ledger gpu]\ncharge = cpus * hour\nper = partition";
  const auto tree = std::make_shared<Tree>(
      std::vector<Association>{{1, kNoParent, "root", "", ""}, {7, 1, "root", "ann", ""}});
  const Context context{
      *Policy::compile(settings, default_tres()), std::make_shared<Cluster>(), tree, {}};
  Books books;
  books.advance(kNow - kDay);
  books.configure(*context.policy);
  books.advance(kNow);
  Valuation valuation(books);
  Pricer pricer(context, books);
  const auto use = [&](Receipt& receipt) {
    std::string packed;
    std::string again;
    state::pack_receipt(receipt, packed);
    state::unpack_receipts(packed, {}, [&](Receipt& read) { state::pack_receipt(read, again); });
    if (again != packed) std::abort();
    pricer.reprice(receipt, std::array<std::string, 2>{"", "gpu"});
    valuation.add(receipt);
  };
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  // With a wrong checksum, nothing behind it would ever be reached.
  std::string sealed = journal_header({"cpu", "gres/gpu"});
  add_journal_record(bytes, sealed);
  for (const std::string_view file : {bytes, std::string_view(sealed)}) {
    static_cast<void>(decode_journal(file, default_tres(), {}, use));
  }
  books.correct(valuation.total());
  if (!(books.main().value({Holder::kAssociation, 7}) >= 0)) std::abort();
  return 0;
}

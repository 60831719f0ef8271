// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/state/balances_file.h"

#include "io/file.h"
#include "io/state/records.h"
#include "priority/text.h"

namespace priority::inline io {
namespace {

std::string balances_preamble() { return state::preamble("PRIOBALS", 1); }

void ledger_layout(auto& io, auto& ledger, auto& payers) {
  using state::fields;
  fields(io, ledger.ledger, ledger.today, ledger.since);
  io.list(ledger.all, [&](auto& each) {
    fields(io, each.account, each.user, each.granted, each.used, each.reserved, each.per_day,
           each.start, each.end, each.last_day);
    io.list(each.grants, [&](auto& grant) {
      fields(io, grant.name, grant.start, grant.end, grant.granted, grant.used);
    });
    io.list(each.members, [&](auto& member) { fields(io, member.user, member.used); });
  });
  io.list(payers, [&](auto& each) {
    fields(io, each.id, each.account, each.user, each.drawn);
    io.list(each.balances, [&](auto& at) {
      io.field(at);
      state::require(at < ledger.all.size(), "a payer has no such balance");
    });
  });
}

}  // namespace

std::string encode_balances(const AllBalances& ledgers) {
  std::string bytes = balances_preamble();
  state::RecordWriter record(bytes, 0);
  for (const auto& each : ledgers) {
    record.add("ledger", "", false,
               [&](state::Writer& out) { ledger_layout(out, *each, each->payers()); });
  }
  record.finish();
  return bytes;
}

Result<AllBalances> decode_balances(std::string_view bytes) {
  try {
    AllBalances ledgers;
    for (const auto& section : state::only_record(bytes, balances_preamble()).sections) {
      auto ledger = std::make_shared<GrantBalances>();
      std::vector<GrantPayer> payers;
      state::read_all(section.body, [&](state::Reader& in) { ledger_layout(in, *ledger, payers); });
      for (GrantPayer& payer : payers) ledger->add(std::move(payer));
      ledgers.push_back(std::move(ledger));
    }
    return ledgers;
  } catch (const state::Damage& damage) {
    return failure(damage.what);
  }
}

Result<AllBalances> read_balances(const std::string& path) {
  return read_file(path, std::size_t{1} << 30U).and_then([&](const std::string& bytes) {
    return decode_balances(bytes).map_error(
        [&](const std::string& cause) { return printable(path) + ": " + cause; });
  });
}

}  // namespace priority::inline io

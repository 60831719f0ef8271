// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/state/receipt_fields.h"

#include <bit>

namespace priority::inline io::state {
namespace {

constexpr unsigned kBitsInByte = 7;
constexpr std::uint64_t kMore = 0x80;

// A layout is written once, for this class and the next.
class Packer {
 public:
  explicit Packer(std::string& bytes) : bytes_(bytes) {}

  void number(std::uint64_t value) {
    for (; value >= kMore; value >>= kBitsInByte) bytes_ += static_cast<char>(value | kMore);
    bytes_ += static_cast<char>(value);
  }
  /// As its distance from `base`, with the sign in the lowest bit.
  void time(Time value, Time base = 0) {
    const Time distance = value - base;
    number(static_cast<std::uint64_t>(distance) << 1U ^ (distance < 0 ? ~std::uint64_t{0} : 0));
  }
  /// A whole number is doubled. Any other is a 1, and then its eight bytes.
  void real(double value) {
    constexpr double kLargestWhole = 1e15;
    const bool whole = value >= 0 && value <= kLargestWhole && value == std::floor(value);
    number(whole ? static_cast<std::uint64_t>(value) << 1U : 1);
    if (!whole) Writer(bytes_).field(value);
  }
  void text(std::string_view value) {
    number(value.size());
    bytes_ += value;
  }
  void list(const auto& items, const auto& each) {
    number(items.size());
    for (const auto& item : items) each(item);
  }

 private:
  std::string& bytes_;
};

class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  template <class T>
  void number(T& value) {
    value = static_cast<T>(next());
  }
  void number(Holder::Kind& kind) {
    const std::uint64_t value = next();
    require(value <= Holder::kUser, "a payer's kind is unknown");
    kind = static_cast<Holder::Kind>(value);
  }
  template <class T>
  void time(T& value, Time base = 0) {
    const std::uint64_t packed = next();
    require(packed < 4 * kLatest, "a time is out of range");
    const Time read = base + static_cast<Time>(packed >> 1U ^ (0 - (packed & 1U)));
    require(std::abs(read) < kLatest, "a time is out of range");
    value = static_cast<T>(read);
  }
  void real(double& value) {
    const std::uint64_t packed = next();
    value = static_cast<double>(packed >> 1U);
    if ((packed & 1U) != 0) std::memcpy(&value, take(sizeof(value)).data(), sizeof(value));
  }
  void text(std::string& value) { value = take(next()); }
  void list(auto& items, const auto& each) {
    const std::uint64_t count = next();
    require(count <= rest_.size(), "it ends early");
    items.resize(count);
    for (auto& item : items) each(item);
  }

  std::uint64_t next() {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += kBitsInByte) {
      require(shift < 64, "a number is too long");
      const auto byte = static_cast<unsigned char>(take(1)[0]);
      value |= (byte & (kMore - 1)) << shift;
      if (byte < kMore) return value;
    }
  }
  std::string_view take(std::uint64_t size) {
    require(size <= rest_.size(), "it ends early");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }
  [[nodiscard]] bool done() const { return rest_.empty(); }

 private:
  std::string_view rest_;
};

void ids_layout(auto& io, auto& receipt) {
  io.number(receipt.job_id);
  io.number(receipt.details.array_id);
  io.number(receipt.details.het_id);
}

// All that follows the ids.
void receipt_layout(auto& io, auto& receipt) {
  auto& details = receipt.details;
  auto& rate = receipt.rate;
  io.number(details.index);
  io.number(receipt.flags);
  io.time(receipt.start);
  io.time(details.submit, receipt.start);
  io.time(details.eligible, details.submit);
  io.time(receipt.lead);
  io.time(receipt.outage);
  Time last = receipt.start;
  io.list(receipt.stretches, [&](auto& stretch) {
    io.time(stretch.from, last);
    io.time(stretch.to, stretch.from);
    last = stretch.to;
  });
  io.number(rate.holder.kind);
  for (auto* id :
       {&rate.holder.id, &rate.qos, &rate.partition_qos, &details.uid, &details.restarts}) {
    io.number(*id);
  }
  for (auto* value : {&rate.usage_factor, &rate.billing, &details.time_limit}) io.real(*value);
  io.list(rate.tres, [&](auto& amount) { io.real(amount); });
  for (auto* name : {&details.user, &details.account, &details.partition, &details.qos,
                     &details.reservation, &details.wckey}) {
    io.text(*name);
  }
  io.time(details.deadline);
  io.time(details.site_factor);
  io.number(details.interactive);
  io.number(details.in_array);
  io.list(receipt.prices, [&](auto& price) {
    io.text(price.ledger);
    io.real(price.rate);
    io.real(price.factor);
    io.number(price.split);
    io.time(price.from);
    io.time(price.day);
  });
}

void check_receipt(Receipt& receipt) {
  const auto bound = [](double& value) { value = value > 0 ? std::min(value, kLargestValue) : 0; };
  bound(receipt.rate.usage_factor);
  bound(receipt.rate.billing);
  std::ranges::for_each(receipt.rate.tres, bound);
  for (Price& price : receipt.prices) {
    if (!std::isnan(price.rate)) bound(price.rate);
    bound(price.factor);
  }
  for (const Stretch& each : receipt.stretches) require(each.from <= each.to, "a run ends early");
}

void open_layout(auto& io, auto& open) {
  fields(io, open.state, open.began, open.until, open.charged, open.charged_named, open.basis,
         open.resized, open.priced, open.flowing);
  std::string packed;
  if constexpr (std::is_same_v<decltype(io), Writer&>) {
    pack_receipt(open.receipt, packed);
    io.field(packed);
  } else {
    io.field(packed);
    unpack_receipts(packed, {}, [&](Receipt& receipt) { open.receipt = std::move(receipt); });
  }
}

void runs_layout(auto& io, auto& runs) {
  io.list(runs.dropped, [&](auto& job_id) { io.field(job_id); });
  io.list(runs.open, [&](auto& open) { open_layout(io, open); });
  io.list(runs.ended, [&](auto& run) { fields(io, run.job_id, run.start, run.began, run.until); });
  io.field(runs.keeps_closed);
  io.list(runs.closed, [&](auto& closed) { open_layout(io, closed); });
}

}  // namespace

void pack_receipt(const Receipt& receipt, std::string& bytes) {
  std::string own;
  own.reserve(160);
  Packer out(own);
  ids_layout(out, receipt);
  receipt_layout(out, receipt);
  Packer(bytes).text(own);
}

void unpack_receipts(std::string_view bytes, const JobFilter& wanted,
                     const std::function<void(Receipt&)>& visit) {
  Receipt receipt;  // keeps its memory from one to the next
  for (Unpacker all(bytes); !all.done();) {
    Unpacker in(all.take(all.next()));
    ids_layout(in, receipt);
    const RunDetails& details = receipt.details;
    if (wanted && !wanted(receipt.job_id, std::max(details.array_id, details.het_id))) continue;
    receipt_layout(in, receipt);
    check_receipt(receipt);
    visit(receipt);
  }
}

void write_runs(Writer& out, const RunChanges& runs) { runs_layout(out, runs); }

RunChanges read_runs(Reader& in) {
  RunChanges runs;
  runs_layout(in, runs);
  return runs;
}

}  // namespace priority::inline io::state

// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/state/heartbeat.h"

#include "io/state/sections.h"

namespace priority::inline io {
namespace {

std::string heartbeat_preamble() { return state::preamble("PRIOBEAT", 2); }

void pulse_layout(auto& io, auto& pulse) {
  run_layout(io, pulse.run);
  state::fields(io, pulse.stopped, pulse.written, pulse.period, pulse.last_save, pulse.save_fault,
                pulse.last_recalculation, pulse.longest_lock_hold, pulse.capped);
  for (auto& count : pulse.no_value) io.field(count);
}

}  // namespace

std::string encode_heartbeat(const std::vector<state::Section>& vouch, const Pulse& pulse) {
  std::string bytes = heartbeat_preamble();
  state::RecordWriter record(bytes, 0);
  for (const state::Section& section : vouch) record.add(section);
  record.add(state::kPulseTag, "", false, [&](state::Writer& out) { pulse_layout(out, pulse); });
  record.finish();
  return bytes;
}

Result<Heartbeat> decode_heartbeat(std::string_view bytes) {
  try {
    Heartbeat heartbeat{state::only_record(bytes, heartbeat_preamble()), {}};
    vouched_position(heartbeat.record);
    for (const state::SectionView& section : heartbeat.record.sections) {
      if (section.tag != state::kPulseTag) continue;
      state::read_all(section.body, [&](state::Reader& in) { pulse_layout(in, heartbeat.pulse); });
    }
    return heartbeat;
  } catch (const state::Damage& damage) {
    return failure(damage.what);
  }
}

std::optional<state::Position> vouched_position(const state::Record& record) {
  for (const state::SectionView& section : record.sections) {
    if (section.tag != state::kVouchesTag) continue;
    state::Position position;
    state::read_all(section.body, [&](state::Reader& in) { state::position_layout(in, position); });
    return position;
  }
  return std::nullopt;
}

}  // namespace priority::inline io

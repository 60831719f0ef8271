// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/state/plugin_status.h"

namespace priority::inline io {
namespace {

// Nothing is recovered from this file, so a release may change its layout if it raises this number.
std::string status_preamble() { return state::preamble("PRIOSTAT", 2); }

void text_layout(state::Writer& out, const std::optional<std::string>& text) {
  out.field(text.has_value());
  if (text) out.field(*text);
}

void text_layout(state::Reader& in, std::optional<std::string>& text) {
  bool there = false;
  in.field(there);
  if (there) in.field(text.emplace());
}

void all_settings_layout(auto& io, auto& settings) {
  auto& flags = settings.flags;
  for (auto& weight : settings.weights) io.field(weight);
  state::fields(io, settings.tres_weights, settings.parameters, settings.half_life,
                settings.max_age, settings.calc_period, settings.reset_period, settings.favor_small,
                settings.dampening);
  state::fields(io, flags.accrue_always, flags.calculate_running, flags.depth_oblivious,
                flags.no_fair_tree, flags.incr_only, flags.max_tres, flags.max_tres_gres,
                flags.no_normal_assoc, flags.no_normal_part, flags.no_normal_qos,
                flags.no_normal_tres, flags.small_relative_to_time);
  text_layout(io, settings.policy_text);
  io.field(settings.policy_fault);
}

void status_layout(auto& io, auto& status) {
  run_layout(io, status.run);
  state::fields(io, status.plugin_version, status.rejection, status.publish_fault,
                status.lacks_companion);
  all_settings_layout(io, status.given);
  all_settings_layout(io, status.in_force);
  for (auto* texts : {&status.table_faults, &status.usage_problems, &status.usage_warnings}) {
    io.list(*texts, [&](auto& text) { io.field(text); });
  }
}

}  // namespace

std::string encode_status(const PluginStatus& status) {
  std::string bytes = status_preamble();
  state::RecordWriter record(bytes, 0);
  record.add("status", "", false, [&](state::Writer& out) { status_layout(out, status); });
  record.finish();
  return bytes;
}

Result<PluginStatus> decode_status(std::string_view bytes) {
  try {
    const state::Record record = state::only_record(bytes, status_preamble());
    state::require(!record.sections.empty(), "it is empty");
    PluginStatus status;
    state::read_all(record.sections[0].body, [&](state::Reader& in) { status_layout(in, status); });
    return status;
  } catch (const state::Damage& damage) {
    return failure(damage.what);
  }
}

}  // namespace priority::inline io

// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/format.h>

#include <algorithm>

#include "cli/output/caveats.h"
#include "cli/output/metrics.h"
#include "cli/output/text.h"
#include "cli/status/examine.h"

namespace priority::cli {
namespace {

void write_health(const Health& health) {
  JsonWriter json;
  json.object().field("time", health.time).field("healthy", health.healthy());
  json.field("loaded", health.loaded).field("plugin_version", health.plugin_version);
  if (health.in_force) {
    const auto& text = health.in_force->policy_text;
    json.field("policy_in_force", health.in_force->parameters + (text ? "\n" + *text : ""))
        .object("settings");
    for (const auto& [key, value] : describe_settings(*health.in_force)) json.field(key, value);
    json.end();
  } else {
    json.key("policy_in_force").null().key("settings").null();
  }
  json.field("last_recalculation", health.last_recalculation).field("last_save", health.last_save);
  json.field("longest_lock_hold", health.longest_lock_hold);
  for (const auto* list : {&health.problems, &health.warnings}) {
    json.array(list == &health.problems ? "problems" : "warnings");
    for (const Symptom& each : *list) {
      json.object().field("kind", each.name()).field("message", each.message).end();
    }
    json.end();
  }
  write_caveats(health.caveats, json);
  json.print();
}

void print_health_metrics(const Health& health) {
  PrometheusText text(health.cluster);
  const auto gauge = [&](std::string_view name, std::string_view help, const auto& maybe) {
    text.gauge(name, help).add(maybe ? static_cast<double>(*maybe) : kMissing);
  };
  using Kind = Symptom::Kind;
  const auto add_kinds = [&](const std::vector<Symptom>& list, std::initializer_list<Kind> kinds) {
    for (const Kind kind : kinds) {
      if (const auto has = health.has(list, kind)) {
        text.add(*has ? 1 : 0, PrometheusText::labels({{"kind", Symptom{kind, ""}.name()}}));
      }
    }
  };
  gauge("healthy", "1 if the policy in slurm.conf is running and well.", health.healthy());
  gauge("loaded", "1 if the controller runs priority/custom.", health.loaded);
  text.gauge("problem", "1 if there is this kind of problem.");
  add_kinds(health.problems,
            {Kind::kDown, Kind::kNotLoaded, Kind::kNotApplied, Kind::kPolicyRejected, Kind::kTable,
             Kind::kCannotSave, Kind::kLate, Kind::kUsage, Kind::kNoCompanion});
  text.gauge("warning", "1 if there is this kind of warning.");
  add_kinds(health.warnings,
            {Kind::kNoValue, Kind::kCannotSave, Kind::kUsage, Kind::kUnmatchedRow});
  gauge("last_recalculation_timestamp_seconds", "When priorities were last worked out.",
        health.last_recalculation);
  gauge("last_save_timestamp_seconds", "When usage was last saved.", health.last_save);
  gauge("longest_lock_hold_seconds", "The last recalculation's longest hold of the job lock.",
        health.longest_lock_hold);
  gauge("status_timestamp_seconds", "When this was written.", std::optional(health.time));
  gauge("status_partial", "1 if this is not the whole answer.",
        std::optional(!health.caveats.unseen.empty()));
  write_output(text.text());
}

void print_health(const Health& health) {
  if (!health.healthy()) {
    print_line("Nothing is wrong as far as can be seen from here.");
  } else if (health.problems.empty()) {
    print_line("Healthy: the policy in slurm.conf is in force.", Style::kGood);
  } else {
    print_line("Not healthy: " + count_of(health.problems.size(), "problem") + ".", Style::kBad);
  }
  for (const Symptom& each : health.problems)
    print_line(fmt::format("{}: {}", each.name(), each.message), Style::kBad);
  for (const Symptom& each : health.warnings) {
    print_line(fmt::format("warning: {}: {}", each.name(), each.message), Style::kWarning);
  }
  std::vector<std::pair<std::string, std::string>> facts;
  const auto add_time = [&](const char* name, const std::optional<Time>& time) {
    if (!time) return;
    const auto ago = static_cast<double>(std::max<Time>(health.time - *time, 0));
    facts.emplace_back(name, format_time(*time) + " (" + format_span(ago) + " ago)");
  };
  if (health.plugin_version)
    facts.emplace_back("Plugin", "priority/custom " + *health.plugin_version);
  add_time("Last recalculation", health.last_recalculation);
  add_time("Last save", health.last_save);
  if (health.longest_lock_hold) {
    facts.emplace_back("Longest lock hold",
                       fmt::format("{:.3f} ms", 1000 * *health.longest_lock_hold));
  }
  if (health.in_force) {
    const auto defaults = describe_settings({});
    for (auto& setting : describe_settings(*health.in_force)) {
      if (std::count(defaults.begin(), defaults.end(), setting) == 0)
        facts.push_back(std::move(setting));
    }
  }
  if (!facts.empty()) print_line();
  for (const auto& [name, value] : facts) print_line(fmt::format("{:<26}{}", name, value));
}

class StatusCommand : public Command {
 public:
  Syntax syntax() override {
    return {"status",
            "Say whether the policy in slurm.conf is the one running, and whether it is well",
            {{"--prometheus", "", "Print Prometheus text", &prometheus_}},
            "  spolicy status                 # on the controller, as root or SlurmUser\n"
            "  spolicy status --prometheus >spolicy.prom"};
  }

  Status run(const Invocation& call) override {
    if (prometheus_ && !call.prose()) {
      return call.fail("--prometheus goes with no other format", Status::kBadCall);
    }
    const auto health = examine_health(call.conf, call.overrides);
    if (!health) return call.fail(health.error());
    Invocation form = call;
    form.parsable |= prometheus_;
    if (call.json) {
      write_health(*health);
    } else if (prometheus_) {
      print_health_metrics(*health);
    } else if (call.prose()) {
      print_health(*health);
    } else {
      TextTable table({"<LEVEL", "<KIND", "<MESSAGE"});
      for (const Symptom& each : health->problems)
        table.add({"problem", std::string(each.name()), each.message});
      for (const Symptom& each : health->warnings)
        table.add({"warning", std::string(each.name()), each.message});
      table.print(call);
    }
    if (!call.json) print_caveats(health->caveats, form);
    return health->problems.empty() ? Status::kFine : Status::kBadInput;
  }

 private:
  bool prometheus_ = false;
};

}  // namespace

std::unique_ptr<Command> make_status() { return std::make_unique<StatusCommand>(); }

}  // namespace priority::cli

// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/open_cluster.h"
#include "cli/output/caveats.h"
#include "cli/output/text.h"
#include "cli/output/verify_words.h"

namespace priority::cli {
namespace {

const std::string& partition_name(const LiveView& view, const Difference& difference) {
  return view.cluster.partitions[view.rows[difference.row].partition].name;
}

void write_verification(const LiveView& view, const Verification& result, JsonWriter& json) {
  json.field("time", view.now).field("compared", result.compared);
  json.field("differing", result.differing).field("unexplained", result.unexplained).array("jobs");
  for (const Difference& each : result.differences) {
    const std::uint32_t qos = view.rows[each.row].qos;
    json.object().field("job_id", view.job_of(each.row).job.id);
    json.field("partition", partition_name(view, each));
    json.field("qos", qos != kNoIndex ? std::string_view(view.cluster.qos[qos].name) : "");
    json.field("column", each.column_name()).field("live", each.live);
    json.field("computed", each.computed).key("cause");
    each.cause == Cause::kUnknown ? json.null() : json.value(words_for(each.cause).name);
    json.field("places", each.places).end();
  }
  json.end();
}

std::string summarize_verification(const Verification& result) {
  if (result.compared == 0) {
    return result.skipped_columns.empty() ? "Nothing could be compared: sprio lists no waiting job."
                                          : "Nothing could be compared.";
  }
  const std::string start =
      "Compared " + count_of(result.compared, "waiting job") + " with sprio: ";
  if (result.differing == 0) return start + "no differences.";
  return fmt::format(
      "{}{} {}, {}.", start, result.differing, result.differing == 1 ? "differs" : "differ",
      result.unexplained == 0 ? "for known causes"
                              : fmt::format("{} for no known cause", result.unexplained));
}

// People get the differences that count, those with no known cause and the biggest moves first.
void print_differences(const LiveView& view, std::vector<Difference> all, const Invocation& call) {
  constexpr std::size_t kMostShown = 20;
  if (call.prose()) {
    std::erase_if(all, [](const Difference& each) { return !each.counts(); });
    if (all.empty()) return;
    const auto weight = [](const Difference& each) {
      return std::pair(each.cause == Cause::kUnknown, std::abs(each.places.value_or(0)));
    };
    std::stable_sort(all.begin(), all.end(), [&](const Difference& a, const Difference& b) {
      return weight(a) > weight(b);
    });
    print_line();
  }
  const std::size_t shown = call.prose() ? std::min(all.size(), kMostShown) : all.size();
  TextTable table({"<JOBID", "<PARTITION", "<COLUMN", "LIVE", "COMPUTED", "PLACES", "<CAUSE"});
  for (const Difference& each : std::span(all).first(shown)) {
    table.add(
        {view.job_of(each.row).label(), partition_name(view, each), std::string(each.column_name()),
         fmt::format("{:.0f}", each.live), fmt::format("{:.0f}", each.computed),
         format_change(each.places),
         each.cause == Cause::kUnknown ? "unknown" : std::string(words_for(each.cause).name)});
  }
  table.print(call);
  if (shown < all.size())
    print_line(fmt::format("... and {} more; -P shows all.", all.size() - shown));
}

class Verify : public Command {
 public:
  Syntax syntax() override {
    return {"verify",
            "Work out every waiting job's priority anew, and compare it with sprio's",
            {},
            "  spolicy verify                 # before switching, or as an audit\n"
            "  spolicy verify --json"};
  }

  Status run(const Invocation& call) override {
    const auto comparison = open_cluster(call, Detail::kPriorities, [&](const SlurmConf& running) {
      SlurmConf conf = read_slurm_conf(call.conf, call.overrides, with_written_policy(running));
      const std::string& type =
          conf.priority_type.empty() ? running.priority_type : conf.priority_type;
      if (type != kCustomType) {
        conf.settings.parameters = running.settings.parameters;
        conf.settings.policy_text = running.settings.policy_text;
      }
      return conf;
    });
    if (!comparison) return Status::kBadInput;
    const Setup& setup = comparison->wanted();
    auto result = verify(setup, read_again);
    if (!result) return call.fail(result.error());
    count_places(setup, result->differences);
    const bool fine = result->compared > 0 && result->unexplained == 0;
    const Caveats caveats = verification_caveats(setup, *result);
    if (call.json) {
      JsonWriter json;
      write_verification(setup.view, *result, json.object());
      write_caveats(caveats, json);
      json.print();
    } else {
      print_alerts(caveats, call);
      if (call.prose())
        print_line(summarize_verification(*result), fine ? Style::kGood : Style::kBad);
      print_differences(setup.view, std::move(result->differences), call);
      print_caveats(caveats, call);
    }
    return fine ? Status::kFine : Status::kBadInput;
  }
};

}  // namespace

std::unique_ptr<Command> make_verify() { return std::make_unique<Verify>(); }

}  // namespace priority::cli

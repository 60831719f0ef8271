// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "analysis/share_report.h"
#include "cli/open_cluster.h"
#include "cli/output/caveats.h"
#include "cli/output/metrics.h"
#include "cli/output/text.h"
#include "priority/text.h"

namespace priority {
namespace {

struct Measure {
  std::string_view name;
  std::string_view help;
  double (*of)(const ShareRow&);
};

constexpr std::array<Measure, 8> kMeasures{{
    {"raw_shares", "Shares as assigned.",
     [](const ShareRow& row) {
       return row.association->use_parent ? kMissing : row.association->shares;
     }},
    {"norm_shares", "Fraction of the shares.",
     [](const ShareRow& row) { return row.standing.norm_shares; }},
    {"raw_usage", "Decayed billing-seconds.", [](const ShareRow& row) { return row.raw_usage; }},
    {"counted_usage", "Decayed billing-seconds inside usage_window, if there is one.",
     [](const ShareRow& row) { return row.standing.usage; }},
    {"norm_usage", "Fraction of the cluster's usage.",
     [](const ShareRow& row) { return row.standing.norm_usage; }},
    {"effective_usage", "Usage as the fair-share algorithm weighs it.",
     [](const ShareRow& row) { return row.standing.effective_usage; }},
    {"level_fs", "Shares over usage, among siblings.",
     [](const ShareRow& row) { return row.standing.level_fs; }},
    {"fairshare", "The fair-share factor, 0 to 1.",
     [](const ShareRow& row) { return row.standing.fairshare; }},
}};

void write_shares(const ShareReport& report, JsonWriter& json) {
  json.array("shares");
  for (const ShareRow& row : report.rows()) {
    const Association& association = *row.association;
    json.object().field("id", association.id).field("parent_id", row.parent_id);
    json.field("parent", row.parent).field("account", association.account);
    json.field("user", association.user).field("partition", association.partition);
    json.field("use_parent", association.use_parent);
    for (const Measure& measure : kMeasures) json.field(measure.name, measure.of(row));
    json.field("level_fs_infinite", std::isinf(row.standing.level_fs)).object("values");
    for (std::size_t i = 0; i < row.values.size(); ++i) {
      json.field(report.columns()[i], row.values[i]);
    }
    json.end().end();
  }
  json.end();
}

void print_share_metrics(const ShareReport& report, const std::string& cluster, bool partial) {
  PrometheusText metrics(cluster);
  std::vector<std::string> labels;
  labels.reserve(report.rows().size());
  for (const ShareRow& row : report.rows()) {
    labels.push_back(PrometheusText::labels({{"account", row.association->account},
                                             {"user", row.association->user},
                                             {"partition", row.association->partition},
                                             {"parent", row.parent.value_or("")}}));
  }
  for (const Measure& measure : kMeasures) {
    metrics.gauge(measure.name, measure.help);
    for (std::size_t i = 0; i < labels.size(); ++i) {
      metrics.add(measure.of(report.rows()[i]), labels[i]);
    }
  }
  metrics.gauge("partial", "1 if some of the share tree could not be seen.").add(partial ? 1 : 0);
  write_output(metrics.text());
}

// One user's rows stand alone, so they have no indent, and room for the tables' values.
void print_shares(const ShareReport& report, bool of_one_user, const Invocation& call) {
  const auto& rows = report.rows();
  const auto& columns = report.columns();
  const bool partitions = !call.prose() || std::any_of(rows.begin(), rows.end(), [](auto& row) {
    return !row.association->partition.empty();
  });
  std::vector<std::string> headings{"<ACCOUNT",   "<USER",       "<PARTITION",
                                    "RAW_SHARES", "NORM_SHARES", "RAW_USAGE",
                                    "NORM_USAGE", "LEVEL_FS",    "FAIRSHARE"};
  if (!partitions) headings.erase(headings.begin() + 2);
  if (of_one_user) headings.insert(headings.end(), columns.begin(), columns.end());
  TextTable table(headings);
  for (const ShareRow& row : rows) {
    const Association& association = *row.association;
    const Standing& standing = row.standing;
    std::vector<std::string> cells{
        std::string(of_one_user ? 0 : std::min<std::size_t>(row.depth, 16), ' ') +
            association.account,
        association.user,
        association.partition,
        association.use_parent ? "parent" : format_number(association.shares),
        format_fraction(standing.norm_shares),
        std::isnan(row.raw_usage) ? "" : fmt::format("{:.0f}", row.raw_usage),
        format_fraction(standing.norm_usage),
        format_fraction(standing.level_fs),
        format_fraction(standing.fairshare)};
    if (!partitions) cells.erase(cells.begin() + 2);
    for (const double value : row.values) {
      cells.push_back(std::isnan(value) ? "" : format_date_or_number(value));
    }
    table.add(cells);
  }
  table.print(call);
}

class Shares : public Command {
 public:
  Syntax syntax() override {
    return {"shares",
            "Print the share tree with its usage and fair-share factors",
            {{"--me", "", "Only your projects, with their values from the tables", &me_},
             {"-u,--user", "NAME", "The same for another user", &user_},
             {"-A,--account", "NAME", "Only this account and what is below it", &account_},
             {"--prometheus", "", "Print Prometheus text", &prometheus_}},
            "  spolicy shares\n"
            "  spolicy shares --me\n"
            "  spolicy shares --set PriorityFlags=NO_FAIR_TREE\n"
            "  spolicy shares --prometheus >shares.prom"};
  }

  Status run(const Invocation& call) override {
    if (prometheus_ && !call.prose()) {
      return call.fail("--prometheus goes with no other format", Status::kBadCall);
    }
    if (me_ && !user_.empty()) return call.fail("give either --me or --user", Status::kBadCall);
    if (me_) user_ = user_name(getuid());
    // A formula may read what is running, and changed settings are computed here.
    const bool changed = !call.conf.empty() || !call.overrides.empty();
    const auto comparison = open_cluster(call, changed ? Detail::kJobs : Detail::kShares);
    if (!comparison) return Status::kBadInput;
    Caveats caveats = comparison->caveats(false);
    const ShareReport report(*comparison, user_, account_);
    if (report.rows().empty() && caveats.unseen.empty()) {
      return call.fail("the share tree has no " + (user_.empty() ? "" : "user " + quote(user_)) +
                       (user_.empty() || account_.empty() ? "" : " in ") +
                       (account_.empty() ? "" : "account " + quote(account_)));
    }
    add_fairshare_caveats(*comparison, caveats);
    if (call.json) {
      JsonWriter json;
      write_shares(report, json.object().field("time", comparison->view().now));
      write_caveats(caveats, json);
      json.print();
    } else if (prometheus_) {
      print_share_metrics(report, comparison->view().conf.cluster_name, !caveats.unseen.empty());
      Invocation plain;
      plain.parsable = true;
      print_caveats(caveats, plain);
    } else {
      print_shares(report, !user_.empty(), call);
      print_caveats(caveats, call);
    }
    return Status::kFine;
  }

 private:
  bool me_ = false;
  bool prometheus_ = false;
  std::string user_;
  std::string account_;
};

}  // namespace

std::unique_ptr<Command> make_shares() { return std::make_unique<Shares>(); }

}  // namespace priority

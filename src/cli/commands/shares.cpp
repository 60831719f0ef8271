// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "analysis/share_report.h"
#include "cli/open_cluster.h"
#include "cli/output/caveats.h"
#include "cli/output/metrics.h"
#include "cli/output/text.h"
#include "cli/output/verify_words.h"
#include "priority/text.h"

namespace priority::cli {
namespace {

struct Measure {
  std::string_view name;
  std::string_view help;
  double (*of)(const ShareRow&);
};

constexpr std::array<Measure, 9> kMeasures{{
    {"raw_shares", "Shares as assigned.",
     [](const ShareRow& row) {
       return row.association->use_parent ? kMissing : row.association->shares;
     }},
    {"counted_shares", "Shares as the policy counts them.",
     [](const ShareRow& row) { return row.counted_shares; }},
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
    if (report.ledger() != nullptr) {
      json.field("ledger", report.ledger()->name()).field("ledger_partition", row.ledger_partition);
    }
    json.field("use_parent", association.use_parent);
    for (const Measure& measure : kMeasures) json.field(measure.name, measure.of(row));
    json.field("level_fs_infinite", std::isinf(row.standing.level_fs)).object("values");
    for (std::size_t i = 0; i < row.values.size(); ++i) {
      json.field(report.columns()[i], row.values[i]);
    }
    json.end().array("budgets");
    for (const ShareBudget& budget : row.budgets) {
      json.object().field("account", budget.owner->account).field("user", budget.owner->user);
      json.field("partition", budget.owner->partition).field("tres", budget.tres);
      json.field("granted", budget.granted).field("used", budget.used);
      json.field("left", budget.left()).end();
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
    if (report.ledger() == nullptr) continue;
    labels.back() += "," + PrometheusText::labels({{"ledger", report.ledger()->name()},
                                                   {"ledger_partition", row.ledger_partition}});
  }
  for (const Measure& measure : kMeasures) {
    metrics.gauge(measure.name, measure.help);
    for (std::size_t i = 0; i < labels.size(); ++i) {
      metrics.add(measure.of(report.rows()[i]), labels[i]);
    }
  }
  const std::vector<ShareBudget> budgets = report.budgets();
  const auto add_budgets = [&](std::string_view name, std::string_view help, auto hours) {
    metrics.gauge(name, help);
    for (const ShareBudget& budget : budgets) {
      metrics.add(std::invoke(hours, budget),
                  PrometheusText::labels({{"account", budget.owner->account},
                                          {"user", budget.owner->user},
                                          {"partition", budget.owner->partition},
                                          {"tres", budget.tres}}));
    }
  };
  add_budgets("budget_granted_hours", "GrpTRESMins, in hours.", &ShareBudget::granted);
  add_budgets("budget_used_hours", "Decayed usage against it.", &ShareBudget::used);
  add_budgets("budget_left_hours", "What is left of it.", &ShareBudget::left);
  metrics.gauge("partial", "1 if some of the share tree could not be seen.").add(partial ? 1 : 0);
  write_output(metrics.text());
}

// One user's rows stand alone, so they have no indent, and room for the tables' values.
void print_shares(const ShareReport& report, bool of_one_user, bool counted,
                  const Invocation& call) {
  const auto& rows = report.rows();
  const auto& columns = report.columns();
  const bool partitions = !call.prose() || std::any_of(rows.begin(), rows.end(), [](auto& row) {
    return !row.association->partition.empty();
  });
  std::vector<std::string> headings{
      "<ACCOUNT",   "<USER",       "<PARTITION",
      "RAW_SHARES", "NORM_SHARES", call.prose() ? "USED_HOURS" : "RAW_USAGE",
      "NORM_USAGE", "LEVEL_FS",    "FAIRSHARE"};
  if (counted) headings.insert(headings.begin() + 4, "COUNTED_SHARES");
  if (!partitions) headings.erase(headings.begin() + 2);
  const bool split = !rows.empty() && !rows[0].ledger_partition.empty();
  if (split) headings.insert(headings.begin(), "<LEDGER_PARTITION");
  if (of_one_user) headings.insert(headings.end(), columns.begin(), columns.end());
  TextTable table(headings);
  const auto usage = [&](double seconds) {
    return call.prose() ? fmt::format("{:.1f}", seconds / 3600) : fmt::format("{:.0f}", seconds);
  };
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
        std::isnan(row.raw_usage) ? "" : usage(row.raw_usage),
        format_fraction(standing.norm_usage),
        format_fraction(standing.level_fs),
        format_fraction(standing.fairshare)};
    if (counted) {
      cells.insert(cells.begin() + 4,
                   std::isnan(row.counted_shares) ? "" : format_number(row.counted_shares));
    }
    if (!partitions) cells.erase(cells.begin() + 2);
    if (split) cells.emplace(cells.begin(), row.ledger_partition);
    for (const double value : row.values) {
      cells.push_back(std::isnan(value) ? "" : format_date_or_number(value));
    }
    table.add(cells);
  }
  table.print(call);
}

void print_budgets(const std::vector<ShareBudget>& budgets, const Invocation& call) {
  TextTable table(
      {"<ACCOUNT", "<USER", "<PARTITION", "<TRES", "GRANTED_HOURS", "USED_HOURS", "LEFT_HOURS"});
  const auto hours = [](double value) { return fmt::format("{:.1f}", value); };
  for (const ShareBudget& budget : budgets) {
    table.add({budget.owner->account, budget.owner->user, budget.owner->partition,
               std::string(budget.tres), hours(budget.granted), hours(budget.used),
               hours(budget.left())});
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
             {"--ledger", "NAME", "Usage and shares in this ledger of the policy file", &ledger_},
             {"--budgets", "", "Print only the table of budgets", &budgets_},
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
    // With no slurmdbd, other settings rank the users that have jobs now too.
    const bool changed = !call.conf.empty() || !call.overrides.empty();
    const auto comparison = open_cluster(call, changed ? Detail::kJobs : Detail::kShares);
    if (!comparison) return Status::kBadInput;
    const Setup& setup = comparison->wanted();
    Caveats caveats = setup.caveats(false);
    if (setup.view.hidden.jobs && setup.policy().needs(kFairshare).any(Need::kRunning)) {
      caveats.add_unseen("other people's jobs (PrivateData=jobs)");
    }
    const auto ledger = ledger_.empty() ? failure("") : LedgerView::of(setup, ledger_);
    if (!ledger_.empty() && !ledger) return call.fail(ledger.error());
    const ShareReport report(setup, user_, account_, ledger ? &*ledger : nullptr);
    if (report.rows().empty() && caveats.unseen.empty()) {
      return call.fail("the share tree has no " + (user_.empty() ? "" : "user " + quote(user_)) +
                       (user_.empty() || account_.empty() ? "" : " in ") +
                       (account_.empty() ? "" : "account " + quote(account_)));
    }
    report.add_caveats(caveats);
    alert_if_changed(setup, caveats);
    if (!ledger) alert_unless_sshare_agrees(setup, user_, caveats);
    if (call.json) {
      JsonWriter json;
      write_shares(report, json.object().field("time", setup.view.now));
      write_caveats(caveats, json);
      json.print();
    } else if (prometheus_) {
      print_share_metrics(report, setup.view.conf.cluster_name, !caveats.unseen.empty());
      Invocation plain;
      plain.parsable = true;
      print_alerts(caveats, plain);
      print_caveats(caveats, plain);
    } else {
      print_alerts(caveats, call);
      print(report, setup.tree().source(), call);
      print_caveats(caveats, call);
    }
    return Status::kFine;
  }

 private:
  void print(const ShareReport& report, ShareSource source, const Invocation& call) const {
    const std::vector<ShareBudget> budgets = report.budgets();
    if (budgets_) return print_budgets(budgets, call);
    print_shares(report, !user_.empty(),
                 call.prose() && (source == ShareSource::kUsers || report.ledger() != nullptr),
                 call);
    if (budgets.empty() || !call.prose()) return;
    print_line();
    print_line("Budgets (GrpTRESMins). Each covers everything below its account.");
    print_budgets(budgets, call);
  }

  bool me_ = false;
  bool budgets_ = false;
  bool prometheus_ = false;
  std::string user_;
  std::string account_;
  std::string ledger_;
};

}  // namespace

std::unique_ptr<Command> make_shares() { return std::make_unique<Shares>(); }

}  // namespace priority::cli

// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "analysis/live_comparison.h"
#include "cli/open_cluster.h"
#include "cli/output/caveats.h"
#include "cli/output/text.h"
#include "priority/text.h"

namespace priority {
namespace {

struct ShareRow {
  const Association* association = nullptr;
  std::optional<std::uint32_t> parent_id;
  std::optional<std::string> parent;
  std::size_t depth = 0;
  double raw_usage = 0;
  Standing standing;
  std::vector<double> values;  // by ShareReport's table columns
};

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

std::string prometheus_label(std::string_view name, std::string_view value) {
  std::string text = std::string(name) + "=\"";
  for (const char c : printable(value)) {
    if (c == '\\' || c == '"') text += '\\';
    text += c;
  }
  return text + '"';
}

class ShareReport {
 public:
  ShareReport(const LiveComparison& situation, const std::string& user, const std::string& account)
      : situation_(situation),
        setup_(situation.wanted()),
        snapshot_(setup_.context, setup_.usage, situation.view().now) {
    list_table_columns();
    const Tree& tree = setup_.tree();
    std::vector<std::size_t> depths(tree.size());
    std::vector<bool> inside(tree.size(), account.empty());
    const std::vector<double> raw = saved_raw_usage();
    for (std::uint32_t at = 0; at < tree.size(); ++at) {
      const std::uint32_t parent = tree.node(at).parent;
      if (at > 0) depths[at] = depths[parent] + 1;
      if ((at > 0 && inside[parent]) || equals_ignoring_case(tree[at].account, account)) {
        inside[at] = true;
      }
      if (inside[at] && (user.empty() || tree[at].user == user)) add(at, depths[at], raw);
    }
  }

  [[nodiscard]] bool empty() const { return rows_.empty(); }

  void write(JsonWriter& json) const {
    json.array("shares");
    for (const ShareRow& row : rows_) {
      const Association& association = *row.association;
      json.object().field("id", association.id).field("parent_id", row.parent_id);
      json.field("parent", row.parent).field("account", association.account);
      json.field("user", association.user).field("partition", association.partition);
      json.field("use_parent", association.use_parent);
      for (const Measure& measure : kMeasures) json.field(measure.name, measure.of(row));
      json.field("level_fs_infinite", std::isinf(row.standing.level_fs)).object("values");
      for (std::size_t i = 0; i < row.values.size(); ++i) json.field(columns_[i], row.values[i]);
      json.end().end();
    }
    json.end();
  }

  void print_prometheus(bool partial) const {
    std::string text;
    const auto declare = [&](std::string_view name, std::string_view help) {
      text += fmt::format("# HELP spolicy_{0} {1}\n# TYPE spolicy_{0} gauge\n", name, help);
    };
    const std::string cluster = prometheus_label("cluster", situation_.view().conf.cluster_name);
    std::vector<std::string> labels;
    labels.reserve(rows_.size());
    for (const ShareRow& row : rows_) {
      labels.push_back(
          join(std::vector{cluster, prometheus_label("account", row.association->account),
                           prometheus_label("user", row.association->user),
                           prometheus_label("partition", row.association->partition),
                           prometheus_label("parent", row.parent.value_or(""))},
               ","));
    }
    for (const Measure& measure : kMeasures) {
      declare(measure.name, measure.help);
      for (std::size_t i = 0; i < rows_.size(); ++i) {
        const double value = measure.of(rows_[i]);
        if (std::isnan(value)) continue;
        text += fmt::format("spolicy_{}{{{}}} {}\n", measure.name, labels[i],
                            std::isinf(value) ? "+Inf" : fmt::format("{}", value));
      }
    }
    declare("partial", "1 if some of the share tree could not be seen.");
    write_output(text + fmt::format("spolicy_partial{{{}}} {}\n", cluster, partial ? 1 : 0));
  }

  // One user's rows stand alone, so they have no indent, and room for the tables' values.
  void print(bool of_one_user, const Invocation& call) const {
    const bool partitions = !call.prose() || std::any_of(rows_.begin(), rows_.end(), [](auto& row) {
      return !row.association->partition.empty();
    });
    std::vector<std::string> headings{"<ACCOUNT",   "<USER",       "<PARTITION",
                                      "RAW_SHARES", "NORM_SHARES", "RAW_USAGE",
                                      "NORM_USAGE", "LEVEL_FS",    "FAIRSHARE"};
    if (!partitions) headings.erase(headings.begin() + 2);
    if (of_one_user) headings.insert(headings.end(), columns_.begin(), columns_.end());
    TextTable table(headings);
    for (const ShareRow& row : rows_) {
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

 private:
  // Those with a value somewhere: the others hold free text.
  void list_table_columns() {
    const auto add_all = [&](const Table* table, const std::string& prefix) {
      if (table == nullptr) return;
      for (const std::string& column : table->columns()) {
        if (std::any_of(table->names().begin(), table->names().end(), [&](const std::string& name) {
              return !std::isnan(table->value(name, column));
            })) {
          columns_.push_back(prefix + column);
        }
      }
    };
    add_all(setup_.context.tables.accounts.get(), "account.");
    add_all(setup_.context.tables.users.get(), "user.");
  }

  // RawUsage for a site with no database, where the controller tells none.
  [[nodiscard]] std::vector<double> saved_raw_usage() const {
    const Tree& tree = setup_.tree();
    const LedgerState* saved = situation_.saved_ledger();
    std::vector<double> own(tree.size(), setup_.no_usage ? kMissing : 0);
    for (std::size_t i = 0; saved != nullptr && i < saved->rows.size(); ++i) {
      const Holder holder = saved->rows[i].holder;
      const std::uint32_t at = holder.kind == Holder::kUser ? tree.find(holder.id) : kNoIndex;
      if (at != kNoIndex) own[at] = saved->counters[i * (kFirstTresCounter + saved->tres.size())];
    }
    return saved != nullptr ? subtree_totals(tree, own) : own;
  }

  void add(std::uint32_t at, std::size_t depth, const std::vector<double>& saved) {
    const Tree& tree = setup_.tree();
    const Association& association = tree[at];
    const LiveAssociation* told = situation_.reported(association.id);
    const bool hidden = situation_.view().hidden.associations;
    if (hidden && told == nullptr) return;
    ShareRow row{&association,
                 {},
                 {},
                 depth,
                 told != nullptr ? told->raw_usage : saved[at],
                 situation_.standing(snapshot_, at),
                 {}};
    if (at > 0) {
      const Association& parent = tree[tree.node(at).parent];
      row.parent_id = told != nullptr ? told->association.parent : parent.id;
      if (row.parent_id == parent.id) row.parent = parent.account;
    }
    // As in sshare: jobs get their factor from a user's row.
    if (!association.is_user()) row.standing.fairshare = kMissing;
    for (const std::string_view name : columns_) {
      const std::string_view column = name.substr(name.find('.') + 1);
      row.values.push_back(name.starts_with("user.")
                               ? setup_.context.tables.users->value(association.user, column)
                               : snapshot_.account_value(at, column));
    }
    rows_.push_back(std::move(row));
  }

  const LiveComparison& situation_;
  const Setup& setup_;
  Snapshot snapshot_;
  std::vector<std::string> columns_;
  std::vector<ShareRow> rows_;
};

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
    const auto situation = open_cluster(call, changed ? Detail::kJobs : Detail::kShares);
    if (!situation) return Status::kBadInput;
    Caveats caveats = situation->caveats(false);
    const ShareReport report(*situation, user_, account_);
    if (report.empty() && caveats.unseen.empty()) {
      return call.fail("the share tree has no " + (user_.empty() ? "" : "user " + quote(user_)) +
                       (user_.empty() || account_.empty() ? "" : " in ") +
                       (account_.empty() ? "" : "account " + quote(account_)));
    }
    add_fairshare_caveats(*situation, caveats);
    if (call.json) {
      JsonWriter json;
      report.write(json.object().field("time", situation->view().now));
      write_caveats(caveats, json);
      json.print();
    } else if (prometheus_) {
      report.print_prometheus(!caveats.unseen.empty());
      Invocation plain;
      plain.parsable = true;
      print_caveats(caveats, plain);
    } else {
      report.print(!user_.empty(), call);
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

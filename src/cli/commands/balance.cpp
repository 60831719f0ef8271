// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "cli/output/caveats.h"
#include "cli/output/grants/balance_output.h"
#include "cli/output/text.h"

namespace priority::cli {
namespace {

class BalanceCommand : public Command {
 public:
  Syntax syntax() override {
    return {"balance",
            "Show what is left of your projects' grants and budgets",
            {{"-A,--account", "NAME", "This account, and those below it", &question_.account},
             {"-u,--user", "NAME", "All that this user's jobs draw on", &question_.user},
             {"--ledger", "NAME", "Only this ledger's grants", &question_.ledger},
             {"--members", "", "Show who used the hours", &detail_.members},
             {"--all", "", "Show past and coming grants too", &detail_.all},
             {"--prometheus", "", "Print Prometheus text", &prometheus_}},
            "  spolicy balance                # your accounts; for an admin, all\n"
            "  spolicy balance -A physics --members --all",
            false};
  }

  Status run(const Invocation& call) override {
    if (prometheus_ && !call.prose()) {
      return call.fail("--prometheus goes with no other format", Status::kBadCall);
    }
    auto view = read_live(Detail::kOwnShares);
    if (view && !view->is_admin) question_.caller = user_name(getuid());
    if (view && (view->is_admin || !question_.account.empty() || !question_.user.empty())) {
      view = read_live(Detail::kShares);
    }
    if (!view) return call.fail(view.error());
    Caveats caveats;
    const auto balances = list_balances(*view, question_, caveats);
    if (!balances) return call.fail(balances.error());
    if (call.json) {
      JsonWriter json;
      write_balances(*balances, detail_, json.object().field("time", view->now));
      write_caveats(caveats, json);
      json.print();
      return Status::kFine;
    }
    Invocation form = call;
    form.parsable |= prometheus_;
    print_alerts(caveats, form);
    if (prometheus_) {
      print_balance_metrics(*balances, view->conf.cluster_name);
    } else if (balances->empty() && call.prose()) {
      print_line(caveats.unseen.empty() ? "No grant or budget applies."
                                        : "No grant or budget that you may see applies.");
    } else {
      print_balances(*balances, detail_, call);
    }
    print_caveats(caveats, form);
    return Status::kFine;
  }

 private:
  BalanceQuestion question_;
  BalanceDetail detail_;
  bool prometheus_ = false;
};

}  // namespace

std::unique_ptr<Command> make_balance() { return std::make_unique<BalanceCommand>(); }

}  // namespace priority::cli

// SPDX-License-Identifier: GPL-2.0-or-later
#include <algorithm>

#include "analysis/delivery/receipts_past.h"
#include "cli/date_option.h"
#include "cli/output/delivery/delivery_output.h"
#include "cli/output/progress.h"
#include "cli/output/text.h"
#include "cli/replay_options.h"
#include "cli/saved_usage.h"
#include "io/output_file.h"
#include "site/files/confs.h"

namespace priority::cli {
namespace {

class Report : public Command {
 public:
  Syntax syntax() override {
    std::vector<Option> options = trace_options(request_);
    options[0].help += "; default: the plugin's receipts";
    options.insert(
        options.begin() + 1,
        {{"--from", "DATE", "Where the period begins, such as 2026-03-01; default: with the trace",
          &from_},
         {"--to", "DATE", "Where it ends: the first day that is left out; default: with the trace",
          &to_},
         {"--by", "account|user|partition|qos", "What each row is; default: account", &by_},
         {"--tres", "NAME", "What to count, such as cpu or gres/gpu; default: billing",
          &question_.tres},
         {"--ledger", "NAME", "Count what was paid in this ledger, from the receipts", &ledger_},
         {"-A,--account", "NAME", "Only this account, and those below it", &account_},
         {"--html", "FILE", "Write a page with charts, which needs no network", &html_},
         {"--csv", "FILE", "Write the rows as CSV; - prints them", &csv_}});
    return {"report", "Show who was entitled to what, what they got, and their waits", options,
            "  spolicy report --ledger gpu -A physics --by user\n"
            "  spolicy collect site\n"
            "  spolicy report site --from 2026-03-01 --to 2026-04-01 --html march.html\n"
            "  spolicy report trace.txt --shares shares.cfg --by user --csv users.csv"};
  }

  Status run(const Invocation& call) override {
    if (const auto read = read_options(call); !read) {
      return call.fail(read.error(), Status::kBadCall);
    }
    const auto delivery =
        check_outputs(request_, {html_, prints_csv() ? "" : csv_}).and_then([&] { return work(); });
    if (!delivery) return call.fail(delivery.error());
    if (const auto written = write_files(*delivery); !written) return call.fail(written.error());
    if (call.json) {
      JsonWriter json;
      write_delivery(*delivery, json);
      json.print();
    } else {
      prints_csv() ? write_output(delivery_csv(*delivery)) : print_delivery(*delivery, call);
    }
    for (const std::string& note : delivery->notes) print_notice("note", note);
    return Status::kFine;
  }

 private:
  [[nodiscard]] bool prints_csv() const { return csv_ == "-" || csv_ == "/dev/stdout"; }

  Result<void> read_options(const Invocation& call) {
    if (!call.conf.empty()) request_.confs = {call.conf};
    request_.overrides = call.overrides;
    question_.with_history = !html_.empty();
    if (prints_csv() && (call.json || call.parsable)) {
      return failure("--csv - cannot share the output with --json or --parsable2");
    }
    if (!by_.empty()) {
      const auto* found = std::find(kReportByNames.begin(), kReportByNames.end(), by_);
      question_.by = static_cast<ReportBy>(found - kReportByNames.begin());
    }
    for (const auto& [name, text, time] :
         {std::tuple{"--from", from_, &question_.from}, {"--to", to_, &question_.until}}) {
      if (text.empty()) continue;
      const auto parsed = parse_date_option(name, text);
      if (!parsed) return failure(parsed.error());
      *time = *parsed;
    }
    if (question_.from && question_.until && *question_.from >= *question_.until) {
      return failure("--from must be before --to, which is the first day that is left out");
    }
    if (!ledger_.empty() && (!request_.trace.empty() || question_.tres != "billing")) {
      return failure(
          "--ledger counts what the receipts say was paid, so it takes no TRACE and no --tres");
    }
    if (!request_.trace.empty()) return request_.check();
    if (!request_.shares.empty() || !call.conf.empty() || !call.overrides.empty()) {
      return failure(
          "--shares, --conf and --set go with a TRACE; the receipts are reported under the "
          "settings in force");
    }
    return {};
  }

  [[nodiscard]] Result<Delivery> work() const {
    Progress progress;
    progress.begin("reading " +
                   (request_.trace.empty() ? "the receipts" : site::last_part_of(request_.trace)));
    auto past = request_.trace.empty() ? read_receipts() : load_past(request_);
    if (!past) return failure(past.error());
    if (auto kept = account_.empty() ? Result<void>() : keep_account(*past, account_); !kept) {
      return failure(kept.error());
    }
    return measure_delivery(*past, question_);
  }

  [[nodiscard]] Result<SitePast> read_receipts() const {
    const auto no_receipts = [](const std::string& why) {
      return failure("no TRACE given, and the receipts cannot be read (" + why +
                     "); run 'spolicy collect FOLDER' and give the folder");
    };
    auto view = read_live(Detail::kShares);
    if (!view) return no_receipts(view.error());
    auto saved = read_usage(&*view, "", true);
    if (!saved) return no_receipts(saved.error());
    const LiveComparison cluster(std::move(*view));
    return past_from_receipts(cluster.wanted(), std::move(saved->usage), question_, lower(ledger_));
  }

  [[nodiscard]] Result<void> write_files(const Delivery& delivery) const {
    if (!csv_.empty() && !prints_csv()) {
      OutputFile file(csv_);
      file.write(delivery_csv(delivery));
      if (auto written = file.commit(); !written) return written;
    }
    return html_.empty() ? Result<void>() : write_delivery_page(html_, delivery);
  }

  replay::ReplayRequest request_;
  DeliveryQuestion question_;
  std::string from_;
  std::string to_;
  std::string by_;
  std::string ledger_;
  std::string account_;
  std::string html_;
  std::string csv_;
};

}  // namespace

std::unique_ptr<Command> make_report() { return std::make_unique<Report>(); }

}  // namespace priority::cli

// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/format.h>
#include <unistd.h>

#include <ctime>

#include "cli/date_option.h"
#include "cli/output/json_writer.h"
#include "cli/output/progress.h"
#include "cli/output/text.h"
#include "io/shell.h"
#include "live/collect/collect.h"

namespace priority::cli {
namespace {

class Collect : public Command {
 public:
  Syntax syntax() override {
    return {"collect",
            "Save this cluster's jobs and settings for report, simulate and tune",
            {{"FOLDER", "", "Where to save them: a new folder, or an earlier collection", &folder_,
              true},
             {"--days", "N", "How far back to go; default: 90", &days_},
             {"--from", "DATE", "Where to begin instead, such as 2026-01-31", &from_},
             {"--to", "DATE", "Where to end; default: now", &to_}},
            "  spolicy collect site\n"
            "  spolicy collect spring --from 2026-03-01 --to 2026-06-01",
            false};
  }

  Status run(const Invocation& call) override {
    CollectRequest request{folder_, 0, 0, {}};
    if (const auto read = read_period(request); !read)
      return call.fail(read.error(), Status::kBadCall);
    const auto collected = collect_with_progress(request);
    if (!collected) return call.fail(collected.error());
    for (const std::string& warning : collected->warnings) print_notice("warning", warning);
    if (call.json) {
      JsonWriter json;
      json.object().field("folder", folder_).field("cluster", collected->cluster);
      json.field("from", collected->from)
          .field("to", request.until)
          .field("records", collected->records);
      json.field("files", collected->files).array("warnings");
      for (const auto& warning : collected->warnings) json.object().field("message", warning).end();
      json.print();
    } else if (call.prose()) {
      print_line(
          fmt::format("Saved {} of {} from {} to {}, with its settings. Next, on any machine:",
                      count_of(collected->records, "job record"), collected->cluster,
                      format_time(collected->from), format_time(request.until)));
      print_line("  spolicy simulate " + (folder_.find_first_of(" '\"$") == std::string::npos
                                              ? folder_
                                              : shell_word(folder_)));
    }
    return Status::kFine;
  }

 private:
  static constexpr std::int64_t kDaysNotGiven = INT64_MIN;

  Result<void> read_period(CollectRequest& request) const {
    constexpr std::int64_t kUsualDays = 90;
    constexpr std::int64_t kMostDays = 3660;
    // A job that ended this very second counts.
    const Time now = std::time(nullptr) + 1;
    const std::int64_t days = days_ == kDaysNotGiven ? kUsualDays : days_;
    if (days < 1 || days > kMostDays)
      return failure(fmt::format("--days must be from 1 to {}", kMostDays));
    if (days_ != kDaysNotGiven && !from_.empty()) return failure("give either --days or --from");
    const auto until = to_.empty() ? now : parse_date_option("--to", to_);
    if (!until) return failure(until.error());
    request.until = std::min(*until, now);
    const auto from =
        from_.empty() ? request.until - days * kDay : parse_date_option("--from", from_);
    if (!from) return failure(from.error());
    request.from = *from;
    if (request.from >= request.until)
      return failure("--from must be before --to, and in the past");
    if (request.until - request.from > kMostDays * kDay) {
      return failure(fmt::format("the period is over {} days", kMostDays));
    }
    return {};
  }

  // In a log, a line for each tenth.
  static Result<Collected> collect_with_progress(CollectRequest request) {
    Progress progress;
    progress.begin("asking for the settings");
    request.progress = [&](std::size_t done, std::size_t days, std::size_t records) {
      constexpr std::size_t kLinesInLog = 10;
      if (done == 0) progress.begin("asking slurmdbd for " + count_of(days, "day"), days);
      progress.done = done;
      if (isatty(STDERR_FILENO) == 0 && done > 0 &&
          done * kLinesInLog / days != (done - 1) * kLinesInLog / days) {
        print_notice("collect", fmt::format("{} of {}, {}", done, count_of(days, "day"),
                                            count_of(records, "job record")));
      }
    };
    return collect(request);
  }

  std::string folder_;
  std::int64_t days_ = kDaysNotGiven;
  std::string from_;
  std::string to_;
};

}  // namespace

std::unique_ptr<Command> make_collect() { return std::make_unique<Collect>(); }

}  // namespace priority::cli

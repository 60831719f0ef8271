// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "analysis/forecast.h"
#include "cli/open_cluster.h"
#include "cli/output/caveats.h"
#include "cli/output/text.h"
#include "cli/output/verify_words.h"
#include "priority/calendar.h"
#include "priority/text.h"

namespace priority::cli {
namespace {

void plot(const std::vector<ForecastPoint>& points, double target) {
  constexpr int kHeight = 10;
  constexpr std::size_t kWidth = 61;
  const auto level_of = [](double value) { return std::lround(value * kHeight); };
  for (int level = kHeight; level >= 0; --level) {
    std::string line(kWidth, level == level_of(target) ? '-' : ' ');
    for (std::size_t x = 0; x < kWidth; ++x) {
      if (level_of(points[x * (points.size() - 1) / (kWidth - 1)].fairshare) == level)
        line[x] = '*';
    }
    line.erase(line.find_last_not_of(' ') + 1);
    print_line(fmt::format("{:.1f} |{}", static_cast<double>(level) / kHeight, line));
  }
  const auto span = static_cast<double>(points.back().time - points.front().time);
  print_line("    +" + std::string(kWidth, '-'));
  print_line(fmt::format("     {:<20}{:^21}{:>20}", "now", "+" + format_span(span / 2),
                         "+" + format_span(span)));
}

class Forecast : public Command {
 public:
  Syntax syntax() override {
    return {
        "forecast",
        "Say when a user's fair share recovers if they start no more jobs",
        {{"USER", "NAME", "Whose fair share (default: yours)", &user_},
         {"-A,--account", "NAME", "In this account (default: the user's default)", &account_},
         {"--ledger", "NAME", "Follow the fair share in this ledger of the policy file", &ledger_},
         {"--target", "FACTOR", "The fair share that counts as recovered (default 0.5)", &target_},
         {"--others", "steady|running|idle",
          "Others hold their usage where it is (default), keep running what runs now, or "
          "start nothing",
          &others_},
         {"--load", "FACTOR", "Multiplies the others' rate (default 1)", &load_},
         {"--for", "DURATION", "How far to look, such as 30d (default: six half-lives)", &for_},
         {"--steps", "N", "How many steps to take (default 60)", &steps_}},
        "  spolicy forecast\n"
        "  spolicy forecast alice --account physics --target 0.8\n"
        "  spolicy forecast alice --others running --for 3d"};
  }

  Status run(const Invocation& call) override {
    const Result<Time> asked = for_.empty() ? 0 : parse_duration(for_);
    if (!asked) return call.fail("--for: " + asked.error(), Status::kBadCall);
    if (const std::string wrong = mistake(*asked); !wrong.empty()) {
      return call.fail(wrong, Status::kBadCall);
    }
    if (user_.empty()) user_ = user_name(getuid());
    const auto comparison = open_cluster(call, Detail::kJobs);
    if (!comparison) return Status::kBadInput;
    const Setup& setup = comparison->wanted();
    Caveats caveats = setup.caveats(pace() != Pace::kSteady || user_ != user_name(getuid()));
    std::optional<LedgerView> ledger;
    if (!ledger_.empty()) {
      auto found = LedgerView::of(setup, ledger_);
      if (!found) return call.fail(found.error());
      ledger = std::move(*found);
    }
    if (!setup.custom && !setup.conf.has_database()) {
      return call.fail("with no slurmdbd, multifactor keeps no usage and gives no fair share");
    }
    auto courses = forecast(
        setup,
        {user_, account_, pace(), load_, target_, *asked, steps_, ledger ? &*ledger : nullptr},
        caveats);
    if (courses.empty() && !(setup.no_usage && user_ == user_name(getuid()))) {
      return call.fail(setup.no_usage
                           ? "the usage of " + quote(user_) +
                                 " is not for you to see: this view is partial"
                           : "the share tree has no user " + quote(user_) +
                                 (account_.empty() ? "" : " in account " + quote(account_)));
    }
    if (courses.empty()) courses.emplace_back().account = account_;
    alert_if_changed(setup, caveats);
    if (!ledger) alert_unless_sshare_agrees(setup, user_, caveats);
    call.json ? write(courses, caveats) : print(courses, caveats, call);
    return Status::kFine;
  }

 private:
  [[nodiscard]] std::string mistake(Time horizon) const {
    if (!(target_ > 0 && target_ <= 1)) return "--target must be above 0 and at most 1";
    if (!(load_ >= 0 && load_ <= 1e6)) return "--load must be between 0 and 1000000";
    if (steps_ < 1 || steps_ > 10000) return "--steps must be between 1 and 10000";
    return !for_.empty() && horizon == 0 ? "--for must be more than 0" : "";
  }

  [[nodiscard]] Pace pace() const {
    if (others_ == "idle") return Pace::kIdle;
    return others_ == "steady" ? Pace::kSteady : Pace::kRunning;
  }

  [[nodiscard]] std::string assumption() const {
    const std::string start = user_ + " starts no more jobs, and everyone else ";
    const std::string rate = load_ == 1 ? "" : format_number(load_) + " times ";
    if (pace() == Pace::kIdle)
      return "nobody starts a job; running jobs go on to their time limits";
    if (pace() == Pace::kRunning) return start + "keeps running " + rate + "what they run now";
    return start + "runs at " + rate + "the rate that holds their usage where it is";
  }

  static void write_course(const Course& course, JsonWriter& json) {
    json.field("account", course.account).field("partition", course.partition);
    if (!course.ledger_partition.empty()) json.field("ledger_partition", course.ledger_partition);
    json.field("recovery_time", course.recovery).array("points");
    for (const ForecastPoint& point : course.points) {
      json.object().field("time", point.time).field("fairshare", point.fairshare).end();
    }
    json.end();
  }

  void write(const std::vector<Course>& courses, const Caveats& caveats) const {
    JsonWriter json;
    json.object().field("user", user_).field("others", others_).field("load", load_);
    json.field("assumption", assumption()).field("target", target_);
    if (!ledger_.empty()) json.field("ledger", lower(ledger_));
    write_course(courses[0], json);
    json.array("associations");
    for (const Course& course : courses) {
      write_course(course, json.object());
      json.end();
    }
    write_caveats(caveats, json.end());
    json.print();
  }

  [[nodiscard]] std::string outlook(const Course& course) const {
    const auto& points = course.points;
    if (points.size() < 2) return "There is no forecast without the data named below.";
    const std::string target = format_number(target_);
    const auto from_now = [&](Time time) {
      return format_span(static_cast<double>(time - points[0].time));
    };
    if (course.recovery == points[0].time) return "That is " + target + " or more already.";
    if (course.recovery) {
      return fmt::format("It recovers to {} in {}, at {}.", target, from_now(*course.recovery),
                         format_time(*course.recovery));
    }
    return fmt::format("It does not reach {} within {}, when it is {}.{}", target,
                       from_now(points.back().time), format_fraction(points.back().fairshare),
                       pace() == Pace::kSteady && load_ > 0
                           ? ""
                           : " Decay alone restores nothing: all usage shrinks alike.");
  }

  void describe(const Course& course, bool has_siblings) const {
    const auto& points = course.points;
    std::string place = course.account.empty() ? "" : " in " + course.account;
    if (!ledger_.empty()) {
      place += " in the ledger " + lower(ledger_);
      if (!course.ledger_partition.empty()) place += " of partition " + course.ledger_partition;
    }
    if (!course.partition.empty()) {
      place += ", partition " + course.partition + ",";
    } else if (has_siblings && course.ledger_partition.empty()) {
      place += ", in all other partitions,";
    }
    print_line(fmt::format("The fair share of {}{} is {}.", user_, place,
                           points.empty() ? "unknown" : format_fraction(points[0].fairshare)));
    print_line(outlook(course), Style::kBold);
    if (points.size() < 2) return;
    print_line("This assumes that " + assumption() + " (see --others).");
    print_line();
    plot(points, target_);
  }

  void print(const std::vector<Course>& courses, Caveats& caveats, const Invocation& call) const {
    print_alerts(caveats, call);
    if (call.prose()) {
      for (const Course& course : courses) {
        if (&course != courses.data()) print_line();
        describe(course, courses.size() > 1);
      }
    } else {
      std::vector<std::string> headings{"<TIME", "FAIRSHARE"};
      if (!courses.back().partition.empty() || !courses.back().ledger_partition.empty())
        headings.emplace_back("<PARTITION");
      TextTable table(headings);
      for (const Course& course : courses) {
        for (const ForecastPoint& point : course.points) {
          table.add({format_time(point.time), format_fraction(point.fairshare),
                     course.ledger_partition.empty() ? course.partition : course.ledger_partition});
        }
      }
      table.print(call);
      caveats.add_note("this assumes that " + assumption());
    }
    print_caveats(caveats, call);
  }

  std::string user_;
  std::string account_;
  std::string ledger_;
  std::string others_ = "steady";
  std::string for_;
  double target_ = 0.5;
  double load_ = 1;
  std::int64_t steps_ = 60;
};

}  // namespace

std::unique_ptr<Command> make_forecast() { return std::make_unique<Forecast>(); }

}  // namespace priority::cli

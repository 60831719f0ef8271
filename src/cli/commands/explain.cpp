// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include <algorithm>
#include <cctype>

#include "cli/open_cluster.h"
#include "cli/output/caveats.h"
#include "cli/output/explain/job_printer.h"
#include "cli/output/explain/separation.h"
#include "cli/output/text.h"
#include "cli/output/verify_words.h"
#include "priority/text.h"

namespace priority::cli {
namespace {

void write_separation(const LiveView& view, const Separation& verdict, JsonWriter& json) {
  json.object("comparison").key("first");
  verdict.first ? json.value(view.job_of(*verdict.first).job.id) : json.null();
  json.field("decided_by", verdict.decided_by).field("remarks", verdict.sentences).key("parting");
  if (verdict.branches.empty()) {
    json.null();
  } else {
    json.object().field("account", verdict.parting_account);
    json.field("branches", verdict.branches).end();
  }
  json.end();
}

// The text is like `afterok:12(unfulfilled),afterany:13_*(unfulfilled)`.
bool depends_on_others(const LiveJob& job, std::span<const LiveJob> own) {
  return std::ranges::any_of(split(job.dependency, ':'), [&](std::string_view rest) {
    const auto id = parse_number(rest.substr(0, rest.find_first_not_of("0123456789")));
    return id && std::ranges::none_of(own, [&](const LiveJob& each) { return each.job.id == *id; });
  });
}

// Only a job that has a rank needs the whole queue, which costs the controller far more than one
// user's jobs. With no names, it is for all the caller's pending jobs.
Detail detail_for(std::span<const LiveJob> own, std::span<const std::string> names) {
  bool any = false;
  for (const LiveJob& job : own) {
    const auto is_meant = [&](const std::string& name) { return job.answers_to(name); };
    if (names.empty() ? !job.pending() : std::ranges::none_of(names, is_meant)) continue;
    if (!job.pending() || job.state == LiveJob::State::kWaiting || depends_on_others(job, own))
      return Detail::kPriorities;
    any = true;
  }
  if (names.empty()) return any ? Detail::kOwnJobs : Detail::kSettings;
  return any && names.size() == 1 ? Detail::kOwnJobs : Detail::kPriorities;
}

class Explain : public Command {
 public:
  Syntax syntax() override {
    return {"explain",
            "Say why a job waits, when it should start, and what would start it sooner",
            {{"JOB", "ID", "A job, such as 1234, 1234_7 or 1234+1", &names_[0]},
             {"OTHER", "ID", "A job to compare it with", &names_[1]},
             {"--me", "", "All your waiting jobs, a line each; the default", &me_}},
            "  spolicy explain                # all your waiting jobs\n"
            "  spolicy explain 1234           # why is it not starting?\n"
            "  spolicy explain 1234 1240      # why is mine behind that one?\n"
            "  spolicy explain 1234_7 --json"};
  }

  Status run(const Invocation& call) override {
    if (me_ && !names_[0].empty())
      return call.fail("give either a JOB, such as 1234, or --me", Status::kBadCall);
    me_ = names_[0].empty();
    const auto names = std::span(names_).first(me_ ? 0 : (names_[1].empty() ? 1 : 2));
    for (const std::string& name : names) {
      if (std::isdigit(static_cast<unsigned char>(name[0])) == 0 ||
          name.find_first_not_of("0123456789_+[],-%:") != std::string::npos) {
        return call.fail(quote(name) + " is not a job id such as 1234, 1234_7 or 1234+1",
                         Status::kBadCall);
      }
    }
    const uid_t caller = getuid();
    const auto own = read_own_jobs();
    if (!own) return call.fail(own.error());
    const Detail detail = detail_for(*own, names);
    const bool any = detail != Detail::kSettings;
    const auto comparison = open_cluster(call, detail);
    if (!comparison) return Status::kBadInput;
    const Setup& setup = comparison->wanted();
    std::vector<const LiveJob*> jobs;
    for (const std::string& name : names) {
      const auto job = setup.view.find_job(name);
      if (!job) return call.fail(job.error());
      if (jobs.empty() || jobs[0] != *job) jobs.push_back(*job);
    }
    for (const LiveJob& job : setup.view.jobs) {
      if (me_ && job.pending() && job.rows > 0 && job.job.uid == caller) jobs.push_back(&job);
    }
    Caveats caveats = any ? setup.caveats(true) : Caveats();
    if (jobs.size() < names.size()) {
      caveats.add_note("both names mean the same record; an array's tasks start in their order");
    }
    if (any && setup.view.hidden.reservations) {
      caveats.add_unseen("other people's reservations (PrivateData=reservations)");
    }
    alert_if_changed(setup, caveats);
    if (!setup.changes.empty()) caveats.add_note("usage is taken as it was recorded");
    if (!jobs.empty() && detail == Detail::kPriorities)
      alert_unless_sprio_agrees(setup, read_again, jobs, caveats);
    answer(setup, jobs, caveats, call);
    return Status::kFine;
  }

 private:
  void answer(const Setup& setup, const std::vector<const LiveJob*>& jobs, Caveats& caveats,
              const Invocation& call) const {
    const RankedQueue queue(setup, setup.changes.empty() ? RankedQueue::Source::kController
                                                         : RankedQueue::Source::kComputed);
    JobPrinter printer(setup, queue, jobs);
    if (const std::string why = printer.answers().why_no_advice();
        !why.empty() && !jobs.empty() && (me_ || !call.prose())) {
      caveats.add_note(why);
    }
    std::optional<Separation> verdict;
    if (!me_ && jobs.size() > 1) {
      const auto [a, b] = rows_to_compare(setup.view, queue, *jobs[0], *jobs[1]);
      verdict = compare_rows(setup, queue, a, b);
    }
    if (call.json) {
      JsonWriter json;
      printer.write(json.object().field("time", setup.view.now));
      if (verdict) write_separation(setup.view, *verdict, json);
      write_caveats(caveats, json);
      return json.print();
    }
    print_alerts(caveats, call);
    if (me_) {
      jobs.empty() && call.prose() ? print_line("You have no waiting jobs.")
                                   : printer.print_brief(call);
    } else if (call.prose()) {
      if (verdict) {
        for (const std::string& sentence : verdict->sentences) print_line(sentence);
        print_line();
      }
      printer.print_answers();
      printer.print(call);
    } else {
      printer.print_flat(call);
    }
    print_caveats(caveats, call);
  }

  std::array<std::string, 2> names_;
  bool me_ = false;
};

}  // namespace

std::unique_ptr<Command> make_explain() { return std::make_unique<Explain>(); }

}  // namespace priority::cli

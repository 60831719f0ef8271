// SPDX-License-Identifier: GPL-2.0-or-later
// The four laws of refunds and rebuilds, over random histories, against a plain model that keeps
// each interval of each run apart.
#include <cmath>
#include <numbers>
#include <random>

#include "analysis/test_admin.h"
#include "io/trace/trace_file.h"
#include "priority/calendar.h"

namespace priority {
namespace {

enum Account : std::uint8_t { kMain, kQosCounters, kExtra, kAccounts };

class LawWorld : TestAdmin {
 public:
  explicit LawWorld(unsigned seed) : random_(seed), resets_(seed % 3 == 0) {
    environment.time = midnight(kNoon) + kHour;
    if (resets_) site.settings.reset_period = ResetPeriod::kDaily;
    site.partition("other", 1);
    write_policy();
    step();
  }

  void live() {
    for (int turn = 0; turn < 90 && !testing::Test::HasFailure(); ++turn) {
      pass_an_hour_or_less();
      for (Job& job : jobs_) change_job(job);
      while (chance(2)) start_job();
      step(std::exchange(sightings_, {}));
      act();
      SCOPED_TRACE("turn " + std::to_string(turn) + ", after " + last_act_);
      compare();
    }
    // Law 1 for the windows, whatever lengths they have had: nothing is left once all is given
    // back.
    for (Job& job : jobs_) {
      if (job.run.state != Run::State::kFinished) finish(job);
    }
    step(std::exchange(sightings_, {}));
    for (const Job& job : jobs_) give_back(job);
    compare(true);
  }

 private:
  struct Job {
    std::string user;
    std::string partition;
    Run run;
    std::optional<double> extra_price{};
    std::uint32_t restarts = 0;
  };
  // An interval of a run, or with job 0 a debit.
  struct Slice {
    std::uint32_t job = 0;
    std::string row;
    Time from = 0;
    Time to = 0;
    double cpus = 0;
    std::array<double, kAccounts> left{};
    std::array<double, kAccounts> kept{1, 1, 1};  // after credits, RawUsage=0 and resets
    double debit = 0;
  };

  bool chance(unsigned one_in) { return random_() % one_in == 0; }
  template <class T>
  T any_of(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }
  [[nodiscard]] bool is_there(const std::string& key) const {
    return std::ranges::count(site.associations, site.id(key), &Association::id) > 0;
  }
  [[nodiscard]] Time half_life(std::size_t account) const {
    return account == kExtra ? kept_half_life_ : site.settings.half_life;
  }
  [[nodiscard]] double left_of(Time from, Time to, std::size_t account) const {
    const auto life = static_cast<double>(half_life(account));
    const auto left_at = [&](Time time) {
      return std::exp2(static_cast<double>(time - environment.time) / life);
    };
    if (from == to) return life == 0 ? 1 : left_at(to);
    return life == 0 ? static_cast<double>(to - from)
                     : (left_at(to) - left_at(from)) * life / std::numbers::ln2;
  }

  void write_policy() {
    const auto duration = [](Time seconds) {
      return seconds == 0 ? "none" : format_duration(seconds);
    };
    std::string text = "usage_window = " + duration(window_) + "\n";
    if (has_extra_) {
      text += "[ledger extra]\ncharge = cpus * " + std::to_string(charge_) +
              "\nhalf_life = " + duration(extra_half_life_) + (split_ ? "\nper = partition" : "");
      kept_half_life_ = extra_half_life_;
    }
    site.policy_file(text);
    for (Partition& each : site.cluster.partitions) each.billing_weights = {weight_};
  }

  void pass_an_hour_or_less() {
    const Time from = environment.time;
    environment.pass(std::min<Time>(1 + random_() % kHour, midnight(from) + kDay - from));
    for (Slice& slice : slices_) {
      for (std::size_t i = 0; i < kAccounts; ++i) slice.left[i] *= left_of(from, from, i);
    }
    for (Job& job : jobs_) {
      if (job.run.state != Run::State::kRunning) continue;
      job.run.until = environment.time;
      job.run.seconds += environment.time - from;
      const Rate& rate = job.run.rate;
      const Paid& paid = paid_.at(job.run.job_id);
      const std::array price{paid.main, paid.qos, job.extra_price.value_or(0)};
      Slice& slice =
          slices_.emplace_back(Slice{job.run.job_id, is_there(job.user) ? job.user : "physics",
                                     from, environment.time, rate.tres[kCpu]});
      for (std::size_t i = 0; i < kAccounts; ++i)
        slice.left[i] = price[i] * left_of(from, slice.to, i);
    }
    if (resets_ && environment.time == midnight(environment.time)) {
      for (const Account account : {kMain, kQosCounters})
        scale(account, 0, [](const Slice&) { return true; });
    }
  }

  void scale(Account account, double part, const std::function<bool(const Slice&)>& covers) {
    for (Slice& slice : slices_) {
      if (!covers(slice)) continue;
      slice.left[account] *= part;
      slice.kept[account] *= part;
    }
  }

  void show(Job& job) {
    Sighting& seen = sightings_.emplace_back(Sighting{{job.run, {}}});
    seen.details.partition = job.partition;
    seen.details.submit = seen.details.eligible = job.run.submitted;
    seen.details.restarts = job.restarts;
  }

  void allocate(Job& job, double cpus) {
    Rate& rate = job.run.rate;
    rate.billing = cpus * weight_;
    rate.tres = {cpus, 0, 0, 1, std::floor(rate.billing)};
    rate.usage_factor = site.cluster.qos[0].usage_factor;
    paid_[job.run.job_id] = {rate.billing * rate.usage_factor, rate.billing * rate.usage_factor};
    job.extra_price = has_extra_ ? std::optional(cpus * charge_) : std::nullopt;
    show(job);
  }

  void start_job() {
    const std::string user = any_of({"ann", "bob", "cy"});
    if (!is_there(user)) return;
    const auto id = static_cast<std::uint32_t>(jobs_.size() + 1);
    jobs_.push_back(
        {user, any_of({"main", "other"}), run(id, user, 1, environment.time, false).run});
    allocate(jobs_.back(), 64);
  }

  void finish(Job& job) {
    job.run.state = Run::State::kFinished;
    show(job);
    if (!sightings_.empty() && sightings_.size() == 1 &&
        keeper->can_post(job.run, environment.time)) {
      keeper->post(std::exchange(sightings_, {})[0], environment.time);
    }
  }

  void change_job(Job& job) {
    Run& run = job.run;
    if (run.state == Run::State::kFinished || !chance(3)) return;
    if (run.state == Run::State::kSuspended) {
      run.state = Run::State::kRunning;
      run.resumed = run.until = environment.time;
      show(job);
    } else if (chance(5)) {
      run.state = Run::State::kSuspended;
      show(job);
    } else if (chance(5) && run.rate.tres[kCpu] > 1) {
      run.resized = environment.time;
      allocate(job, run.rate.tres[kCpu] / 2);
    } else {
      finish(job);
      if (!chance(4) || !is_there(job.user)) return;
      run = this->run(run.job_id, job.user, 1, environment.time, false).run;
      ++job.restarts;
      allocate(job, 32);
    }
  }

  void change_rules() {
    switch (random_() % 8) {
      case 0:
        weight_ = any_of({1.0, 0.3, 4.0});
        break;
      case 1:
        site.cluster.qos[0].usage_factor = any_of({1.0, 0.5, 3.0});
        break;
      case 2:
        site.settings.half_life = any_of<Time>({0, 5 * kHour, 2 * kDay});
        break;
      case 3:
        extra_half_life_ = any_of<Time>({0, 3 * kHour});
        break;
      case 4:
        charge_ = any_of({1.0, 7.0});
        break;
      case 5:
        split_ = !split_;
        break;
      case 6:
        has_extra_ = !has_extra_;
        break;
      default:
        window_ = any_of<Time>({0, 5 * kHour, 20 * kHour});
        exact_window_ = false;
    }
    write_policy();
    for (Job& job : jobs_) {
      if (has_extra_ && !job.extra_price) job.extra_price = job.run.rate.tres[kCpu] * charge_;
    }
    step();
  }

  void move_people() {
    const auto bob = std::ranges::find(site.associations, "bob", &Association::user);
    if (chance(2)) {
      Association& physics =
          *std::ranges::find(site.associations, site.id("physics"), &Association::id);
      physics.parent = site.id(any_of({"science", "arts"}));
    } else if (bob != site.associations.end()) {
      site.associations.erase(bob);
      for (Slice& slice : slices_) slice.row = slice.row == "bob" ? "physics" : slice.row;
    } else {
      // slurmdbd gives a user who comes back the same id.
      site.associations.push_back({site.id("bob"), site.id("physics"), "physics", "bob", ""});
    }
    step();
  }

  [[nodiscard]] double sum(Account account, const std::function<bool(const Slice&)>& covers) const {
    double all = 0;
    for (const Slice& slice : slices_) all += covers(slice) ? slice.left[account] : 0;
    return all;
  }

  void credit() {
    const Account account = has_extra_ && chance(2) ? kExtra : kMain;
    const std::string top = any_of({"science", "arts"});
    const auto covers = [&](const Slice& slice) {
      for (std::uint32_t at = context.tree->find(site.id(slice.row)); at != kNoIndex;
           at = context.tree->node(at).parent) {
        if ((*context.tree)[at].account == top) return true;
      }
      return false;
    };
    const double seconds = sum(account, covers);
    if (seconds < 1) return;
    adjust({top, "", account == kExtra ? "extra" : "", "", -seconds / 4 / kHour}).value();
    scale(account, 0.75, covers);
  }

  void give_back(const Job& job) {
    const std::uint32_t id = job.run.job_id;
    if (job.run.state != Run::State::kFinished) return;
    const bool first =
        std::erase_if(slices_, [&](const Slice& each) { return each.job == id; }) > 0;
    EXPECT_EQ(refund({std::to_string(id)}).has_value(), first) << "job " << id;
  }

  // Law 4. For law 3, a trace of one old job, which has a receipt, may be all that it is given.
  void rebuild_all() {
    const bool qos = chance(2);
    if (chance(2) && !jobs_.empty() && jobs_[0].restarts == 0) {
      trace =
          read_trace(bytes_of("JobID|User|Account|Submit|Start|ElapsedRaw|NCPUS\n1|ann|physics|" +
                              std::to_string(jobs_[0].run.start) + "|" +
                              std::to_string(jobs_[0].run.start) + "|1|1\n"))
              .value();
    }
    rebuild({"", qos}).value();
    trace.reset();
    const double factor = site.cluster.qos[0].usage_factor;
    const std::array rebuilt{true, qos, has_extra_};
    const std::array per_cpu{weight_ * factor, weight_ * factor, charge_};
    for (Slice& slice : slices_) {
      for (std::size_t i = 0; i < kAccounts; ++i) {
        const double price =
            slice.job != 0 ? slice.cpus * per_cpu[i] : (i == kMain ? slice.debit : 0);
        if (rebuilt[i]) slice.left[i] = slice.kept[i] * price * left_of(slice.from, slice.to, i);
      }
    }
    for (Job& job : jobs_) {
      const double cpus = job.run.rate.tres[kCpu];
      Paid& paid = paid_[job.run.job_id];
      paid.main = cpus * per_cpu[kMain];
      if (qos) paid.qos = paid.main;
      if (has_extra_) job.extra_price = cpus * charge_;
    }
    exact_window_ = true;
    // Law 2.
    rebuild({"", qos}).value();
    EXPECT_TRUE(moved.empty());
  }

  void act() {
    const std::vector<std::pair<std::string, std::function<void()>>> acts{
        {"a change of rules", [&] { change_rules(); }},
        {"a change of rules", [&] { change_rules(); }},
        {"a change to the tree", [&] { move_people(); }},
        {"a credit", [&] { credit(); }},
        {"a debit",
         [&] {
           adjust({"physics", "ann", "", "", 2}).value();
           slices_.push_back({0, "ann", environment.time, environment.time, 0, {7200, 0, 0}});
           slices_.back().debit = 7200;
         }},
        {"RawUsage=0",
         [&] {
           const std::string row = any_of({"ann", "physics"});
           clear(row);
           scale(kMain, 0, [&](const Slice& slice) { return slice.row == row; });
         }},
        {"a refund", [&] { jobs_.empty() ? void() : give_back(jobs_[random_() % jobs_.size()]); }},
        {"a rebuild", [&] { rebuild_all(); }},
        {"a crash", [&] {
           restart();
           step();
         }}};
    const std::size_t at = random_() % (2 * acts.size());
    last_act_ = at < acts.size() ? acts[at].first : "nothing";
    if (at < acts.size()) acts[at].second();
  }

  void compare(bool emptied = false) {
    const auto expect = [&](double found, double expected, const std::string& what) {
      EXPECT_NEAR(found, expected, 1e-6 + 1e-9 * expected) << what;
    };
    const Usage usage = books().usage(*context.policy, *context.tree, Holder::kAssociation);
    for (const std::string row : {"ann", "bob", "cy", "physics", "science", "arts"}) {
      const auto own = [&](const Slice& slice) { return slice.row == row; };
      expect(held(row), sum(kMain, own), row);
      expect(held(row, "extra"), sum(kExtra, own), row + " in extra");
      if (!is_there(row) || window_ == 0) continue;
      const double inside = usage.raw[context.tree->find(site.id(row))];
      const double rounding = 1e-6 + 1e-5 * sum(kMain, own);
      if (emptied) {
        EXPECT_LE(inside, 1.02 * sum(kMain, own) + 1) << row;
      }
      if (!exact_window_) continue;
      const Time edge = environment.time - window_;
      const Time bucket = window_ / 100 + 1;
      EXPECT_GE(inside + rounding, sum(kMain, [&](const Slice& each) {
                  return own(each) && each.from >= edge + bucket;
                }));
      EXPECT_LE(inside - rounding, sum(kMain, [&](const Slice& each) {
                  return own(each) && each.to >= edge - bucket;
                }));
    }
    expect(counter(books(), 1, kRawCounter, Holder::kQos),
           sum(kQosCounters, [](const Slice&) { return true; }), "the QOS");
  }

  // What a second of each job's present run costs.
  struct Paid {
    double main = 0;
    double qos = 0;
  };

  std::mt19937 random_;
  const bool resets_;
  double weight_ = 1;
  double charge_ = 1;
  Time window_ = 20 * kHour;
  Time extra_half_life_ = 0;
  Time kept_half_life_ = 0;  // a ledger that is dropped keeps the one that it had
  bool has_extra_ = true;
  bool split_ = false;
  bool exact_window_ = true;  // it has had one length since the last rebuild
  std::deque<Job> jobs_;
  std::map<std::uint32_t, Paid> paid_;
  std::vector<Slice> slices_;
  std::vector<Sighting> sightings_;
  std::string last_act_;
};

TEST(UsageLaws, HoldOverRandomHistories) {
  const TimeZone zone("UTC");
  const char* more = std::getenv("USAGE_LAW_SEEDS");
  for (unsigned seed = 0; seed < (more != nullptr ? std::stoul(more) : 12) && !HasFailure();
       ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    LawWorld(seed).live();
  }
}

}  // namespace
}  // namespace priority

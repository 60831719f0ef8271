// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <compare>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "priority/book.h"
#include "priority/daily_usage.h"
#include "priority/policy.h"
#include "priority/receipt.h"
#include "priority/usage.h"
#include "priority/usage_history.h"

namespace priority {

/// Names one book: a ledger has one for each partition that it keeps apart, in this period and in
/// the one before.
struct BookName {
  std::string ledger;
  std::string partition{};
  bool previous = false;
  /// Not 0 for a day of DailyUsage, which is a book only in a valuation or a difference.
  Day day = 0;

  auto operator<=>(const BookName&) const = default;  // NOLINT(modernize-use-nullptr): no 0 here
};
using BookSet = std::map<BookName, Book>;

/// One account of usage: Slurm's own, that of the QOS, or a `[ledger]` of the policy file.
struct Ledger {
  /// A time in which its rules stayed the same. It lasts until the next begins.
  struct Era {
    Time from = 0;
    BookRules rules;
  };

  std::string name;
  std::vector<Era> eras{{}};  ///< never empty
  ResetPeriod reset = ResetPeriod::kNone;
  Time dropped = 0;         ///< when it left the policy; 0 if it is in it
  Time since = 0;           ///< when it was made or last reset; nothing earlier is in its books
  Time previous_since = 0;  ///< the period before runs from then until `since`; 0 if there is none
  Time last_reset = 0;      ///< periods count from here; by the controller's clock
  std::uint32_t unpriced = 0;      ///< runs for which its `charge` had no value
  std::uint32_t unpriced_job = 0;  ///< the first of them

  [[nodiscard]] bool is_named() const { return name != kMainLedger && name != kQosLedger; }
  /// The position of the era that holds the moment just before `time`.
  [[nodiscard]] std::size_t era_before(Time time) const;
};

/// Everything in Books, as plain data for the state file.
struct BooksState {
  /// The books' clock never goes back. When the controller's does, theirs leads it by that much.
  Time lead = 0;
  Time stepped_back_at = 0;  ///< by the controller's clock, just after it last went back
  std::vector<Ledger> ledgers{{std::string(kMainLedger)}, {std::string(kQosLedger)}};
  BookSet books;
  std::vector<UsageEvent> events;
  DailyUsage daily{};
};

/// All of a site's usage: the main ledger, the QOS's and the named ones, with the history that says
/// what is left of any receipt. Not thread-safe; copyable.
///
/// Times are on the books' own clock, unless they are said to be the controller's.
class Books {
 public:
  static constexpr Time kDroppedKeptFor = 30 * kDay;

  /// Which ledgers something is about.
  enum Scope : std::uint8_t { kSlurms = 1, kNamed = 2, kAll = 3 };

  /// One part of a receipt, in the book and the row where what is left of it now lies.
  struct Part {
    const Ledger& ledger;
    const BookName& book;
    Holder holder;
    std::span<const double> per_second;  ///< for each counter, after cuts and credits
    Stretch stretch;
  };
  using Visit = std::function<void(const Part&)>;

  /// A row of Slurm's counters.
  struct Counters {
    Holder holder;
    std::vector<double> values;
  };

  explicit Books(BooksState state = {});

  /// Takes up the policy's ledgers and rules, from the books' time on. `qos`, if it is known, says
  /// which are NoDecay; a QOS that is not in it loses its usage.
  void configure(const Policy& policy, const std::vector<Qos>* qos = nullptr);
  /// No ledger decays from the books' time until the next configure().
  void suspend_decay();
  void set_tres(const TresNames& tres);
  /// False for new books, and for those from state format 1 or 2, until configure().
  [[nodiscard]] bool has_rules() const { return state_.ledgers[0].eras[0].from != 0; }

  /// Gives each association a row. The usage of one that is gone goes to its parent.
  void set_tree(const std::shared_ptr<const Tree>& tree);

  /// Decays to `now`, resets each ledger whose period has ended, and charges the flows.
  void advance(Time now);

  /// Empties the main ledger and the QOS that decay.
  void reset_now();
  /// Says where another plugin has counted the main ledger's periods from.
  void set_last_reset(Time time) { state_.ledgers[0].last_reset = time; }

  /// Takes Slurm's counters where they differ from the books'. Usage that has gone from them is
  /// gone from the receipts too, and usage that has come is an opening balance.
  void adopt(std::span<const Counters> theirs);

  /// Makes a credit or a debit, or notes an outage or a gap.
  void record(UsageEvent event);
  /// Forgets the events and eras that ended before this time.
  void forget_before(Time time);
  /// After a rebuild has brought the jobs that a gap or a loss left out.
  void close_gaps();

  // Receipts.

  /// Visits what is left of the receipt's time within `within`, or of a debit.
  void visit(const Receipt& receipt, Stretch within, Scope scope, const Visit& visit) const;
  void visit_debits(const Visit& visit) const;

  /// Charges that time. Returns through `added`, if given, what each row gained.
  void charge(const Receipt& receipt, Stretch within, Scope scope,
              std::vector<Counters>* added = nullptr);
  /// Starts or, with `sign` -1, stops charging it from the books' time on.
  void flow(const Receipt& receipt, int sign);
  void stop_flows();

  /// Adds differences, times `sign`, that were worked out for these books at their time or earlier.
  /// No usage goes below 0.
  void correct(const BookSet& differences, double sign = 1);
  /// Makes a ledger's present rules the only ones that it has ever had. The caller corrects its
  /// usage to match.
  void backdate_rules(const std::string& name);

  /// Counts a run that has no price in that ledger; with job 0, starts the count afresh.
  void count_unpriced(const std::string& name, std::uint32_t job_id, std::uint32_t runs = 1);

  // The clock.

  /// The controller's clock has been set by `jump` seconds, and now shows `now`. A step forward
  /// that makes up for at least half of the lead is a clock that comes right, and no time passes
  /// for it.
  void step_clock(Time jump, Time now);
  /// `now` is the controller's time.
  void set_lead(Time lead, Time now) {
    if (lead > state_.lead) state_.stepped_back_at = now;
    state_.lead = lead;
    stepped_to_ = 0;
  }
  /// A time of the controller's on the books' clock.
  [[nodiscard]] Time own_time(Time time) const;
  /// Slurm's counters agreed with the books at this time, so whatever changes them comes later.
  void mark_seen(Time time) { seen_ = std::max(seen_, time); }

  // Reading.

  [[nodiscard]] Time time() const { return main().state().time; }
  [[nodiscard]] Time lead() const { return state_.lead; }
  [[nodiscard]] Time controller_time() const { return time() - lead(); }
  [[nodiscard]] Time seen() const { return std::max(seen_, time()); }
  [[nodiscard]] const TresNames& tres() const { return main().state().tres; }

  [[nodiscard]] const Book& main() const { return state_.books.begin()->second; }
  [[nodiscard]] const Book& qos() const { return state_.books.at({std::string(kQosLedger)}); }
  [[nodiscard]] const BookSet& books() const { return state_.books; }
  /// Made if need be. Its ledger must exist.
  Book& book(const BookName& name);
  DailyUsage& daily() { return state_.daily; }
  [[nodiscard]] const DailyUsage& daily() const { return state_.daily; }
  /// A copy of the day that `name` has.
  [[nodiscard]] Book book_of_day(const BookName& name) const;
  /// An empty book for that name, as of `time` and under these rules.
  [[nodiscard]] Book blank(const BookName& name, Time time, const BookRules& rules) const;

  [[nodiscard]] const std::vector<Ledger>& ledgers() const { return state_.ledgers; }
  /// Null if there is none of this name.
  [[nodiscard]] const Ledger* ledger(std::string_view name) const;
  [[nodiscard]] const UsageHistory& history() const { return history_; }
  /// Whose row a charge to this holder goes to today.
  [[nodiscard]] Holder heir(Holder holder) const;

  /// Whether a charge to Slurm's ledgers up to `now` is as good as one after advance().
  [[nodiscard]] bool is_current(Time now) const;
  /// The outage that a run does not pay for if it ends at this time.
  [[nodiscard]] std::optional<Stretch> outage_before(Time end) const;

  /// For fair share over `tree`, whose ids are those of holders of this kind. A ledger of the
  /// policy that is not here has no usage.
  [[nodiscard]] Usage usage(const Policy& policy, const Tree& tree, Holder::Kind kind) const;

  /// Grows with each event, reset and change of rules: a difference that was worked out before one
  /// no longer holds.
  [[nodiscard]] std::uint32_t revision() const { return revision_; }

  /// All but the events, which are in history().
  [[nodiscard]] const BooksState& state() const { return state_; }
  void mark_saved();

 private:
  Ledger& ledger_named(std::string_view name);
  std::vector<std::uint32_t> take_qos(const std::vector<Qos>& all);
  void set_rules(Ledger& ledger, BookRules rules);
  void configure_books(const Ledger& ledger);
  void advance_ledger(Ledger& ledger, Time from, Time now);
  void begin_period(Ledger& ledger, Time start);
  [[nodiscard]] std::optional<Time> period_due(const Ledger& ledger, Time now) const;
  void note(UsageEvent event);
  void note_reset_of_qos(Time time);
  void pass_on(Holder holder, std::uint32_t parent, Time until);
  void for_each_payer(const Receipt& receipt, Scope scope, const auto& each) const;
  [[nodiscard]] std::vector<std::size_t> counters_moved(const UsageEvent& event) const;
  void visit_debit(std::uint32_t at, const Visit& visit) const;
  void follow(const Part& part, std::uint32_t first_event, const Visit& visit) const;

  BooksState state_;
  UsageHistory history_;
  std::uint32_t revision_ = 0;
  Time seen_ = 0;
  std::shared_ptr<const Tree> tree_;  // as last set,
  std::size_t rows_ = 0;              // and how many rows the main book had then
  // From step_clock() until the next advance().
  Time lead_before_ = 0;
  Time stepped_to_ = 0;
  mutable std::vector<double> per_second_;  // keeps its memory from one receipt to the next
};

}  // namespace priority

// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "priority/cluster.h"
#include "priority/run.h"
#include "priority/tree.h"
#include "priority/window.h"

namespace priority {

/// A row of counters is billing-seconds, wall seconds, then the seconds of each TRES.
enum CounterIndex : std::uint8_t { kRawCounter, kWallCounter, kFirstTresCounter };

/// How a book forgets.
struct BookRules {
  Time half_life = 0;
  Time window = 0;
  TresNames windowed{};                  ///< the TRES that have a window, besides billing-seconds
  std::vector<std::uint32_t> lasting{};  ///< ids of the rows that neither decay nor reset

  bool operator==(const BookRules&) const = default;
};

/// Everything in a Book, as plain data for the state file.
struct BookState {
  struct Row {
    Holder holder;
    std::uint32_t parent = kNoParent;  ///< of an association; kept in the main book alone
    bool no_decay = false;
  };

  Time time = 0;  ///< what usage is decayed to
  TresNames tres;
  std::vector<Row> rows;
  std::vector<double> counters;  ///< kFirstTresCounter + tres.size() for each row
  std::vector<Window> windows;
};

/// What has happened to a Book since it was saved. Decay is one number for all rows, so its size
/// follows what ran, and not how many rows there are.
struct BookChanges {
  /// A row as it is now.
  struct Row {
    BookState::Row row;
    std::vector<double> counters;
    /// For each window, decayed usage in its open bucket and then in those before, newest first.
    /// It stops where the buckets are unchanged.
    std::vector<std::vector<double>> buckets;
  };

  Time time = 0;
  double left = 1;                 ///< of each unit of usage, after decay
  std::vector<double> open_since;  ///< of each window
  std::vector<Holder> removed;
  std::vector<Row> rows;

  /// Whether nothing has happened but that time has passed.
  [[nodiscard]] bool idle() const { return removed.empty() && rows.empty(); }
};

/// A row of counters for each holder, decayed in closed form: the result does not depend on how
/// often it is advanced. A book that stands for a difference may hold values below 0.
/// Not thread-safe; copyable.
class Book {
 public:
  Book() = default;
  explicit Book(BookState state);
  Book(Time time, const TresNames& tres, const BookRules& rules);

  /// Usage from before a window counts as spread evenly over it.
  void configure(const BookRules& rules);
  /// Counters follow their TRES by name.
  void set_tres(const TresNames& tres);

  /// Decays to `now`, and charges the flows up to then. An earlier time changes nothing.
  void advance(Time now);

  /// Adds `per_second`, a value for each counter, for each second of [from, to]. The stretch may
  /// end after the book's time. Returns the decayed seconds that it counted for.
  double charge(Holder holder, std::span<const double> per_second, Time from, Time to);

  /// Starts or, with `sign` -1, stops charging `per_second` from the book's time on. So advance()
  /// costs as much for a holder with a thousand running jobs as for one with a single job.
  void flow(Holder holder, std::span<const double> per_second, double billing, int sign);
  void stop_flows();

  /// Leaves that part of one of the holder's counters, or with none given of all.
  void scale(Holder holder, double part, std::optional<std::size_t> counter = std::nullopt);
  /// Empties all rows but the lasting ones.
  void clear();
  /// Takes counters that were changed elsewhere. What they have gained is of no particular time.
  void overwrite(Holder holder, std::span<const double> values);
  /// Adds a holder's usage to another's row, if it has any.
  void hand_over(Holder from, Holder to);
  void remove(std::span<const Holder> holders);

  /// Adds `other` times `sign`. It must have this book's time, TRES and windows.
  void add(const Book& other, double sign = 1) { merge(other, sign, false); }
  /// The same, but no usage goes below 0, and what only rounding has left becomes 0.
  void correct(const Book& difference) { merge(difference, 1, true); }

  /// The holder's row, made if need be. remove() renumbers rows.
  std::uint32_t row(Holder holder);
  void set_parent(Holder holder, std::uint32_t parent);
  /// The holder's row, or kNoIndex.
  [[nodiscard]] std::uint32_t find(Holder holder) const {
    return index_[holder.kind].find(holder.id);
  }
  [[nodiscard]] std::size_t width() const { return kFirstTresCounter + state_.tres.size(); }
  [[nodiscard]] std::span<const double> counters(std::uint32_t at) const {
    return std::span(state_.counters).subspan(at * width(), width());
  }
  /// 0 if the holder has no row.
  [[nodiscard]] double value(Holder holder, std::size_t counter = kRawCounter) const;
  /// Where it keeps a TRES, or for an empty name billing-seconds.
  [[nodiscard]] std::optional<std::size_t> counter_of(const std::string& tres) const;

  /// One counter, by position in `tree`, whose ids are those of holders of this kind.
  [[nodiscard]] std::vector<double> totals(const Tree& tree, Holder::Kind kind,
                                           std::size_t counter = kRawCounter) const;
  /// The same inside the window, if there is one.
  [[nodiscard]] std::vector<double> recent(const Tree& tree, Holder::Kind kind,
                                           std::size_t counter = kRawCounter) const;
  /// The billing that flows, and how many jobs that is, by position.
  [[nodiscard]] std::array<std::vector<double>, 2> running(const Tree& tree,
                                                           Holder::Kind kind) const;

  /// Whether a charge up to `now` is nearly right before advance() makes it exact: no bucket ends
  /// before then, and the decay until then is under 0.1%.
  [[nodiscard]] bool is_current(Time now) const;

  [[nodiscard]] const BookState& state() const { return state_; }
  [[nodiscard]] const BookRules& rules() const { return rules_; }

  /// Starts noting changes afresh.
  void mark_saved();
  /// What has happened since mark_saved(). Nothing before the first, or after something that
  /// alters every row: a reset, or other TRES or windows.
  [[nodiscard]] std::optional<BookChanges> changes() const;
  /// Brings a copy from the time of mark_saved() up to date. Returns false, and changes nothing, if
  /// they cannot be this book's.
  bool apply(const BookChanges& changes);

 private:
  // Whatever alters `state_` must say so here, or the change is lost in a crash.
  struct Unsaved {
    bool tracked = false;
    double left = 1;
    std::vector<Time> since;  // by row: how far back it has changed
    std::vector<Holder> removed;
  };
  void touch(std::uint32_t at, Time since = 0);
  void touch_all() { unsaved_ = {}; }

  struct Flow {
    int jobs = 0;
    double billing = 0;
    std::vector<double> per_second;
  };

  std::span<double> counters_at(std::uint32_t at) {
    return std::span(state_.counters).subspan(at * width(), width());
  }
  [[nodiscard]] std::size_t counter_of(const Window& window) const {
    return counter_of(window.tres).value_or(kRawCounter);
  }
  [[nodiscard]] std::vector<double> by_position(const Tree& tree, Holder::Kind kind,
                                                const auto& of_row) const;
  void configure_windows();
  void keep_rows(const std::vector<bool>& removed);
  void decay_by(double left);
  void prepare_charges(Time from, Time to);
  double charge_row(std::uint32_t at, std::span<const double> per_second);
  void merge(const Book& other, double sign, bool corrects);

  BookState state_;
  BookRules rules_;
  Unsaved unsaved_;
  std::array<IdIndex, 3> index_;  // by Holder::Kind
  std::vector<Flow> flows_;       // by row; may be short

  // From prepare_charges().
  struct {
    Time from = 0;
    double seconds = 0;
    double decayed = 0;
    std::vector<Window::Spread> spreads;
    std::vector<std::size_t> counters;
  } stretch_;
};

}  // namespace priority

// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "priority/id_index.h"
#include "priority/result.h"
#include "priority/variables.h"

namespace priority {

enum class Group : std::uint8_t { kUser, kAccount, kPartition, kQueue };
enum class Total : std::uint8_t { kSum, kMax, kMin, kCount };

/// One side of a test of text.
struct Text {
  TextVariable kind = TextVariable::kLiteral;
  std::string literal;     ///< or the name of a table's column
  std::uint32_t slot = 0;  ///< set by Policy: the column's position among its table's text columns
};

/// A place in the policy file. Both count from 1, and are 0 for what is not in the file.
struct FilePlace {
  std::size_t line = 0;
  std::size_t column = 0;
};

/// Which named ledger an input reads, if any.
struct LedgerChoice {
  std::uint32_t index = kNoIndex;  ///< in Parameters::ledgers
  bool previous = false;           ///< the period before this one
  Needs needs{};                   ///< these take the place of the variable's own
};

class Formula;

/// One value that goes into a formula.
struct Input {
  Variable variable = Variable::kNow;
  std::string text;          ///< as people read it: `wait`, `account_sum(cpus)`, `qos=='high'`
  std::size_t position = 0;  ///< of its first use, in characters from 1
  std::string name;          ///< the TRES or table column
  std::array<Text, 2> sides;
  Group group = Group::kQueue;
  Total total = Total::kCount;
  std::shared_ptr<Formula> argument;  ///< of a group total; null for a count
  /// Set by Policy: the position of its TRES, or in Policy's ledgers, totals or table columns.
  std::uint32_t slot = 0;
  LedgerChoice ledger{};
  FilePlace place{};  ///< of its first use

  /// Its variable's needs, with those of its sides, group and argument.
  [[nodiscard]] Needs needs() const;
  /// False if all jobs of an association get the same value.
  [[nodiscard]] bool varies_by_job() const;
};

/// A compiled formula: arithmetic over a list of inputs. Missing values are NaN.
/// The lets that it uses are compiled into it, so their inputs are among its own.
class Formula {
 public:
  static constexpr std::size_t kMaxLength = 4096;
  static constexpr std::size_t kMaxDepth = 64;
  static constexpr std::size_t kMaxLets = 128;

  enum class Op : std::uint8_t {
    kNumber,
    kInput,
    kLet,  ///< copies the value that is `input` places from the bottom of the stack
    // One operand.
    kNegate,
    kNot,
    kAbs,
    kSqrt,
    kLog,
    kLog2,
    kExp,
    kFloor,
    kCeil,
    // Two.
    kAdd,
    kSubtract,
    kMultiply,
    kDivide,
    kPower,
    kModulo,
    kLess,
    kLessEqual,
    kGreater,
    kGreaterEqual,
    kEqual,
    kNotEqual,
    kAnd,
    kOr,
    kMin,
    kMax,
    kDefault,
    kKeepSecond,
    // Three.
    kIf,
    kMatch,  ///< x, found, candidate: leaves x, and whether it is found now
  };

  /// A step of a stack machine. Nothing has side effects, so both branches of an `if` are run.
  struct Step {
    Op op = Op::kNumber;
    std::uint32_t input = 0;
    double number = 0;
  };

  /// An error gives the character and the cause.
  static Result<Formula> parse(std::string_view text);

  Formula(std::string text, std::vector<Step> steps, std::vector<Input> inputs,
          std::vector<std::uint32_t> lets = {});

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::vector<Input>& inputs() const { return inputs_; }
  std::vector<Input>& inputs() { return inputs_; }

  /// The positions in Parameters::lets of those that it uses, directly or not.
  [[nodiscard]] const std::vector<std::uint32_t>& lets() const { return lets_; }

  /// Whether it, or a group total in it, reads `variable`.
  [[nodiscard]] bool reads(Variable variable) const;

  /// What its inputs need, together.
  [[nodiscard]] Needs needs() const { return needs_; }

  /// False if all jobs of an association get the same value.
  [[nodiscard]] bool varies_by_job() const { return varies_by_job_; }

  /// `values` has one entry for each of inputs().
  [[nodiscard]] double evaluate(std::span<const double> values) const;

  /// The same for many at once. `values` has as many as `results` for the first input, then for
  /// the next. `stack` is working room.
  void evaluate(std::span<const double> values, std::span<double> results,
                std::vector<double>& stack) const;

 private:
  std::string text_;
  std::vector<Step> steps_;
  std::vector<Input> inputs_;
  std::vector<std::uint32_t> lets_;
  Needs needs_;
  bool varies_by_job_ = false;
};

}  // namespace priority

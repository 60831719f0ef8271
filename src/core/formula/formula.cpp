// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/formula.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/formula/stack_limit.h"
#include "core/scoring/dispatch.h"
#include "priority/cluster.h"
#include "priority/table.h"

namespace priority {
namespace {

using Op = Formula::Op;

double truth(bool value) { return value ? 1 : 0; }

double apply(Op op, double x) {
  switch (op) {
    case Op::kNegate:
      return -x;
    case Op::kNot:
      return std::isnan(x) ? x : truth(x == 0);
    case Op::kAbs:
      return std::abs(x);
    case Op::kSqrt:
      return std::sqrt(x);
    case Op::kLog:
      return std::log(x);
    case Op::kLog2:
      return std::log2(x);
    case Op::kExp:
      return std::exp(x);
    case Op::kFloor:
      return std::floor(x);
    default:
      return std::ceil(x);
  }
}

double divide(double a, double b) {
  if (b != 0) return a / b;
  return a == 0 ? 0 : std::copysign(kInfinity, a);
}

double apply(Op op, double a, double b) {
  // These can do without one side.
  if (op == Op::kDefault) return std::isnan(a) ? b : a;
  if (op == Op::kKeepSecond) return b;
  if (std::isnan(a)) return a;
  if (op == Op::kAnd && a == 0) return 0;
  if (op == Op::kOr && a != 0) return 1;
  if (std::isnan(b)) return b;
  switch (op) {
    case Op::kAdd:
      return a + b;
    case Op::kSubtract:
      return a - b;
    case Op::kMultiply:
      return a * b;
    case Op::kDivide:
      return divide(a, b);
    case Op::kPower:
      return std::pow(a, b);
    case Op::kLess:
      return truth(a < b);
    case Op::kLessEqual:
      return truth(a <= b);
    case Op::kGreater:
      return truth(a > b);
    case Op::kGreaterEqual:
      return truth(a >= b);
    case Op::kEqual:
      return truth(a == b);
    case Op::kNotEqual:
      return truth(a != b);
    case Op::kMin:
      return std::min(a, b);
    case Op::kMax:
      return std::max(a, b);
    default:  // && and ||, which the left side has not settled
      return truth(b != 0);
  }
}

double choose(double condition, double then, double otherwise) {
  if (std::isnan(condition)) return condition;
  return condition != 0 ? then : otherwise;
}

double match(double x, double found, double candidate) {
  return apply(Op::kMax, found, apply(Op::kEqual, x, candidate));
}

Needs needs_of(Group group) {
  switch (group) {
    case Group::kUser:
      return Need::kUid;
    case Group::kAccount:
      return Need::kOthersJobs | Need::kNames;
    case Group::kPartition:
      return Need::kOthersJobs | Need::kRow;
    case Group::kQueue:
      break;
  }
  return Need::kOthersJobs;
}

}  // namespace

Needs Input::needs() const {
  Needs all = describe(variable).needs;
  for (const Text& side : sides) all |= describe(side.kind).needs;
  if (variable == Variable::kGroupTotal) all |= needs_of(group);
  if (argument) all |= argument->needs();
  return all;
}

Formula::Formula(std::string text, std::vector<Step> steps, std::vector<Input> inputs)
    : text_(std::move(text)), steps_(std::move(steps)), inputs_(std::move(inputs)) {
  for (const Input& input : inputs_) {
    needs_ |= input.needs();
    varies_by_job_ |= priority::varies_by_job(input.variable);
  }
}

bool Formula::reads(Variable variable) const {
  return std::any_of(inputs_.begin(), inputs_.end(), [&](const Input& input) {
    return input.variable == variable || (input.argument && input.argument->reads(variable));
  });
}

[[gnu::flatten]] double Formula::evaluate(std::span<const double> values) const {
  if (steps_.size() == 1 && steps_[0].op == Op::kInput) return values[0];
  std::array<double, kFormulaStack> stack;  // NOLINT: filling it would cost more than the formula
  std::size_t size = 0;
  for (const Step& step : steps_) {
    if (step.op <= Op::kInput) {
      stack[size++] = step.op == Op::kInput ? values[step.input] : step.number;
    } else if (step.op < Op::kAdd) {
      stack[size - 1] = apply(step.op, stack[size - 1]);
    } else if (step.op < Op::kIf) {
      --size;
      stack[size - 1] = apply(step.op, stack[size - 1], stack[size]);
    } else if (step.op == Op::kIf) {
      size -= 2;
      stack[size - 1] = choose(stack[size - 1], stack[size], stack[size + 1]);
    } else {
      --size;
      stack[size - 1] = match(stack[size - 2], stack[size - 1], stack[size]);
    }
  }
  return size == 1 ? stack[0] : kMissing;
}

[[gnu::flatten]] void Formula::evaluate(std::span<const double> values, std::span<double> results,
                                        std::vector<double>& stack) const {
  const std::size_t count = results.size();
  std::size_t size = 0;
  // The entry that is `back` places from the top of the stack.
  const auto top = [&](std::size_t back) { return stack.data() + (size - 1 - back) * count; };
  for (const Step& step : steps_) {
    if (step.op <= Op::kInput) {
      if (stack.size() < ++size * count) stack.resize(size * count);
      if (step.op == Op::kInput) {
        std::copy_n(values.data() + step.input * count, count, top(0));
      } else {
        std::fill_n(top(0), count, step.number);
      }
    } else if (step.op < Op::kAdd) {
      std::transform(top(0), top(0) + count, top(0), [&](double x) { return apply(step.op, x); });
    } else if (step.op < Op::kIf) {
      using enum Op;
      dispatch<kAdd, kSubtract, kMultiply, kDivide, kMin, kMax>(step.op, [&](Op op) {
        std::transform(top(1), top(0), top(0), top(1),
                       [&](double a, double b) { return apply(op, a, b); });
      });
      --size;
    } else {
      double* const a = top(2);
      double* const b = top(1);
      const double* const c = top(0);
      if (step.op == Op::kIf) {
        for (std::size_t i = 0; i < count; ++i) a[i] = choose(a[i], b[i], c[i]);
        size -= 2;
      } else {
        for (std::size_t i = 0; i < count; ++i) b[i] = match(a[i], b[i], c[i]);
        --size;
      }
    }
  }
  if (size == 1) {
    std::copy_n(top(0), count, results.begin());
  } else {
    std::fill(results.begin(), results.end(), kMissing);
  }
}

}  // namespace priority

// SPDX-License-Identifier: GPL-2.0-or-later
#include "priority/formula.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "core/formula/stack_limit.h"
#include "priority/cluster.h"
#include "priority/table.h"

namespace priority {
namespace {

double truth(bool value) { return value ? 1 : 0; }

double divide(double a, double b) {
  if (b != 0) return a / b;
  return a == 0 ? 0 : std::copysign(kInfinity, a);
}

// With the sign of b, so that mod(-1,7) is 6.
double modulo(double a, double b) {
  const double rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

// The operation, but missing if either operand is.
template <class Operation>
auto strict(Operation operation) {
  return [operation](double a, double b) {
    return std::isunordered(a, b) ? kMissing : static_cast<double>(operation(a, b));
  };
}

double truth_of(double x) { return std::isnan(x) ? x : truth(x != 0); }

template <class Machine>
void take_step(const Formula::Step& step, Machine& machine) {
  using Op = Formula::Op;
  switch (step.op) {
    case Op::kNumber:
      return machine.push_number(step.number);
    case Op::kInput:
      return machine.push_input(step.input);
    case Op::kLet:
      return machine.push_copy(step.input);
    case Op::kNegate:
      return machine.unary(std::negate<>());
    case Op::kNot:
      return machine.unary([](double x) { return 1 - truth_of(x); });
    case Op::kAbs:
      return machine.unary([](double x) { return std::abs(x); });
    case Op::kSqrt:
      return machine.unary([](double x) { return std::sqrt(x); });
    case Op::kLog:
      return machine.unary([](double x) { return std::log(x); });
    case Op::kLog2:
      return machine.unary([](double x) { return std::log2(x); });
    case Op::kExp:
      return machine.unary([](double x) { return std::exp(x); });
    case Op::kFloor:
      return machine.unary([](double x) { return std::floor(x); });
    case Op::kCeil:
      return machine.unary([](double x) { return std::ceil(x); });
    case Op::kAdd:
      return machine.binary(std::plus<>());
    case Op::kSubtract:
      return machine.binary(std::minus<>());
    case Op::kMultiply:
      return machine.binary(std::multiplies<>());
    case Op::kDivide:
      return machine.binary(strict([](double a, double b) { return divide(a, b); }));
    case Op::kPower:
      return machine.binary(strict([](double a, double b) { return std::pow(a, b); }));
    case Op::kModulo:
      return machine.binary(modulo);
    case Op::kLess:
      return machine.binary(strict(std::less<>()));
    case Op::kLessEqual:
      return machine.binary(strict(std::less_equal<>()));
    case Op::kGreater:
      return machine.binary(strict(std::greater<>()));
    case Op::kGreaterEqual:
      return machine.binary(strict(std::greater_equal<>()));
    case Op::kEqual:
      return machine.binary(strict(std::equal_to<>()));
    case Op::kNotEqual:
      return machine.binary(strict(std::not_equal_to<>()));
    case Op::kMin:
      return machine.binary(strict([](double a, double b) { return std::min(a, b); }));
    case Op::kMax:
      return machine.binary(strict([](double a, double b) { return std::max(a, b); }));
    // These can do without one side.
    case Op::kAnd:
      return machine.binary([](double a, double b) { return truth_of(truth_of(a) == 1 ? b : a); });
    case Op::kOr:
      return machine.binary([](double a, double b) { return truth_of(a == 0 ? b : a); });
    case Op::kDefault:
      return machine.binary([](double a, double b) { return std::isnan(a) ? b : a; });
    case Op::kKeepSecond:
      return machine.binary([](double, double b) { return b; });
    case Op::kIf:
      return machine.ternary(2, [](double& condition, double then, double otherwise) {
        if (!std::isnan(condition)) condition = condition != 0 ? then : otherwise;
      });
    case Op::kMatch:
      return machine.ternary(1, [](double x, double& found, double candidate) {
        const bool missing = std::isnan(found) || std::isunordered(x, candidate);
        found = missing ? kMissing : std::max(found, truth(x == candidate));
      });
  }
}

// A stack of single values.
struct OneAtATime {
  const double* values;
  double* end;
  const double* bottom = end;

  void push_number(double number) { *end++ = number; }
  void push_input(std::size_t input) { *end++ = values[input]; }
  void push_copy(std::size_t place) { *end++ = bottom[place]; }
  void unary(const auto& operation) { end[-1] = operation(end[-1]); }
  void binary(const auto& operation) {
    --end;
    end[-1] = operation(end[-1], end[0]);
  }
  void ternary(std::size_t dropped, const auto& operation) {
    operation(end[-3], end[-2], end[-1]);
    end -= dropped;
  }
};

// A stack whose every entry is `count` values.
struct ManyAtOnce {
  const double* values;
  std::vector<double>& stack;
  std::size_t count;
  std::size_t size = 0;

  // The entry that is `back` places from the top.
  double* top(std::size_t back = 0) { return stack.data() + (size - 1 - back) * count; }
  double* grow() {
    if (stack.size() < ++size * count) stack.resize(size * count);
    return top();
  }

  void push_number(double number) { std::fill_n(grow(), count, number); }
  void push_input(std::size_t input) { std::copy_n(values + input * count, count, grow()); }
  void push_copy(std::size_t place) {
    double* const copy = grow();
    std::copy_n(stack.data() + place * count, count, copy);
  }
  void unary(const auto& operation) { std::transform(top(), top() + count, top(), operation); }
  void binary(const auto& operation) {
    std::transform(top(1), top(), top(), top(1), operation);
    --size;
  }
  void ternary(std::size_t dropped, const auto& operation) {
    double* const a = top(2);
    for (std::size_t i = 0; i < count; ++i) operation(a[i], a[count + i], a[2 * count + i]);
    size -= dropped;
  }
};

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
  if (ledger.index != kNoIndex) return ledger.needs;
  Needs all = describe(variable).needs;
  for (const Text& side : sides) all |= describe(side.kind).needs;
  if (variable == Variable::kGroupTotal) all |= needs_of(group);
  if (argument) all |= argument->needs();
  return all;
}

bool Input::varies_by_job() const {
  return priority::varies_by_job(variable) || ledger.needs.any(Need::kRow) ||
         std::any_of(sides.begin(), sides.end(), [](const Text& side) {
           return priority::varies_by_job(describe(side.kind).scope);
         });
}

Formula::Formula(std::string text, std::vector<Step> steps, std::vector<Input> inputs,
                 std::vector<std::uint32_t> lets)
    : text_(std::move(text)),
      steps_(std::move(steps)),
      inputs_(std::move(inputs)),
      lets_(std::move(lets)) {
  for (const Input& input : inputs_) {
    needs_ |= input.needs();
    varies_by_job_ |= input.varies_by_job();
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
  OneAtATime machine{values.data(), stack.data()};
  for (const Step& step : steps_) take_step(step, machine);
  return machine.end == machine.bottom + 1 ? stack[0] : kMissing;
}

[[gnu::flatten]] void Formula::evaluate(std::span<const double> values, std::span<double> results,
                                        std::vector<double>& stack) const {
  ManyAtOnce machine{values.data(), stack, results.size()};
  for (const Step& step : steps_) take_step(step, machine);
  if (machine.size == 1) {
    std::copy_n(machine.top(), results.size(), results.begin());
  } else {
    std::fill(results.begin(), results.end(), kMissing);
  }
}

}  // namespace priority

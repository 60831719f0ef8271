// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "io/conf/load_policy.h"
#include "io/conf/slurm_conf.h"

// What a subcommand of spolicy is, and what they all share.
namespace priority::cli {

enum class Status : std::uint8_t {
  kFine = 0,
  kBadInput = 1,  ///< the input or the policy is wrong, or the cluster cannot be read
  kBadCall = 2,   ///< the command line is wrong
};

struct Option {
  std::string name;  ///< `--after`, `-u,--user`, or `JOB` for a positional argument
  /// What --help calls its value; empty for a flag. `a|b|c` also allows only those, in any case.
  std::string value;
  std::string help;  ///< with none, --help leaves it out
  /// Left as it is unless the option is given. A list takes a value each time.
  std::variant<bool*, std::string*, std::vector<std::string>*, double*, std::int64_t*> target;
  bool required = false;
};

struct Syntax {
  std::string name;
  std::string summary;
  std::vector<Option> options;    ///< besides those of Invocation
  std::string examples;           ///< indented lines for the end of --help
  bool takes_settings = true;     ///< --conf, --policy and --set
  std::vector<Syntax> actions{};  ///< if there are any, one must follow the name
};

/// The options that every subcommand takes.
struct Invocation {
  std::string action;  ///< of a command that has actions
  bool json = false;
  bool noheader = false;
  bool parsable = false;
  std::string conf;
  std::vector<std::string> overrides;

  /// Whether the output is for people, so that sentences may stand beside the table.
  [[nodiscard]] bool prose() const { return !json && !noheader && !parsable; }

  /// Says why on standard error, and with --json in `errors[]` too. Returns `status`.
  [[nodiscard]] Status fail(const std::string& message, Status status = Status::kBadInput) const;
  [[nodiscard]] Status fail(const std::vector<Finding>& errors,
                            Status status = Status::kBadInput) const;
};

class Command {
 public:
  virtual ~Command() = default;
  /// Its options point into this object.
  virtual Syntax syntax() = 0;
  virtual Status run(const Invocation& call) = 0;
};

// One file each; main.cpp lists them.
std::unique_ptr<Command> make_check();
std::unique_ptr<Command> make_status();
std::unique_ptr<Command> make_verify();
std::unique_ptr<Command> make_explain();
std::unique_ptr<Command> make_quote();
std::unique_ptr<Command> make_shares();
std::unique_ptr<Command> make_balance();
std::unique_ptr<Command> make_whatif();
std::unique_ptr<Command> make_forecast();
std::unique_ptr<Command> make_usage();
std::unique_ptr<Command> make_collect();
std::unique_ptr<Command> make_report();
std::unique_ptr<Command> make_simulate();
std::unique_ptr<Command> make_tune();

}  // namespace priority::cli

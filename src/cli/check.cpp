// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/command.h"
#include "cli/json_writer.h"
#include "cli/output.h"

namespace priority {
namespace {

class Check : public Command {
 public:
  Syntax syntax() override {
    return {"check", "Say whether a policy is valid", {}, "  spolicy check --conf new.conf"};
  }

  Status run(const Invocation& call) override {
    SlurmConf conf = read_slurm_conf(call.conf, call.overrides);
    if (!compile_policy(conf)) return call.fail(conf.errors);
    for (const Finding& warning : conf.warnings) print_line(warning.text());
    return Status::kFine;
  }
};

}  // namespace

std::unique_ptr<Command> make_check() { return std::make_unique<Check>(); }

}  // namespace priority

// SPDX-License-Identifier: GPL-2.0-or-later
// The command line of spolicy. Only this file knows CLI11.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <iterator>
#include <new>

#include "cli/command.h"
#include "cli/output/text.h"
#include "io/conf/conf_policy.h"
#include "live/slurm_parser.h"
#include "priority/text.h"

namespace priority::cli {
namespace {

std::vector<std::unique_ptr<Command>> all_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  commands.push_back(make_check());
  commands.push_back(make_status());
  commands.push_back(make_verify());
  commands.push_back(make_explain());
  commands.push_back(make_quote());
  commands.push_back(make_shares());
  commands.push_back(make_balance());
  commands.push_back(make_whatif());
  commands.push_back(make_forecast());
  commands.push_back(make_usage());
  commands.push_back(make_collect());
  commands.push_back(make_report());
  commands.push_back(make_simulate());
  commands.push_back(make_tune());
  return commands;
}

std::vector<Option> settings_options(Invocation& call, std::string& policy) {
  return {
      {"--conf", "FILE", "A slurm.conf, a fragment of one, or saved 'scontrol show config'",
       &call.conf},
      {"--policy", "FILE", "A policy file, in place of the one that is named", &policy},
      {"--set", "KEY=VALUE", "Change one setting, or policy.KEY, on top; may be repeated",
       &call.overrides},
  };
}

std::vector<Option> format_options(Invocation& call) {
  return {
      {"--json", "", "Print JSON", &call.json},
      {"-n,--noheader", "", "Print only the rows of the table", &call.noheader},
      {"-P,--parsable2", "", "Print only the table, with | between cells", &call.parsable},
  };
}

void declare(const Option& option, CLI::App& app) {
  const auto add = [&]<class T>(T* target) {
    if constexpr (std::is_same_v<T, bool>) {
      app.add_flag(option.name, *target, option.help);
    } else {
      CLI::Option* added = app.add_option(option.name, *target, option.help);
      added->type_name(option.value)->required(option.required);
      // An unset shell variable must not widen a command to everyone, or to all time.
      if (option.value == "NAME" || option.value == "DATE" || option.value == "FILE") {
        added->check([](const std::string& value) { return value.empty() ? "it is empty" : ""; });
      }
      if constexpr (std::is_same_v<T, std::int64_t>) {
        // CLI11 would read 016 as octal.
        added->transform([](const std::string& text) {
          return text.substr(std::min(text.find_first_not_of('0'), text.size() - 1));
        });
      }
      if (option.help.empty()) added->group("");
      if (option.name.starts_with('-')) added->allow_extra_args(false);
      if (const auto words = split(option.value, '|'); words.size() > 1) {
        const std::vector<std::string> choices(words.begin(), words.end());
        added->transform(CLI::IsMember(choices, CLI::ignore_case).description(""));
      }
    }
  };
  std::visit(add, option.target);
}

CLI::App* declare(const Syntax& syntax, CLI::App& parent, Invocation& call, std::string& policy) {
  CLI::App* parser = parent.add_subcommand(syntax.name, syntax.summary);
  parser->footer("Examples:\n" + syntax.examples);
  parser->require_subcommand(syntax.actions.empty() ? 0 : 1);
  for (const Syntax& action : syntax.actions) {
    declare(action, *parser, call, policy)->callback([&call, name = action.name] {
      call.action = name;
    });
  }
  for (const Option& option : syntax.options) declare(option, *parser);
  for (const Option& option : settings_options(call, policy)) {
    // simulate has a --conf of its own, which may be repeated.
    if (syntax.takes_settings && parser->get_option_no_throw(option.name) == nullptr)
      declare(option, *parser);
  }
  for (Option& option : format_options(call)) {
    // quote's -n is sbatch's.
    if (option.name.starts_with("-n,") && parser->get_option_no_throw("-n") != nullptr) {
      option.name.erase(0, 3);
    }
    declare(option, *parser);
  }
  parser->get_option("--json")->excludes("--parsable2");
  return parser;
}

// CLI11 would only say that a subcommand is required, or list the words that it did not expect.
std::string explain_mistake(CLI::App& app, const CLI::ParseError& error, const std::string& path) {
  if (const auto chosen = app.get_subcommands(); !chosen.empty()) {
    return explain_mistake(*chosen[0], error, path + " " + chosen[0]->get_name());
  }
  const std::vector<std::string> words = app.remaining();
  std::vector<std::string> known;
  for (const CLI::App* each : app.get_subcommands({})) known.push_back(each->get_name());
  if (!known.empty()) {
    const std::string hint = words.empty() ? "" : suggestion(words[0], known);
    return (words.empty() ? "no command given" : quote(words[0]) + " is not a command") +
           (hint.empty() ? "; choose from " + join(known) + ", or try --help" : hint);
  }
  for (const CLI::Option* option : app.get_options()) known.push_back(option->get_name());
  for (const std::string& word : words) {
    const std::string hint = suggestion(word.substr(0, word.find('=')), known);
    if (word.starts_with("--") && !hint.empty()) return "unknown option " + quote(word) + hint;
    if (app.get_option_no_throw("--conf") == nullptr) continue;
    if (word.ends_with(".conf") && !word.starts_with('-')) return "write --conf " + quote(word);
    if (word.ends_with(".policy") && !word.starts_with('-')) return "write --policy " + quote(word);
  }
  return error.what() + ("; see " + path + " --help");
}

Status dispatch(int argc, char** argv) {
  CLI::App app("Check a priority policy, explain a job's place, and try a change.", "spolicy");
  app.set_version_flag("-V,--version", "spolicy " PRIORITY_VERSION);
  app.require_subcommand(1);
  app.footer(
      "Examples:\n"
      "  spolicy check --conf new.conf\n"
      "  spolicy explain 1234 1240\n"
      "  spolicy whatif --set PriorityWeightAge=5000\n\n"
      "'spolicy COMMAND --help' has each command's options; spolicy(1) has the rest.");
  Invocation call;
  std::string policy;
  auto commands = all_commands();
  std::vector<const CLI::App*> parsers;
  parsers.reserve(commands.size());
  for (const auto& command : commands) {
    parsers.push_back(declare(command->syntax(), app, call, policy));
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return Status::kFine;
  } catch (const CLI::ParseError& error) {
    call.json = std::find(argv, argv + argc, std::string_view("--json")) != argv + argc;
    return call.fail(explain_mistake(app, error, "spolicy"), Status::kBadCall);
  }
  if (!policy.empty()) {
    call.overrides.insert(call.overrides.begin(), std::string(kPolicyOverride) + "=" + policy);
  }
  // So that every command reads the file that Slurm's own commands read.
  if (const auto own = slurms_own_conf()) setenv("SLURM_CONF", own->c_str(), 0);
  const auto chosen = std::find(parsers.begin(), parsers.end(), app.get_subcommands()[0]);
  try {
    return commands[std::distance(parsers.begin(), chosen)]->run(call);
  } catch (const std::bad_alloc&) {
    commands.clear();  // which leaves room for the message
    return call.fail(
        "out of memory; give spolicy more (see 'ulimit -v', and any limit of your job or login "
        "session), or give it smaller files, such as a trace of a shorter period");
  }
}

}  // namespace
}  // namespace priority::cli

int main(int argc, char** argv) {
  try {
    const priority::cli::Status status = priority::cli::dispatch(argc, argv);
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return static_cast<int>(status);
    priority::cli::print_notice("error", "the output could not be written");
  } catch (const std::exception& error) {
    priority::cli::print_notice("error", error.what());
  }
  return static_cast<int>(priority::cli::Status::kBadInput);
}

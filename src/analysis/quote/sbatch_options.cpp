// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/quote/sbatch_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>

#include "io/conf/slurm_conf.h"
#include "priority/text.h"

namespace priority::inline analysis {
namespace {

constexpr auto kCountedOptions = std::to_array<CountedOption>({
    {"account", 'A', "NAME", "The account that pays", "SBATCH_ACCOUNT"},
    {"partition", 'p', "NAMES", "The partition, or several", "SBATCH_PARTITION"},
    {"qos", 'q', "NAME", "The QOS", "SBATCH_QOS"},
    {"time", 't', "TIME", "The time limit, such as 4:00:00 or 2-0", "SBATCH_TIMELIMIT"},
    {"time-min", 0, "TIME", "The least that it may be cut to"},
    {"nodes", 'N', "N[-M]", "Nodes"},
    {"exclusive", 0, "", "Whole nodes", "SBATCH_EXCLUSIVE", false},
    {"ntasks", 'n', "N", "Tasks"},
    {"ntasks-per-node", 0, "N", "Tasks on each node"},
    {"cpus-per-task", 'c', "N", "CPUs for each task"},
    {"cpus-per-gpu", 0, "N", "CPUs for each GPU", "SBATCH_CPUS_PER_GPU"},
    {"gpus", 'G', "[TYPE:]N", "GPUs in all", "SBATCH_GPUS"},
    {"gpus-per-node", 0, "[TYPE:]N", "GPUs on each node", "SBATCH_GPUS_PER_NODE"},
    {"gpus-per-task", 0, "[TYPE:]N", "GPUs for each task", "SBATCH_GPUS_PER_TASK"},
    {"gres", 0, "LIST", "GRES on each node, such as gpu:2", "SBATCH_GRES"},
    {"mem", 0, "SIZE", "Memory on each node, such as 16G", "SBATCH_MEM_PER_NODE"},
    {"mem-per-cpu", 0, "SIZE", "Memory for each CPU", "SBATCH_MEM_PER_CPU"},
    {"mem-per-gpu", 0, "SIZE", "Memory for each GPU", "SBATCH_MEM_PER_GPU"},
    {"array", 'a', "TASKS", "The tasks of an array, such as 1-100", "SBATCH_ARRAY_INX"},
    {"constraint", 'C', "LIST", "Features that its nodes must have", "SBATCH_CONSTRAINT"},
    {"nodelist", 'w', "NODES", "Nodes that it must have"},
    {"exclude", 'x', "NODES", "Nodes that it must not have"},
    {"reservation", 0, "NAME", "The reservation to run in", "SBATCH_RESERVATION"},
    {"nice", 0, "N", "Points to give up", nullptr, false},
    {"wckey", 0, "NAME", "The WCKey", "SBATCH_WCKEY"},
});

// These change nothing that a job is given or charged, nor when it starts.
constexpr std::string_view kHarmlessOptions =
    "-D -J -Q -W -e -i -k -o -v --acctg-freq --chdir --comment --container --cpu-freq --error "
    "--export --export-file --get-user-env --gpu-bind --gpu-freq --ignore-pbs --input --job-name "
    "--kill-on-invalid-dep --mail-type --mail-user --mem-bind --no-kill --no-requeue --open-mode "
    "--output --parsable --profile --propagate --quiet --requeue --signal --verbose --wait "
    "--wait-all-nodes";

// Splits at spaces outside quotes, up to a comment.
Result<std::vector<std::string>> words_of_directive(std::string_view line) {
  std::vector<std::string> words;
  bool in_word = false;
  char closing = 0;
  for (std::size_t at = 0; at < line.size() && (closing != 0 || line[at] != '#'); ++at) {
    const char c = line[at];
    if (closing == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (c == '\\' && at + 1 < line.size()) {
      words.back() += line[++at];
    } else if (closing == 0 ? c == '"' || c == '\'' : c == closing) {
      closing = closing == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  if (closing != 0) return failure("a quote is not closed");
  return words;
}

// sbatch takes any beginning of a long name that only one option has.
const CountedOption* counted_option(std::string_view word) {
  std::vector<const CountedOption*> begun;
  for (const CountedOption& each : kCountedOptions) {
    if (!word.starts_with("--")) {
      if (each.letter != 0 && word[1] == each.letter) return &each;
    } else if (each.name == word.substr(2)) {
      return &each;
    } else if (each.name.starts_with(word.substr(2))) {
      begun.push_back(&each);
    }
  }
  return begun.size() == 1 ? begun[0] : nullptr;
}

}  // namespace

std::span<const CountedOption> counted_options() { return kCountedOptions; }

void SbatchOptions::set(const std::string& name, std::string value) {
  if (name.starts_with("mem")) {
    memory_options_.insert("--" + name);
    std::erase_if(values_, [](const auto& each) { return each.first.starts_with("mem"); });
  }
  values_[name] = std::move(value);
}

std::optional<std::string> SbatchOptions::get(const std::string& name) const {
  const auto found = values_.find(name);
  return found != values_.end() ? std::optional(found->second) : std::nullopt;
}

void SbatchOptions::add_uncounted(std::string option) {
  if (std::ranges::count(uncounted_, option) == 0) uncounted_.push_back(std::move(option));
}

Result<void> SbatchOptions::read_words(const std::vector<std::string>& words) {
  bool may_be_value = false;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    if (word.size() < 2 || word[0] != '-') {
      if (std::exchange(may_be_value, false)) continue;
      if (is_listed("hetjob packjob", lower(word))) {
        return failure("this is a heterogeneous job; ask for a quote of each component by itself");
      }
      return failure(quote(word) + " is not an option");
    }
    const bool is_long = word[1] == '-';
    std::string name = word.substr(0, is_long ? word.find('=') : 2);
    const bool has_value = name.size() < word.size();
    if (name == "--tasks-per-node") name = "--ntasks-per-node";
    const CountedOption* option = counted_option(name);
    may_be_value = option == nullptr && !has_value;
    if (option == nullptr) {
      if (!is_listed(kHarmlessOptions, name)) add_uncounted(name);
    } else if (has_value) {
      set(std::string(option->name), word.substr(is_long ? word.find('=') + 1 : 2));
    } else if (option->needs_value && at + 1 == words.size()) {
      return failure(quote(name) + " needs a value");
    } else {
      set(std::string(option->name), option->needs_value ? words[++at] : "");
    }
  }
  return {};
}

Result<void> SbatchOptions::read_script(std::string_view text) {
  if (!text.starts_with("#!")) return failure("line 1: a batch script must begin with #!");
  constexpr std::string_view kDirective = "#SBATCH";
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (!trim(line).empty() && !trim(line).starts_with('#')) break;
    for (const char* foreign : {"#PBS", "#BSUB"}) {
      if (line.starts_with(foreign)) add_uncounted(foreign);
    }
    if (!line.starts_with(kDirective)) continue;
    const auto read =
        words_of_directive(line.substr(kDirective.size())).and_then([&](const auto& words) {
          return read_words(words);
        });
    if (!read) return failure(fmt::format("line {}: {}", number, read.error()));
  }
  return {};
}

void SbatchOptions::read_environment() {
  const auto typed = memory_options_;
  for (const CountedOption& each : kCountedOptions) {
    const char* value = each.variable != nullptr ? std::getenv(each.variable) : nullptr;
    if (value != nullptr) set(std::string(each.name), value);
  }
  for (const char* variable :
       {"SBATCH_CLUSTERS", "SBATCH_CORE_SPEC", "SBATCH_GPUS_PER_SOCKET", "SBATCH_HINT",
        "SLURM_HINT", "SBATCH_OVERCOMMIT", "SBATCH_SPREAD_JOB", "SBATCH_THREADS_PER_CORE"}) {
    if (std::getenv(variable) != nullptr) add_uncounted(variable);
  }
  memory_options_ = typed;
}

}  // namespace priority::inline analysis

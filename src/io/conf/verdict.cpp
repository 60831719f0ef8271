// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/conf/verdict.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "io/conf/keys.h"
#include "io/conf/rules.h"
#include "io/conf/values.h"
#include "priority/text.h"

namespace priority::inline io {
namespace {

using Answer = SlurmOpinion::Answer;

bool has_any_of(std::string_view text, std::initializer_list<std::string_view> phrases) {
  return std::any_of(phrases.begin(), phrases.end(), [&](std::string_view phrase) {
    return text.find(phrase) != std::string_view::npos;
  });
}

class Judge {
 public:
  Judge(SlurmConf& conf, const std::optional<SlurmOpinion>& slurm) : conf_(conf) {
    if (slurm) slurm_ = *slurm;
    if (slurm) release_ = slurm->release;
  }

  ConfVerdict run() && {
    set_aside_unfair_refusal();
    verdict_.by_slurm = slurm_.answer != Answer::kNone;
    if (slurm_.answer == Answer::kTaken) yield_to_slurm();
    const std::vector<Finding> broken = broken_rules(conf_, release_);
    if (slurm_.answer != Answer::kTaken) {
      for (const ConfLine& line : conf_.text->lines) check_keys(line);
    }
    for (const Finding& finding : broken) refuse(finding);
    check_needs();
    add_slurms_messages();
    list_what_is_not_judged();
    return std::move(verdict_);
  }

 private:
  [[nodiscard]] bool refused(const Origin& origin) const {
    return std::any_of(conf_.errors.begin(), conf_.errors.end(), [&](const Finding& error) {
      return origin.line > 0 && error.origin.line == origin.line &&
             error.origin.file == origin.file;
    });
  }

  // One error for a line is enough.
  void refuse(Finding finding) {
    if (conf_.errors.size() >= kMostFindings || refused(finding.origin)) return;
    conf_.errors.push_back(std::move(finding));
  }

  // Slurm may be missing its own plugins, or the other half of a pair that a fragment starts.
  void set_aside_unfair_refusal() {
    if (slurm_.answer != Answer::kRefused || slurm_.messages.empty()) return;
    const auto is_syntax = [](const std::string& said) {
      return has_any_of(said, {"Pars", "value ("});
    };
    if (std::any_of(slurm_.messages.begin(), slurm_.messages.end(), is_syntax)) return;
    const std::string last = slurm_.messages.back();
    if ((has_any_of(last, {"PluginDir"}) && conf_.value("PluginDir").empty()) ||
        (!conf_.whole && has_any_of(last, {"compatible", "require", " and no ", "either"}))) {
      slurm_.answer = Answer::kNone;
      slurm_.messages = {"it stopped at " + quote(last)};
    }
  }

  void yield_to_slurm() {
    std::erase_if(conf_.warnings, [](const Finding& each) { return each.stage == Stage::kParser; });
    for (Finding& error : std::exchange(conf_.errors, {})) {
      if (error.stage != Stage::kParser) {
        conf_.errors.push_back(std::move(error));
        continue;
      }
      error.message =
          "Slurm " + slurm_.release.text() + " takes this line, but spolicy cannot read it";
      conf_.warnings.push_back(std::move(error));
    }
  }

  void check_keys(const ConfLine& line) {
    if (conf_.errors.size() >= kMostFindings) return;
    check_pair(line.pairs[0], KeySet::of_settings(), line.origin);
    const KeySet* keys = KeySet::of_record(line.pairs[0].key);
    for (std::size_t i = 1; keys != nullptr && i < line.pairs.size(); ++i) {
      // Reading has warned of an unknown key here, and for a fragment that is all.
      if (keys->find(line.pairs[i].key) == nullptr && (!conf_.whole || refused(line.origin)))
        return;
      check_pair(line.pairs[i], *keys, line.origin);
    }
  }

  void check_pair(const ConfPair& pair, const KeySet& keys, const Origin& origin) {
    const ConfKey* key = keys.find(pair.key);
    if (key == nullptr) {
      std::erase_if(conf_.warnings, [&](const Finding& each) {
        return each.stage == Stage::kParser && each.origin.line == origin.line;
      });
      return refuse({origin, "",
                     fmt::format("no Slurm from {} to {} has the key {}{}", kOldestRelease.text(),
                                 kNewestRelease.text(), quote(pair.key), keys.hint(pair.key))});
    }
    if (const auto typed = check_value(pair.value, key->type); !typed && !pair.value.empty()) {
      return refuse({origin, key->name, typed.error()});
    }
    if (key->first > kOldestRelease && conf_.needs.size() < kMostFindings) {
      conf_.needs.push_back({origin, key->name, key->first});
    }
    if (release_ && *release_ > key->last && key->last < kNewestRelease) {
      refuse({origin, key->name,
              fmt::format("Slurm dropped it after {}, and this is Slurm {}", key->last.text(),
                          release_->text())});
    }
  }

  void check_needs() {
    const ReleaseNeed* newest = nullptr;
    for (const ReleaseNeed& need : conf_.needs) {
      if (newest == nullptr || need.first > newest->first) newest = &need;
      if (!release_ || *release_ >= need.first) continue;
      refuse({need.origin, "",
              fmt::format("{} needs Slurm {} or newer, and this is Slurm {}", need.what,
                          need.first.text(), release_->text())});
    }
    if (!release_ && newest != nullptr) {
      verdict_.notes.push_back(Finding{
          newest->origin, "", newest->what + " needs Slurm " + newest->first.text() + " or newer"}
                                   .text());
    }
    if (const auto untracked = tres_without_database(conf_)) {
      // Offline, a site's file is often tried without its database.
      release_ ? refuse(*untracked) : verdict_.notes.push_back(untracked->text());
    }
  }

  // Ours say more, so Slurm's words stand only where we have none.
  void add_slurms_messages() {
    const std::string source = "Slurm " + slurm_.release.text();
    const Origin file{conf_.text->path == "-" ? "" : conf_.text->path, 0};
    if (slurm_.answer == Answer::kRefused && conf_.errors.empty()) {
      conf_.errors.push_back(
          {file, "", fmt::format("{} refuses it: {}", source, fmt::join(slurm_.messages, "; "))});
    }
    if (slurm_.answer != Answer::kTaken) return;
    const auto warned_of = [&](std::string_view setting) {
      return std::any_of(conf_.warnings.begin(), conf_.warnings.end(),
                         [&](const Finding& each) { return each.setting == setting; });
    };
    const bool of_nodes = warned_of("NodeName");
    for (const std::string& said : slurm_.messages) {
      // spolicy has advice of its own on weights that overflow.
      if ((of_nodes && said.starts_with("NodeNames=")) || said.starts_with("PriorityWeight"))
        continue;
      conf_.warnings.push_back(
          {file, "", fmt::format("{} starts, but complains: {}", source, said)});
    }
  }

  void list_what_is_not_judged() {
    auto& parts = verdict_.not_judged;
    for (const Finding& finding : conf_.unread) parts.push_back(finding.text());
    const auto& ours = setting_keys();
    const bool only_ours =
        std::all_of(conf_.text->lines.begin(), conf_.text->lines.end(), [&](const ConfLine& line) {
          return opens_record(line.pairs[0].key) ||
                 std::any_of(ours.begin(), ours.end(), [&](const std::string& key) {
                   return equals_ignoring_case(key, line.pairs[0].key);
                 });
        });
    if (!conf_.errors.empty()) return;
    if (!conf_.whole && conf_.about("ClusterName", "").origin.line > 0) {
      parts.emplace_back(
          "whether it is complete: with no SlurmctldHost, it is taken for a fragment");
    }
    if (only_ours && !conf_.whole) return;
    if (!verdict_.by_slurm) {
      parts.push_back(
          "the words in settings other than those of priority, nodes and partitions, since Slurm's "
          "own parser " +
          (slurm_.messages.empty() ? "was not asked" : "gave no answer: " + slurm_.messages[0]));
    }
    parts.emplace_back(
        "whether the plugins, files, hosts and QOS that it names exist, and what each plugin makes "
        "of "
        "its own parameters");
  }

  SlurmConf& conf_;
  SlurmOpinion slurm_;
  std::optional<SlurmRelease> release_;
  ConfVerdict verdict_;
};

}  // namespace

ConfVerdict judge_conf(SlurmConf& conf, const std::optional<SlurmOpinion>& slurm) {
  if (!conf.text || conf.text->from_scontrol || conf.text->path.empty()) return {};
  return Judge(conf, slurm).run();
}

}  // namespace priority::inline io

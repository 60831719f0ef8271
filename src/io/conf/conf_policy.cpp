// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/conf/conf_policy.h"

#include <optional>

#include "io/policy_text.h"
#include "priority/policy_file.h"
#include "priority/text.h"

namespace priority::inline io {
namespace {

std::string key_of_override(std::string_view text) {
  return lower(trim(text.substr(0, text.find('='))));
}

Result<std::string> read_decoded(const std::string& path, const IncludeReader& read) {
  return read(path).and_then(
      [&](const std::string& bytes) { return decode_policy_text(bytes, path); });
}

void look_for_policy_file(Settings& settings, const PolicyLookup& lookup,
                          const IncludeReader& read) {
  const std::string name = policy_file_named(settings.parameters);
  const bool same_name = name == policy_file_named(lookup.earlier.parameters);
  settings.policy_text = same_name ? lookup.earlier.policy_text : std::nullopt;
  settings.policy_fault = same_name ? lookup.earlier.policy_fault : "";
  const bool looked_for = settings.policy_text || !settings.policy_fault.empty();
  if (name.empty() || (looked_for && !lookup.named_anew)) return;
  std::optional<Result<std::string>> found;
  for (const std::string& folder : lookup.folders) {
    if (found && *found) break;
    auto text = read_decoded(policy_path(name, folder), read);
    if (text || !found) found = std::move(text);
  }
  if (!found) found = read_decoded(name, read);
  if (*found || !settings.policy_text) set_policy_text(settings, *found);
}

}  // namespace

bool is_policy_override(std::string_view text) {
  const std::string key = key_of_override(text);
  return text.find('=') != std::string_view::npos &&
         key.substr(0, key.find('.')) == kPolicyOverride;
}

void attach_policy_file(SlurmConf& conf, const PolicyLookup& lookup,
                        std::span<const std::string> overrides, const IncludeReader& read) {
  Settings& settings = conf.settings;
  look_for_policy_file(settings, lookup, read);
  for (const std::string& text : overrides) {
    if (!is_policy_override(text)) continue;
    const std::string key = key_of_override(text);
    const std::string value(trim(std::string_view(text).substr(text.find('=') + 1)));
    if (key == kPolicyOverride) {
      settings.parameters = with_policy_file(settings.parameters, value);
      set_policy_text(settings, read_decoded(value, read));
      continue;
    }
    if (policy_file_named(settings.parameters).empty()) {
      settings.parameters = with_policy_file(settings.parameters, "--set");
      set_policy_text(settings, "");
    }
    const auto changed =
        settings.policy_text
            ? with_policy_key(*settings.policy_text, key.substr(kPolicyOverride.size() + 1), value)
            : failure("the policy file is needed: " + settings.policy_fault);
    if (changed) {
      settings.policy_text = *changed;
    } else {
      conf.errors.push_back({{"--set", 0}, key, changed.error()});
    }
  }
}

}  // namespace priority::inline io

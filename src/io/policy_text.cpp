// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/policy_text.h"

#include "io/encoding.h"
#include "io/file.h"
#include "priority/policy_file.h"
#include "priority/text.h"

namespace priority::inline io {

std::string policy_path(const std::string& given, const std::string& conf_folder) {
  return given.empty() || given.starts_with('/') ? given : conf_folder + given;
}

std::string policy_file_path(const Settings& settings, const std::string& conf_folder) {
  return policy_path(policy_file_named(settings.parameters), conf_folder);
}

Result<std::string> read_policy_text(const std::string& path) {
  return read_file(path, kMaxPolicyBytes).and_then([&](const std::string& bytes) {
    return decode_policy_text(bytes, path);
  });
}

Result<std::string> decode_policy_text(std::string_view bytes, const std::string& path) {
  if (bytes.size() > kMaxPolicyBytes) {
    return failure(printable(path) + ": is " + over_limit(kMaxPolicyBytes));
  }
  std::string storage;
  const auto text = decode_text(bytes, storage);
  if (!text) return failure(printable(path) + ": " + text.error());
  return std::string(*text);
}

void set_policy_text(Settings& settings, const Result<std::string>& text) {
  settings.policy_text = text ? std::optional(*text) : std::nullopt;
  settings.policy_fault = text ? "" : text.error();
}

}  // namespace priority::inline io

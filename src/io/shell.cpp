// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/shell.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cstdio>
#include <memory>

#include "priority/text.h"

namespace priority::inline io {
namespace {

std::string read_to_end(std::FILE* file) {
  std::string text;
  std::array<char, 65536> buffer{};
  while (const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), file)) {
    text.append(buffer.data(), count);
  }
  return text;
}

}  // namespace

std::string shell_word(std::string_view text) {
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? "'\\''" : std::string_view(&c, 1);
  return word + "'";
}

Result<std::string> run_shell(const std::string& command, Errors errors) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> messages(
      errors == Errors::kApart ? std::tmpfile() : nullptr);
  if (errors == Errors::kApart && !messages) return failure("no temporary file could be made");
  const std::string target = messages ? fmt::format("/dev/fd/{}", fileno(messages.get())) : "&1";
  std::FILE* pipe = popen(fmt::format("exec 2>{} </dev/null; {}", target, command).c_str(), "re");
  if (pipe == nullptr) return failure("no shell could be started");
  std::string output = read_to_end(pipe);
  if (pclose(pipe) == 0) return output;
  if (messages) output = read_to_end(messages.get()) + output.substr(0, 200);
  return failure(fmt::format("{}", fmt::join(split(output, '\n'), "; ")));
}

}  // namespace priority::inline io

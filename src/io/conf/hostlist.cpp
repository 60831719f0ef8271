// SPDX-License-Identifier: GPL-2.0-or-later
#include <algorithm>
#include <charconv>

#include "io/conf/syntax.h"
#include "priority/text.h"

namespace priority::inline io {
namespace {

constexpr std::size_t kLongestHostPattern = 255;

tl::unexpected<std::string> too_many_hosts() {
  return failure("makes too many nodes: the limit is " + std::to_string(kMaxNodes) + " in all");
}

// The numbers in `01-16,20`, as wide as they are written.
Result<std::vector<std::string>> expand_ranges(std::string_view ranges, std::size_t limit) {
  const auto read = [](std::string_view digits, std::uint32_t& value) {
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    return error == std::errc{} && end == digits.data() + digits.size() && digits.size() <= 10;
  };
  std::vector<std::string> numbers;
  for (const std::string_view range : split(ranges, ',')) {
    const std::string_view from = range.substr(0, range.find('-'));
    std::uint32_t first = 0;
    std::uint32_t last = 0;
    if (!read(from, first) || !read(from == range ? from : range.substr(from.size() + 1), last) ||
        last < first) {
      return failure("has the bad range " + quote(range));
    }
    if (numbers.size() + (last - first) >= limit) return too_many_hosts();
    for (std::uint64_t number = first; number <= last; ++number) {
      const std::string digits = std::to_string(number);
      numbers.push_back(std::string(from.size() - std::min(from.size(), digits.size()), '0') +
                        digits);
    }
  }
  if (numbers.empty()) return failure("has empty brackets");
  return numbers;
}

// Takes one comma-separated pattern from the front of `list`.
Result<std::vector<std::string>> take_hosts(std::string_view& list, std::size_t limit) {
  std::vector<std::string> names{""};
  while (!list.empty() && list[0] != ',') {
    const std::string_view fixed = list.substr(0, list.find_first_of("[,"));
    list.remove_prefix(fixed.size());
    if (names[0].size() + fixed.size() > kLongestHostPattern)
      return failure("has a name of over " + std::to_string(kLongestHostPattern) + " characters");
    for (std::string& name : names) name += fixed;
    if (!list.starts_with('[')) break;
    const auto close = list.find(']');
    if (close == std::string_view::npos) return failure("has a [ that is never closed");
    const auto numbers = expand_ranges(list.substr(1, close - 1), limit / names.size());
    if (!numbers) return failure(numbers.error());
    list.remove_prefix(close + 1);
    std::vector<std::string> longer;
    longer.reserve(names.size() * numbers->size());
    for (const std::string& name : names) {
      for (const std::string& number : *numbers) longer.push_back(name + number);
    }
    names.swap(longer);
  }
  return names;
}

}  // namespace

Result<std::vector<std::string>> expand_hostlist(std::string_view list, std::size_t limit) {
  std::vector<std::string> hosts;
  std::string commas(list);
  std::replace_if(
      commas.begin(), commas.end(), [](char c) { return c == ' ' || c == '\t'; }, ',');
  for (std::string_view rest = trim(commas); !rest.empty();) {
    if (rest[0] == ',') {
      rest.remove_prefix(1);
      continue;
    }
    const auto names =
        hosts.size() < limit ? take_hosts(rest, limit - hosts.size()) : too_many_hosts();
    if (!names) return failure(quote(list) + " " + names.error());
    hosts.insert(hosts.end(), names->begin(), names->end());
  }
  return hosts;
}

}  // namespace priority::inline io

// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/page/page.h"

#include "io/output_file.h"

namespace priority::cli {

Result<void> write_page(const std::string& path, std::string_view page, JsonWriter& json) {
  constexpr std::string_view kDataSlot = "\"@DATA@\"";
  // With no `<`, nothing in a name can end the script element that holds the data.
  std::string data;
  for (const char c : json.text()) data += c == '<' ? "\\u003c" : std::string_view(&c, 1);

  const std::size_t slot = page.find(kDataSlot);
  OutputFile file(path);
  file.write(page.substr(0, slot));
  file.write(data);
  file.write(page.substr(slot + kDataSlot.size()));
  return file.commit();
}

}  // namespace priority::cli

// SPDX-License-Identifier: GPL-2.0-or-later
// Any bytes are refused with a printable message that names the file, or give a usable table.
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "io/table/reader.h"
#include "priority/text.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace priority;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const std::vector<std::string> required{"end_date", "budget"};
  const auto table = parse_table(bytes, "t.csv", required);
  if (!table) {
    const std::string& message = table.error();
    if (!message.starts_with("t.csv") || printable(message) != message) std::abort();
    return 0;
  }
  for (std::size_t row = 0; row < table->names().size(); ++row) {
    const std::string& name = table->names()[row];
    if (name.empty() || table->find_row(name) != row) std::abort();
    static_cast<void>(table->value(name, "budget"));
  }
  return 0;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/command.h"

#include "cli/output/json_writer.h"
#include "cli/output/text.h"

namespace priority::cli {

Status Invocation::fail(const std::string& message, Status status) const {
  return fail(std::vector<Finding>{{{}, "", message}}, status);
}

Status Invocation::fail(const std::vector<Finding>& errors, Status status) const {
  for (const Finding& error : errors) print_notice("error", error.text());
  if (json) JsonWriter().object().findings("errors", errors).print();
  return status;
}

}  // namespace priority::cli

// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/publisher.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "control/timed_task.h"
#include "io/state/durable_file.h"
#include "io/state/state_folder.h"
#include "priority/text.h"

namespace priority {

void Publisher::publish(const std::string& folder, const Context& context, bool with_database,
                        Withheld withheld, std::string state) {
  const bool same_tables =
      context.policy == context_.policy && withheld == withheld_ &&
      std::all_of(kTableKinds.begin(), kTableKinds.end(), [&](const TableKind& kind) {
        return context.tables.*kind.slot == context_.tables.*kind.slot;
      });
  if (!same_tables) {
    context_ = {context.policy, nullptr, nullptr, context.tables};
    withheld_ = withheld;
    tables_ = std::make_shared<std::string>(
        encode_published_tables(*context.policy, context.tables, with_database, withheld));
  }
  waiting_ = Edition{folder, tables_, std::move(state)};
  poll();
}

void Publisher::stop_publishing() {
  context_ = {};
  tables_.reset();
  waiting_.reset();
  writing_ = {};
  written_ = {};
  complaint_.clear();
}

bool Publisher::poll() {
  using namespace std::chrono_literals;
  if (writing_.valid()) {
    if (writing_.wait_for(0s) != std::future_status::ready) {
      if (environment_.moment() - began_ > 30s) {
        complaint_.raise(environment_, "publish_dir: " + printable(written_.folder) +
                                           ": its file system does not answer");
      }
      return true;
    }
    if (const Result<void> done = writing_.get(); !done) {
      written_ = {};
      complaint_.raise(environment_, "publish_dir: " + done.error());
    } else if (complaint_.clear()) {
      environment_.log_info("publish_dir: " + printable(written_.folder) + " is in order again");
    }
  }
  if (!waiting_) return false;
  const bool has_tables =
      written_.folder == waiting_->folder && written_.tables == waiting_->tables;
  written_ = {waiting_->folder, waiting_->tables, ""};
  began_ = environment_.moment();
  writing_ = start_detached([edition = *std::exchange(waiting_, std::nullopt), has_tables] {
    const bool there = has_tables && file_size(path_in(edition.folder, kPublishedTablesName));
    return (there ? Result<void>()
                  : publish_file(edition.folder, kPublishedTablesName, *edition.tables))
        .and_then([&] { return publish_file(edition.folder, kPublishedStateName, edition.state); });
  });
  return true;
}

}  // namespace priority

// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/publisher.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "control/timed_task.h"
#include "io/state/durable_file.h"
#include "io/state/public_folder.h"
#include "io/state/state_folder.h"
#include "priority/text.h"

namespace priority::inline control {

void Publisher::publish(const std::string& folder, const Context& context, bool with_database,
                        Withheld withheld, std::string state, Balances balances) {
  if (context.policy != context_.policy || withheld != withheld_ ||
      context.tables != context_.tables) {
    context_ = {context.policy, nullptr, nullptr, context.tables};
    withheld_ = withheld;
    tables_ = std::make_shared<std::string>(
        encode_published_tables(*context.policy, context.tables, with_database, withheld));
  }
  waiting_ = Edition{folder, tables_, std::move(state), std::move(balances)};
  poll();
}

void Publisher::stop_publishing() {
  context_ = {};
  tables_.reset();
  waiting_.reset();
  writing_ = {};
  copies_ = std::make_shared<BalanceCopies>();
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
    // A file for each of thousands of readers takes seconds, and need not be as fresh as that.
    const auto took = environment_.moment() - began_;
    if (written_.balances.readers && took > 2s)
      rested_ = began_ + std::min<Moment::duration>(5 * took, 60s);
    if (const Result<void> done = writing_.get(); !done) {
      written_ = {};
      complaint_.raise(environment_, "publish_dir: " + done.error());
    } else if (complaint_.clear()) {
      environment_.log_info("publish_dir: " + printable(written_.folder) + " is in order again");
    }
  }
  if (!waiting_ || environment_.moment() < rested_) return waiting_.has_value();
  const bool has_tables =
      written_.folder == waiting_->folder && written_.tables == waiting_->tables;
  written_ = {waiting_->folder, waiting_->tables, "", {{}, waiting_->balances.readers}};
  began_ = environment_.moment();
  writing_ = start_detached([edition = *std::exchange(waiting_, std::nullopt), has_tables,
                             copies = copies_] {
    const bool there = has_tables && file_size(path_in(edition.folder, kPublishedTablesName));
    return (there ? Result<void>()
                  : publish_file(edition.folder, kPublishedTablesName, *edition.tables))
        .and_then([&] { return publish_file(edition.folder, kPublishedStateName, edition.state); })
        .and_then([&] {
          return copies->write(edition.folder, edition.balances.ledgers,
                               edition.balances.readers.get());
        });
  });
  return true;
}

}  // namespace priority::inline control

// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/table_file.h"

#include <sys/stat.h>

#include <chrono>
#include <utility>

#include "io/file.h"
#include "io/state/durable_file.h"
#include "io/table/reader.h"
#include "priority/text.h"

namespace priority::inline control {

const std::shared_ptr<const Table>& TableFile::update(const TableSource& source,
                                                      const std::string& state_folder) {
  std::string copy = source.copy_in(state_folder);
  if (source != source_ || copy != copy_) {
    source_ = source;
    copy_ = std::move(copy);
    stamp_ = {};
    digest_ = 0;
    verdict_ = unreadable_ = absent_columns_ = "";
    table_ = source_.path.empty() ? nullptr : source_.last_good(state_folder);
  }
  if (source_.path.empty()) {
    complaint_.clear();
    return table_;
  }

  // Grants are looked at each second, and half a table would stop or free the wrong jobs.
  const bool may_wait = table_ && !source_.ledger.empty();
  const auto seen = task_.run(
      [path = source_.path, known = stamp_, may_wait] { return look(path, known, may_wait); });
  if (!seen) {
    unreadable_ = printable(source_.path) + ": its file system does not answer";
  } else if (seen->path == source_.path) {
    see(*seen);
  }
  if (const std::string& fault = unreadable_.empty() ? verdict_ : unreadable_; !fault.empty()) {
    complaint_.raise(environment_,
                     source_.key + ": " + fault +
                         (table_ ? " (the last good table stays in force)"
                                 : " (there is no earlier table, so its values are missing)"));
  } else if (complaint_.clear()) {
    environment_.log_info(source_.key + ": " + source_.path + " is in order again");
  }
  return table_;
}

TableFile::Look TableFile::look(const std::string& path, const Stamp& known, bool may_wait) {
  using namespace std::chrono_literals;
  struct stat status {};
  const bool there = stat(path.c_str(), &status) == 0;
  const timespec changed = status.st_ctim;
  const Stamp stamp{static_cast<std::int64_t>(status.st_ino), status.st_size, changed.tv_sec,
                    changed.tv_nsec};
  if (there && stamp == known) return {path, stamp, std::nullopt};
  // A second edit within the file system's tick would leave the stamp as it is.
  const auto tick = changed.tv_nsec == 0 ? 3000ms : 50ms;
  const auto age = std::chrono::system_clock::now().time_since_epoch() -
                   std::chrono::seconds(changed.tv_sec) - std::chrono::nanoseconds(changed.tv_nsec);
  if (may_wait && there && std::chrono::abs(age) < 500ms) return {path, known, std::nullopt};
  return {path, std::chrono::abs(age) > tick ? stamp : Stamp{}, read_file(path, kMaxTableBytes)};
}

void TableFile::see(const Look& seen) {
  unreadable_.clear();
  if (!seen.bytes) return;
  const Result<std::string>& bytes = *seen.bytes;
  if (!bytes) {
    unreadable_ = bytes.error();
    stamp_ = {};
    return;
  }
  if (const std::size_t digest = std::hash<std::string>{}(*bytes); digest != digest_) {
    const auto taken = take(*bytes);
    verdict_ = taken ? "" : taken.error();
    digest_ = digest;
  }
  stamp_ = seen.stamp;
}

Result<void> TableFile::take(const std::string& bytes) {
  auto table = source_.parse(bytes, source_.path);
  if (!table) return failure(table.error());
  if (auto kept = source_.check_not_emptied(*table, table_.get()); !kept) return kept;
  if (auto whole = source_.check_not_cut(bytes, copy_); !whole) return whole;

  // A slip in the header must not wipe a column. One that never existed is only reported.
  std::string absent;
  for (const std::string& column : source_.read) {
    if (table->find_column(column)) continue;
    const std::string fault = source_.lacks(*table, column);
    if (table_ && table_->find_column(column)) return failure(fault);
    absent += (absent.empty() ? source_.key + ": " : ". ") + fault;
  }
  if (!absent.empty()) environment_.log_error(absent);
  absent_columns_ = std::move(absent);
  table_ = std::make_shared<Table>(std::move(*table));
  environment_.log_info(source_.key + ": " + source_.path + " is in force, with " +
                        std::to_string(table_->names().size() + table_->grants().size()) + " rows" +
                        (table_->remark().empty() ? "" : "; " + table_->remark()));
  if (const auto saved = replace_file(copy_, bytes); !saved) environment_.log_error(saved.error());
  return {};
}

}  // namespace priority::inline control

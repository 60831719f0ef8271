// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugin/table_file.h"

#include <sys/stat.h>

#include <ctime>
#include <utility>

#include "io/file.h"
#include "io/table/reader.h"
#include "plugin/state_store.h"
#include "priority/text.h"

namespace priority::plugin {

const std::shared_ptr<const Table>& TableFile::update(const Source& source) {
  if (source != source_) {
    source_ = source;
    stamp_ = {};
    digest_ = 0;
    table_.reset();
    if (!source_.path.empty()) restore();
  }
  if (source_.path.empty()) return table_;

  const auto seen =
      errand_.run([path = source_.path, known = stamp_] { return look(path, known); });
  if (!seen) {
    fault_ = printable(source_.path) + ": its file system does not answer";
  } else if (seen->path == source_.path && seen->bytes) {
    const auto done = seen->bytes->and_then([&](const std::string& bytes) { return take(bytes); });
    fault_ = done ? "" : done.error();
    stamp_ = done ? seen->stamp : Stamp{};
  } else if (seen->path == source_.path) {
    fault_.clear();
  }
  if (fault_.empty()) {
    if (complaint_.clear()) log_info(key_ + ": " + source_.path + " is in order again");
  } else {
    complaint_.raise(key_ + ": " + fault_ +
                     (table_ ? " (the last good table stays in force)"
                             : " (there is no earlier table, so its values are missing)"));
  }
  return table_;
}

TableFile::Look TableFile::look(const std::string& path, const Stamp& known) {
  struct stat status {};
  const bool there = stat(path.c_str(), &status) == 0;
  const Stamp stamp{static_cast<std::int64_t>(status.st_ino), status.st_size, status.st_ctim.tv_sec,
                    status.st_ctim.tv_nsec};
  if (there && stamp == known) return {path, stamp, std::nullopt};
  // A second edit within the file system's tick would leave the stamp as it is.
  const bool settled = std::abs(std::time(nullptr) - status.st_ctim.tv_sec) > 2;
  return {path, settled ? stamp : Stamp{}, read_file(path, kMaxTableBytes)};
}

Result<Table> TableFile::parse(std::string_view bytes, const std::string& path) const {
  std::vector<std::string> strict = source_.read;
  strict.insert(strict.end(), source_.optional.begin(), source_.optional.end());
  return parse_table(bytes, path, strict);
}

void TableFile::restore() {
  const auto bytes = read_file(source_.copy, kMaxTableBytes);
  if (!bytes) return;
  if (auto table = parse(*bytes, source_.copy)) table_ = std::make_shared<Table>(std::move(*table));
}

Result<void> TableFile::take(const std::string& bytes) {
  const std::size_t digest = std::hash<std::string>{}(bytes);
  if (digest == digest_) return {};
  auto table = parse(bytes, source_.path);
  if (!table) return failure(table.error());

  // A slip in the header must not wipe a column. One that never existed is only reported.
  for (const std::string& column : source_.read) {
    if (table->find_column(column)) continue;
    const std::string fault =
        source_.path + " has no column " + quote(column) + suggestion(column, table->columns());
    if (table_ && table_->find_column(column)) return failure(fault);
    log_error(key_ + ": " + fault);
  }
  table_ = std::make_shared<Table>(std::move(*table));
  digest_ = digest;
  log_info(key_ + ": " + source_.path + " is in force, with " +
           std::to_string(table_->names().size()) + " rows");
  if (const auto saved = replace_file(source_.copy, bytes); !saved) log_error(saved.error());
  return {};
}

}  // namespace priority::plugin

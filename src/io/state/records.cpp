// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/state/records.h"

#include <limits>
#include <stdexcept>

#include "io/state/checksum.h"

namespace priority::inline io::state {

constexpr std::size_t kLength = sizeof(std::uint32_t);

std::string preamble(std::string_view magic, std::uint32_t version) {
  std::string bytes(magic);
  Writer(bytes).field(version);
  return bytes;
}

RecordWriter::RecordWriter(std::string& bytes, std::uint64_t sequence)
    : bytes_(bytes), sequence_(sequence), start_(reserve_length()) {
  Writer(bytes_).field(sequence);
}

std::size_t RecordWriter::reserve_length() { return bytes_.append(kLength, '\0').size(); }

void RecordWriter::fill_length(std::size_t start) {
  if (bytes_.size() - start > std::numeric_limits<std::uint32_t>::max()) {
    throw std::length_error("the state is over the limit of 4 GiB");
  }
  const auto length = static_cast<std::uint32_t>(bytes_.size() - start);
  std::memcpy(&bytes_[start - kLength], &length, kLength);
}

void RecordWriter::add(const Section& section) {
  Writer out(bytes_);
  fields(out, section.tag, section.name, section.change, section.body);
}

Position RecordWriter::finish() {
  fill_length(start_);
  const std::uint32_t checksum = crc32(bytes_);
  Writer(bytes_).field(checksum);
  return {sequence_, checksum};
}

Record take_record(std::string_view& rest, std::string_view before) {
  Record record;
  std::string_view contents;
  Reader frame(rest);
  fields(frame, contents, record.position.checksum);
  const std::string_view checked = rest.substr(0, kLength + contents.size());
  require(crc32(checked, crc32(before)) == record.position.checksum, "its checksum is wrong");
  Reader in(contents);
  in.field(record.position.sequence);
  while (!in.done()) {
    SectionView& section = record.sections.emplace_back();
    fields(in, section.tag, section.name, section.change, section.body);
  }
  rest.remove_prefix(checked.size() + sizeof(record.position.checksum));
  return record;
}

Record only_record(std::string_view bytes, std::string_view expected_preamble) {
  require(bytes.starts_with(expected_preamble), "it is not of this format");
  bytes.remove_prefix(expected_preamble.size());
  Record record = take_record(bytes, expected_preamble);
  require(bytes.empty(), "it goes on past its end");
  return record;
}

}  // namespace priority::inline io::state

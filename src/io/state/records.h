// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/state/fields.h"

// The frame of the plugin's files: after a preamble, numbered records of tagged sections, each
// record with a checksum. docs/state-file.md gives the layout.
namespace priority::inline io::state {

/// Eight bytes of magic, and the version.
inline constexpr std::size_t kPreamble = 12;
std::string preamble(std::string_view magic, std::uint32_t version);

/// Names one record, and so the state as of that record.
struct Position {
  std::uint64_t sequence = 0;
  std::uint32_t checksum = 0;

  bool operator==(const Position&) const = default;
};

/// `Text` is std::string, or a view of a file's bytes.
template <class Text>
struct SectionOf {
  Text tag;
  Text name;            ///< tells apart sections of one tag; most often empty
  bool change = false;  ///< it adds to the earlier ones of its tag and name, or else replaces them
  Text body;

  bool operator==(const SectionOf&) const = default;
};
using Section = SectionOf<std::string>;
using SectionView = SectionOf<std::string_view>;

/// Writes one record at the end of `bytes`, which hold a preamble or nothing.
class RecordWriter {
 public:
  RecordWriter(std::string& bytes, std::uint64_t sequence);

  /// `layout` writes the body.
  template <class Layout>
  void add(std::string_view tag, std::string_view name, bool change, Layout layout) {
    Writer out(bytes_);
    fields(out, tag, name, change);
    const std::size_t start = reserve_length();
    layout(out);
    fill_length(start);
  }
  void add(const Section& section);

  Position finish();

 private:
  std::size_t reserve_length();
  void fill_length(std::size_t start);

  std::string& bytes_;
  std::uint64_t sequence_;
  std::size_t start_;
};

struct Record {
  Position position;
  std::vector<SectionView> sections;
};

/// Takes the record at the start of `rest` off it. `before` is the preamble for the first record,
/// whose checksum covers it, and otherwise empty. Throws Damage.
Record take_record(std::string_view& rest, std::string_view before);

/// A whole file of one record, with this preamble. Throws Damage.
Record only_record(std::string_view bytes, std::string_view expected_preamble);

}  // namespace priority::inline io::state

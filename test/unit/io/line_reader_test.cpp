// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/line_reader.h"

#include <gmock/gmock.h>

#include "io/gzipped.h"

namespace priority {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// The lines, then any error.
std::vector<std::string> lines_of(const std::string& bytes, LineReader::Limits limits = {}) {
  LineReader lines(bytes_of(bytes));
  lines.limits = limits;
  std::vector<std::string> all;
  while (const auto line = lines.next()) all.emplace_back(*line);
  if (!lines.error().empty()) all.push_back(lines.error());
  return all;
}

TEST(LineReader, CountsLinesWhereverAChunkEnds) {
  for (std::size_t first = 65530; first < 65540; ++first) {
    const std::string text = std::string(first, 'x') + "\r\n\r\nb\r\n";
    LineReader lines(bytes_of(text));
    std::vector<std::size_t> lengths;
    while (const auto line = lines.next()) lengths.push_back(line->size());
    EXPECT_THAT(lengths, ElementsAre(first, 0, 1));
  }
}

TEST(LineReader, DecodesUtf16WhereverAChunkEnds) {
  for (std::size_t first = 32764; first < 32769; ++first) {
    std::string bytes = "\xfe\xff";
    for (std::size_t i = 0; i < first; ++i) bytes += {'\0', 'x'};
    // U+1F600, a line end, half of a pair, and é.
    bytes.append("\xd8\x3d\xde\x00\x00\n\xd8\x3d\x00\xe9", 10);
    EXPECT_THAT(lines_of(bytes), ElementsAre(std::string(first, 'x') + "\U0001F600", "\uFFFDé"));
  }
}

TEST(LineReader, ReadsGzipAsGzipDoes) {
  EXPECT_THAT(lines_of(gzipped("a\n") + gzipped("b\n") + std::string(512, '\0')),
              ElementsAre("a", "b"));
  std::string damaged = gzipped("a\n");
  damaged[damaged.size() - 6] ^= 1;
  EXPECT_THAT(lines_of(damaged).back(), HasSubstr("damaged"));
}

TEST(LineReader, StopsAtItsLimits) {
  EXPECT_THAT(lines_of("a\nb\n", {2, 100}), ElementsAre("a", "b"));
  EXPECT_THAT(lines_of("a\nb\n\n", {2, 100}), ElementsAre("a", "b", HasSubstr("limit of 2 lines")));
  EXPECT_THAT(lines_of(gzipped(std::string(2 << 20, 'x')), {2, 1 << 20}),
              ElementsAre(HasSubstr("limit of 1 MiB")));
}

TEST(LineReader, NamesTheSystemsError) {
  LineReader lines(open_bytes("/").value());
  EXPECT_FALSE(lines.next());
  EXPECT_EQ(lines.error(), "Is a directory");
}

}  // namespace
}  // namespace priority

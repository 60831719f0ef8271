// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/conf/syntax.h"

#include <algorithm>
#include <cctype>
#include <optional>

#include "io/conf/keys.h"
#include "io/encoding.h"
#include "io/file.h"
#include "priority/text.h"

namespace priority::inline io {
namespace {

constexpr std::string_view kBlanks = " \t\r\n\f\v";
constexpr std::size_t kMaxIncludeDepth = 16;
constexpr std::size_t kMaxIncludes = 10000;
constexpr std::size_t kMaxSyntaxErrors = 20;
constexpr std::size_t kMaxPairs = 1000000;

bool is_blank(char c) { return kBlanks.find(c) != std::string_view::npos; }

std::string_view skip_blanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(kBlanks), text.size()));
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

std::optional<ConfPair> take_pair(std::string_view& line) {
  std::string_view rest = skip_blanks(line);
  const auto key_end = std::find_if(rest.begin(), rest.end(), [](unsigned char c) {
    return std::isalnum(c) == 0 && c != '_' && c != '.';
  });
  const std::string_view key(rest.begin(), key_end);
  rest = skip_blanks(rest.substr(key.size()));
  if (rest.find_first_of("-*+/") == 0) rest.remove_prefix(1);
  if (key.empty() || !rest.starts_with('=')) return std::nullopt;
  rest = skip_blanks(rest.substr(1));
  if (rest.empty()) return std::nullopt;
  // Quotes count only round the whole value.
  const auto close = rest[0] == '"' ? rest.find('"', 1) : std::string_view::npos;
  const bool quoted =
      close != std::string_view::npos && (close + 1 == rest.size() || is_blank(rest[close + 1]));
  const std::string_view value =
      quoted ? rest.substr(1, close - 1) : rest.substr(0, rest.find_first_of(kBlanks));
  line = rest.substr(value.size() + (quoted ? 2 : 0));
  return ConfPair{std::string(key), std::string(value)};
}

// A line with its continuations joined, and its comments and escapes removed.
struct LogicalLine {
  std::string text;
  std::size_t lines = 0;
  bool cut_in_word = false;  // a comment began with no space before it
  bool broken_off = false;   // a comment or an empty line stands where it should continue
};

LogicalLine take_logical_line(std::string_view& text) {
  LogicalLine line;
  for (bool more = true; more && !text.empty(); ++line.lines) {
    const std::string_view part = take_line(text);
    more = false;
    line.broken_off = line.lines > 0 && (trim(part).empty() || trim(part).starts_with('#'));
    for (std::size_t at = 0; at < part.size(); ++at) {
      if (part[at] == '#') {
        line.cut_in_word |= at > 0 && !is_blank(part[at - 1]);
        break;
      }
      if (part[at] == '\\') {
        const std::string_view after = part.substr(++at);
        const std::string_view next = skip_blanks(after);
        more = next.empty() || (next[0] == '#' && after[0] != '#');
        if (more) break;
      }
      line.text += part[at];
    }
  }
  return line;
}

std::string why_unreadable(const std::vector<ConfPair>& pairs, std::string_view rest) {
  if (rest.starts_with(kUtf8Mark)) {
    return "Slurm cannot read a byte order mark; save the file as UTF-8 without one";
  }
  const std::string start = "Slurm cannot read " + quote(rest) + ": ";
  if (rest.ends_with('=') && rest.find('=') + 1 == rest.size()) {
    return start + "it has no value; give one or remove the line";
  }
  if (pairs.empty()) return start + "a line is Key=value, Include FILE or a # comment";
  if (pairs.back().value.starts_with('"')) {
    return start + "the double quote is not closed, or the quoted value holds a # or a \"";
  }
  return start +
         "an unquoted space ends the value, and a line has one setting; remove the space, " +
         "or put double quotes round the whole value, as in " + pairs.back().key + "=\"...\"";
}

std::string too_many_pairs() {
  return "there are too many settings: the limit is " + std::to_string(kMaxPairs);
}

// With the line ends and spaces of a terminal, whatever a web page or an editor made of them.
std::string as_printed(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool no_break = text.substr(at, 2) == "\xc2\xa0";
    if (no_break || text.substr(at, 2) == "\r\n") ++at;
    plain += no_break ? ' ' : (text[at] == '\r' ? '\n' : text[at]);
  }
  return plain;
}

bool is_scontrol_output(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = trim(take_line(text));
    if (line.starts_with("Configuration data as of ")) return true;
    if (line.starts_with("Priority") && line.ends_with(" = (null)")) return true;
  }
  return false;
}

void split_scontrol_output(std::string_view text, const std::string& path, ConfText& conf) {
  conf.from_scontrol = true;
  for (std::size_t number = 1; !text.empty(); ++number) {
    if (conf.lines.size() > kMaxPairs)
      return conf.errors.push_back({{path, number}, "", too_many_pairs()});
    const std::string_view line = trim(take_line(text));
    const auto equals = line.find('=');
    if (equals == std::string_view::npos) continue;
    const std::string_view value = trim(line.substr(equals + 1));
    conf.lines.push_back({{path, number},
                          {{std::string(trim(line.substr(0, equals))),
                            std::string(value == "(null)" ? "" : value)}}});
  }
}

class ConfSplitter {
 public:
  ConfSplitter(const std::string& path, const IncludeReader& include, ConfText& conf)
      : folder_(path.substr(0, path.rfind('/') + 1)), include_(include), conf_(conf) {}

  void split(std::string_view text, const std::string& path) {
    if (text.find('\0') != std::string_view::npos) {
      return refuse({path, 0}, "holds NUL bytes; Slurm reads plain text, not UTF-16");
    }
    if (text.find('\n') == std::string_view::npos &&
        trim(text).find('\r') != std::string_view::npos) {
      return refuse({path, 1}, "its lines end in CR alone, so Slurm takes it all for one line");
    }
    open_.push_back(path);
    for (std::size_t number = 1; !text.empty() && !given_up();) {
      const LogicalLine line = take_logical_line(text);
      const Origin origin{path, number};
      number += line.lines;
      const std::string_view words = line.text;
      if (words.size() > 7 && equals_ignoring_case(words.substr(0, 7), "include") &&
          is_blank(words[7])) {
        follow(trim(words.substr(8)), origin);
      } else {
        add(line, origin);
      }
      if (!trim(words).empty()) broken_off_at_ = line.broken_off ? number - 1 : 0;
    }
    open_.pop_back();
  }

 private:
  [[nodiscard]] bool given_up() const {
    return conf_.errors.size() >= kMaxSyntaxErrors || pairs_ > kMaxPairs;
  }
  void refuse(const Origin& origin, std::string message) {
    conf_.errors.push_back({origin, "", std::move(message)});
  }
  void refuse_syntax(const Origin& origin, std::string message, std::string setting = "") {
    conf_.errors.push_back({origin, std::move(setting), std::move(message), Stage::kParser});
  }

  void add(const LogicalLine& line, const Origin& origin) {
    std::string_view rest = line.text;
    std::vector<ConfPair> pairs = take_pairs(rest);
    std::string leftover(trim(rest));
    pairs_ += pairs.size();
    if (pairs_ > kMaxPairs) return refuse(origin, too_many_pairs());
    const bool stands_alone = !pairs.empty() && KeySet::of_settings().find(pairs[0].key) != nullptr;
    if (broken_off_at_ > 0 && !stands_alone && !trim(line.text).empty()) {
      return refuse_syntax(origin,
                           "Slurm cannot read " + quote(trim(line.text)) + ": line " +
                               std::to_string(broken_off_at_) +
                               ", a comment or an empty line, ends the continued line above; "
                               "move or remove it");
    }
    if (pairs.size() > 1 && !opens_record(pairs[0].key)) {
      leftover = pairs[1].key + "=" + pairs[1].value;
      pairs.resize(1);
    }
    if (!leftover.empty()) {
      refuse_syntax(origin, why_unreadable(pairs, leftover), pairs.empty() ? "" : pairs.back().key);
      // What is left of its value would only give a second, misleading error.
      if (!pairs.empty()) pairs.pop_back();
    }
    if (pairs.empty()) return;
    const ConfPair& last = pairs.back();
    if (line.cut_in_word && equals_ignoring_case(last.key, "PriorityParameters")) {
      conf_.warnings.push_back(
          {origin, "PriorityParameters",
           "# starts a comment, so the value ends there; write \\# to keep it"});
    }
    if (equals_ignoring_case(last.key, "ClusterName")) cluster_ = lower(last.value.substr(0, 64));
    conf_.lines.push_back({origin, std::move(pairs)});
  }

  void follow(std::string_view name, const Origin& origin) {
    if (name.empty() || name.find_first_of(kBlanks) != std::string_view::npos ||
        name.find('*') != std::string_view::npos) {
      return refuse(origin, "Include takes one file name, with no spaces or wildcards");
    }
    conf_.has_includes = true;
    std::string path;
    for (auto at = name.find("%c"); at != std::string_view::npos; at = name.find("%c")) {
      if (cluster_.empty()) return refuse(origin, "Include uses %c before ClusterName is set");
      path.append(name.substr(0, at)).append(cluster_);
      name.remove_prefix(at + 2);
    }
    path = locate(path.append(name), origin);
    if (open_.size() > kMaxIncludeDepth || std::count(open_.begin(), open_.end(), path) > 0) {
      return refuse(origin, "Include goes round in a circle at " + quote(path));
    }
    if (++includes_ > kMaxIncludes || included_bytes_ > kMaxConfBytes) {
      return refuse(origin, "the included files are over " + std::to_string(kMaxIncludes) +
                                " in number, or " + over_limit(kMaxConfBytes));
    }
    const auto text = include_(path);
    if (!text) return refuse(origin, "cannot include " + text.error());
    included_bytes_ += text->size();
    split(*text, path);
  }

  // Slurm 22.05 looks beside the file that has the line, and later releases beside slurm.conf.
  std::string locate(const std::string& name, const Origin& origin) {
    if (name.starts_with('/')) return name;
    std::string later = folder_ + name;
    std::string earlier = origin.file.substr(0, origin.file.rfind('/') + 1) + name;
    if (earlier == later || includes_ > kMaxIncludes || !include_(earlier)) return later;
    if (!include_(later)) return earlier;
    conf_.warnings.push_back({origin, "Include",
                              "Slurm 22.05 reads " + quote(earlier) + ", but later releases and " +
                                  "spolicy read " + quote(later) + "; give the whole path"});
    return later;
  }

  std::string folder_;
  const IncludeReader& include_;
  ConfText& conf_;
  std::string cluster_;
  std::vector<std::string> open_;
  std::size_t broken_off_at_ = 0;  // the line that ended the last setting too soon, or 0
  std::size_t pairs_ = 0;
  std::size_t includes_ = 0;
  std::size_t included_bytes_ = 0;
};

}  // namespace

bool opens_record(std::string_view key) { return KeySet::of_record(key) != nullptr; }

std::vector<ConfPair> take_pairs(std::string_view& line) {
  std::vector<ConfPair> pairs;
  while (pairs.size() <= kMaxPairs) {
    auto pair = take_pair(line);
    if (!pair) break;
    pairs.push_back(std::move(*pair));
  }
  return pairs;
}

ConfText split_conf(std::string_view text, const std::string& path, const IncludeReader& include) {
  ConfText conf;
  conf.path = path;
  conf.bytes = text;
  std::string storage;
  // Slurm never reads its own output, so that may be saved in any way.
  const std::string printed = as_printed(decode_text(text, storage).value_or(""));
  if (is_scontrol_output(printed)) {
    split_scontrol_output(printed, path, conf);
  } else {
    ConfSplitter(path, include, conf).split(text, path);
  }
  return conf;
}

}  // namespace priority::inline io

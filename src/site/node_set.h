// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace priority::site {

/// Some of a machine's nodes. Sets that meet in an operation are of one machine.
class NodeSet {
 public:
  NodeSet() = default;
  explicit NodeSet(std::size_t nodes) : words_((nodes + kBits - 1) / kBits) {}

  void set(std::uint32_t node, bool member = true) {
    std::uint64_t& word = words_[node / kBits];
    word = (word & ~bit(node)) | (member ? bit(node) : 0);
  }
  [[nodiscard]] bool has(std::uint32_t node) const {
    return (words_[node / kBits] & bit(node)) != 0;
  }
  void clear() { std::fill(words_.begin(), words_.end(), 0); }

  NodeSet& operator&=(const NodeSet& other) {
    for (std::size_t i = 0; i < words_.size(); ++i) words_[i] &= other.words_[i];
    return *this;
  }
  NodeSet& operator|=(const NodeSet& other) {
    for (std::size_t i = 0; i < words_.size(); ++i) words_[i] |= other.words_[i];
    return *this;
  }
  NodeSet& operator-=(const NodeSet& other) {
    for (std::size_t i = 0; i < words_.size(); ++i) words_[i] &= ~other.words_[i];
    return *this;
  }

  /// Whether at least `count` nodes are in both sets.
  [[nodiscard]] bool shares(const NodeSet& other, std::int64_t count = 1) const {
    for (std::size_t i = 0; i < words_.size() && count > 0; ++i) {
      const std::uint64_t both = words_[i] & other.words_[i];
      if (both != 0) count -= count == 1 ? 1 : std::popcount(both);
    }
    return count <= 0;
  }
  [[nodiscard]] std::uint32_t count_shared(const NodeSet& other) const {
    std::uint32_t count = 0;
    for (std::size_t i = 0; i < words_.size(); ++i) {
      const std::uint64_t both = words_[i] & other.words_[i];
      if (both != 0) count += std::popcount(both);
    }
    return count;
  }
  [[nodiscard]] bool holds(std::int64_t count) const { return shares(*this, count); }

  [[nodiscard]] bool includes(const NodeSet& other) const {
    for (std::size_t i = 0; i < words_.size(); ++i) {
      if ((other.words_[i] & ~words_[i]) != 0) return false;
    }
    return true;
  }

  /// In ascending order.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (std::size_t i = 0; i < words_.size(); ++i) {
      for (std::uint64_t rest = words_[i]; rest != 0; rest &= rest - 1) {
        visit(static_cast<std::uint32_t>(i * kBits) + std::countr_zero(rest));
      }
    }
  }

  /// As for_each(), until `test` says false. Returns whether it never did.
  template <class Test>
  bool all_of(const Test& test) const {
    for (std::size_t i = 0; i < words_.size(); ++i) {
      for (std::uint64_t rest = words_[i]; rest != 0; rest &= rest - 1) {
        if (!test(static_cast<std::uint32_t>(i * kBits) + std::countr_zero(rest))) return false;
      }
    }
    return true;
  }

  bool operator<(const NodeSet& other) const { return words_ < other.words_; }

 private:
  static constexpr std::size_t kBits = 64;
  static std::uint64_t bit(std::uint32_t node) { return std::uint64_t{1} << node % kBits; }

  std::vector<std::uint64_t> words_;
};

}  // namespace priority::site

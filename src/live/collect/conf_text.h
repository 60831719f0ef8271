// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>

namespace priority {

/// The value of a key in the output of `scontrol show config`; empty if it has none.
std::string_view shown_setting(std::string_view config, std::string_view key);

/// A slurm.conf with all that bears on priorities and scheduling, from the output of
/// `scontrol show config`, `scontrol -o show nodes` and `scontrol -o show partitions`. It has what
/// is in force, and so needs no access to the controller's own file or to those that it includes.
std::string conf_from_scontrol(std::string_view config, std::string_view nodes,
                               std::string_view partitions);

}  // namespace priority

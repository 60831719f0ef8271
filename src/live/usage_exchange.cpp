// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/usage_exchange.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <random>
#include <thread>

#include "control/usage/mailbox.h"
#include "io/file.h"
#include "io/state/state_folder.h"
#include "priority/text.h"

namespace priority::inline live {
namespace {

using namespace std::chrono_literals;

// A request that the plugin has not taken by then is void, whatever becomes of this process.
constexpr std::chrono::seconds kGoodFor = 120s;
constexpr const char* kOnlyAdmins = "run this on the controller, as root or SlurmUser";

Result<std::unique_ptr<Descriptor>> lock_requests(const std::string& folder,
                                                  std::chrono::seconds patience) {
  const std::string path = path_in(folder, kRequestName) + ".lock";
  auto file = std::make_unique<Descriptor>(
      ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  struct stat holder {};
  if (file->get() < 0) {
    file = std::make_unique<Descriptor>(
        ::open(path.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  } else if (geteuid() == 0 &&
             (stat(folder.c_str(), &holder) != 0 || fchown(file->get(), holder.st_uid, -1) != 0)) {
    return failure("cannot give " + printable(path) + " to SlurmUser");
  }
  if (file->get() < 0)
    return failure(printable(path) + ": " + std::generic_category().message(errno) + "; " +
                   kOnlyAdmins);
  for (const auto end = std::chrono::steady_clock::now() + patience;
       flock(file->get(), LOCK_EX | LOCK_NB) != 0;) {
    if (std::chrono::steady_clock::now() >= end)
      return failure("another 'spolicy usage' is at work; try again when it has ended");
    std::this_thread::sleep_for(50ms);
  }
  return file;
}

}  // namespace

std::string new_request_id() {
  std::random_device random;
  return fmt::format("{:08x}{:04x}", random(), random() & 0xffffU);
}

Result<UsageState> read_saved_usage(const std::string& folder) {
  StateReading reading = read_state_folder(folder);
  if (reading.state) return std::move(reading.state->usage);
  return failure((reading.faults.empty() ? "the plugin has saved nothing in " + printable(folder)
                                         : reading.faults[0].message) +
                 "; " + kOnlyAdmins);
}

UsageExchange::UsageExchange(const LiveView& view, ControllerRun run,
                             std::unique_ptr<Descriptor> lock)
    : folder_(view.conf.state_save_location),
      run_(std::move(run)),
      lock_(std::move(lock)),
      opened_at_(view.now),
      opened_(std::chrono::steady_clock::now()) {}

Result<UsageExchange> UsageExchange::open(const LiveView& view, std::chrono::seconds patience) {
  const std::string& folder = view.conf.state_save_location;
  if (view.conf.priority_type != "priority/custom") {
    return failure("the controller runs " + printable(view.conf.priority_type) +
                   "; only priority/custom can change usage");
  }
  PluginRecord record = view.plugin;
  if (record.plugin == PluginRecord::Plugin::kOutOfSight)
    return failure(std::string("permission denied: ") + kOnlyAdmins);
  if (auto safe = check_folder_is_private(folder); !safe) return failure(safe.error());
  for (int tries = 0; tries < 200 && record.plugin == PluginRecord::Plugin::kSilent; ++tries) {
    std::this_thread::sleep_for(50ms);  // the controller has only just started
    record = read_plugin_record(folder, view.booted);
  }
  if (!record.status && !record.pulse) {
    return failure(
        "this controller does not run this release of priority/custom; see spolicy status");
  }
  auto lock = lock_requests(folder, patience);
  if (!lock) return failure(lock.error());
  return UsageExchange(view, record.status ? record.status->run : record.pulse->run,
                       std::move(*lock));
}

Time UsageExchange::controller_time() const {
  return opened_at_ + std::chrono::duration_cast<std::chrono::seconds>(
                          std::chrono::steady_clock::now() - opened_)
                          .count();
}

bool UsageExchange::run_is_over() const {
  const auto pulse = read_pulse(folder_);
  const auto status = read_status(folder_);
  return !is_alive(run_).value_or(true) || (pulse && pulse->run == run_ && pulse->stopped) ||
         (status && status->run != run_);
}

bool UsageExchange::is_logged(const std::string& id) const {
  const auto usage = read_saved_usage(folder_);
  return usage && std::ranges::count(usage->log, id, &UsageEntry::id) > 0;
}

Result<SavedState> UsageExchange::fresh_state(UsageRequest::Purpose purpose) {
  UsageRequest request;
  request.purpose = purpose;
  request.entry.id = new_request_id();
  if (auto done = submit(std::move(request)); !done) return failure(done.error());
  return read_current_state(folder_, opened_at_);
}

Result<void> UsageExchange::submit(UsageRequest request) {
  const std::string id = request.entry.id;
  const bool changes = request.purpose == UsageRequest::kChange;
  const std::string answer_path = path_in(folder_, kAnswerName);
  const auto unchanged = [](const std::string& why) {
    return failure(why + ". Nothing was changed");
  };
  if (run_is_over()) return unchanged("slurmctld is down, or has started again");
  request.run = run_;
  request.revision = revision_;
  request.expires = controller_time() + kGoodFor.count();
  unlink(answer_path.c_str());
  if (auto placed = place_request(folder_, encode_request(request)); !placed)
    return unchanged(placed.error());

  for (const auto end = std::chrono::steady_clock::now() + kGoodFor;
       std::chrono::steady_clock::now() < end; std::this_thread::sleep_for(20ms)) {
    // Asked first: whatever a run that is over has done is on disk.
    const bool over = run_is_over();
    const auto answer = read_file(answer_path, 1U << 20U).and_then(decode_answer);
    if (answer && (answer->id == id || answer->id.empty())) {
      revision_ = answer->revision;
      return answer->refusal.empty() ? Result<void>()
                                     : unchanged("the plugin refused: " + answer->refusal);
    }
    if (!over) continue;
    withdraw_request(folder_);
    return is_logged(id) ? Result<void>() : unchanged("slurmctld went down before it saved this");
  }
  if (withdraw_request(folder_) || !changes)
    return unchanged("the plugin did not answer in " + std::to_string(kGoodFor.count()) + " s");
  may_yet_apply_ = true;
  return failure("the plugin has taken request " + id +
                 ", but has not saved it yet. See spolicy status, and look for it in 'spolicy "
                 "usage log' before you try again");
}

}  // namespace priority::inline live

// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "analysis/usage/adjust.h"
#include "analysis/usage/rebuild.h"
#include "analysis/usage/refund.h"
#include "control/test_controller.h"

namespace priority {

/// A slurmdbd that has these jobs.
struct TestRecords : JobRecords {
  Result<void> ended_between(Time from, Time to, const Visit& visit) override {
    for (const PastJob& job : jobs) {
      if (job.end >= from && job.end <= to) visit(job);
    }
    return {};
  }
  Result<void> with_ids(std::span<const std::uint32_t> ids, const Visit& visit) override {
    for (const PastJob& job : jobs) {
      if (std::ranges::count(ids, job.job_id) + std::ranges::count(ids, job.details.array_id) > 0) {
        visit(job);
      }
    }
    return {};
  }
  Result<Time> kept_since(Time /*now*/) override { return purged_before; }

  std::vector<PastJob> jobs;
  Time purged_before = 0;
};

/// Does what `spolicy usage` does, through the files of a TestController.
struct TestAdmin : TestController {
  using Work = std::function<Result<UsageChange>(UsageBooks&)>;

  /// `meanwhile` happens while the admin is asked to confirm.
  Result<UsageChange> change(const Work& work, const std::function<void()>& meanwhile = {}) {
    UsageRequest hold;
    hold.purpose = UsageRequest::kHold;
    EXPECT_TRUE(step({}, {}, &hold));
    UsageBooks books(saved(), context, Holder::kAssociation);
    books.journal = JournalReader::open(environment.folder, books.usage).value();
    const std::string id = "request" + std::to_string(++requests);
    JournalDrafts drafts(environment.folder, id, books.books().tres());
    books.drafts = &drafts;
    books.records = records ? &*records : nullptr;
    books.trace = trace ? &*trace : nullptr;
    auto made = work(books);
    if (!made) return made;
    EXPECT_TRUE(drafts.finish());
    moved = moved_usage(books, *made);
    made->request.purpose = UsageRequest::kChange;
    made->request.entry.id = id;
    made->request.revision = keeper->revision();
    if (meanwhile) meanwhile();
    const UsageRequest sent = decode_request(encode_request(made->request)).value();
    if (auto served = step({}, {}, &sent); !served) return failure(served.error());
    drafts.keep();
    return made;
  }

  Result<UsageChange> adjust(const Adjustment& wanted) {
    return change([&](UsageBooks& books) { return adjust_usage(books, wanted); });
  }
  Result<UsageChange> refund(const std::vector<std::string>& jobs,
                             std::optional<Time> before = {}) {
    return change([&](UsageBooks& books) { return refund_jobs(books, jobs, before); });
  }
  Result<UsageChange> rebuild(const RebuildOptions& options = {}) {
    return change([&](UsageBooks& books) { return rebuild_usage(books, options); });
  }

  void clear(const std::string& key) {
    keeper->confirm(environment.time);
    step({}, {{{{Holder::kAssociation, site.id(key)}, {}}}});
  }

  std::optional<TestRecords> records;
  std::optional<Trace> trace;
  std::vector<MovedUsage> moved;  ///< by the last change
  int requests = 0;
};

}  // namespace priority

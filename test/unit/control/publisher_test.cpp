// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/publisher.h"

#include <cmath>
#include <thread>

#include "control/accepted_policy.h"
#include "control/test_environment.h"

namespace priority {
namespace {

using testing::HasSubstr;
using testing::Not;

class Publishing : public testing::Test {
 protected:
  Publishing() {
    site.account("physics");
    site.user("ann", "physics");
    site.settings.half_life = 0;
    site.policy_file(
        "account_data = a # a remark\n#\npartition_data = p\nage = account.hours * "
        "under(partition.owner)\n"
        "[ledger whole]\n[ledger split]\nper = partition");
    auto accounts = std::make_shared<Table>(std::vector<std::string>{"salary", "hours"});
    accounts->add("physics", {7, kInfinity});
    accounts->add("arts", {7, kMissing});
    auto partitions = std::make_shared<Table>(std::vector<std::string>{"owner"});
    partitions->add("secret", {kMissing});
    partitions->add_text(0, "physics");
    site.tables = {accounts, nullptr, partitions};
    context = site.context();
    DetailedRun run{ran(1, site.id("ann"), 2, kNoon - 10, kNoon, false), {}};
    run.details.partition = "secret";
    site.kept.step(context, kNoon - 10);
    site.kept.step(context, {&run, 1}, kNoon);
    note_accepted(site.settings, header);
  }

  void publish(Withheld withheld = {}, const std::string& inside = "") {
    publisher.publish(environment.folder + inside, context, header.with_database, withheld,
                      encode_published_state(header, {"lab", "", withheld}, site.kept.books));
    while (publisher.poll()) std::this_thread::yield();
  }

  Published read() { return read_published(environment.folder, kNoon).value(); }
  std::string bytes() {
    return environment.read(std::string(kPublishedStateName)) +
           environment.read(std::string(kPublishedTablesName));
  }

  TestEnvironment environment;
  Publisher publisher{environment};
  Site site;
  Context context;
  StateHeader header;
};

TEST_F(Publishing, HasThePolicyTheColumnsThatItReadsAndTheLedgersButNoJob) {
  publish();
  Published copy = read();
  EXPECT_THAT(copy.state.header.policy_text.value_or(""),
              testing::StartsWith("account_data = a\n\npartition_data"));
  EXPECT_THAT(bytes(), Not(HasSubstr("remark")));
  EXPECT_EQ(copy.tables.accounts->value("physics", "hours"), kInfinity);
  EXPECT_TRUE(std::isnan(copy.tables.accounts->value("arts", "hours")));
  EXPECT_EQ(copy.tables.partitions->text("secret", "owner"), "physics");
  EXPECT_THAT(bytes(), Not(HasSubstr("salary")));
  const Books& books = copy.state.usage.books;
  EXPECT_TRUE(books.main().state().rows.empty());
  EXPECT_FALSE(copy.state.usage.runs.has_open());
  const auto usage = books.usage(*context.policy, *context.tree, Holder::kAssociation).named;
  EXPECT_EQ(usage[1].at("secret").raw[context.tree->find(site.id("ann"))], 20);
  EXPECT_THAT(read_published(environment.folder, kNoon + kHour).error(), HasSubstr("out of date"));
}

TEST_F(Publishing, HasTheMainLedgerOnlyWithNoDatabase) {
  header.with_database = false;
  header.users = {{1001, "ann"}};
  publish();
  EXPECT_EQ(counter(read().state.usage.books, site.id("ann")), 20);
  publish({.people = true});
  EXPECT_TRUE(read().state.usage.books.main().state().rows.empty());
  EXPECT_TRUE(read().state.header.users.empty());
}

TEST_F(Publishing, LeavesOutWhatPrivateDataHides) {
  publish();
  publish({.people = true});
  EXPECT_EQ(read().state.usage.books.ledger("whole"), nullptr);
  EXPECT_EQ(read().tables.accounts, nullptr);
  publish({.partitions = true});
  EXPECT_NE(read().state.usage.books.ledger("whole"), nullptr);
  EXPECT_THAT(bytes(), Not(HasSubstr("secret")));
}

TEST_F(Publishing, FollowsNoLink) {
  namespace fs = std::filesystem;
  environment.write("precious", "kept");
  for (const std::string_view name : {kPublishedStateName, kPublishedTablesName}) {
    for (const char* end : {"", ".new"}) {
      fs::create_symlink(environment.path("precious"), environment.path(std::string(name) + end));
    }
  }
  publish();
  EXPECT_EQ(environment.read("precious"), "kept");
  EXPECT_EQ(read().copy_header.cluster, "lab");

  fs::create_directory(environment.path("real"));
  fs::create_directory_symlink(environment.path("real"), environment.path("link"));
  publish({}, "/link/");
  EXPECT_THAT(publisher.fault(), HasSubstr("not a link"));
  EXPECT_TRUE(fs::is_empty(environment.path("real")));
  publish({}, "/real");
  EXPECT_EQ(publisher.fault(), "");
}

}  // namespace
}  // namespace priority

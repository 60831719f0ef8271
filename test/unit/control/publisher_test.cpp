// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/publisher.h"

#include <cmath>
#include <thread>

#include "control/accepted_policy.h"
#include "control/test_environment.h"
#include "io/state/named_ledger_sections.h"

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
    named.advance(context, Holder::kAssociation, {}, kNoon - 10);
    named.advance(context, Holder::kAssociation, {&run, 1}, kNoon);
    main.advance({&run.run, 1}, kNoon);
    note_accepted(site.settings, header);
  }

  void publish(Withheld withheld = {}, const std::string& inside = "") {
    publisher.publish(environment.folder + inside, context, header.with_database, withheld,
                      encode_published_state(header, {"lab", "", withheld}, main.state(), named));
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
  Ledger main;
  NamedLedgers named;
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
  EXPECT_TRUE(copy.state.ledger.rows.empty());
  for (const auto& [name, book] : copy.state.named_ledgers) EXPECT_TRUE(book.marks.empty());
  const auto usage =
      take_named_ledgers(copy.state).usage(*context.policy, *context.tree, Holder::kAssociation);
  EXPECT_EQ(usage[1].at("secret").raw[context.tree->find(site.id("ann"))], 20);
  EXPECT_THAT(read_published(environment.folder, kNoon + kHour).error(), HasSubstr("out of date"));
}

TEST_F(Publishing, HasTheMainLedgerOnlyWithNoDatabase) {
  header.with_database = false;
  header.users = {{1001, "ann"}};
  publish();
  EXPECT_EQ(read().state.ledger.rows.size(), 1);
  publish({.people = true});
  EXPECT_TRUE(read().state.ledger.rows.empty());
  EXPECT_TRUE(read().state.header.users.empty());
}

TEST_F(Publishing, LeavesOutWhatPrivateDataHides) {
  publish();
  publish({.people = true});
  EXPECT_TRUE(read().state.named_ledgers.empty());
  EXPECT_EQ(read().tables.accounts, nullptr);
  publish({.partitions = true});
  EXPECT_EQ(read().state.named_ledgers.size(), 1);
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
  EXPECT_EQ(read().imprint.cluster, "lab");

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

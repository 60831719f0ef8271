// SPDX-License-Identifier: GPL-2.0-or-later
// Everything that a formula can read, a row each. Define the two macros, then include this file.
//
// NUMBER(enumerator, name, Spelling, Scope, Unit, Need, expression)
// TEXT(enumerator, name, Spelling, Scope, Need, expression)
//
// variables.h explains the columns. An expression is worked out in Snapshot::Reader
// (src/core/scoring/reader.h), and may use its members. The order of the rows means nothing.

// Multifactor's factors.
NUMBER(kAgeFactor, "age_factor", kWord, kJob, kNumber, kWait,
       factor(kAge))
NUMBER(kJobSizeFactor, "jobsize_factor", kWord, kJob, kNumber, kRow | kClusterSize,
       factor(kJobSize))
NUMBER(kPartitionFactor, "partition_factor", kWord, kJob, kNumber, kRow | kPartitions,
       factor(kPartition))
NUMBER(kQosFactor, "qos_factor", kWord, kJob, kNumber, kRow | kQos,
       factor(kQos))
NUMBER(kSiteFactor, "site_factor", kWord, kJob, kNumber, kRow,
       job.site_factor)
NUMBER(kAssocFactor, "assoc_factor", kWord, kOwner, kNumber, kTree,
       factor(kAssoc))
NUMBER(kFairshareFactor, "fairshare_factor", kWord, kOwner, kNumber, kUsage,
       factor(kFairshare))

// Usage and shares.
NUMBER(kFairTree, "fair_tree", kOfLedger, kAssociation, kNumber, kUsage | kFairTree,
       under(Algorithm::kFairTree).factor[at])
NUMBER(kFairTreeOfTres, "fair_tree", kOfTres, kAssociation, kNumber, kUsage | kHistory,
       snapshot.ledger_factors_[input.slot][at])
NUMBER(kClassic, "classic", kOfLedger, kAssociation, kNumber, kUsage | kClassic,
       under(Algorithm::kClassic).factor[at])
NUMBER(kDepthOblivious, "depth_oblivious", kOfLedger, kAssociation, kNumber, kUsage | kDepthOblivious,
       under(Algorithm::kDepthOblivious).factor[at])
NUMBER(kLevelFs, "level_fs", kOfLedger, kAssociation, kNumber, kUsage | kFairTree,
       under(Algorithm::kFairTree).level_fs[at])
NUMBER(kAccountLevelFs, "account_level_fs", kOfLedger, kAssociation, kNumber, kUsage | kFairTree,
       account_level_fs())
NUMBER(kUserUsage, "user_usage", kOfLedger, kAssociation, kNumber, kUsage,
       part_of_usage(at))
NUMBER(kUserShares, "user_shares", kOfLedger, kAssociation, kNumber, kShares,
       node(at).cluster_shares)
NUMBER(kAccountUsage, "account_usage", kOfLedger, kAssociation, kNumber, kUsage,
       part_of_usage(account()))
NUMBER(kAccountShares, "account_shares", kOfLedger, kAssociation, kNumber, kShares,
       node(account()).cluster_shares)
NUMBER(kRawUsage, "raw_usage", kOfPeriod, kAssociation, kUsed, kUsage | kHistory,
       usage(at))
NUMBER(kAccountRawUsage, "account_raw_usage", kOfPeriod, kAssociation, kUsed, kUsage | kHistory,
       usage(account()))
NUMBER(kUserRawUsage, "user_raw_usage", kOfPeriod, kAssociation, kUsed, kUsage | kHistory,
       of_user(input.ledger.previous ? balance->previous_by_user : balance->by_user))
NUMBER(kAssocPriority, "assoc_priority", kWord, kAssociation, kNumber, kNothing,
       tree()[at].priority)

// Grants.
NUMBER(kGranted, "granted", kOfNamed, kOwner, kUsed, kGrants,
       of_grants([](const GrantBalance& least) { return least.granted; }))
NUMBER(kGrantUsed, "grant_used", kOfNamed, kOwner, kUsed, kGrants,
       of_grants([](const GrantBalance& least) { return least.used; }))
NUMBER(kGrantLeft, "grant_left", kOfNamed, kOwner, kUsed, kGrants,
       of_grants([](const GrantBalance& least) { return least.left(); }))
NUMBER(kGrantStart, "grant_start", kOfNamed, kOwner, kMoment, kGrants,
       grant_day(&GrantBalance::start))
NUMBER(kGrantEnd, "grant_end", kOfNamed, kOwner, kMoment, kGrants,
       grant_day(&GrantBalance::end))
NUMBER(kCost, "cost", kOfNamed, kJob, kUsed, kRow | kTimes | kPartitions | kGrowth,
       snapshot.cost(input.ledger.index, subject))

// Running jobs.
NUMBER(kUserRunning, "user_running", kWord, kAssociation, kNumber, kRunning,
       of_user(running().billing.by_user))
NUMBER(kAccountRunning, "account_running", kWord, kAssociation, kNumber,
       kRunning | kOthersJobs | kTree,
       running().billing.by_subtree[account()])
NUMBER(kUserRunningJobs, "user_running_jobs", kWord, kAssociation, kNumber, kRunning,
       of_user(running().jobs.by_user))
NUMBER(kAccountRunningJobs, "account_running_jobs", kWord, kAssociation, kNumber,
       kRunning | kOthersJobs | kTree,
       running().jobs.by_subtree[account()])

// The job.
NUMBER(kWait, "wait", kWord, kJob, kSeconds, kWait,
       subject.wait())
NUMBER(kCpus, "cpus", kWord, kJob, kNumber, kNothing,
       subject.tres(kCpu))
NUMBER(kNodes, "nodes", kWord, kJob, kNumber, kNothing,
       subject.tres(kNode))
NUMBER(kMemGb, "mem_gb", kWord, kJob, kNumber, kNothing,
       subject.tres(kMemory) / 1024)
NUMBER(kTres, "tres", kOfTres, kJob, kNumber, kNothing,
       subject.tres(input.slot))
NUMBER(kBilling, "billing", kWord, kJob, kNumber, kRow | kPartitions,
       billing())
NUMBER(kTimeLimit, "time_limit", kWord, kJob, kSeconds, kRow | kTimes,
       subject.time_limit())
NUMBER(kDeadline, "deadline", kWord, kJob, kMoment, kTimes,
       job.deadline != 0 ? static_cast<double>(job.deadline) : kInfinity)
NUMBER(kRestarts, "restarts", kWord, kJob, kNumber, kNothing,
       job.restarts)
NUMBER(kInteractive, "interactive", kWord, kJob, kNumber, kOrigin,
       job.interactive)
NUMBER(kInArray, "in_array", kWord, kJob, kNumber, kOrigin,
       job.in_array)
NUMBER(kUsageFactor, "usage_factor", kWord, kJob, kNumber, kRow | kQos,
       usage_factor())
NUMBER(kQosPriority, "qos_priority", kWord, kJob, kNumber, kRow | kQos,
       row.qos != nullptr ? row.qos->priority : 0)

// The queue.
NUMBER(kGroupTotal, "", kSyntax, kQueue, kNumber, kQueue,
       snapshot.read_total(input, subject))
NUMBER(kUserRank, "user_rank", kCall, kQueue, kNumber, kQueue | kUid | kRank,
       rank_in(Group::kUser))
NUMBER(kAccountRank, "account_rank", kCall, kQueue, kNumber, kQueue | kOthersJobs | kNames | kRank,
       rank_in(Group::kAccount))

// Tables.
NUMBER(kAccountColumn, "account", kColumn, kOwner, kCell, kAccountTable | kTree | kNames,
       account_cell<double>(input.name, input.slot))
NUMBER(kUserColumn, "user", kColumn, kOwner, kCell, kUserTable | kNames,
       user_cell<double>(input.name, input.slot))
NUMBER(kPartitionColumn, "partition", kColumn, kJob, kCell, kPartitionTable | kRow,
       partition_cell<double>(input.name))
NUMBER(kQosColumn, "qos", kColumn, kJob, kCell, kQosTable | kRow,
       qos_cell<double>(input.name))
TEXT(kAccountColumn, "account", kColumn, kOwner, kAccountTable | kTree | kNames,
     account_cell<std::string_view>(text.literal, text.slot))
TEXT(kUserColumn, "user", kColumn, kOwner, kUserTable | kNames,
     user_cell<std::string_view>(text.literal, text.slot))
TEXT(kPartitionColumn, "partition", kColumn, kJob, kPartitionTable | kRow,
     partition_cell<std::string_view>(text.literal))
TEXT(kQosColumn, "qos", kColumn, kJob, kQosTable | kRow,
     qos_cell<std::string_view>(text.literal))

// Time.
NUMBER(kNow, "now", kWord, kCluster, kMoment, kClock,
       subject.now)
NUMBER(kToday, "today", kWord, kCluster, kMoment, kClock,
       clock().today)
NUMBER(kHourOfDay, "hour", kWord, kCluster, kNumber, kClock,
       clock().hour)
NUMBER(kWeekday, "weekday", kWord, kCluster, kNumber, kClock,
       clock().weekday)
NUMBER(kDayOfMonth, "day_of_month", kWord, kCluster, kNumber, kClock,
       clock().day_of_month)
NUMBER(kMonth, "month", kWord, kCluster, kNumber, kClock,
       clock().month)
NUMBER(kYear, "year", kWord, kCluster, kNumber, kClock,
       clock().year)

// Text, and tests of it. A comparison is kRowNameIs where a side varies by job, otherwise kNameIs.
NUMBER(kRowNameIs, "", kSyntax, kJob, kNumber, kNothing,
       sides_are_equal())
NUMBER(kNameIs, "", kSyntax, kOwner, kNumber, kNothing,
       sides_are_equal())
NUMBER(kUnder, "under", kOfText, kOwner, kNumber, kTree | kNames,
       account_is_under())
NUMBER(kHas, "has", kOfTwoTexts, kOwner, kNumber, kNothing,
       list_has())
TEXT(kLiteral, "", kSyntax, kCluster, kNothing,
     text.literal)
TEXT(kUser, "user", kWord, kOwner, kNames,
     user_name())
TEXT(kAccount, "account", kWord, kOwner, kNames,
     account_name())
TEXT(kPartition, "partition", kWord, kJob, kRow,
     name_of(row.partition))
TEXT(kQos, "qos", kWord, kJob, kRow,
     name_of(row.qos))
TEXT(kReservation, "reservation", kWord, kJob, kLabels,
     job.reservation)
TEXT(kWckey, "wckey", kWord, kJob, kLabels,
     job.wckey)

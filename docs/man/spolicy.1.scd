spolicy(1)

; SPDX-License-Identifier: GPL-2.0-or-later

# NAME

spolicy - check a Slurm priority policy, explain it, and try a change

# SYNOPSIS

*spolicy* *check*|*status*|*verify*|*shares*|*balance*|*whatif* [_options_]++
*spolicy explain* [_JOB_ [_OTHER_]] [_options_]++
*spolicy quote* [_SCRIPT_] [_options_]++
*spolicy forecast* [_USER_] [_options_]++
*spolicy usage* *receipts*|*adjust*|*refund*|*rebuild*|*log* [_options_]++
*spolicy collect* _FOLDER_ [_options_]++
*spolicy report* [_TRACE_] [_options_]++
*spolicy* *simulate*|*tune* _TRACE_ [_options_]

# DESCRIPTION

*spolicy* computes priorities with the code of the *priority/custom* plugin, and
also works under *priority/multifactor*. Any user may run it. Only *usage*
changes anything, and only for root or *SlurmUser*. The pages named here are in
the package's documentation.

# COMMON OPTIONS

*--conf* _FILE_
	A whole slurm.conf or a fragment (see inputs.md); *-* is standard input.

*--set* _KEY_=_VALUE_
	Change one setting; may be repeated. An empty value restores the default. For a
	partition: *--set 'PartitionName=short PriorityTier=2'*. For the policy file:
	*policy.*_KEY_, *policy.let.*_NAME_ or *policy.ledger.*_NAME_*.*_KEY_.

*--policy* _FILE_
	Another policy file.

*--json*
	Print JSON (see json.md).

*-P*, *--parsable2*
	Print one table, with | between cells. In a name, | and control characters are
	spelt like \\x1b, and what a spreadsheet would take for a formula gets a
	leading '.

*-n*, *--noheader*
	Print only the table's rows.

*-h*, *--help*; *-V*, *--version*
	List a command's options, with examples; print the version.

# CHECK

Says whether a policy and its tables are valid, and what it did not judge. For a
whole slurm.conf it also looks along _PluginDir_ for a plugin built for the
slurmctld in your _PATH_; on a login node, a wrong one is only a warning.

It warns of:

- What Slurm reads otherwise: a misspelt flag, a *PriorityMaxAge* or half-life
  that is a bare number under 60, a weight with a leading 0, a # in
  *PriorityParameters* or that key twice, a corrected node or partition.
- Weights that add up past 2^32-1, or are all under 1,000.
- A drowned weight: under 1/1,000 of that of age, fair share or job size, or
  1/100,000 of that of partition, QOS or association.
- What has no effect: a formula whose weight is 0, *PriorityParameters* under
  multifactor, weights under *priority/basic*, *PartitionName=DEFAULT* placed
  last.
- A *site* formula without *site_factor*; under *INCR_ONLY*, a formula that can
  fall; a *fairshare* formula that sshare would not show.
- If the controller answers within three seconds: a weight that separates no
  waiting jobs, and a name in a formula or table that matches nobody, such as an
  account with no users; the accounts that no grant covers.

A policy that could stop jobs, with no companion, is an error.

*--offline*
	Ask neither the controller nor Slurm's parser. The plugin is looked for only if
	the *--conf* sets _PluginDir_.

*--strict*
	Exit with 1 for a warning too, or for a table that cannot be read.

# STATUS

Says whether the policy in slurm.conf is running and well, and lists the
settings that are not Slurm's defaults. A cluster that is meant to run
multifactor is healthy too. operating.md has the problems. These warnings leave
the exit status at 0:

- *no_value*: a formula had no value for some job, or a priority was capped.
- *unmatched_row*: a table's row matches nobody. Up to ten are named for each
  table.
- *usage*: receipts cannot be written, or some jobs have none.
- *cannot_save*: the copy in *publish_dir* cannot be written.

It reads what this run of slurmctld wrote to _StateSaveLocation_. Where it
cannot, it finds only *down*, *policy_rejected*, *not_applied* for slurm.conf
and some cases of *not_loaded*, and says that its view is partial.

*--prometheus*
	Print Prometheus text.

# VERIFY

Works out every waiting job's columns anew, under slurm.conf's plugin and
policy, and compares them with *sprio*(1). It checks how priorities follow from
usage, not how usage is counted. Under multifactor it ignores
*PriorityParameters*. Run it as root or *SlurmUser* while jobs wait: it fails if
nothing could be compared, or if a difference has none of these causes:

- *tied_accounts*, *depth_oblivious*, *partitions_changed*,
  *qos_without_priority*: differences from multifactor (see platforms.md).
- *new_association*: a user was added after the last recalculation.
- *changed_while_reading*: the figure was out of date for a moment, and does not
  count.

The queue need not stand still. A column agrees if sprio's figure lies, within a
point, between its value at the last recalculation and now. An unexplained
difference must stand a second later. A total is not checked for a group in
which a job has come, started or ended. Earlier usage is rebuilt from sshare's
six decimals, so a formula over usage may be off by 2% of its weight at 0.01% of
the shares; Fair Tree's ranks may not.

After a reconfigure, a hold, or a change of shares or tables, run it again a
period later. *jobsize_factor* can differ for a job that Slurm rounded up to
whole cores or nodes.

# EXPLAIN

Says in three lines why the job waits, when it should start, and what its owner
can do. Then come its rank in each partition, the most that it can cost, and
each column with its formula and values. Given two jobs, it first says what
decides their order. A job is written as for *squeue*: 1234, 1234\_7 or 1234+1.

*--me*
	All your waiting jobs, a line each. This is the default.

Of a job that waits its turn, it names the column in which the jobs ahead have
most points over it, on average.

It advises a shorter time limit if the job would then start at once. That
follows from each node's free CPUs, memory and GRES, the limits, grants and
reservations, and the starts that backfill has planned for jobs ahead of it. The
limit leaves a minute and two of backfill's intervals to act in. It counts on no
preemption, does not know sockets or switches, and has no advice for a
heterogeneous job or a constraint with brackets or counts.

What stops a job is one of these kinds:

- *grant*: whose, how much room it has, and the longest time limit that fits.
- *rule*: which of the policy's. The answer begins with the *say* of every rule
  that applies, whether or not it stops the job.
- *limit*: which, whose, how full, with which jobs, and when it has room if
  running jobs go on to their time limits and no other starts.
- *reservation*: its name and times, and the longest time limit that ends before
  it. This goes by features and totals of nodes, CPUs and GRES, not by memory.
- *dependency*, *held*, *begin_time*: on which jobs; by whom; until when.
- *nodes*: the partition is closed or empty, or too few nodes fit or are in
  service.
- *other*: Slurm's reason, where no more is known.

Limits have Slurm's precedence: the partition's QOS, the job's QOS (first with
*OverPartQOS*), the user, then each account above. Of several that are full, it
names the one in Slurm's reason. A heterogeneous job is added up. With
*LimitFactor*, *UsageFactor* and *AccountingStorageEnforce=safe*, it covers:

- GrpJobs, GrpTRES, GrpTRESRunMins; MaxJobs, MaxTRES and MaxTRESRunMins, also
  per user and account.
- GrpTRESMins, GrpWall and UsageThreshold, following decay and resets.
- MaxWall, MaxTRESPerJob, MaxTRESPerNode, MaxTRESMinsPerJob, MinTRESPerJob, the
  partition's limits, an array's %N, and licences.
- GrpJobsAccrue and MaxJobsAccrue, as a remark, since they stop no job.
- For *quote*, GrpSubmitJobs and MaxSubmitJobs, for which sbatch refuses it.

The points are sprio's, so the values beside them can be one recalculation
newer. A job that is not eligible shows what it would get now. The rank counts a
partition's eligible jobs, an array as one, in the scheduler's order: expedited
requeues, QOS that may preempt, reservations, priority, submit time and id. It
also names a higher *PriorityTier* on the same nodes, and priorities set by an
admin.

# QUOTE

Says of a job that you might submit: the most that it can cost in each ledger
and what would be left, its priority and rank, what would stop it, and which
shorter time limit would start it now. It submits nothing.

It reads the #SBATCH lines of _SCRIPT_, then sbatch's SBATCH\_ variables, then
these options, which are sbatch's:

*-A*, *--account*; *-p*, *--partition*; *-q*, *--qos*; *-t*, *--time*;
*--time-min*; *-N*, *--nodes*; *--exclusive*; *-n*, *--ntasks*;
*--ntasks-per-node*; *-c*, *--cpus-per-task*; *--cpus-per-gpu*; *-G*, *--gpus*;
*--gpus-per-node*; *--gpus-per-task*; *--gres*; *--mem*; *--mem-per-cpu*;
*--mem-per-gpu*; *-a*, *--array*; *-C*, *--constraint*; *-w*, *--nodelist*;
*-x*, *--exclude*; *--reservation*; *--nice*; *--wckey*

It passes over the script's arguments, and *-J*, *-o*, *-e*, *--wrap* and the
like. It warns of any other option in the script that may change the job's size or
start, and notes a submit filter, whose changes it cannot know. Ask for each
component of a heterogeneous job by itself.

The cost is the time limit, for all of an array's tasks, on the most that the
job can be given: whole cores, whole nodes if it is exclusive, the top of a
range of nodes. The priority is the one at submission. Once Slurm has tried a
job on some nodes, it may count whole cores or nodes in its job size.

# SHARES

Prints the share tree with usage and fair share, and the budgets (*GrpTRESMins*)
on or above it. Both are in hours, but with *-n* or *-P* usage is in seconds, as
in sshare. Used hours decay, as they do for Slurm; memory is in MB-hours. Under
*shares=users*, COUNTED\_SHARES has the shares that the policy uses.

*--me*; *-u*, *--user* _NAME_
	Only your projects or that user's, with their values from the tables.

*-A*, *--account* _NAME_
	Only this account and what is below it.

*--ledger* _NAME_
	Shares, usage and fair share in this ledger, inside its window, for each of its
	partitions.

*--budgets*
	Print only the budgets.

*--prometheus*
	Print Prometheus text.

# BALANCE

Says what is left of the grants (see grants.md) and of the *GrpTRESMins* budgets
that your jobs draw on; for root, *SlurmUser* or an operator, of all. It
follows a job's start or end and the table within seconds, and a running job at
each recalculation. It does not load the queue.

*-A*, *--account* _NAME_
	This account and those below it, or with no rows of its own those above.

*-u*, *--user* _NAME_; *--ledger* _NAME_
	All that this user's jobs draw on; only this ledger.

*--members*, *--all*
	Show who used the hours; show past and coming grants too. With *-P*, either
	gives a row for each.

*--prometheus*
	Print Prometheus text.

# WHATIF

Shows who would move in the live queue under other settings: the gain in rank
(PLACES) and priority (POINTS) by job, user and account. Old and new are worked
out for one moment. No *PrioritySiteFactorPlugin* is run, so each job keeps its
site factor. It also lists the jobs that would be stopped or let go.

*--after* _DURATION_
	Look this far ahead. No job starts or arrives, and running jobs go on to their
	limits.

*--reprice*
	Price past usage anew, as *usage rebuild* would. It needs the receipts, or
	under multifactor slurmdbd.

*--history* _TRACE_
	The same, with these jobs where there is no receipt.

*--shares* _FILE_
	Try the shares, accounts and users of an edited *sacctmgr dump*. What it leaves
	out stays, and its limits and QOS are not used.

*--by* job|user|account|stop
	Print only this table.

*--top* _N_
	Rows in each table, biggest moves first; 0 for all. The default is 20, or all
	with *-n* or *-P*.

# FORECAST

Says when the fair share of _USER_, or yours, recovers if they start no more
jobs and running ones go on to their limits. An association for each of several
partitions gives an answer for each, and *-P* a PARTITION column.

*-A*, *--account* _NAME_; *--ledger* _NAME_
	In this account, not the default one; in this ledger.

*--target* _FACTOR_
	What counts as recovered. The default is 0.5.

*--others* steady|running|idle
	Everyone else holds their usage where it is (the default), keeps running what
	they run now, or starts nothing. If idle, only a window or a reset brings
	recovery.

*--load* _FACTOR_
	Multiplies the others' rate.

*--for* _DURATION_, *--steps* _N_
	How far to look, and in how many steps. The defaults are six half-lives, or the
	usage window if shorter, and 60.

# USAGE

Shows and corrects the plugin's usage (see usage.md). *receipts* and *log* also
work while slurmctld is down.

*receipts* [_JOB_...]
	List what each run paid, undecayed; 1,000,000 at most. *--account*, *--user*,
	*--from* _DATE_ and *--to* _DATE_ choose among them. A date is the midnight
	that begins it.

*adjust* *--account* _NAME_ [*--user* _NAME_] *--hours* _N_
	Add billing-hours, or below 0 give them back. *--tres* _NAME_ or *--ledger*
	_NAME_ moves that counter instead. With no slurmdbd, give only the user.

*refund* _JOB_...
	Take back what these jobs still count for. An id means the latest such job, or
	the latest submitted *--before* _DATE_, with all its tasks and runs. *--trace*
	_FILE_ has jobs with no receipt.

*rebuild* [_TRACE_]
	Price the main usage and every ledger anew, or only one with *--ledger* _NAME_.
	*--qos* moves the QOS's counters too. *--force* asks slurmdbd for every day,
	not only those that lack receipts.

*log*
	List the changes that were made.

A change needs a *--reason* _TEXT_ for the log. It shows what would move, and
asks. *-i* or *--immediate* does not ask, and *--dry-run* only shows.

# COLLECT

Saves this cluster's jobs and settings in _FOLDER_, which must be new, empty, or
an earlier collection to replace. It asks slurmdbd for a day at a time, no
further back than *PurgeJobAfter*. If *PrivateData* hides anything from you it
refuses, so run it as an operator. From Slurm 26.05, which hides slurmdbd's
setting, it refuses other users unless they can see a job that it would hide.

*--days* _N_; *--from* _DATE_, *--to* _DATE_
	The period. The default is the last 90 days.

# REPORT

Says what each account, with those below it, was entitled to, what it got, and
how long it waited. With no _TRACE_ it reads the receipts. *--shares*,
*--columns*, *--delimiter* and *--cluster* are as for *simulate*.

A job counts once, for its hours inside the period. Waits run from becoming
eligible to first starting, for jobs that started in the period. Shares are
today's, and follow *shares=users*; a user has those of all their associations.
Billing is what Slurm recorded, or else follows from *TRESBillingWeights*.

The hours are those of *sreport cluster AccountUtilizationByUser*, with no decay
or *UsageFactor*. They differ in that sreport lacks the present hour and charges
idle reservations, and that a trace does not say when a job was suspended.

*--from* _DATE_, *--to* _DATE_
	The period, in local time. A date is the midnight that begins it;
	2026-03-01T08:00 works too. The default is the whole trace, so give *--from*
	after *sacct --starttime*, which has only the long jobs of earlier days.

*--by* account|user|partition|qos
	What a row is. The default is accounts, or users where there are none.

*-A*, *--account* _NAME_
	Only this account, and those below it.

*--tres* _NAME_, *--ledger* _NAME_
	Count this TRES, or what the receipts paid in this ledger, in place of billing.
	A ledger adds the hours refunded. With grants, a run counts wholly in the
	period in which it started, and the grants of the period are listed.

*--html* _FILE_
	Write one page. The heaviest 2,000 rows have charts over time. Notes for the
	administrator are not printed.

*--csv* _FILE_
	Write the rows as CSV; *-* prints them.

# SIMULATE AND TUNE

Both replay past jobs (see simulate.md). _TRACE_ is a collected folder, which
also gives the policy, machine and shares; or a trace (see inputs.md); or *-*.

*--columns* _LIST_, *--delimiter* _TEXT_
	sacct's columns and delimiter, where the file does not show them.

*--cluster* _NAME_
	Take only this cluster's jobs.

*--shares* _FILE_
	Accounts, shares, QOS and limits; may be repeated. By default shares are equal.

*--qos* _NAME_=_PRIORITY_[:_FACTOR_]
	A QOS's priority and usage factor, by default 0 and 1; may be repeated.

*--cpus* _N_
	One machine that all partitions share, in place of slurm.conf's nodes or SWF's
	MaxProcs. *--nodes* _N_, *--gpus* _N_ and *--memory* _SIZE_ describe it
	further.

*--scheduler* slurm|easy
	Imitate slurmctld, or use EASY backfill. The default is *slurm* for an sacct
	trace on slurm.conf's nodes.

*--runs* _N_, *--seed* _N_
	Replays of each policy, by default 8, or 1 under *easy*; the seed of the
	replays and trials, by default 1.

*--warm-up* _DURATION_
	Leave the first jobs out of the figures. 0 starts from an empty machine.

## simulate

Repeat *--conf* to compare policies. It names the three accounts and sizes of
job that lose most. With *-P*, the group *spread* has the overall spreads.

*--jobs* _FILE_
	Write a CSV row for each job in each policy's first run. Names are escaped as
	for *-P*, and ; is \\x3b.

*--report* _FILE_
	Write an HTML page with charts.

*--sacct-command*
	Only print the *sacct* command that writes a trace.

## tune

*--vary* _KEY_=_LOW_.._HIGH_
	A weight, *PriorityDecayHalfLife* or *PriorityMaxAge* to search; may be
	repeated. The default is age, fair share and job size at 0..100000, and the
	half-life at 1d..28d.

*--objective* _FIGURE_
	The figure to improve. The default is *mean_bounded_slowdown*.

*--constraint* _RULE_
	Such as 'p95\_wait<=1.1\*baseline', 'max\_wait<=2d' or 'fairness>=90%'; may be
	repeated. The baseline is the current settings.

*--trials* _N_, *--train* _FRACTION_, *--threads* _N_
	Settings to try (100), the earlier part of the jobs to search on (0.7), and
	replays at once (one for each core).

*--state* _FOLDER_
	Keep finished trials here, not in ./spolicy-tune-ID, which goes when the search
	ends. Trials made with other inputs are never used.

*--sbatch*
	Submit each of the three rounds as an array of up to *--tasks* _N_, with each
	*--sbatch-option* _OPTION_, and wait. The result is the same. The nodes must
	see *spolicy*, the inputs and the state at the same paths. Ctrl-C cancels the
	array, and the same command then submits only what is missing.

# PARTIAL VIEWS

An answer starts with a warning if it is not the controller's: a reconfigure was
refused, a table is broken, *PriorityType* changed with no restart, an option
changes a setting, or sprio or sshare has another figure.

What *spolicy* cannot see, it leaves empty and names: below the answer, or on
standard error with *-n* or *-P*.

- *PrivateData=jobs*: no ranks or totals, and only your jobs under a limit.
- *PrivateData=usage*: only your own figures, with no forecast or account's
  budget.
- *PrivateData=reservations*: only Slurm's reason.
- *PrivateData=partitions*: no quote.
- Any of these, or *PrivateData=nodes*: no advice on a shorter time limit.
- With no *publish_dir*: the policy file, tables, ledgers, and usage with no
  slurmdbd.
- Under multifactor: the ledgers, and usage with no slurmdbd, unless the plugin
  has never run. *whatif --reprice* works them out.
- With *usage_window* and no state file: usage is rebuilt from NormUsage, and
  taken as spread evenly over the window.
- On Slurm 22.05, powered-down cloud nodes hide the job size under
  *PrivateData=partitions*, or if separate partitions leave over 256 of them
  out.

*whatif* still rescales a hidden column if only its weight changes.

# EXIT STATUS

*0*
	Fine, also with warnings, a partial view, or no advice from *tune*.

*1*
	The input is wrong, the cluster cannot be read, *status* or *verify* found a
	fault, or a change was refused or declined.

*2*
	The command line is wrong.

# ENVIRONMENT

*SLURM_CONF*
	Where slurm.conf is.

*NO_COLOR*
	If set, no colour is used.

# SEE ALSO

*sprio*(1), *sshare*(1), *slurm.conf*(5)

spolicy(1)

; SPDX-License-Identifier: GPL-2.0-or-later

# NAME

spolicy - check a Slurm priority policy, explain it, and try a change

# SYNOPSIS

*spolicy check* [_options_]++
*spolicy status* [_options_]++
*spolicy verify* [_options_]++
*spolicy explain* _JOB_ [_OTHER_] [_options_]++
*spolicy explain --me* [_options_]++
*spolicy shares* [_options_]++
*spolicy whatif* [_options_]++
*spolicy forecast* [_USER_] [_options_]++
*spolicy usage* *receipts*|*adjust*|*refund*|*rebuild*|*log* [_options_]++
*spolicy collect* _FOLDER_ [_options_]++
*spolicy report* [_TRACE_] [_options_]++
*spolicy simulate* _TRACE_ [_options_]++
*spolicy tune* _TRACE_ [_options_]

# DESCRIPTION

*spolicy* computes priorities with the code of the *priority/custom* plugin. It
also works on a cluster that runs *priority/multifactor*. Any user may run it,
and it changes no setting and no job. Only *usage* changes anything, and only
for root or *SlurmUser*. *check*, *report*, *simulate* and *tune* need no
running Slurm.

Where *PrivateData* hides jobs or usage, or a table or the state file is only on
the controller, it shows what it can and names what it could not see.

# COMMON OPTIONS

*--conf* _FILE_
	A whole slurm.conf, a fragment of one, or the output of *scontrol show
	config*; *-* is standard input. A fragment goes on top of other settings: the
	controller's for *explain*, *shares*, *whatif* and *forecast*; this host's
	slurm.conf for *status* and *verify*; Slurm's defaults for *check*. For
	*simulate* and *tune* it goes on top of the first *--conf* if that is a whole
	slurm.conf, and otherwise on top of the cluster's.

*--set* _KEY_=_VALUE_
	Change one setting on top. May be repeated. An empty value restores the
	default. For a partition: *--set 'PartitionName=short PriorityTier=2'*.
	For a key of the policy file: *policy.*_KEY_, *policy.let.*_NAME_ or
	*policy.ledger.*_NAME_*.*_KEY_.

*--policy* _FILE_
	A policy file, in place of the one that *PriorityParameters* names.

*--json*
	Print JSON. A value that is unknown or infinite is null.

*-n*, *--noheader*
	Print only the rows of the table.

*-P*, *--parsable2*
	Print only the table, with | between cells.

*-h*, *--help*
	List a command's options, with examples.

*-V*, *--version*
	Print the version.

# CHECK

Says whether a policy is valid, and warns of what is legal but unwise. With no
*--conf* it reads the slurm.conf that Slurm's commands read. What Slurm's own
parser refuses is an error. It names the file that it checked, and the parts
that it did not judge. If a controller answers within three seconds, it also
compares names with the cluster's and says which weights separate none of the
waiting jobs.

It also says whether _PluginDir_ leads to a plugin that was built for the
slurmctld in your _PATH_. Run it after upgrading Slurm, before the restart.

*--offline*
	Ask neither the controller nor Slurm's parser, and accept whatever some
	supported release of Slurm takes.

*--strict*
	Exit with 1 for a warning too, or for a table that cannot be read.

# STATUS

Says whether the policy in slurm.conf is the one that is running, and whether it
is well. The exit status is 1 for any of these problems: *down*, *not_loaded*,
*not_applied*, *policy_rejected*, *table*, *cannot_save*, *late*. Run it on the
controller, as root or *SlurmUser*; elsewhere its view is partial.

*--prometheus*
	Print Prometheus text, for node\_exporter's textfile collector.

# VERIFY

Works out every waiting job's columns anew, under slurm.conf's plugin and
policy, and compares them with those of *sprio*(1). Run it under multifactor
before you switch, and afterwards as an audit. The exit status is 1 if a
difference has no known cause, or if nothing could be compared.

# EXPLAIN

Says first what stops the job, if anything does: a limit, a reservation, a
dependency, a hold, its begin time or its nodes. Then it gives the job's rank in
each partition, Slurm's expected start, and each column with its formula and the
values that went in. Given two jobs, it names what decides their order. A job is
written as for *squeue*: 1234, 1234\_7 or 1234+1.

*--me*
	All your waiting jobs, a line each.

# SHARES

Prints the share tree with usage and fair share, and the budgets (*GrpTRESMins*)
that apply, in hours.

*--me*
	Only your projects, with their values from the tables.

*-u*, *--user* _NAME_
	The same for another user.

*-A*, *--account* _NAME_
	Only this account and what is below it.

*--ledger* _NAME_
	Shares and usage in this ledger of the policy file.

*--budgets*
	Print only the table of budgets.

*--prometheus*
	Print Prometheus text.

# WHATIF

Shows who would move in the live queue under *--conf* and *--set*, by job, user
and account. A change of half-life, usage window, billing or ledger changes how
past usage counts, and needs *--reprice*.

*--after* _DURATION_
	Look this far ahead, such as 12h or 2d. No job starts or arrives, and running
	jobs go on to their time limits.

*--reprice*
	Price past usage anew, as *usage rebuild* would.

*--history* _TRACE_
	The same, with these jobs where there is no receipt.

*--shares* _FILE_
	Try the shares, and the accounts and users, in this edited *sacctmgr dump*.

*--by* job|user|account
	Print only this table.

*--top* _N_
	Rows in each table, biggest moves first; 0 for all. The default is 20, or all
	with *-n* or *-P*.

# FORECAST

Says when the fair share of _USER_ (by default, yours) recovers if they start no
more jobs. A user with an association for each of several partitions gets an
answer for each.

*-A*, *--account* _NAME_
	In this account, not the user's default one.

*--ledger* _NAME_
	Follow the fair share in this ledger of the policy file.

*--target* _FACTOR_
	The fair share that counts as recovered. The default is 0.5.

*--others* steady|running|idle
	Everyone else holds their usage where it is (the default), keeps running what
	they run now, or starts nothing.

*--load* _FACTOR_
	Multiplies the others' rate.

*--for* _DURATION_
	How far to look. The default is six half-lives, or the usage window if that is
	shorter.

*--steps* _N_
	How many steps to take. The default is 60.

# USAGE

Shows and changes the usage that the running plugin holds, and not slurmdbd's
records. Run it on the controller, as root or *SlurmUser*. Before a change it
shows what would move, and asks.

*receipts* [_JOB_...]
	List what each run paid. *--account*, *--user*, *--from* _DATE_ and *--to* _DATE_
	choose among them.

*adjust* *--account* _NAME_ [*--user* _NAME_] *--hours* _N_
	Add billing-hours, or below 0 give them back. *--tres* _NAME_ moves that
	TRES's counter instead, and *--ledger* _NAME_ a ledger of the policy file.

*refund* _JOB_...
	Take back what these jobs still count for, everywhere. An id means the latest
	such job, or the latest submitted *--before* _DATE_. Jobs with no receipt come
	from slurmdbd, or from *--trace* _FILE_.

*rebuild* [_TRACE_]
	Price the receipts under the settings in force, and the jobs with none that
	slurmdbd or the trace has. *--ledger* _NAME_ rebuilds only that ledger, and
	*--qos* the QOS's counters too. *--force* asks slurmdbd also for the days that
	have receipts.

*log*
	List the changes that were made.

*--reason* _TEXT_
	Why, for the log.

*-i*, *--immediate*
	Do not ask.

*--dry-run*
	Only show what would move.

# COLLECT

Saves this cluster's jobs, settings, shares, QOS and limits in _FOLDER_, for
*report*, *simulate* and *tune* on any machine. It only reads from the cluster.
The folder must be new, empty or an earlier collection, and only you can read it.
Under *PrivateData*, run it as root or as an operator.

*--days* _N_
	How far back to go. The default is 90.

*--from* _DATE_, *--to* _DATE_
	Another period, as in *--from 2026-01-31*.

# REPORT

Says what each account was entitled to in a period, what it really got, and how
long it waited. A job that crosses an end of the period counts for the part
inside. The hours are those of *sreport*(1). With no _TRACE_ it reads the
plugin's receipts; with one it needs no running Slurm. _TRACE_,
*--shares*, *--columns*, *--delimiter* and *--cluster* are as for *simulate*.

*--from* _DATE_, *--to* _DATE_
	The period. A date is the midnight that begins it, so March is *--from
	2026-03-01 --to 2026-04-01*. The default is the whole trace.

*--by* *account*|*user*|*partition*|*qos*
	What a row is. The default is *account*, or *user* where there are none.

*--ledger* _NAME_
	Count what the receipts paid in this ledger.

*-A*, *--account* _NAME_
	Only this account, and those below it.

*--tres* _NAME_
	What to count, such as *cpu* or *gres/gpu*. The default is *billing*.

*--html* _FILE_
	Write one page with charts, which needs no network.

*--csv* _FILE_
	Write the rows as CSV; *-* prints them.

# SIMULATE AND TUNE

Both replay past jobs. _TRACE_ is a folder from *collect*. Or it is the output of
*sacct -P*, the log of *jobcomp/filetxt* or a file in the Standard Workload
Format, which may be gzipped, or *-*.

*--columns* _LIST_
	sacct's columns, for a trace with no header or with one in its own words.

*--delimiter* _TEXT_
	What separates sacct's values, if it is not found.

*--cluster* _NAME_
	Take only this cluster's jobs.

*--shares* _FILE_
	Accounts, shares, QOS and limits from *sacctmgr dump*, *sacctmgr -P show qos*,
	*sacctmgr -P show assoc* or *sshare -aP*. May be repeated. By default shares
	are equal.

*--qos* _NAME_=_PRIORITY_[:_FACTOR_]
	A QOS's priority and usage factor. May be repeated.

*--cpus* _N_
	One machine of _N_ CPUs, in place of slurm.conf's nodes. *--nodes* _N_,
	*--gpus* _N_ and *--memory* _SIZE_ describe it further.

*--scheduler* *slurm*|*easy*
	Imitate slurmctld on slurm.conf's nodes, or use EASY backfill over pooled
	resources. The default is *slurm* for an sacct trace on slurm.conf's nodes.

*--runs* _N_
	Seeded replays of each policy, whose means and spreads are reported. The
	default is 8, or 1 under *easy*.

*--seed* _N_
	Another number gives other replays, and in *tune* other trials.

*--warm-up* _DURATION_
	Leave the first jobs out of the figures, as in *--warm-up 2d*. By default that
	is done only if the trace begins on a busy machine.

## simulate

Reports waits, slowdown, utilisation and fairness. Repeat *--conf* to compare
policies.

*--jobs* _FILE_
	Write each job's result as CSV.

*--report* _FILE_
	Write an HTML page with charts.

*--sacct-command*
	Only print the *sacct* command that writes a trace.

## tune

Searches for the settings that serve an objective best on the earlier jobs, and
advises them only if their gain on the later ones is beyond the noise.

*--vary* _KEY_=_LOW_.._HIGH_
	A weight, *PriorityDecayHalfLife* or *PriorityMaxAge* to search. May be
	repeated.

*--objective* _FIGURE_
	The figure to improve; *--help* lists them.

*--constraint* _RULE_
	Such as 'max\_wait<=baseline' or 'p95\_wait<=12h'. May be repeated.

*--trials* _N_
	How many settings to try. The default is 100.

*--train* _FRACTION_
	The earlier part of the jobs, to search on. The default is 0.7.

*--threads* _N_
	Replays to run at once. The default is one for each core.

*--state* _FOLDER_
	Keep finished trials here, so that a search can be resumed.

*--sbatch*
	Submit the trials as Slurm job arrays, and wait for them. *--tasks* _N_ limits
	the tasks in an array, and each *--sbatch-option* _OPTION_ is passed to
	*sbatch*.

# EXIT STATUS

*0*
	Fine, also with warnings or a partial view.

*1*
	The input or the policy is wrong, the cluster cannot be read, or *status* or
	*verify* has found a fault.

*2*
	The command line is wrong.

# ENVIRONMENT

*SLURM_CONF*
	Where slurm.conf is, as for Slurm's commands.

*NO_COLOR*
	If set, no colour is used on a terminal either.

# EXAMPLES

```
spolicy check --conf new.conf
spolicy status
spolicy explain 1234 1240
spolicy shares --me
spolicy whatif --set PriorityWeightAge=5000
spolicy forecast --others running
spolicy simulate trace.txt --conf slurm.conf --conf new.conf
```

# SEE ALSO

*sprio*(1), *sshare*(1), *slurm.conf*(5); spolicy.md, monitoring.md,
correcting-usage.md and simulate.md in the package's documentation.

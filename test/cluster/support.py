# SPDX-License-Identifier: GPL-2.0-or-later
"""What the plugin's tests share: settings, waiting for the plugin, and a clock that can jump."""

import contextlib
import json
import re
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any, Callable, Mapping

import lab

MINUTE, HOUR, DAY = 60, 3600, 86400
NO_DECAY = "PriorityDecayHalfLife=0\nPriorityUsageResetPeriod=NONE"
NO_LIMITS = "AccountingStorageEnforce=associations"
NO_JOB_RECORDS = "AccountingStorageEnforce=associations,limits,qos,nojobs"
TWO_PARTITIONS = """\
PriorityWeightPartition=1000
PartitionName=a Nodes=ALL PriorityJobFactor=1 Default=YES
PartitionName=b Nodes=ALL PriorityJobFactor=4"""
"""A job gets 250 in partition a, and 1000 in b."""
AGE = "PriorityWeightAge=1000\nPriorityMaxAge=10:00:00"
"""100 points an hour."""
ENDED = ("COMPLETED", "CANCELLED", "FAILED", "TIMEOUT", "NODE_FAIL", "PREEMPTED", "DEADLINE",
         "OUT_OF_MEMORY")
# When the clock jumps, nodes must not seem silent nor finished jobs old.
_BASE = {
    "DebugFlags": "Priority,Backfill",
    "SchedulerParameters": "batch_sched_delay=0,sched_min_interval=0,sched_interval=1,"
                           "bf_interval=1,bf_resolution=1,bf_max_time=600,"
                           "bf_yield_interval=10000000",  # a busy machine must not cut a pass short
    "SlurmctldDebug": "verbose",
    "SlurmdTimeout": "0",
    "MinJobAge": str(1000 * DAY),
}


def policy(*lines: str, parameters: str = "", period: str = "1s") -> str:
    """Lines of slurm.conf, with a short recalculation period that shows in the log."""
    text = "\n".join(lines)
    if "PriorityParameters=" not in text:
        text += "\nPriorityParameters=" + parameters
    text = re.sub(r'^(PriorityParameters="?)(.?)',
                  lambda found: f"{found[1]}calc_period={period}{',' * len(found[2])}{found[2]}",
                  text, flags=re.MULTILINE)
    return with_base(text)


def with_base(text: str) -> str:
    """These lines of slurm.conf, with no change to the period."""
    return "\n".join([*(f"{key}={value}" for key, value in _BASE.items() if f"{key}=" not in text),
                      text])


def recalculations(cluster: lab.Cluster, name: str = "slurmctld") -> int:
    return cluster.log(name).count("priority/custom: recalculated ")


def recalculated(cluster: lab.Cluster, name: str = "slurmctld") -> None:
    """Wait for a whole recalculation that begins after this call."""
    wanted = recalculations(cluster, name) + 2
    lab.until(lambda: recalculations(cluster, name) >= wanted, what="a recalculation")


def recalculate_now(cluster: lab.Cluster) -> None:
    """Bring a long period's next recalculation forward, by a reconfigure."""
    before = recalculations(cluster)
    cluster.reconfigure()
    lab.until(lambda: recalculations(cluster) > before, what="a recalculation")


def assert_verified(cluster: lab.Cluster) -> None:
    """spolicy must work out the figures that sprio has, with nothing done to hasten the plugin.

    A period of a second must bring its own recalculation. With a longer one, the priorities must
    be up to date already.
    """
    def status() -> Any:
        return json.loads(cluster.call("spolicy status --json").stdout)

    if "calc_period=1s" in cluster.settings and (before := status())["loaded"]:
        lab.until(lambda: bool((status()["last_recalculation"] or 0) > before["time"] + 1),
                  what="a recalculation")
    output = cluster.call("spolicy verify --json").stdout
    assert json.loads(output).get("unexplained") == 0, f"spolicy verify: {output[:2000]}"


def eventually(read: Callable[[], object], expected: object, seconds: float = 30) -> None:
    """Assert that `read` comes to give the expected value."""
    seen: list[object] = [None]

    def matches() -> bool:
        seen[0] = read()
        return bool(seen[0] == expected)

    with contextlib.suppress(TimeoutError):
        lab.until(matches, seconds)
    assert seen[0] == expected, f"got {seen[0]!r}, expected {expected!r}"


def steadily(cluster: lab.Cluster, read: Callable[[], object], expected: object) -> None:
    """The same, and that it still does after another recalculation."""
    eventually(read, expected)
    recalculated(cluster)
    seen = read()
    assert seen == expected, f"changed to {seen!r} from {expected!r}"


def said(cluster: lab.Cluster, *words: str, name: str = "slurmctld") -> list[str]:
    """The plugin's log lines that have all of the words."""
    return [line for line in cluster.log(name).splitlines()
            if "priority/custom: " in line and all(word in line for word in words)]


def logged(cluster: lab.Cluster, *words: str) -> str:
    """Wait for such a line."""
    return lab.until(lambda: said(cluster, *words), 30, f"a log line with {words}")[-1]


def in_scheduler(cluster: lab.Cluster) -> dict[tuple[int, str, str], int]:
    """The priority that the scheduler uses for each job id, partition and QOS.

    squeue cannot show those of several QOS, nor before 24.05 of several partitions. They come from
    the log of a new backfill pass: only for eligible jobs, and of several QOS the highest.
    """
    rows = cluster.squeue("-P")
    ids = [row.job_id for row in rows]
    hidden = [row for row in rows
              if "," in row.qos or (cluster.version < (24, 5) and ids.count(row.job_id) > 1)]
    result = {(row.job_id, row.partition, row.qos): row.priority
              for row in rows if row not in hidden}
    if not hidden:
        return result
    offset = len(cluster.log())
    cluster.run(f"scontrol update NodeName=n1 Comment={offset}")  # or there is nothing to do
    one_pass = lab.until(lambda: re.findall(r": beginning\n(.*?): completed testing",
                                            cluster.log()[offset:], re.DOTALL),
                         what="a backfill pass")[0]
    for row in hidden:
        pattern = rf"test for JobId={row.job_id}(?:_\*)? Prio=(\d+) Partition={row.partition} "
        if found := re.findall(pattern, one_pass):
            result[row.job_id, row.partition, row.qos] = max(map(int, found))
    return result


def priorities(cluster: lab.Cluster, job: int) -> dict[str, int]:
    """What the scheduler uses in each partition, once sprio has been seen to say the same."""
    lab.until(lambda: cluster.sprio(f"-j {job}"), what=f"job {job} in sprio")
    used: dict[str, int] = {}

    def disagreement() -> str:
        used.clear()
        used.update({partition: priority for (id_, partition, _), priority
                     in in_scheduler(cluster).items() if id_ == job})
        shown = {row.partition: row.priority for row in cluster.sprio(f"-j {job}")}
        # sprio rounds the sum, and the scheduler cuts it.
        same = shown.keys() == used.keys() and all(0 <= shown[key] - used[key] <= 1 for key in used)
        return "" if same else f"sprio {shown}, scheduler {used}"

    eventually(disagreement, "", 5)
    return used


def column(cluster: lab.Cluster, name: str, *jobs: int) -> list[float | None]:
    """One column of sprio, for each of these jobs; None for a job that it does not list."""
    rows = {row.job_id: getattr(row, name) for row in cluster.sprio()}
    return [rows.get(job) for job in jobs]


def running(cluster: lab.Cluster, user: str, options: str = "") -> int:
    """Submit a long job and wait for it to start."""
    return all_running(cluster, {user: options})[user]


def all_running(cluster: lab.Cluster, options: Mapping[str, str]) -> dict[str, int]:
    """The same for {user: options}. It waits for the scripts, as a launch can cross a kill."""
    jobs = {user: cluster.submit(user, each, "touch started.$SLURM_JOB_ID; exec sleep 3600")
            for user, each in options.items()}
    for job in jobs.values():
        lab.until((cluster.dir / f"work/started.{job}").exists, what=f"job {job} to start")
    return jobs


def waiting_interactively(cluster: lab.Cluster, user: str, command: str) -> int:
    """Leave `srun ...` or `salloc ...` waiting for its nodes; the job's id."""
    name = f"i{time.monotonic_ns()}"
    cluster.run(f"{command} -J {name} true </dev/null >/dev/null 2>&1 &", user)
    return int(lab.until(lambda: cluster.run(f"squeue -h -n {name} -o %i"), what=command))


def job_time(cluster: lab.Cluster, job: int, field: str) -> int:
    """A time in `scontrol show job`, such as StartTime, as Unix time."""
    return int(time.mktime(time.strptime(cluster.job(job)[field], "%Y-%m-%dT%H:%M:%S")))


def ran(cluster: lab.Cluster, job: int) -> int:
    """Wait for the job to end; the seconds that Slurm says it ran."""
    days, _, rest = cluster.wait_for(job, *ENDED)["RunTime"].rpartition("-")
    hours, minutes, seconds = map(int, rest.split(":"))
    return int(days or 0) * DAY + hours * HOUR + minutes * MINUTE + seconds


def span(cluster: lab.Cluster, job: int) -> tuple[int, int]:
    """The start and end of a finished job that was never suspended."""
    start = job_time(cluster, job, "StartTime")
    return start, start + ran(cluster, job)


def finish(cluster: lab.Cluster, job: int) -> int:
    """Cancel the job; the seconds that Slurm says it ran."""
    cluster.run(f"scancel {job}")
    return ran(cluster, job)


def accounted(cluster: lab.Cluster) -> dict[str, int]:
    """Each user's CPU-seconds in sacct, over all runs, once it has seen every job end."""
    def complete() -> list[list[str]] | None:
        rows = cluster.rows("sacct -anPXD -S 2020-01-01 -E 2090-01-01 "
                            "-o JobIDRaw,User,State,CPUTimeRAW,End")
        ended = {int(row[0]) for row in rows if row[2].split()[0] in ENDED}
        known = {job.job_id for job in cluster.squeue("-t all") if job.user != "root"}
        # A job that ends while suspended gets its state before its end, and counts on until then.
        counting = any(row[4] == "Unknown" and row[2] != "PENDING" for row in rows)
        return rows if known <= ended and not counting else None

    totals: dict[str, int] = {}
    for _, user, _, seconds, _ in lab.until(complete, what="sacct to see every job end"):
        totals[user] = totals.get(user, 0) + int(seconds)
    return totals


def usage(cluster: lab.Cluster) -> dict[str, float]:
    """RawUsage of each user that has any, over all their associations."""
    totals: dict[str, float] = {}
    for key, record in cluster.assoc_usage().items():
        if key[1] and record.raw:
            totals[key[1]] = totals.get(key[1], 0) + record.raw
    return totals


def mirror_ledgers() -> str:
    """PriorityParameters for two ledgers that count as Slurm does with no decay."""
    Path("/etc/slurm/mirror.policy").write_text(
        "[ledger whole]\nhalf_life = none\n[ledger split]\nhalf_life = none\nper = partition\n")
    return "file=/etc/slurm/mirror.policy"


def ledger_usage(cluster: lab.Cluster, ledger: str, user: str | None = None) -> dict[str, float]:
    """As usage(), in a named ledger and all its partitions."""
    totals: dict[str, float] = {}
    for row in json.loads(cluster.run(f"spolicy shares --json --ledger {ledger}", user))["shares"]:
        if row["user"] and row["raw_usage"]:
            totals[row["user"]] = totals.get(row["user"], 0) + row["raw_usage"]
    return totals


def assert_mirrored(cluster: lab.Cluster, expected: Mapping[str, object]) -> None:
    """That both of mirror_ledgers() come to have this usage."""
    for ledger in ("whole", "split"):
        eventually(lambda: ledger_usage(cluster, ledger), expected)


def decayed(start: float, end: float, now: float, half_life: float) -> float:
    """What is left at `now` of one unit a second from `start` to `end`, summed second by second."""
    return float(sum(2 ** ((second + 0.5 - now) / half_life)
                     for second in range(int(start), int(end))))


def jobs_saved(cluster: lab.Cluster) -> None:
    """Wait until Slurm has saved its jobs, which it does seconds late: a crash loses the rest."""
    mark = f"saved{time.monotonic_ns()}"
    job = cluster.submit("root", f"--hold -J {mark}")
    cluster.run(f"scancel {job}")

    def saved() -> bool:
        with contextlib.suppress(FileNotFoundError):
            return mark.encode() in (cluster.state_dir / "job_state").read_bytes()
        return False

    lab.until(saved, what="Slurm to save its jobs")


def recipe(heading: str, language: str = "ini") -> str:
    """The first block in this language under a heading of docs/recipes.md."""
    page = (lab.SOURCE_DIR / "docs/recipes.md").read_text()
    section = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return section.split(f"```{language}\n")[1].split("```")[0]


def site_recipe(heading: str, *lines: str) -> str:
    """Settings from a recipe that includes a file of etc/, which is used as shipped."""
    for file in (lab.SOURCE_DIR / "etc").iterdir():
        shutil.copy(file, "/etc/slurm")
    return with_base("\n".join(["PriorityType=", recipe(heading), *lines]))


def file_recipe(cluster: lab.Cluster, heading: str, *lines: str) -> str:
    """Settings from a recipe that names a policy file of etc/, which is used as shipped."""
    settings = recipe(heading)
    for file in (lab.SOURCE_DIR / "etc").glob(re.findall(r"file=(\S+)\.policy", settings)[0] + "*"):
        shutil.copy(file, cluster.dir)
    return policy(settings, *lines)


def wait_for_accrual(cluster: lab.Cluster, *jobs: int) -> None:
    """Slurm starts a job's age at its next scheduling pass."""
    for job in jobs:
        lab.until(lambda: cluster.job(job)["AccrueTime"] != "Unknown", what=f"job {job} to accrue")


def compile_library(name: str, folder: Path) -> Path:
    """Build NAME.c, beside this file, against the Slurm that the plugin was built for."""
    build = lab.installation().build_dir
    slurm = re.findall(r"^SLURM_SOURCE_DIR:\w+=(.*)", (build / "CMakeCache.txt").read_text(),
                       re.MULTILINE)[0]
    library = folder / f"{name}.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-DNDEBUG", "-isystem", slurm, "-isystem",
                    build / "slurm-headers", "-o", library, Path(__file__).with_name(f"{name}.c")],
                   check=True)
    return library


def fast_periods(cluster: lab.Cluster) -> dict[str, str]:
    """The environment in which the plugin's waits are 1,000 times shorter. Sizes of the heap are
    then appended to the file `heap`."""
    return {"LD_PRELOAD": str(compile_library("fast_steady_clock", cluster.dir)),
            "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0",  # cached blocks would count as in use
            "HEAP_FILE": str(cluster.write("heap", ""))}


class Clock:
    """The controller's clock, which a test moves while it runs. Jobs then run for hours at once.

    Start the controller through start() and restart(), or pass it `env`. It does not work in a
    test marked `sanitize`: libfaketime and the sanitizers' runtimes both take over the clock.
    """

    def __init__(self, cluster: lab.Cluster):
        self._cluster = cluster
        self._offset = 0
        self.env = lab.faketime("") | {"FAKETIME_NO_CACHE": "1",
                                       "FAKETIME_TIMESTAMP_FILE": str(cluster.dir / "clock")}
        del self.env["FAKETIME"]
        self.advance(0)

    def now(self) -> float:
        return time.time() + self._offset

    def advance(self, seconds: float) -> None:
        self._offset += int(seconds)
        self._cluster.write("clock", f"{self._offset:+d}\n")

    def advance_to_noon(self) -> None:
        """So that the date does not change during the test."""
        today = time.localtime(self.now())
        self.advance(time.mktime((*today[:2], today.tm_mday + 1, 12, 0, 0, 0, 0, -1)) - self.now())

    def advance_to(self, year: int, month: int, day: int, hour: int = 12) -> None:
        self.advance(time.mktime((year, month, day, hour, 0, 0, 0, 0, -1)) - self.now() + 1)

    def date(self, seconds_ahead: float = 0, form: str = "%Y-%m-%dT%H:%M:%S") -> str:
        return time.strftime(form, time.localtime(self.now() + seconds_ahead))

    def start(self, settings: str | None = None, **options: Any) -> "Clock":
        self._cluster.start(settings, env=self.env, **options)
        return self

    def restart(self, settings: str | None = None, **options: Any) -> None:
        self._cluster.restart(settings, env=self.env, **options)


def export(cluster: lab.Cluster, *ended: int) -> Path:
    """A file of sacct's jobs, once it has the ends of those."""
    command = ("SLURM_TIME_FORMAT=%s sacct -aXDP -S 2020-01-01 -E 2090-01-01 -o JobID,User,Account,"
               "Partition,QOS,Submit,Start,End,Elapsed,AllocTRES,State")

    def has_all() -> bool:
        rows = cluster.rows(command)
        return all(any(row[0] == str(job) and row[7].isdigit() for row in rows) for job in ended)

    lab.until(has_all, what="sacct to have the ends")
    return cluster.write("trace.txt", cluster.run(command))

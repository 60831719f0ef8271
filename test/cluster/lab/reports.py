# SPDX-License-Identifier: GPL-2.0-or-later
"""What sprio, sshare, squeue and scontrol say, parsed."""

import re
from dataclasses import dataclass

from .commands import Commands
from .waiting import until


@dataclass(frozen=True)
class PriorityRow:
    """A row of sprio."""

    job_id: int
    partition: str
    qos_name: str
    """Empty before 24.11, when a job has one QOS."""
    user: str
    priority: float
    site: float
    age: float
    assoc: float
    fairshare: float
    jobsize: float
    partition_factor: float
    qos: float
    nice: float
    tres: dict[str, float]


@dataclass(frozen=True)
class Share:
    """A row of sshare. An empty field is None, and so is raw_shares at Fairshare=parent."""

    raw_shares: float | None
    norm_shares: float | None
    raw_usage: float | None
    norm_usage: float | None
    effective_usage: float | None
    fairshare: float | None
    level_fs: float | None
    tres_mins_limit: dict[str, float]
    tres_raw_mins: dict[str, float]
    tres_run_mins: dict[str, float]


@dataclass(frozen=True)
class Job:
    """A row of squeue. `priority` is the one that the scheduler uses."""

    job_id: int
    name: str
    """The id as users write it: 7, 7_3, 7_[4-9] or 7+1."""
    user: str
    account: str
    partition: str
    qos: str
    state: str
    priority: int
    reason: str
    start: str


@dataclass(frozen=True)
class Usage:
    """The counters of an association or QOS in `scontrol show assoc_mgr`."""

    raw: float
    wall_mins: float
    tres_mins: dict[str, float]
    tres_run_mins: dict[str, float]
    text: str


def _number(text: str) -> float | None:
    return None if text in ("", "parent") else float(text)


def _amounts(text: str) -> dict[str, float]:
    return {name: float(value) for name, value in re.findall(r"([^,=]+)=([^,]+)", text)}


def _field(record: str, name: str) -> str:
    found = re.search(rf"(?:^|\s){name}=(\S*)", record)
    return found[1] if found else ""


def _usage(record: str) -> Usage:
    def used(name: str) -> dict[str, float]:
        return _amounts(re.sub(r"=[^(,]*\(([^)]*)\)", r"=\1", _field(record, name)))

    raw = _field(record, "UsageRaw/Norm/Efctv") or _field(record, "UsageRaw")
    wall = _field(record, "GrpWall").partition("(")[2].rstrip(")")
    return Usage(float(raw.split("/")[0]), float(wall), used("GrpTRESMins"),
                 used("GrpTRESRunMins"), record)


def association_key(account: str, user: str, partition: str) -> tuple[str, ...]:
    return (account, user, partition) if partition else (account, user)


class Reports(Commands):
    """Associations are keyed (account, user) or (account, user, partition); an account's own
    has the user ""."""

    def sprio(self, options: str = "", user: str | None = None, *,
              normalized: bool = False) -> list[PriorityRow]:
        columns = "%y|%S|%a|%b|%f|%j|%p|%q|%N|%t" if normalized else "%Y|%S|%A|%B|%F|%J|%P|%Q|%N|%T"
        qos_name = "%n" if self.version >= (24, 11) else ""
        result = []
        for row in self.rows(f"sprio -h -o '%i|%r|{qos_name}|%u|{columns}' {options}", user):
            if len(row) > 1:  # else it says that no job matches
                total, site, age, assoc, share, size, partition, qos, nice = map(float, row[4:13])
                result.append(PriorityRow(int(row[0]), row[1], row[2], row[3], total, site, age,
                                          assoc, share, size, partition, qos, nice,
                                          _amounts(row[13])))
        return result

    def priority(self, job: int, partition: str | None = None) -> PriorityRow:
        """The job's one sprio row. It waits for the job to be listed, which takes eligibility."""
        rows = until(lambda: [row for row in self.sprio() if row.job_id == job
                              and partition in (None, row.partition)], what=f"job {job} in sprio")
        if len(rows) > 1:
            raise LookupError(f"job {job} has several rows: {rows}")
        return rows[0]

    def sshare(self, options: str = "-a", user: str | None = None) -> dict[tuple[str, ...], Share]:
        rows = self.rows("sshare -nPm -o Account,User,Partition,RawShares,NormShares,RawUsage,"
                         "NormUsage,EffectvUsage,FairShare,LevelFS,GrpTRESMins,GrpTRESRaw,"
                         f"TRESRunMins {options}", user)
        result = {}
        for row in rows:
            shares, norm_shares, usage, norm_usage, effective, factor, level = map(_number,
                                                                                   row[3:10])
            result[association_key(*row[:3])] = Share(
                shares, norm_shares, usage, norm_usage, effective, factor, level,
                _amounts(row[10]), _amounts(row[11]), _amounts(row[12]))
        return result

    def squeue(self, options: str = "", user: str | None = None) -> list[Job]:
        """With `-P`, a pending job has a row for each of its partitions."""
        return [Job(int(row[0]), row[1], row[2], row[3], row[4], row[5], row[6], int(row[7]),
                    row[8], row[9])
                for row in self.rows(f"squeue -h -o '%A|%i|%u|%a|%P|%q|%T|%Q|%r|%S' {options}",
                                     user)]

    def job(self, job: int | str) -> dict[str, str]:
        """The fields of `scontrol show job`; of an array or heterogeneous job, the first record."""
        record = self.run(f"scontrol -o show job {job}").splitlines()[0]
        return dict(re.findall(r"(?:^| )([\w:/]+)=(\S*)", record))

    def wait_for(self, job: int | str, *states: str, seconds: float = 90) -> dict[str, str]:
        """Wait until the job is in one of the states, such as RUNNING; return its fields."""
        def fields() -> dict[str, str] | None:
            now = self.job(job)
            return now if now["JobState"] in states else None

        return until(fields, seconds, f"job {job} to be {' or '.join(states)}")

    def assoc_usage(self) -> dict[tuple[str, ...], Usage]:
        return {association_key(_field(record, "Account"),
                                _field(record, "UserName").partition("(")[0],
                                _field(record, "Partition")): _usage(record)
                for record in self._records("assoc", "ClusterName=")}

    def qos_usage(self) -> dict[str, Usage]:
        return {_field(record, "QOS").partition("(")[0]: _usage(record)
                for record in self._records("qos", "QOS=")}

    def _records(self, kind: str, start: str) -> list[str]:
        text = self.run(f"scontrol show assoc_mgr flags={kind}")
        return re.split(f"^(?={start})", text, flags=re.MULTILINE)[1:]

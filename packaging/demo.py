# SPDX-License-Identifier: GPL-2.0-or-later
"""In a throwaway cluster, a heavy user falls behind a light one, or a project runs out of hours.

Run by `quickstart.sh demo`.
"""

import argparse
import os
import pty
import shutil
import subprocess
import sys
import time

import lab

EXAMPLES = lab.SOURCE_DIR / "etc"
PLAIN_POLICY = """\
PriorityType=priority/custom
PriorityWeightFairshare=10000
PriorityWeightAge=1000
"""
SEPARATE_ACCOUNTS = {"physics": ["hank"], "biology": ["lena"], "geology": ["milo"]}
ACCOUNTS: dict[str, dict[str, list[str]]] = {
    "gpu-lab": {"vision": ["hank", "lena", "milo"]},
    "no-database": {},
    "grants": {"physics": ["hank"], "biology": ["lena"]},
}
RUN_SECONDS = 6


def say(text: str) -> None:
    print(f"\n==> {text}", flush=True)


def show(cluster: lab.Cluster, command: str) -> None:
    print(f"$ {command}\n{cluster.run(command)}", end="", flush=True)


def start(cluster: lab.Cluster, example: str | None) -> None:
    settings = PLAIN_POLICY
    if example:
        settings = (EXAMPLES / f"{example}.conf").read_text()
        for table in EXAMPLES.glob("*.csv"):
            shutil.copy(table, "/etc/slurm")
        for file in EXAMPLES.glob(f"{example}.*"):
            shutil.copy(file, cluster.dir)
    say("Starting slurmctld and a node of 64 CPUs, with "
        + (f"etc/{example}.conf:" if example else "this policy:"))
    print("\n".join(line for line in settings.splitlines() if line and not line.startswith("#")))
    cluster.start(settings)


def tell_story(cluster: lab.Cluster, database: bool) -> None:
    running = [cluster.submit(user, f"-J busy -t 10 -c {cpus}")
               for user, cpus in (("hank", 56), ("milo", 8))]
    for job in running:
        cluster.wait_for(job, "RUNNING")
    say("hank is running a job of 56 CPUs, and milo one of 8. They and lena each queue another.")
    waiting = {user: cluster.submit(user, "-J next -t 10 -c 64")
               for user in ("hank", "lena", "milo")}
    for job in waiting.values():
        cluster.priority(job)
    sprio = "sprio -S -y,i -u hank,lena,milo"
    show(cluster, sprio)

    say(f"Letting them run for {RUN_SECONDS} s. A reconfigure then brings the recalculation "
        "forward.")
    time.sleep(RUN_SECONDS)
    cluster.reconfigure()
    lab.until(lambda: cluster.priority(waiting["lena"]).priority
              > cluster.priority(waiting["hank"]).priority, what="the recalculation")
    show(cluster, "sshare -a -o Account,User,NormShares,RawUsage,FairShare" if database
         else "spolicy shares")
    show(cluster, sprio)

    say("The running jobs end.")
    cluster.run(f"scancel {running[0]} {running[1]}")
    first = lab.until(lambda: cluster.squeue("-n next -t RUNNING"), what="a job to start")[0]
    show(cluster, "squeue -o '%.6i %.6u %.10T %.10Q'")
    say(f"{first.user}'s job started first; hank's was submitted first.")


def tell_of_grants(cluster: lab.Cluster) -> None:
    table = cluster.dir / "grants.csv"
    squeue = "squeue -o '%.6i %.6u %.8a %.8T  %r'"
    say("physics has a tenth of a CPU-hour: just enough for six CPUs for a minute.")
    show(cluster, f"cat {table}")
    first = cluster.submit("hank", "-t 1 -c 6", f"sleep {RUN_SECONDS}")
    say(f"hank runs such a job, which ends after {RUN_SECONDS} s.")
    cluster.wait_for(first, "COMPLETED")
    lab.until(lambda: cluster.rows("spolicy balance -nP -A physics")[0][6] == "0.0000",
              what="the job to be charged")
    show(cluster, "spolicy balance -A physics")

    say("He submits the same job again, and lena one of her own.")
    stopped = cluster.submit("hank", "-t 1 -c 6")
    cluster.wait_for(cluster.submit("lena", "-t 10 -c 6"), "RUNNING")
    lab.until(lambda: "Policy: " in cluster.run(squeue), what="hank's job to be stopped")
    show(cluster, squeue)

    say("The admin adds a row, and does nothing else.")
    show(cluster, f"echo physics,500,,, >>{table}")
    cluster.wait_for(stopped, "RUNNING")
    show(cluster, squeue)
    show(cluster, "spolicy balance -A physics")


def open_shell(cluster: lab.Cluster) -> None:
    greeting = cluster.write("shellrc", f"""\
PS1='demo# '
HISTFILE=
as_user() {{ setpriv --reuid "$1" --regid users --clear-groups -- "${{@:2}}"; }}
cd {cluster.dir}/work
""")
    say(f"""You are root in the cluster; `exit` removes it. Try:
    sprio -l; sshare -al; spolicy explain JOB
    as_user lena sbatch -c 8 --wrap 'sleep 600'
    spolicy whatif --set 'PriorityParameters=jobsize=1/user_rank()' --set PriorityWeightJobSize=5000
    edit $SLURM_CONF, then: spolicy check && scontrol reconfigure
The controller's log is {cluster.dir}/slurmctld.log.""")
    env = cluster.env | {name: os.environ[name] for name in ("TERM", "HOME") if name in os.environ}
    shell = ["bash", "--rcfile", str(greeting), "-i"]
    if not sys.stdin.isatty():
        subprocess.run(shell, env=env, start_new_session=True)
        return
    # Job control needs a terminal whose process groups are all inside our namespace.
    size = os.get_terminal_size(0)
    pty.spawn(["env", "-i", *(f"{name}={value}" for name, value in env.items()), "sh", "-c",
               f'stty rows {size.lines} cols {size.columns}; exec "$@"', "sh", *shell])


def main() -> None:
    parser = argparse.ArgumentParser(prog="quickstart.sh demo")
    parser.add_argument("example", nargs="?")
    parser.add_argument("--shell", action="store_true")
    arguments = parser.parse_args()
    accounts = ACCOUNTS.get(arguments.example, SEPARATE_ACCOUNTS)

    lab.isolate()
    say("Starting a private munged" + (", MariaDB and slurmdbd" if accounts else ""))
    with lab.Cluster(database=bool(accounts)) as cluster:
        if accounts:
            cluster.add_accounts(accounts)
        start(cluster, arguments.example)
        if arguments.example == "grants":
            tell_of_grants(cluster)
        else:
            tell_story(cluster, bool(accounts))
        if arguments.shell:
            open_shell(cluster)
    say("The cluster is gone.")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        say("Interrupted. The cluster is gone.")
        sys.exit(130)
    except (lab.StartError, lab.CommandError, TimeoutError) as error:
        sys.exit(f"The demo failed: {error}")

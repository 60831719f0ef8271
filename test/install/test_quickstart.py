# SPDX-License-Identifier: GPL-2.0-or-later
"""quickstart.sh's demo and its arguments."""

import signal
import subprocess
from pathlib import Path

import pytest

import lab

QUICKSTART = lab.SOURCE_DIR / "packaging/quickstart.sh"


@pytest.mark.parametrize("example", [[], ["projects"], ["gpu-lab"], ["institute"], ["no-database"]])
def test_each_demo_shows_the_light_user_starting_first(run, build, example):
    said = run(QUICKSTART, "--build-dir", build, "demo", *example)
    assert "FAIRSHARE" in said
    assert "lena's job started first" in said


def test_the_demo_shell_is_inside_the_cluster(build):
    done = subprocess.run([QUICKSTART, "--build-dir", build, "demo", "--shell"], text=True,
                          input="scontrol show config | grep ^PriorityType\n", capture_output=True)
    assert done.returncode == 0, done.stderr
    assert "= priority/custom" in done.stdout


def namespace(process):
    try:
        return (process / "ns/pid").readlink()
    except OSError:
        return None


def is_alive(process):
    try:
        return ") Z " not in (process / "stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_demo_leaves_no_process(build, how):
    with subprocess.Popen([QUICKSTART, "--build-dir", build, "demo"], stdout=subprocess.PIPE,
                          text=True, preexec_fn=lambda: signal.signal(signal.SIGINT,
                                                                      signal.SIG_DFL)) as demo:
        assert any("is running" in line for line in demo.stdout)
        private = Path(f"/proc/{demo.pid}/ns/pid_for_children").readlink()

        def inside():
            return [each for each in Path("/proc").glob("[0-9]*") if namespace(each) == private
                    and is_alive(each)]

        assert len(inside()) >= 5
        demo.send_signal(how)
        demo.wait(60)
        lab.until(lambda: not inside(), what="the cluster to go")


@pytest.mark.parametrize("arguments, complaint", [
    (["biuld"], "unknown command biuld"),
    (["demo", "absent"], "not 'absent'"),
    (["fuzz", "1m"], "a number of seconds"),
    (["test", "--every"], "only --all and --lint"),
    (["build", "now"], "takes no arguments"),
    (["--slurm-source", "/absent", "build"], "'/absent' is none"),
    (["--slurm-prefix=/usr", "build"], "needs --slurm-source"),
    (["--build-dir"], "needs a folder"),
])
def test_a_wrong_call_says_what_is_wrong(run, arguments, complaint):
    assert complaint in run(QUICKSTART, *arguments, status=2)


@pytest.fixture
def on_rocky(run, tmp_path):
    """Runs quickstart.sh where /etc/os-release says Rocky Linux, with an empty build folder."""
    release = tmp_path / "os-release"
    release.write_text('ID="rocky"\nVERSION_ID="8.10"\nPRETTY_NAME="Rocky Linux 8.10"\n')
    return lambda *arguments: run(
        "unshare", "--mount", "--net", "sh", "-ec", 'mount --bind "$0" /etc/os-release; exec "$@"',
        release, QUICKSTART, "--build-dir", tmp_path / "build", *arguments, status=1)


@pytest.mark.parametrize("command", ["demo", "test", "package", "dist"])
def test_on_another_system_it_says_at_once_what_to_do(on_rocky, tmp_path, command):
    said = on_rocky(command)
    assert f"'{command}' needs Debian 12 or 13, and this is Rocky Linux 8.10" in said
    assert "docs/install.md" in said and "--slurm-source TREE" in said
    assert not (tmp_path / "build").exists()


@pytest.mark.skipif(Path("/usr/sbin/munged").exists(), reason="this machine has munge")
def test_on_another_system_the_cluster_tests_name_what_they_lack(on_rocky, cache):
    said = on_rocky("--slurm-source", cache["SLURM_SOURCE_DIR"], "cluster-test")
    assert "install these first" in said and "\n  munged\n" in said

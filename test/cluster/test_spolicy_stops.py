# SPDX-License-Identifier: GPL-2.0-or-later
"""What spolicy explain and quote say of grants and rules, beside what the plugin then does."""

import re

import lab
from grant_support import CPU_GRANTS, MEMBERS, NO_GRANT, NO_ROOM, come_to, with_grants
from spolicy_site import spolicy
from support import eventually, running

RULES = f"""\
qos = default(grant_left(cpu) > 1h, 1)
{CPU_GRANTS}
[rule low]
when = grant_left(cpu) < 20h
say = 'Your award is nearly used'
[rule long_gpu]
when = gpus > 0 && time_limit > 2h
say = 'GPU jobs may take two hours'
stop = yes
"""
TABLE = "account,hours,start\nphysics,10,\nbiology,50,2090-01-01\n"


def test_names_the_grant_or_rule_and_the_limit_that_fits(cluster):
    cluster.add_accounts(MEMBERS)
    (cluster.dir / "shared").mkdir()
    cluster.start(with_grants(cluster, TABLE, "PriorityWeightQOS=1000", rules=RULES,
                              parameters=",publish_dir=shared"))
    running(cluster, "bob", "-c5 -t60")
    lab.until(lambda: "take" in cluster.call("spolicy balance", "ann").stdout, what="the balances")

    # Of 10 hours, bob's job holds 5. So four CPUs fit for 75 minutes, or with rounding for 74.
    cases = [("ann", "-c4 -t2:00:00", NO_ROOM, "grant", "cpu", ["01:14:00", "01:15:00"]),
             ("ann", "-p free --gres=gpu:1 -t3:00:00", "Policy: GPU jobs may take two hours",
              "rule", "long_gpu", ["02:00:00"]),
             ("cy", "-t10", NO_GRANT, "grant", "cpu", [])]
    advice = {}
    for user, options, reason, kind, name, limits in cases:
        quote = spolicy(cluster, f"quote {options}", user)
        job = cluster.submit(user, options)
        come_to(cluster, {job: reason})
        explained, = spolicy(cluster, f"explain {job}", user)["jobs"]
        for answer in quote, explained:
            assert (answer["blocked_by"]["kind"], answer["blocked_by"]["limit"]) == (kind, name)
            assert [each["value"] in limits for each in answer["sooner"]] == [True] * bool(limits)
            assert ({"name": "long_gpu", "say": "GPU jobs may take two hours", "stops": True}
                    in answer["rules"]) == (kind == "rule")
        assert quote["priority"] == explained["priority"]
        advice[job] = [each["message"].split(": ", 1)[1] for each in explained["sooner"]]
    dear, gpu, early = advice

    cost = spolicy(cluster, f"explain {dear}", "ann")["jobs"][0]["costs"][1]
    assert (cost["ledger"], cost["hours"]) == ("cpu", 8)
    assert 1.5 < cost["left"] <= 2  # less what bob's job has used so far
    said = cluster.run(f"spolicy explain {dear}", "ann")
    assert said.startswith(f"Your award is nearly used\nJob {dear} cannot start now. It can cost 8 "
                           "cpu hours, and the grant of account physics has room for 5.\n")
    assert re.search(r"grant_left\(cpu\)=(10|9\.\d+) hours", said)
    for command in "explain", "quote -t5":
        assert cluster.run(f"spolicy {command}", "ann").startswith("Your award is nearly used\n")
    assert "The next begins at 2090-01-01" in cluster.run(f"spolicy explain {early}", "cy")

    for job in dear, gpu:
        cluster.run(advice[job][0], "ann")
    come_to(cluster, {dear: "RUNNING", gpu: "RUNNING"})


def test_goes_by_slurms_reason_where_the_balances_are_out_of_sight(cluster):
    cluster.add_accounts(MEMBERS)
    cluster.start(with_grants(cluster, TABLE, rules=RULES))
    cluster.state_dir.chmod(0o700)
    jobs = [cluster.submit("ann", options) for options in ("-c11 -t60", "--gres=gpu:1 -t200")]

    def answers():
        return [((row["blocked_by"] or {}).get("kind"), row["sooner"], row["could_start"])
                for row in spolicy(cluster, "explain", "ann")["jobs"]]

    eventually(answers, [("grant", [], False), ("rule", [], False)])
    assert "too few cpu hours left" in cluster.run(f"spolicy explain {jobs[0]}", "ann")
    quote = spolicy(cluster, "quote -c11 -t60", "ann")
    assert not quote["could_start"] and "would stop it" in " ".join(quote["unseen"])

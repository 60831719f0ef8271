# SPDX-License-Identifier: GPL-2.0-or-later
# For `promtool test rules`; test_spolicy_status.py runs it.
rule_files:
  - ../../etc/spolicy-alerts.yml
  - ../../etc/spolicy-grant-alerts.yml
evaluation_interval: 1m
tests:
  - name: a healthy cluster raises nothing, nor does a short outage
    interval: 1m
    input_series:
      - {series: 'spolicy_problem{cluster="lab",kind="down"}', values: 0x5 1x2 0x80}
      - {series: 'spolicy_problem{cluster="lab",kind="table"}', values: 0x90}
      - {series: 'spolicy_warning{cluster="lab",kind="no_value"}', values: 0x90}
      - {series: 'spolicy_status_partial{cluster="lab"}', values: 0x90}
      - {series: 'spolicy_status_timestamp_seconds{cluster="lab"}', values: 0+60x90}
    promql_expr_test:
      - {expr: 'max_over_time(ALERTS{alertstate="firing"}[2h])', eval_time: 85m, exp_samples: []}

  - name: each problem raises its alert after its wait
    interval: 1m
    input_series:
      - {series: 'spolicy_problem{cluster="lab",kind="cannot_save"}', values: 1x90}
      - {series: 'spolicy_problem{cluster="lab",kind="policy_rejected"}', values: 1x90}
      - {series: 'spolicy_warning{cluster="lab",kind="no_value"}', values: 1x90}
      - {series: 'spolicy_warning{cluster="lab",kind="unmatched_row"}', values: 1x90}
      - {series: 'spolicy_warning{cluster="lab",kind="cannot_save"}', values: 1x90}
      - {series: 'spolicy_warning{cluster="lab",kind="usage"}', values: 1x90}
    alert_rule_test:
      - alertname: SlurmReceiptsMissing
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: lab, kind: usage}
            exp_annotations: {summary: "Some jobs on lab have no receipts. Run spolicy status."}
      - alertname: SlurmPriorityFailing
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, cluster: lab, kind: cannot_save}
            exp_annotations: {summary: "Slurm's priorities on lab: cannot_save. Run spolicy status."}
      - {alertname: SlurmPolicyNotInForce, eval_time: 14m, exp_alerts: []}
      - alertname: SlurmPolicyNotInForce
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: lab, kind: policy_rejected}
            exp_annotations: {summary: "Slurm's policy on lab: policy_rejected. Run spolicy status."}
    promql_expr_test:
      - expr: count(ALERTS{alertname="SlurmPolicyHasNoValue",alertstate="firing"})
        eval_time: 61m
        exp_samples: [{value: 1}]
      - expr: count(ALERTS{alertname="SlurmPolicyRowMatchesNobody",alertstate="firing"})
        eval_time: 61m
        exp_samples: [{value: 1}]
      - expr: count(ALERTS{alertname="SlurmPolicyNotPublished",alertstate="firing"})
        eval_time: 16m
        exp_samples: [{value: 1}]
      # There is no timestamp here at all.
      - expr: count(ALERTS{alertname="SlurmPolicyNotWatched",alertstate="firing"})
        eval_time: 11m
        exp_samples: [{value: 1}]

  - name: a file that is no longer written, or a partial view, is noticed
    interval: 1m
    input_series:
      - {series: 'spolicy_status_timestamp_seconds{cluster="stale"}', values: 0x30}
      - {series: 'spolicy_status_timestamp_seconds{cluster="partial"}', values: 0+60x30}
      - {series: 'spolicy_status_partial{cluster="partial"}', values: 1x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="SlurmPolicyNotWatched",alertstate="firing"})
        eval_time: 17m
        exp_samples: [{value: 2}]

  - name: a grant that is 80% spent, and one that ends in 14 days
    interval: 1m
    input_series:
      - {series: 'spolicy_grant_hours{ledger="cpu",account="a",user="u"}', values: 100x9}
      - {series: 'spolicy_grant_used_hours{ledger="cpu",account="a",user="u"}', values: 76+1x9}
      - {series: 'spolicy_grant_hours{ledger="cpu",account="ended"}', values: 0x9}
      - {series: 'spolicy_grant_used_hours{ledger="cpu",account="ended"}', values: 0x9}
      - {series: 'spolicy_grant_end_timestamp_seconds{ledger="cpu",account="ended"}', values: 0x9}
      - {series: 'spolicy_grant_end_timestamp_seconds{ledger="cpu",account="a",user="u"}', values: 1209840x9}
    alert_rule_test:
      - {alertname: SlurmGrantMostlySpent, eval_time: 3m, exp_alerts: []}
      - {alertname: SlurmGrantEndsSoon, eval_time: 3m, exp_alerts: []}
      - alertname: SlurmGrantMostlySpent
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: info, ledger: cpu, account: a, user: u}
            exp_annotations: {summary: "a u has used 80% of its cpu hours."}
      - alertname: SlurmGrantEndsSoon
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: info, ledger: cpu, account: a, user: u}
            exp_annotations: {summary: "The cpu hours of a u end within 14 days."}

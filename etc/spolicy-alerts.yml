# SPDX-License-Identifier: GPL-2.0-or-later
#
# Prometheus alert rules for what spolicy-status.service writes. Name this file under rule_files.

groups:
  - name: spolicy
    rules:
      # Jobs are not being ordered, or usage is at risk.
      - alert: SlurmPriorityFailing
        expr: spolicy_problem{kind=~"down|cannot_save|late"} == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "Slurm's priorities on {{ $labels.cluster }}: {{ $labels.kind }}. Run spolicy status."

      # Jobs are ordered, but not as written. The wait leaves time to edit and reconfigure.
      - alert: SlurmPolicyNotInForce
        expr: spolicy_problem{kind!~"down|cannot_save|late"} == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Slurm's policy on {{ $labels.cluster }}: {{ $labels.kind }}. Run spolicy status."

      - alert: SlurmPolicyHasNoValue
        expr: spolicy_warning{kind="no_value"} == 1
        for: 1h
        labels:
          severity: info
        annotations:
          summary: "Some jobs on {{ $labels.cluster }} get no value from a formula, or a capped priority."

      - alert: SlurmPolicyRowMatchesNobody
        expr: spolicy_warning{kind="unmatched_row"} == 1
        for: 1h
        labels:
          severity: info
        annotations:
          summary: "A row of a table on {{ $labels.cluster }} matches nobody. Run spolicy status."

      - alert: SlurmPolicyNotPublished
        expr: spolicy_warning{kind="cannot_save"} == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The copy in publish_dir on {{ $labels.cluster }} is stale. Run spolicy status."

      - alert: SlurmReceiptsMissing
        expr: spolicy_warning{kind="usage"} == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Some jobs on {{ $labels.cluster }} have no receipts. Run spolicy status."

      # Without this, silence would look like health.
      - alert: SlurmPolicyNotWatched
        expr: >-
          time() - spolicy_status_timestamp_seconds > 300
          or spolicy_status_partial == 1
          or absent(spolicy_status_timestamp_seconds)
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "spolicy-status.timer is not running, or cannot read StateSaveLocation."

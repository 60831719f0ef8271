# SPDX-License-Identifier: GPL-2.0-or-later
#
# Prometheus alert rules for `spolicy balance --prometheus`. Name this file under rule_files.

groups:
  - name: spolicy-grants
    rules:
      - alert: SlurmGrantMostlySpent
        expr: spolicy_grant_used_hours >= 0.8 * (spolicy_grant_hours > 0)
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.account }} {{ $labels.user }} has used 80% of its {{ $labels.ledger }} hours."

      # A grant that renews, or that another follows, has no end here.
      - alert: SlurmGrantEndsSoon
        expr: spolicy_grant_end_timestamp_seconds - time() > 0 <= 14 * 86400
        labels:
          severity: info
        annotations:
          summary: "The {{ $labels.ledger }} hours of {{ $labels.account }} {{ $labels.user }} end within 14 days."

# Alerts about the service. Alerts about accounts go to the alerts topic and the webhook.
# docs/monitoring.md says what to do about each, and tests/deploy/rules_test.yml tests them.
groups:
  - name: clickprint-health
    rules:
      - alert: ClickprintWorkerDown
        expr: up{job="clickprint"} == 0
        for: 2m
        labels: { severity: warning }
        annotations: { summary: "The worker at {{ $labels.instance }} does not answer." }

      - alert: ClickprintNotWorking
        expr: absent(clickprint_partitions > 0)
        for: 3m
        labels: { severity: critical }
        annotations: { summary: "No worker holds a partition, so no session is judged." }

      - alert: ClickprintStoreDown
        expr: clickprint_store_up == 0
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "The worker at {{ $labels.instance }} cannot write to its store." }

      - alert: ClickprintDeliveryStuck
        expr: >
          sum(clickprint_pending_deliveries) > 0
          unless sum(rate(clickprint_deliveries_total{outcome="delivered"}[5m])) > 0
        for: 10m
        labels: { severity: critical }
        annotations: { summary: "Alerts are waiting, and the webhook takes none." }

      - alert: ClickprintDeliveryAbandoned
        expr: sum(increase(clickprint_deliveries_total{outcome="abandoned"}[1h])) > 0
        labels: { severity: warning }
        annotations: { summary: "An alert was never delivered to the webhook." }

  - name: clickprint-intake
    rules:
      - alert: ClickprintNoEvents
        expr: sum(rate(clickprint_events_total{outcome="accepted"}[1h])) == 0
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "No pageview was accepted in the past hour." }

      - alert: ClickprintManyRejected
        expr: >
          sum by (reason) (rate(clickprint_rejected_events_total[10m]))
          / scalar(sum(rate(clickprint_events_total[10m]))) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Over 5% of events are rejected as {{ $labels.reason }}." }

      - alert: ClickprintFallingBehind
        expr: sum(clickprint_consumer_lag_records) > 300 * sum(rate(clickprint_events_total[5m])) + 1000
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Over five minutes of work is waiting in Kafka." }

      - alert: ClickprintEventTimeBehind
        expr: max(clickprint_event_time_lag_seconds) > 1800
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "Event time is over 30 minutes behind the clock, and so are the alerts." }

  - name: clickprint-detection
    rules:
      # Both need 500 judged sessions, since a share of fewer is mostly chance.
      - alert: ClickprintAlertRateOverBudget
        expr: >
          sum(rate(clickprint_sessions_total{verdict="mismatch"}[6h])) / sum(rate(clickprint_claims_total[6h]))
          > 3 * max(clickprint_alert_budget_ratio)
          and sum(increase(clickprint_claims_total[6h])) > 500
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "Mismatches run at over three times the false-alert budget." }

      - alert: ClickprintAgreementDropped
        expr: >
          sum(rate(clickprint_claims_total{agreed="yes"}[6h])) / sum(rate(clickprint_claims_total[6h]))
          < 0.5 * sum(rate(clickprint_claims_total{agreed="yes"}[7d])) / sum(rate(clickprint_claims_total[7d]))
          and sum(increase(clickprint_claims_total[6h])) > 500
        for: 30m
        labels: { severity: warning }
        annotations: { summary: "The first candidate agrees with the claim half as often as over the past week." }

# For `promtool test rules`. In each case an alert is first quiet on healthy input, and later fires.
rule_files: [../../deploy/prometheus/rules.yml]
evaluation_interval: 1m

tests:
  - name: one worker stops, and later the other
    interval: 1m
    input_series:
      - { series: 'up{job="clickprint", instance="a"}', values: 1x5 0x30 }
      - { series: 'clickprint_partitions{instance="a"}', values: 4x5 stale }
      - { series: 'clickprint_partitions{instance="b"}', values: 4x5 8x10 stale }
    alert_rule_test:
      - { eval_time: 7m, alertname: ClickprintWorkerDown }
      - eval_time: 9m
        alertname: ClickprintWorkerDown
        exp_alerts:
          - exp_labels: { severity: warning, job: clickprint, instance: a }
            exp_annotations: { summary: The worker at a does not answer. }
      - { eval_time: 15m, alertname: ClickprintNotWorking }
      - eval_time: 21m
        alertname: ClickprintNotWorking
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: "No worker holds a partition, so no session is judged." }

  - name: the store blinks, and later stays down
    interval: 1m
    input_series:
      - { series: 'clickprint_store_up{instance="a"}', values: 1 0 1 1 0x10 }
    alert_rule_test:
      - { eval_time: 1m, alertname: ClickprintStoreDown }
      - eval_time: 7m
        alertname: ClickprintStoreDown
        exp_alerts:
          - exp_labels: { severity: critical, instance: a }
            exp_annotations: { summary: The worker at a cannot write to its store. }

  - name: a busy webhook stops taking alerts
    interval: 1m
    input_series:
      - { series: clickprint_pending_deliveries, values: 3x60 }
      - { series: 'clickprint_deliveries_total{outcome="delivered"}', values: 0+2x20 40x40 }
      - { series: 'clickprint_deliveries_total{outcome="abandoned"}', values: 0x50 1x10 }
    alert_rule_test:
      - { eval_time: 20m, alertname: ClickprintDeliveryStuck }
      - eval_time: 40m
        alertname: ClickprintDeliveryStuck
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: "Alerts are waiting, and the webhook takes none." }
      - { eval_time: 40m, alertname: ClickprintDeliveryAbandoned }
      - eval_time: 55m
        alertname: ClickprintDeliveryAbandoned
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: An alert was never delivered to the webhook. }

  - name: a producer changes its format, so that all is rejected
    interval: 1m
    input_series:
      - { series: 'clickprint_events_total{outcome="accepted"}', values: 0+1000x30 30000x90 }
      - { series: 'clickprint_events_total{outcome="rejected"}', values: 0+10x30 1300+1000x90 }
      - { series: 'clickprint_rejected_events_total{reason="late"}', values: 0+10x30 300x90 }
      - { series: 'clickprint_rejected_events_total{reason="no_time"}', values: 0x30 1000+1000x90 }
    alert_rule_test:
      - { eval_time: 30m, alertname: ClickprintManyRejected }
      - eval_time: 45m
        alertname: ClickprintManyRejected
        exp_alerts:
          - exp_labels: { severity: warning, reason: no_time }
            exp_annotations: { summary: Over 5% of events are rejected as no_time. }
      - { eval_time: 80m, alertname: ClickprintNoEvents }
      - eval_time: 110m
        alertname: ClickprintNoEvents
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: No pageview was accepted in the past hour. }

  - name: the backlog grows from one minute of work to an hour
    interval: 1m
    input_series:
      - { series: 'clickprint_events_total{outcome="accepted"}', values: 0+60000x60 }
      - { series: clickprint_consumer_lag_records, values: 60000x30 3600000x30 }
      - { series: clickprint_event_time_lag_seconds, values: 60x30 3600x30 }
    alert_rule_test:
      - { eval_time: 30m, alertname: ClickprintFallingBehind }
      - eval_time: 45m
        alertname: ClickprintFallingBehind
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: Over five minutes of work is waiting in Kafka. }
      - { eval_time: 30m, alertname: ClickprintEventTimeBehind }
      - eval_time: 50m
        alertname: ClickprintEventTimeBehind
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: "Event time is over 30 minutes behind the clock, and so are the alerts." }

  - name: after a day within budget, users stop looking like themselves
    interval: 5m
    input_series:
      - { series: clickprint_alert_budget_ratio, values: 0.01x400 }
      - { series: 'clickprint_sessions_total{verdict="mismatch"}', values: 0+1x288 298+10x112 }
      - { series: 'clickprint_claims_total{agreed="yes"}', values: 0+60x288 17285+5x112 }
      - { series: 'clickprint_claims_total{agreed="no"}', values: 0+40x288 11615+95x112 }
    alert_rule_test:
      - { eval_time: 24h, alertname: ClickprintAlertRateOverBudget }
      - eval_time: 27h
        alertname: ClickprintAlertRateOverBudget
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: Mismatches run at over three times the false-alert budget. }
      - { eval_time: 24h, alertname: ClickprintAgreementDropped }
      - eval_time: 31h
        alertname: ClickprintAgreementDropped
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: The first candidate agrees with the claim half as often as over the past week. }

  - name: two mismatches among a few sessions are no wave
    interval: 5m
    input_series:
      - { series: clickprint_alert_budget_ratio, values: 0.01x24 }
      - { series: 'clickprint_sessions_total{verdict="mismatch"}', values: 0 1 2x22 }
      - { series: 'clickprint_claims_total{agreed="no"}', values: 0+1x24 }
    alert_rule_test:
      - { eval_time: 2h, alertname: ClickprintAlertRateOverBudget }

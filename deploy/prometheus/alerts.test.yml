# promtool test rules deploy/prometheus/alerts.test.yml
# Each test has one case that must fire, beside others that must not.
rule_files: [alerts.yml]

tests:
  - interval: 1m
    input_series:
      - series: 'up{job="streamnb", instance="bad"}'
        values: 1 0x60
      - series: 'up{job="streamnb", instance="good"}'
        values: 1 0 1x60
    alert_rule_test:
      - alertname: StreamnbDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: { job: streamnb, instance: bad, severity: critical }
            exp_annotations: { summary: "A worker does not answer." }

  - interval: 1m
    input_series:
      - series: 'streamnb_healthy{job="streamnb", instance="bad"}'
        values: 0x60
      - series: 'streamnb_healthy{job="streamnb", instance="good"}'
        values: 1x9 0 1x50
    alert_rule_test:
      - alertname: StreamnbStuck
        eval_time: 10m
        exp_alerts:
          - exp_labels: { job: streamnb, instance: bad, severity: critical }
            exp_annotations: { summary: "A worker's loop has stopped turning." }

  - interval: 1m
    input_series:
      - series: 'streamnb_ready{job="streamnb", instance="bad"}'
        values: 0x60
      - series: 'streamnb_ready{job="streamnb", instance="good"}'
        values: 0x10 1x50
    alert_rule_test:
      - alertname: StreamnbNotCaughtUp
        eval_time: 20m
        exp_alerts:
          - exp_labels: { job: streamnb, instance: bad, severity: warning }
            exp_annotations: { summary: "A worker is still catching up on labels." }

  - interval: 1m
    input_series:
      - series: 'streamnb_model_ready{job="streamnb", instance="bad"}'
        values: 0x60
      - series: 'streamnb_ready{job="streamnb", instance="bad"}'
        values: 1x60
      - series: 'streamnb_model_ready{job="streamnb", instance="starting"}'
        values: 0x60
      - series: 'streamnb_ready{job="streamnb", instance="starting"}'
        values: 0x60
    alert_rule_test:
      - alertname: StreamnbNeedsLabels
        eval_time: 20m
        exp_alerts:
          - exp_labels: { job: streamnb, instance: bad, severity: warning }
            exp_annotations: { summary: "The model has too few labels to give verdicts." }

  - interval: 1m
    input_series:
      - series: 'streamnb_lag_records{job="streamnb", instance="a", role="unlabeled", topic="growing"}'
        values: 20000+500x60
      - series: 'streamnb_lag_records{job="streamnb", instance="a", role="unlabeled", topic="draining"}'
        values: 900000-5000x60
      - series: 'streamnb_lag_records{job="streamnb", instance="a", role="labeled", topic="small"}'
        values: 50x60
    alert_rule_test:
      - alertname: StreamnbLagging
        eval_time: 20m
        exp_alerts:
          - exp_labels: { job: streamnb, role: unlabeled, topic: growing, severity: critical }
            exp_annotations: { summary: "A topic's backlog is large and not shrinking." }

  - interval: 1m
    input_series:
      - series: 'streamnb_ready{job="streamnb", instance="bad"}'
        values: 1x60
      - series: 'streamnb_ready{job="streamnb", instance="good"}'
        values: 1x60
      - series: 'streamnb_ready{job="streamnb", instance="no-kafka"}'
        values: 1x60
      - series: 'streamnb_info{job="streamnb", instance="bad", lineage="aa"}'
        values: 1x60
      - series: 'streamnb_info{job="streamnb", instance="good", lineage="aa"}'
        values: 1x60
      - series: 'streamnb_info{job="streamnb", instance="no-kafka"}'
        values: 1x60
      - series: 'streamnb_lag_records{job="streamnb", instance="good"}'
        values: 0x60
    alert_rule_test:
      - alertname: StreamnbLagUnknown
        eval_time: 20m
        exp_alerts:
          - exp_labels: { job: streamnb, instance: bad, severity: critical }
            exp_annotations: { summary: "A worker cannot read offsets from Kafka." }

  - interval: 1m
    input_series:
      - series: 'streamnb_dead_letters_total{job="broken", instance="a"}'
        values: 0+60x60
      - series: 'streamnb_labels_total{job="broken", instance="a"}'
        values: 0x60
      - series: 'streamnb_ready{job="broken", instance="a"}'
        values: 1x60
      - series: 'streamnb_dead_letters_total{job="streamnb", instance="a"}'
        values: 0+60x60
      - series: 'streamnb_labels_total{job="streamnb", instance="a"}'
        values: 0x60
      - series: 'streamnb_predictions_total{job="streamnb", instance="a"}'
        values: 0+60000x60
    alert_rule_test:
      - alertname: StreamnbDeadLetters
        eval_time: 30m
        exp_alerts:
          - exp_labels: { job: broken, severity: warning }
            exp_annotations: { summary: "Bad records are over 1% of the good ones." }

  - interval: 1m
    input_series:
      - series: 'streamnb_error_ratio{job="streamnb", instance="bad"}'
        values: 0.02x120 0.2x60
      - series: 'streamnb_error_ratio{job="streamnb", instance="hard-task"}'
        values: 0.2x180
    alert_rule_test:
      - alertname: StreamnbErrorHigh
        eval_time: 150m
        exp_alerts:
          - exp_labels: { job: streamnb, instance: bad, severity: warning }
            exp_annotations: { summary: "The error on new labels is twice its usual level." }

  - interval: 1m
    input_series:
      - series: 'streamnb_drift_alarms_total{job="streamnb", instance="bad"}'
        values: 0x50 1x10
      - series: 'streamnb_drift_alarms_total{job="streamnb", instance="long-ago"}'
        values: 0 1x60
    alert_rule_test:
      - alertname: StreamnbDrift
        eval_time: 60m
        exp_alerts:
          - exp_labels: { job: streamnb, instance: bad, severity: info }
            exp_annotations: { summary: "The drift detector saw the error rise." }

  - interval: 1m
    input_series:
      - series: 'streamnb_checkpoint_timestamp_seconds{job="streamnb", instance="bad"}'
        values: 0x60
      - series: 'streamnb_labels_total{job="streamnb", instance="bad"}'
        values: 0+5x60
      - series: 'streamnb_checkpoint_timestamp_seconds{job="streamnb", instance="idle"}'
        values: 0x60
      - series: 'streamnb_labels_total{job="streamnb", instance="idle"}'
        values: 7x60
      - series: 'streamnb_checkpoint_timestamp_seconds{job="streamnb", instance="good"}'
        values: 0+60x60
      - series: 'streamnb_labels_total{job="streamnb", instance="good"}'
        values: 0+5x60
    alert_rule_test:
      - alertname: StreamnbCheckpointOld
        eval_time: 40m
        exp_alerts:
          - exp_labels: { job: streamnb, instance: bad, severity: warning }
            exp_annotations: { summary: "Labels were learned but not saved." }

  - interval: 1m
    input_series:
      - series: 'streamnb_evicted_features_total{job="streamnb", instance="bad"}'
        values: 0x30 9000x30
      - series: 'streamnb_evicted_features_total{job="streamnb", instance="good"}'
        values: 0x60
    alert_rule_test:
      - alertname: StreamnbModelFull
        eval_time: 60m
        exp_alerts:
          - exp_labels: { job: streamnb, instance: bad, severity: info }
            exp_annotations: { summary: "The model is at its memory ceiling, and drops features." }

  - interval: 1m
    input_series:
      - series: 'streamnb_info{job="split", instance="a", lineage="aa"}'
        values: 1x60
      - series: 'streamnb_info{job="split", instance="b", lineage="bb"}'
        values: 1x60
      - series: 'streamnb_info{job="streamnb", instance="a", lineage="aa"}'
        values: 1x60
      - series: 'streamnb_info{job="streamnb", instance="b", lineage="aa"}'
        values: 1x60
    alert_rule_test:
      - alertname: StreamnbLineagesDiffer
        eval_time: 40m
        exp_alerts:
          - exp_labels: { job: split, severity: warning }
            exp_annotations: { summary: "Workers of one job hold different models." }

# docs/runbook.md says what to do about each. One Prometheus job is one group of workers.
groups:
  - name: streamnb
    rules:
      - alert: StreamnbDown
        expr: up{job="streamnb"} == 0 or absent(up{job="streamnb"})
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "A worker does not answer." }

      - alert: StreamnbStuck
        expr: streamnb_healthy == 0
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "A worker's loop has stopped turning." }

      - alert: StreamnbNotCaughtUp
        expr: streamnb_ready == 0
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "A worker is still catching up on labels." }

      - alert: StreamnbNeedsLabels
        expr: streamnb_model_ready == 0 and streamnb_ready == 1
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "The model has too few labels to give verdicts." }

      - alert: StreamnbLagging
        expr: |
          max by (job, role, topic) (
            streamnb_lag_records > 10000 and deriv(streamnb_lag_records[5m]) >= 0
          )
        for: 10m
        labels: { severity: critical }
        annotations: { summary: "A topic's backlog is large and not shrinking." }

      - alert: StreamnbLagUnknown
        expr: |
          streamnb_ready == 1 and on (job, instance) streamnb_info{lineage!=""}
          unless on (job, instance) streamnb_lag_records
        for: 5m
        labels: { severity: critical }
        annotations: { summary: "A worker cannot read offsets from Kafka." }

      - alert: StreamnbDeadLetters
        expr: |
          sum by (job) (rate(streamnb_dead_letters_total[10m]))
          > 0.01 * (
            sum by (job) (rate(streamnb_labels_total[10m]))
            + (sum by (job) (rate(streamnb_predictions_total[10m])) or 0 * sum by (job) (streamnb_ready))
          )
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "Bad records are over 1% of the good ones." }

      - alert: StreamnbErrorHigh
        expr: |
          streamnb_error_ratio > 0.05
          and streamnb_error_ratio > 2 * avg_over_time(streamnb_error_ratio[1d] offset 1h)
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "The error on new labels is twice its usual level." }

      - alert: StreamnbDrift
        expr: increase(streamnb_drift_alarms_total[30m]) > 0
        labels: { severity: info }
        annotations: { summary: "The drift detector saw the error rise." }

      - alert: StreamnbCheckpointOld
        expr: |
          time() - streamnb_checkpoint_timestamp_seconds > 900
          and increase(streamnb_labels_total[10m] offset 5m) > 0
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "Labels were learned but not saved." }

      - alert: StreamnbModelFull
        expr: increase(streamnb_evicted_features_total[1h]) > 0
        labels: { severity: info }
        annotations: { summary: "The model is at its memory ceiling, and drops features." }

      - alert: StreamnbLineagesDiffer
        expr: count by (job) (count by (job, lineage) (streamnb_info{lineage!=""})) > 1
        for: 30m
        labels: { severity: warning }
        annotations: { summary: "Workers of one job hold different models." }

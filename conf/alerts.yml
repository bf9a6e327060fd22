# Prometheus alert rules for instances that are scraped as the job "onehop".
# "page" is worth waking for; "ticket" can wait for the morning.
groups:
  - name: onehop
    rules:
      - alert: OnehopDown
        expr: up{job="onehop"} == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} does not answer Prometheus. See journalctl -u onehop."

      - alert: OnehopWithoutCassandra
        expr: up{job="onehop"} == 1 unless on (job, instance) onehop_cql_node_up > 0
        for: 3m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} reaches no Cassandra node. /readyz says why."

      # By method, or an instance that refuses every write for its clock could hide behind its reads.
      - alert: OnehopFailingRequests
        expr: |
          sum by (job, instance, method) (rate(onehop_http_requests_total{status=~"5.."}[5m]))
            / sum by (job, instance, method) (rate(onehop_http_requests_total[5m])) > 0.05
        for: 6m
        labels: {severity: page}
        annotations:
          summary: >-
            {{ $labels.instance }} fails {{ $value | humanizePercentage }} of {{ $labels.method }} requests.
            The replies name the cause.

      # Half of series.max_backlog, at which writes get 503.
      - alert: OnehopSeriesBacklog
        expr: max by (job) (onehop_series_unsealed_points) > 64e6
        for: 10m
        labels: {severity: page}
        annotations:
          summary: "Points arrive faster than they are sealed. Check that every data centre has a quorum."

      # Cassandra keeps hints for three hours by default.
      - alert: OnehopNodeDown
        expr: max by (job, dc, node) (onehop_cql_node_up) == 0
        for: 30m
        labels: {severity: page}
        annotations:
          summary: "No instance reaches {{ $labels.node }}. Repair it if it stays away for three hours."

      - alert: OnehopCassandraSlow
        expr: |
          histogram_quantile(0.99,
            sum by (job, instance, le) (rate(onehop_cql_request_duration_seconds_bucket[5m]))) > 0.5
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "One request in a hundred from {{ $labels.instance }} waits over 0.5 s for Cassandra."

      - alert: OnehopCollectionsFailing
        expr: |
          sum by (job) (increase(onehop_gc_runs_total{outcome="failed"}[3d])) > 1.5
            unless sum by (job) (increase(onehop_gc_runs_total{outcome="finished"}[3d])) > 0
        labels: {severity: ticket}
        annotations:
          summary: "Garbage collections fail, so deleted content keeps its space. onehop gc says why."

      - alert: OnehopIndexNearlyFull
        expr: max by (job, index) (onehop_index_fill_percent) >= 90
        labels: {severity: ticket}
        annotations:
          summary: "The index {{ $labels.index }} is {{ $value }}% full, and takes no puts from 100%."

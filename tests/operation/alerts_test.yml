# For promtool: each rule fires for the sick instance or job, and not for the healthy one beside it.
rule_files: [../../conf/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="onehop", instance="down"}', values: 0x60}
      - {series: 'up{job="onehop", instance="starting"}', values: 1x60}
      - {series: 'up{job="onehop", instance="cut-off"}', values: 1x60}
      - {series: 'up{job="onehop", instance="healthy"}', values: 1x60}
      - {series: 'up{job="other", instance="down"}', values: 0x60}
      - {series: 'onehop_cql_node_up{job="onehop", instance="cut-off", dc="dc1", node="db1"}', values: 0x60}
      - {series: 'onehop_cql_node_up{job="onehop", instance="healthy", dc="dc1", node="db1"}', values: 1x60}
      - {series: 'onehop_cql_node_up{job="onehop", instance="healthy", dc="dc1", node="db2"}', values: 0x60}

      - {series: 'onehop_http_requests_total{instance="skewed", method="GET", status="200"}', values: 0+9000x60}
      - {series: 'onehop_http_requests_total{instance="skewed", method="PUT", status="503"}', values: 0+60x60}
      - {series: 'onehop_http_requests_total{instance="healthy", method="PUT", status="204"}', values: 0+600x60}
      - {series: 'onehop_http_requests_total{instance="healthy", method="PUT", status="504"}', values: 0+6x60}

      - {series: 'onehop_series_unsealed_points{job="behind"}', values: 70000000x60}
      - {series: 'onehop_series_unsealed_points{job="healthy"}', values: 30000000x60}

      - {series: 'onehop_cql_request_duration_seconds_bucket{instance="slow", le="0.5"}', values: 0+90x60}
      - {series: 'onehop_cql_request_duration_seconds_bucket{instance="slow", le="1"}', values: 0+100x60}
      - {series: 'onehop_cql_request_duration_seconds_bucket{instance="slow", le="+Inf"}', values: 0+100x60}
      - {series: 'onehop_cql_request_duration_seconds_bucket{instance="healthy", le="0.5"}', values: 0+100x60}
      - {series: 'onehop_cql_request_duration_seconds_bucket{instance="healthy", le="+Inf"}', values: 0+100x60}

      - {series: 'onehop_gc_runs_total{job="stuck", outcome="failed"}', values: 0x10 1x10 2x40}
      - {series: 'onehop_gc_runs_total{job="stuck", outcome="finished"}', values: 0x60}
      - {series: 'onehop_gc_runs_total{job="healthy", outcome="failed"}', values: 0x10 1x10 2x40}
      - {series: 'onehop_gc_runs_total{job="healthy", outcome="finished"}', values: 0x30 1x30}

      - {series: 'onehop_index_fill_percent{index="large"}', values: 95x60}
      - {series: 'onehop_index_fill_percent{index="healthy"}', values: 82x60}
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples: [{labels: "{}", value: 1}]
      - expr: count without (alertstate, severity) (ALERTS{alertstate="firing"})
        eval_time: 45m
        exp_samples:
          - {value: 1, labels: '{alertname="OnehopDown", job="onehop", instance="down"}'}
          - {value: 1, labels: '{alertname="OnehopWithoutCassandra", job="onehop", instance="starting"}'}
          - {value: 1, labels: '{alertname="OnehopWithoutCassandra", job="onehop", instance="cut-off"}'}
          - {value: 1, labels: '{alertname="OnehopFailingRequests", instance="skewed", method="PUT"}'}
          - {value: 1, labels: '{alertname="OnehopSeriesBacklog", job="behind"}'}
          - {value: 1, labels: '{alertname="OnehopNodeDown", job="onehop", dc="dc1", node="db2"}'}
          - {value: 1, labels: '{alertname="OnehopCassandraSlow", instance="slow"}'}
          - {value: 1, labels: '{alertname="OnehopCollectionsFailing", job="stuck"}'}
          - {value: 1, labels: '{alertname="OnehopIndexNearlyFull", index="large"}'}

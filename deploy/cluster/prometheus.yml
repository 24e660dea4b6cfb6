# Merge this into Prometheus's configuration, with certs/ and deploy/monitoring/alerts.yml beside it.
rule_files: [alerts.yml]
scrape_configs:
  - job_name: feltbook
    scheme: https
    tls_config: {ca_file: certs/app-ca.crt, cert_file: certs/prometheus.crt, key_file: certs/prometheus.key}
    authorization: {credentials: "${CASINO_METRICS_TOKEN}"}
    static_configs:
      - targets:
          - ${EACH_WEB}
  - job_name: feltbook-etcd
    scheme: https
    tls_config: {ca_file: certs/database-ca.crt, cert_file: certs/prometheus.crt, key_file: certs/prometheus.key}
    static_configs:
      - targets:
          - ${EACH_DATABASE}:2381

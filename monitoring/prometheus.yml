# prometheus --config.file=monitoring/prometheus.yml
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: libraryd # the alerts and the dashboard select by this name
    static_configs:
      - targets: ["127.0.0.1:8080"] # each instance, not the balancer

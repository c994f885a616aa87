global:
  scrape_interval: 60s
  evaluation_interval: 60s

rule_files:
  - rules.yml

scrape_configs:
  - job_name: aerostrata
    static_configs:
      # One address for each station's http.listen.
      - targets: ["127.0.0.1:9464"]

global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  - job_name: clickprint
    authorization:
      credentials_file: /run/secrets/clickprint-token
    static_configs:
      - targets: ["worker-1:8080", "worker-2:8080"]

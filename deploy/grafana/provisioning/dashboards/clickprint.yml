apiVersion: 1
providers:
  - name: clickprint
    type: file
    options: { path: /etc/grafana/dashboards }

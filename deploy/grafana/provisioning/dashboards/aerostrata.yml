apiVersion: 1
providers:
  - name: aerostrata
    folder: Aerostrata
    type: file
    options:
      path: /var/lib/grafana/dashboards/aerostrata

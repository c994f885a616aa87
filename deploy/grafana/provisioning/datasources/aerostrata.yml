apiVersion: 1
datasources:
  - name: Aerostrata Prometheus
    uid: aerostrata-prometheus
    type: prometheus
    access: proxy
    url: http://127.0.0.1:9090
    jsonData:
      timeInterval: 60s

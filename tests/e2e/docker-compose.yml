version: "2"
services:
  db:
    image: postgres:17
    labels:
      role: db
      io.rancher.scheduler.affinity:host_label: disk=ssd
  web_app:
    image: nginx:${NGINX_VERSION:-1.27}
    scale: 3
    ports: ["8080:80"]
    labels:
    - io.rancher.scheduler.affinity:container_label_ne=role=db
  cache:
    image: redis:7
    scale: 2
    labels:
      io.rancher.scheduler.affinity:container_label: io.rancher.stack_service.name=$${stack_name}/web_app
      io.rancher.scheduler.affinity:container_label_ne: io.rancher.stack_service.name=$${stack_name}/$${service_name}
  agent:
    image: agent:1
    labels:
      io.rancher.scheduler.global: "true"
      io.rancher.scheduler.affinity:host_label_ne: disk=hdd

# MLflow with logins, on PostgreSQL and S3. See docs/server.md.
#   docker compose -f infra/compose.yaml up --detach --wait
name: voxtune

x-service: &service
  restart: unless-stopped
  init: true
  stop_grace_period: 60s # SeaweedFS takes up to 30 s to stop
  security_opt: [no-new-privileges:true]

services:
  postgres:
    <<: *service
    image: postgres:18.6-trixie
    environment:
      POSTGRES_USER: mlflow
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C # as serve.py makes it
      POSTGRES_PASSWORD: &postgres-password ${VOXTUNE_POSTGRES_PASSWORD:?it has no default, see docs/server.md}
    volumes: [postgres:/var/lib/postgresql]
    networks: [storage]
    depends_on:
      # The image takes any password and keeps the first, so wait until ours have been checked.
      settings: {condition: service_completed_successfully}
    healthcheck:
      # By TCP, since the image's first start runs a temporary server on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=mlflow]
      start_period: 5m
      start_interval: 2s

  s3:
    <<: *service
    build: {context: .., dockerfile: infra/Dockerfile, target: s3}
    environment:
      VOXTUNE_S3_SECRET: &s3-secret ${VOXTUNE_S3_SECRET:?it has no default, see docs/server.md}
    volumes: [s3:/data]
    networks: [storage]

  mlflow:
    <<: *service
    build: &mlflow-image {context: .., dockerfile: infra/Dockerfile, target: mlflow}
    environment: &mlflow-settings
      VOXTUNE_ADMIN_PASSWORD: ${VOXTUNE_ADMIN_PASSWORD:?it has no default, see docs/server.md}
      VOXTUNE_POSTGRES_PASSWORD: *postgres-password
      VOXTUNE_POSTGRES_ADDRESS: postgres:5432
      VOXTUNE_S3_SECRET: *s3-secret
      VOXTUNE_S3_ADDRESS: s3:8333
      # Other containers use the first name, and the host's clients the second.
      VOXTUNE_MLFLOW_URLS: http://mlflow:5000 http://${VOXTUNE_MLFLOW_ADDRESS:-127.0.0.1:5000} ${VOXTUNE_MLFLOW_URLS:-}
      VOXTUNE_MLFLOW_WORKERS: ${VOXTUNE_MLFLOW_WORKERS:-1}
    ports: ["${VOXTUNE_MLFLOW_ADDRESS:-127.0.0.1:5000}:5000"]
    networks: [default, storage]
    depends_on:
      postgres: {condition: service_healthy}
      s3: {condition: service_healthy}

  settings:
    build: *mlflow-image
    environment: *mlflow-settings
    command: [python, serve.py, /data, --check]
    network_mode: none

networks:
  storage:
    internal: true

volumes:
  postgres:
  s3:

# docs/operations.md explains this file. The three passwords come from .env, and have no defaults.
name: corpus

x-broker: &broker redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0

x-corpus: &corpus
  build: .
  environment:
    CORPUS_DB: postgresql://corpus@postgres:5432/corpus
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    CORPUS_BROKER: *broker

x-checks: &checks
  interval: 30s
  timeout: 15s
  start_period: 30s

services:
  postgres:
    image: postgres:15-bookworm
    command:
      - postgres
      - --shared_buffers=512MB
      - --max_wal_size=4GB
      - --max_connections=300
      - --jit=off
      - --tcp_keepalives_idle=30
      - --tcp_keepalives_interval=10
      - --tcp_keepalives_count=3
    environment:
      POSTGRES_USER: corpus
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    shm_size: 512mb
    healthcheck:
      <<: *checks
      interval: 5s
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=corpus]
    restart: unless-stopped

  redis:
    image: redis:7.2-bookworm
    command: [redis-server, --port, "6379", --appendonly, "yes", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data"]
    healthcheck:
      <<: *checks
      interval: 5s
      test: [CMD, redis-cli, -e, -p, "6379", ping]
    restart: unless-stopped

  migrate:
    <<: *corpus
    command: [corpus, migrate]
    depends_on:
      postgres: {condition: service_healthy}

  worker:
    <<: *corpus
    command: [corpus, worker, --concurrency, "${WORKER_CONCURRENCY:-2}"]
    depends_on:
      migrate: {condition: service_completed_successfully}
      redis: {condition: service_healthy}
    volumes: ["kernels:/var/cache/corpus"]
    healthcheck:
      <<: *checks
      test: [CMD, corpus, queues]
    init: true
    stop_grace_period: 2m
    restart: unless-stopped

  flower:
    build: .
    command: [python, -m, celery, flower, --address=0.0.0.0, --port=5555]
    environment:
      CELERY_BROKER_URL: *broker
      FLOWER_BASIC_AUTH: corpus:${FLOWER_PASSWORD:?set it in .env}
    depends_on:
      redis: {condition: service_healthy}
    ports: ["127.0.0.1:5555:5555"]
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:5555/healthcheck')"]
    restart: unless-stopped

volumes:
  postgres:
  redis:
  kernels:

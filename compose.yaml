# Errand on one machine. docs/reference/deployment.md says how to write .env and create the first workspace.
name: errand

x-errand: &errand
  build: .
  restart: unless-stopped
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
  # Any other setting goes there.
  env_file: [.env]
  environment:
    DATABASE_URL: postgres://errand@postgres/errand?sslmode=disable
    # Apart from the URL, a password needs no escaping.
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?set it in .env, to the output of openssl rand -hex 32}
    REDIS_URL: redis://redis
    ERRAND_SECRET_KEY: ${ERRAND_SECRET_KEY:?set it in .env, to the output of openssl rand -hex 32}
    ERRAND_PUBLIC_URL: ${ERRAND_PUBLIC_URL:-http://127.0.0.1:7070}
    ERRAND_LOG_FORMAT: ${ERRAND_LOG_FORMAT:-json}
    # Uploads to a bucket pass through nameless files there. In a tmpfs they would count as memory.
    TMPDIR: /var/lib/errand
  mem_limit: 512m
  # Requests get 10 seconds to finish, which is all that Docker would otherwise wait.
  stop_grace_period: 30s
  volumes: [files:/var/lib/errand]
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

# serve and worker have the image's health check.
services:
  serve:
    <<: *errand
    command: [serve]
    ports: ["127.0.0.1:7070:7070"]

  worker:
    <<: *errand
    command: [worker]

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: errand
      POSTGRES_PASSWORD: *password
    volumes: [postgres:/var/lib/postgresql/data]
    mem_limit: 1g
    shm_size: 128m
    stop_grace_period: 1m
    healthcheck:
      # Over TCP, because the server that sets up a new volume listens only on a socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, errand]
      interval: 5s
      timeout: 5s
      start_period: 1m

  redis:
    image: redis:7-alpine
    restart: unless-stopped
    # It holds nothing that PostgreSQL does not, so it needs no disk.
    command: [redis-server, --save, "", --appendonly, "no"]
    tmpfs: [/data]
    mem_limit: 256m
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
      timeout: 5s

volumes:
  files:
  postgres:

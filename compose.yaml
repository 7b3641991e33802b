# Untested: no Docker engine was at hand when this was written.
#
#   POSTGRES_PASSWORD=... CONVOKE_PROJECT=../my-project docker compose up --scale worker=3
#
# The project's .env supplies its model keys. The server's log has the first sign-in link.

x-convoke: &convoke
  build: .
  init: true
  restart: unless-stopped
  # Longer than the 10 s that calls in flight are given to land.
  stop_grace_period: 30s
  environment:
    CONVOKE_STORE: postgres://convoke@postgres/convoke
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
  volumes:
    - ${CONVOKE_PROJECT:?name the folder that holds your convoke config}:/project:ro
  depends_on:
    postgres:
      condition: service_healthy

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: convoke
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes:
      - data:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, convoke]
      interval: 2s
      retries: 30

  server:
    <<: *convoke
    ports:
      - 127.0.0.1:4400:4400

  worker:
    <<: *convoke
    command: [worker]

volumes:
  data:

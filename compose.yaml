# Reprise on one host, behind your https proxy. docs/production.md says what goes in .env.
name: reprise

x-reprise: &reprise
  build: .
  init: true
  env_file: .env
  environment:
    DATABASE_URL: postgres://reprise:${POSTGRES_PASSWORD:?set it in .env}@db/reprise
    SECRET_KEY: ${SECRET_KEY:?set it in .env}
    PUBLIC_URL: ${PUBLIC_URL:?set it in .env}
    TRUSTED_PROXIES: ${TRUSTED_PROXIES:-1}
    REPRISE_HOME: /data
  volumes:
    - home:/data
  restart: unless-stopped
  # A send that has begun gets the time to finish and be recorded.
  stop_grace_period: 45s
  depends_on:
    migrate:
      condition: service_completed_successfully

services:
  web:
    <<: *reprise
    command: serve --host 0.0.0.0 --no-worker
    ports:
      # Loopback only: a client that went round the proxy could forge its headers.
      - 127.0.0.1:8000:8000
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as web; web.urlopen("http://127.0.0.1:8000/healthz", timeout=5)
      interval: 30s
      start_period: 30s

  workers:
    <<: *reprise
    command: serve --no-web

  migrate:
    <<: *reprise
    command: migrate
    restart: "no"
    depends_on:
      db:
        condition: service_healthy

  db:
    image: postgres:17
    environment:
      POSTGRES_USER: reprise
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    shm_size: 256mb
    restart: unless-stopped
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username reprise
      interval: 5s
      retries: 12

volumes:
  database:
  home:

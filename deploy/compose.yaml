# One server, two workers and PostgreSQL. In this folder:
#   warrant init desk
#   echo "POSTGRES_PASSWORD=$(openssl rand -hex 16)" > .env
#   docker compose up --build
x-warrant: &warrant
  build: {context: .., dockerfile: deploy/Dockerfile}
  environment:
    WARRANT_AGENT: /desk
    WARRANT_DB: postgres://warrant@db/warrant
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    WARRANT_MODEL: ${WARRANT_MODEL:-rules}
    OLLAMA_HOST: ${OLLAMA_HOST:-}
    WARRANT_PUBLIC_URL: ${WARRANT_PUBLIC_URL:-http://localhost:8470}
  volumes: ["./desk:/desk:ro"]
  depends_on:
    db: {condition: service_healthy}
  restart: unless-stopped
  stop_grace_period: 30s

services:
  server:
    <<: *warrant
    ports: ["127.0.0.1:8470:8470"]
  worker:
    <<: *warrant
    command: [serve, --addr, none]
    deploy: {replicas: 2}
  db:
    image: postgres:15
    environment:
      POSTGRES_USER: warrant
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["db:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, warrant]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  db:

# A master and two workers. docs/deployment.md has the guide.

x-daemon: &daemon
  image: lloyd
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  healthcheck:
    test: [CMD, lloyd-container, health]
    interval: 5s
    timeout: 5s
    start_period: 30s

services:
  master:
    <<: *daemon
    build:
      context: ../..
      dockerfile: deploy/docker/Dockerfile
    command: [lloyd-container, master]
    ports: ["127.0.0.1:${LLOYD_PORT:-7470}:7470"]
    volumes:
      - master:/var/lib/lloyd
      - master-public-key:/etc/lloyd/public
      - worker-public-keys:/etc/lloyd/worker-keys:ro
    # For `docker compose exec master lloyd ...`.
    environment:
      LLOYD_MASTER: tcp://127.0.0.1:7470
      LLOYD_KEY: /var/lib/lloyd/keys/operator.key
      LLOYD_MASTER_KEY: /etc/lloyd/public/master.pub

  worker:
    <<: *daemon
    command: [lloyd-container, worker]
    deploy:
      replicas: ${LLOYD_WORKER_COUNT:-2}
    depends_on:
      master:
        condition: service_healthy
    volumes:
      - workers:/var/lib/lloyd
      - master-public-key:/etc/lloyd/public:ro
      - worker-public-keys:/etc/lloyd/worker-keys
    environment:
      LLOYD_WORKER_COUNT: ${LLOYD_WORKER_COUNT:-2}
      LLOYD_THREADS: ${LLOYD_THREADS:-}
      LLOYD_MEMORY: ${LLOYD_MEMORY:-}

volumes:
  master:
  master-public-key:
  workers:
  worker-public-keys:

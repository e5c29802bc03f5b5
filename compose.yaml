# A cluster on this machine: docker compose up --scale worker=4
# docs/compose.md explains the variables.

x-container: &container
  image: ${SWARMSIFT_IMAGE:-swarmsift:local}
  pull_policy: never
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-service: &service
  <<: *container
  restart: unless-stopped
  logging:
    driver: json-file
    options: { max-size: 10m, max-file: "3" }
  # Healthy means that the coordinator answers from inside this container.
  healthcheck:
    test: [CMD, swarmsift, health, --access, /access/access.json, --wait, 5s]
    interval: 5s
    timeout: 15s
    retries: 3
    start_period: 1m

services:
  coordinator:
    <<: *service
    build:
      context: .
      dockerfile: deploy/Dockerfile
      args:
        BUILD_IMAGE: ${SWARMSIFT_BUILD_IMAGE:-rust:1.95-bookworm}
        RUNTIME_IMAGE: ${SWARMSIFT_RUNTIME_IMAGE:-scratch}
    command: [coordinator]
    environment:
      SWARMSIFT_STATE: /state
      SWARMSIFT_LISTEN: 0.0.0.0:7340
      SWARMSIFT_ADVERTISE: coordinator:7340
      SWARMSIFT_ACCESS_COPY: /access/access.json
      SWARMSIFT_WORKER_ACCESS_COPY: /worker-access/access.json
    volumes:
      - state:/state
      - access:/access
      - worker-access:/worker-access
    ports:
      - ${SWARMSIFT_PUBLISH:-127.0.0.1}:${SWARMSIFT_PORT:-7340}:7340

  # Workers wait for the coordinator by themselves.
  worker:
    <<: *service
    command: [worker, --access, /access/access.json]
    cpus: ${SWARMSIFT_WORKER_CPUS:-0}
    volumes:
      - worker-access:/access:ro

  # Its log shows its link. It speaks plain HTTP, so it stays on loopback whatever else is published.
  dashboard:
    <<: *service
    command: [dashboard, --access, /access/access.json]
    environment:
      SWARMSIFT_DASHBOARD_LISTEN: 0.0.0.0:7341
      SWARMSIFT_DASHBOARD_ADVERTISE: 127.0.0.1:${SWARMSIFT_DASHBOARD_PORT:-7341}
      TMPDIR: /scratch
      SQLITE_TMPDIR: /scratch
    volumes:
      - access:/access:ro
      - scratch:/scratch
    ports:
      - 127.0.0.1:${SWARMSIFT_DASHBOARD_PORT:-7341}:7341
    depends_on:
      coordinator:
        condition: service_healthy

  # deploy/compose/swarmsift runs this, as you and with your folders.
  client:
    <<: *container
    profiles: [client]
    # Under SELinux it could not otherwise read your folders without relabelling them.
    security_opt: ["no-new-privileges:true", "label:disable"]
    environment:
      SWARMSIFT_ACCESS: /access/access.json
      TMPDIR: /temporary
      SQLITE_TMPDIR: /temporary
    # Not /tmp, which may be the folder of yours that it mounts.
    tmpfs: ["/temporary:mode=1777"]

volumes:
  # The key, the store and uploaded data. Only the coordinator mounts it.
  state:
  # The admin's access file alone.
  access:
  # The workers' access file, which can only compute.
  worker-access:
  # The dashboard's copy of the study on show.
  scratch:

# One broker, one worker and Prometheus on one machine. docs/deploy.md shows how to use it.
name: streamnb

services:
  kafka:
    image: apache/kafka:4.3.1
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: HOST://:9092,INSIDE://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 15s
      retries: 8

  worker:
    build: { context: .., dockerfile: deploy/Dockerfile }
    restart: unless-stopped
    depends_on:
      kafka: { condition: service_healthy }
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["state:/data"]
    environment:
      STREAMNB_BOOTSTRAP: kafka:19092
      STREAMNB_LABELED: labeled
      STREAMNB_UNLABELED: unlabeled
      STREAMNB_OUTPUT: predictions
      STREAMNB_CREATE_TOPICS: "true"
      STREAMNB_MEMORY: 256MB
      STREAMNB_HTTP_TOKEN: ${STREAMNB_HTTP_TOKEN:-} # Without one, only health and metrics are open.
    mem_limit: 1280m
    stop_grace_period: 150s
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

volumes:
  kafka:
  state:
  prometheus:

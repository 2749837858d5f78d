# Lorebase for a team. See docs/deployment.md.
name: lorebase

services:
  neo4j:
    image: neo4j:2026.08.1
    restart: unless-stopped
    # Docker's default of 10 s can kill Neo4j in the middle of its last checkpoint.
    stop_grace_period: 2m
    environment:
      NEO4J_AUTH: "neo4j/${NEO4J_PASSWORD:?set it to at least 8 characters, with no slash}"
      NEO4J_server_memory_heap_max__size: "${LOREBASE_NEO4J_HEAP:-768m}"
      NEO4J_server_memory_pagecache_size: "${LOREBASE_NEO4J_PAGE_CACHE:-256m}"
      # api/local/neo4j/conf.py gives the reason for each of the rest, and a test keeps the two alike.
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_dbms_fleet__manager_enabled: "false"
      NEO4J_server_fleet__discovery_enabled: "false"
      NEO4J_db_checkpoint_interval_time: "30s"
      NEO4J_db_transaction_timeout: "10m"
      NEO4J_db_lock_acquisition_timeout: "2m"
      NEO4J_db_tx__log_preallocate: "true"
      NEO4J_db_tx__log_rotation_size: "4M"
      NEO4J_db_tx__log_rotation_retention__policy: "keep_none"
      NEO4J_dbms_security_http__static__content__security__policy__header: >-
        default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval';
        connect-src 'self' ws://127.0.0.1:7687 http://127.0.0.1:7687
    ports:
      - "127.0.0.1:7474:7474"
      - "127.0.0.1:7687:7687"
    volumes:
      - neo4j-data:/data
      - neo4j-logs:/logs
    healthcheck:
      test: ["CMD-SHELL", "NEO4J_PASSWORD=\"$${NEO4J_AUTH#*/}\" cypher-shell --username neo4j 'RETURN 1'"]
      interval: 15s
      timeout: 30s
      start_period: 3m

  lorebase:
    build: .
    restart: unless-stopped
    init: true
    stop_grace_period: 30s
    depends_on:
      neo4j:
        condition: service_healthy
    environment:
      NEO4J_URI: "bolt://neo4j:7687"
      NEO4J_USERNAME: "neo4j"
      NEO4J_PASSWORD: "${NEO4J_PASSWORD:?set it to at least 8 characters, with no slash}"
      LOREBASE_ADMIN_TOKEN: "${LOREBASE_ADMIN_TOKEN:?set it to a long random string. LOREBASE_TOKEN is for clients only}"
      LOREBASE_WEBHOOK_SECRET: "${LOREBASE_WEBHOOK_SECRET:-}"
      LOREBASE_WEBHOOK_SECRETS: "${LOREBASE_WEBHOOK_SECRETS:-}"
    ports:
      - "127.0.0.1:7690:7690"
    volumes:
      - lorebase-cache:/var/cache/lorebase
    # Its health check is in the Dockerfile.

volumes:
  neo4j-data:
  neo4j-logs:
  lorebase-cache:

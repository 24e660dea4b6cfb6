scope: feltbook
name: ${NAME}

restapi:
  listen: ${ADDRESS}:8008
  connect_address: ${ADDRESS}:8008
  authentication: {username: patroni, password: "${POSTGRES_ADMIN_PASSWORD}"}
  certfile: /etc/feltbook/certs/database.crt
  keyfile: /etc/feltbook/certs/database.key
  # HAProxy on the app machines asks who is primary. Changes also need the password.
  cafile: /etc/feltbook/certs/cluster-ca.crt
  verify_client: required

# How patronictl and the other members call that API.
ctl:
  cacert: /etc/feltbook/certs/database-ca.crt
  certfile: /etc/feltbook/certs/database.crt
  keyfile: /etc/feltbook/certs/database.key

# Not `etcd3`. With that, Patroni 3.0.2 lets a primary that was isolated take its lock back from its
# successor, whose commits are then lost.
etcd:
  protocol: https
  cacert: /etc/feltbook/certs/database-ca.crt
  cert: /etc/feltbook/certs/database.crt
  key: /etc/feltbook/certs/database.key
  hosts:
    - ${EACH_DATABASE}:2379

bootstrap:
  # `configure.py --restore` chooses pgbackrest.
  method: ${BOOTSTRAP_METHOD}
  pgbackrest:
    command: 'pgbackrest --stanza=feltbook restore${RESTORE_TARGET}'
    no_params: true
    keep_existing_recovery_conf: true
  initdb: [{encoding: UTF8}, {locale: C.UTF-8}, data-checksums]
  # Read once, as the cluster is made. Change these later with `patronictl edit-config`.
  dcs:
    # A commit waits for a replica, even when there is none, and only such a replica may take over.
    synchronous_mode: true
    synchronous_mode_strict: true
    # Wait for both replicas while both are up. Otherwise one may be ahead of the new primary, and
    # no move is taken until it has been rewound.
    synchronous_node_count: 2
    # How long a vanished primary is waited for. Later versions of Patroni allow no less than 20.
    ttl: 15
    loop_wait: 2
    retry_timeout: 6
    # A crashed primary is replaced at once.
    primary_start_timeout: 0
    # Without etcd, the primary keeps its role for as long as it reaches every other member.
    failsafe_mode: true
    postgresql:
      use_pg_rewind: true
      use_slots: true
      parameters:
        # Above PgBouncer's default_pool_size, times the app machines.
        max_connections: 300
        synchronous_commit: "on"
        # Commits wait until a silent replica is dropped.
        wal_sender_timeout: 4s
        wal_receiver_timeout: 4s
        wal_retrieve_retry_interval: 1s
        wal_keep_size: 1GB
        # A replica that stays away must not fill the primary's disk.
        max_slot_wal_keep_size: 20GB
        # By default a failed statement is logged with its values, which may be a deck.
        log_min_error_statement: panic
        log_error_verbosity: terse
        # Frees the connections of an app machine that has vanished.
        tcp_keepalives_idle: 10
        tcp_keepalives_interval: 2
        tcp_keepalives_count: 5

postgresql:
  listen: ${ADDRESS}:5432
  connect_address: ${ADDRESS}:5432
  data_dir: /var/lib/postgresql/feltbook
  bin_dir: /usr/lib/postgresql/15/bin
  pgpass: /var/lib/postgresql/feltbook.pgpass
  authentication:
    superuser: &login
      username: postgres
      password: "${POSTGRES_ADMIN_PASSWORD}"
      sslmode: verify-full
      sslrootcert: /etc/feltbook/certs/database-ca.crt
    replication: {<<: *login, username: replicator}
  parameters:
    unix_socket_directories: /var/run/postgresql
    ssl: "on"
    ssl_cert_file: /etc/feltbook/certs/database.crt
    ssl_key_file: /etc/feltbook/certs/database.key
    archive_mode: "on"
    archive_command: pgbackrest --stanza=feltbook archive-push %p
    # Half of the minute that a restore may lose. The other half is for the upload.
    archive_timeout: 30s
    feltbook.backup_interval: 24h
  pg_hba:
    # For pgBackRest.
    - local all postgres peer
    - hostssl all all ${NETWORK} scram-sha-256
    - hostssl replication replicator ${NETWORK} scram-sha-256

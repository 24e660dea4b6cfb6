"""Database helpers: the PostgreSQL backend, triggers, snapshots, prepared SQL and encryption."""

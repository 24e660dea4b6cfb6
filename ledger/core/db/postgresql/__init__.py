"""Django's PostgreSQL backend, made safe behind a pooler and beside a replica."""

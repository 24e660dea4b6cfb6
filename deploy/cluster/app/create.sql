CREATE ROLE feltbook LOGIN PASSWORD '${POSTGRES_PASSWORD}';
CREATE DATABASE feltbook OWNER feltbook;
GRANT pg_monitor TO feltbook;

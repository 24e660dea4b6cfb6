# PostgreSQL with pgBackRest, for Compose's `postgres` and `backup` services.
FROM postgres:15
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates pgbackrest \
    && rm -rf /var/lib/apt/lists/* \
    && install -d /etc/pgbackrest
COPY --chmod=644 pgbackrest.conf /etc/pgbackrest/
COPY --chmod=755 entrypoint feltbook-backups /usr/local/bin/
ENTRYPOINT ["entrypoint"]
CMD ["postgres"]

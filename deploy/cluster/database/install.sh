for user in etcd postgres redis; do
  usermod --append --groups feltbook-certs "$user"
done
put root /etc/default/etcd etcd.env
put postgres /etc/patroni/config.yml patroni.yml
put postgres /etc/pgbackrest/pgbackrest.conf pgbackrest.conf
put postgres /etc/pgbackrest/conf.d/repository.conf repository.conf
install -m 755 feltbook-backups /usr/local/bin/
# Sentinel records in these files which Redis is the master, so they are installed only once.
for file in redis.conf sentinel.conf; do
  if ! grep -qs /etc/feltbook/certs "/etc/redis/$file"; then
    install -m 640 -o redis -g redis "$file" /etc/redis/
  fi
done
drop_in etcd patroni redis-server redis-sentinel

id feltbook >/dev/null 2>&1 || useradd --system feltbook
for user in feltbook postgres; do
  usermod --append --groups feltbook-certs "$user"
done
install -d -m 700 -o feltbook -g feltbook /var/lib/feltbook
put feltbook /etc/ feltbook.env feltbook-services.env
put postgres /etc/pgbouncer/ pgbouncer.ini userlist.txt
drop_in pgbouncer
if [ -f nginx.conf ]; then
  install -d /var/cache/nginx
  put root /etc/nginx/ nginx.conf
  drop_in nginx
fi

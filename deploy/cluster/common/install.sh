#!/bin/sh
# Installs the files beside it. Run it as root on ${ADDRESS}. It starts and restarts nothing.
set -eu
cd "$(dirname "$0")"

# put GROUP PATH FILE...
put() {
  group=$1 path=$2
  shift 2
  install -D -m 640 -g "$group" "$@" "$path"
}

drop_in() {
  for unit in "$@"; do
    install -D -m 644 drop-in.conf "/etc/systemd/system/$unit.service.d/feltbook.conf"
  done
}

groupadd --force --system feltbook-certs
install -d /etc/feltbook/certs
put feltbook-certs /etc/feltbook/certs/ certs/*
put root /etc/haproxy/ haproxy.cfg
install -m 644 ./*.service /etc/systemd/system/
drop_in haproxy

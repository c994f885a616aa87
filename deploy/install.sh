#!/bin/sh
# Installs or upgrades Aerostrata from this checkout, and starts a station.
#
#   sudo deploy/install.sh [--name NAME] [FOLDER...]
#
# FOLDERs are those that the instruments write to. --name sets up one of several stations.
# With ROOT set, files go under that folder, and users and services are left alone.
set -eu

checkout=$(cd "$(dirname "$0")/.." && pwd)
root=${ROOT:-}
unit=aerostrata
station=
if [ "${1:-}" = --name ]; then
    case ${2:-} in
        '' | *[!A-Za-z0-9_-]*) echo "error: a name is letters, digits, - and _" >&2; exit 2 ;;
    esac
    unit=aerostrata@$2
    station=/$2
    shift 2
fi
program=$root/opt/aerostrata
settings=$root/etc/aerostrata$station
data=$root/var/lib/aerostrata$station

[ -x "$program/bin/pip" ] || "${PYTHON:-python3}" -m venv "$program"
"$program/bin/pip" install --quiet --constraint "$checkout/constraints.txt" "$checkout"
install -D -m 644 -t "$root/etc/systemd/system" "$checkout"/deploy/systemd/*.service

new=
if [ ! -e "$settings/station.toml" ]; then
    new=yes
    # Status 1 means only that some sample was unreadable.
    "$program/bin/aerostrata" init "$settings" --data "$data" -- "$@" || [ $? -eq 1 ]
    if [ -n "$station" ]; then
        port=9465
        while grep -qs "^listen = .*:$port\"" "$root"/etc/aerostrata/*/station.toml; do
            port=$((port + 1))
        done
        sed -i "s/^# listen = .*/listen = \"127.0.0.1:$port\"/" "$settings/station.toml"
    fi
fi
[ -z "$root" ] || exit 0

id aerostrata >/dev/null 2>&1 ||
    useradd --system --user-group --no-create-home --shell /usr/sbin/nologin aerostrata
[ -z "$new" ] || chown -R aerostrata: "$data"
systemctl daemon-reload
systemctl try-restart aerostrata.service 'aerostrata@*.service'
if [ -n "$new" ]; then
    systemctl enable --now "$unit"
    echo "Started $unit. Edit $settings/station.toml, then: systemctl reload $unit"
fi

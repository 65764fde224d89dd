#!/bin/sh
# Installs what `make test-engines` needs on Debian or Ubuntu, and does nothing when all of it is there.
# The tests start their own servers, so no service has to be running.
set -eu

missing=""
need() { # PACKAGE, then the files of which any one shows that it is not needed
    package=$1
    shift
    for file in "$@"; do
        [ -e "$file" ] && return
    done
    missing="$missing $package"
}

need postgresql /usr/lib/postgresql/*/bin/initdb
need mariadb-server /usr/sbin/mariadbd
need default-jre-headless "$(command -v java)"
need chromium "$(command -v chromium)" "$(command -v chromium-browser)"
need fonts-noto-cjk /usr/share/fonts/opentype/noto/NotoSansCJK*

[ -z "$missing" ] && exit 0

echo "Installing$missing" >&2
as_root=""
[ "$(id -u)" -eq 0 ] || as_root=sudo
$as_root apt-get update -qq
# shellcheck disable=SC2086  # one word for each package
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing

# shellcheck shell=sh
# What the steps share. A step sources this file first, and then runs in the project's folder.
# OSTRACA_CI_PORT is the first of the 15 loopback ports that a step may use.
set -eu
cd -P "$(dirname "$0")/../.."
root=$PWD
# shellcheck source=scripts/build.sh
. "$root/scripts/build.sh"

port=${OSTRACA_CI_PORT:-27317}
# shellcheck disable=SC2034 # The steps use it.
uri=mongodb://127.0.0.1:$port
scratch=$(mktemp -d)
servers=''

# start_server OPTION...: scripts/ostraca up, on a new data folder.
start_server() {
  folder=$(mktemp -d "$scratch/up.XXXXXX")
  scripts/ostraca up --port "$port" --data "$folder" --ready-file "$folder/ready" "$@" >"$folder/up.log" 2>&1 &
  servers="$! $servers"
  until [ -f "$folder/ready" ]; do
    kill -0 $!
    sleep 1
  done
}

# install_mongodb VERSION: into the folder that is then in $mongodb, and the tools beside it.
install_mongodb() {
  .ci/clients/install
  mongodb=$root/.ci/mongodb/$1
  if [ ! -x "$mongodb/bin/mongod" ]; then
    micromamba create --yes --prefix "$mongodb" --override-channels --channel conda-forge "mongodb=$1" >/dev/null
  fi
}

# start_mongodb VERSION: a replica set of one member, whose URI is then in $reference.
start_mongodb() {
  install_mongodb "$1"
  mkdir "$scratch/mongodb"
  "$mongodb/bin/mongod" --bind_ip 127.0.0.1 --port $((port + 2)) --nounixsocket --replSet reference \
    --dbpath "$scratch/mongodb" --wiredTigerCacheSizeGB 1 >"$scratch/mongodb.out" 2>&1 &
  servers="$! $servers"
  reference=mongodb://127.0.0.1:$((port + 2))
  .ci/clients/environment/bin/python -c \
    'import sys, pymongo; pymongo.MongoClient(sys.argv[1], directConnection=True).admin.command("replSetInitiate")' "$reference"
  reference="$reference/?replicaSet=reference"
}

stop_servers() {
  for server in $servers; do
    kill -9 "$server" || true
    wait "$server" 2>/dev/null || true
  done
  servers=''
}

# npm_install FOLDER, unless its packages are newer than its lock file.
npm_install() {
  [ -n "$(find "$1/node_modules/.package-lock.json" -newer "$1/package-lock.json" 2>/dev/null)" ] ||
    npm ci --prefix "$1" --ignore-scripts --no-audit --no-fund --no-update-notifier --loglevel error
}

finish() {
  status=$?
  stop_servers
  [ ! -d "$scratch/cluster" ] || "$root/scripts/cluster" down --data "$scratch/cluster" >/dev/null
  [ $status -eq 0 ] || find "$scratch" -maxdepth 2 -name '*.log' -exec tail -n 40 {} +
  rm -rf "$scratch"
}
trap finish EXIT
trap 'exit 130' INT TERM

# shellcheck shell=sh
# What the scripts share: finding Java, and keeping a jar up to date. They set $root, then source this file.
: "${root:?}"

java=${JAVA_HOME:+$JAVA_HOME/bin/}java
server_jar=$root/server/target/ostraca.jar
simulation_jar=$root/simulation/target/ostraca-simulation.jar
class_archive=$root/server/target/ostraca.jsa
jvm_options=$root/server/src/main/distribution/jvm.options
cluster_modules='base wire link script query index planner execution storage replication cluster-config coordinator shard-node router'

fail() {
  printf '%s\n' "$*" >&2
  exit 1
}

# is_current JAR MODULE...: whether the jar is newer than all that it is made of. A folder's time tells of a deleted file.
is_current() (
  jar=$1
  shift
  cd "$root" && [ -f "$jar" ] || exit 1
  for module; do
    [ -z "$(find pom.xml "$module/pom.xml" "$module/src/main" -newer "$jar")" ] || exit 1
  done
)

# build_if_stale JAR MODULE...: the first module is the one that makes the jar. Scripts started together build once.
build_if_stale() {
  built=false
  command -v "$java" >/dev/null || fail "Ostraca needs a JDK 17 or newer, and $java is not there. Install one, or set JAVA_HOME."
  lock=$root/target/build.lock
  if [ ! -L "$lock" ] && is_current "$@"; then
    return
  fi
  mkdir -p "$root/target"
  until ln -s $$ "$lock" 2>/dev/null; do
    if builder=$(readlink "$lock"); then
      kill -0 "$builder" 2>/dev/null || rm -f "$lock"
    elif [ ! -w "$root/target" ]; then
      fail "Cannot build in $root: it is not writable."
    fi
    sleep 1
  done
  if ! is_current "$@"; then
    echo "Building $1, which takes a minute or two the first time" >&2
    if ! (cd "$root" && ./mvnw --batch-mode --quiet -Dquick -Dmaven.test.skip --projects "$2" --also-make package) >&2 </dev/null; then
      rm -f "$lock"
      fail "The build failed. It needs a JDK 17 or newer and, the first time, the network."
    fi
    built=true
  fi
  rm -f "$lock"
}

build_server() {
  # shellcheck disable=SC2086 # It is a list.
  build_if_stale server/target/ostraca.jar server tools $cluster_modules
  if $built; then
    archive_classes
  fi
}

build_simulation() {
  # shellcheck disable=SC2086 # It is a list.
  build_if_stale "${simulation_jar#"$root"/}" simulation $cluster_modules
}

# Starts and stops a server once, and keeps the classes that it loaded (AppCDS). Later starts take a third less time.
# A JVM that finds the archive missing, or made for other jars or by another JDK, does without it.
archive_classes() {
  trial=$(mktemp -d "$root/server/target/trial.XXXXXX")
  (
    for variable in $(env | sed -n 's/^\(OSTRACA_[A-Z_]*\)=.*/\1/p'); do unset "$variable"; done
    exec "$java" "@$jvm_options" -XX:ArchiveClassesAtExit="$trial/classes" -jar "$server_jar" \
      up --port 0 --data "$trial/data" --ready-file "$trial/ready"
  ) >/dev/null 2>&1 </dev/null &
  waited=0
  while [ ! -f "$trial/ready" ] && [ $waited -lt 60 ] && kill -0 $! 2>/dev/null; do
    sleep 1
    waited=$((waited + 1))
  done
  kill $! 2>/dev/null || true
  wait $! || true
  [ ! -f "$trial/classes" ] || mv -f "$trial/classes" "$class_archive"
  rm -rf "$trial"
}

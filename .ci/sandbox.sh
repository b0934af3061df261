# Sourced by checks that start daemons. Restarts the check with a network, a host name, a /run and
# processes of its own, so that nothing can reach those daemons and none outlives the check.
if [[ $$ != 1 ]]; then
  exec unshare --net --uts --pid --fork --kill-child --mount-proc bash "$0"
fi
ip link set lo up
mount -t tmpfs none /run
scratch=$(mktemp -d -p /run)
trap '(($? == 0)) || tail -n 30 "$scratch"/*.{log,out}' EXIT

# Repeats a command until it succeeds.
await() {
  local deadline=$((SECONDS + 180))
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || { echo "gave up waiting for: $*" >&2; return 1; }
    sleep 0.1
  done
}

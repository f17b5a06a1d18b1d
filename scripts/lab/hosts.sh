# Part of `lab`: starts and stops its hosts.

wait_for() {
  local deadline=$((SECONDS + 90))
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || { echo "lab: gave up waiting for: $* (logs are in $state)" >&2; return 1; }
    sleep 0.3
  done
}

# boot HOST NETWORK ARGS...: runs `lab ARGS` as pid 1 of a new host, so that ending it ends all it started.
boot() {
  local host=$1 network=$2
  # The hosts share a few cores and have memory to spare, so Go collects its garbage less often.
  GOGC=300 setsid nsenter --net="/run/netns/lab$id-$network" unshare --mount --uts --pid --kill-child --mount-proc \
    "$here/lab" "${@:3}" </dev/null >>"$state/$host.log" 2>&1 &
  echo $! >"$state/$host.pid"
}

is_running() {
  local pid
  pid=$(cat "$state/$1.pid" 2>/dev/null) && grep -qa "/lab.inside-" "/proc/$pid/cmdline" 2>/dev/null
}

halt() {
  if is_running "$1"; then kill -KILL "$(cat "$state/$1.pid")"; fi
  rm -f "$state/$1.pid"
}

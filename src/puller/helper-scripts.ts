// The shell scripts that the helper runs.

/** No image has anything of its own below /dev, where a file or link would keep the container from starting. */
export const SLEEPER_DIR = '/dev/kube-prepull';
export const SLEEPER = `${SLEEPER_DIR}/sleep`;
export const FOR_EVER = '2147483647';

/**
 * A sleeper that needs a loader or an interpreter would get the pulled image's. So one is started here first, and is
 * copied only if it has mapped no file but itself. A kubelet goes on to the images even after a failed hook, and their
 * containers then find nothing to run. `cp -f` replaces a sleeper that is in use, as it is when the helper restarts.
 */
export const INSTALL_SLEEPER = `refuse() { echo "/bin/sleep $1" >/dev/termination-log; echo "/bin/sleep $1" >&2; exit 1; }
/bin/sleep 60 >&- 2>&- &
until [ "$name $state" = "(sleep) S" ]; do
  read -r _ name state _ </proc/$!/stat && [ "$state" != Z ] || refuse "does not run"
done
while read -r _ _ _ _ _ file; do
  case $file in /*) [ "$file" -ef /bin/sleep ] || refuse "is not statically linked: it loads $file"; esac
done </proc/$!/maps || refuse "cannot be inspected"
kill $!; wait
exec /bin/cp -f /bin/sleep ${SLEEPER}`;

export const MEASURE_CONTAINER = 'disk';

# Part of `lab`: its nodes.

# A node that exists already keeps its options and its images, unless its disk was one of its own.
start_node() {
  local n=$1
  [[ $n =~ ^[1-9][0-9]*$ ]] && ((n <= 240)) || { echo "lab: a node's number is 1 to 240, not '$n'" >&2; exit 2; }
  if [[ ! -d $state/node-$n ]]; then
    configure_node "$@"
    connect_node "$n"
  fi
  is_running "node-$n" || boot "node-$n" "node-$n" inside-node "$n"
}

configure_node() {
  local n=$1 dir=$state/node-$1 flags=() taints='' disk='' evict='' measure_disk=false max_pods=110 serial=true qps=5
  local kubelet_settings=() containerd_settings=() programs='' gates setting
  gates=$(<"$state/feature-gates")
  shift
  while (($#)); do
    case $1 in
      --label) flags+=("--node-labels=$2"); shift ;;
      --taint) taints=${taints:+$taints,}$2; shift ;;
      --disk) disk=$2; shift ;;
      --evict-below) evict=", nodefs.available: $2, imagefs.available: $2" measure_disk=true; shift ;;
      --max-pods) max_pods=$2; shift ;;
      --parallel-pulls) serial=false ;;
      --pull-qps) qps=$2; shift ;;
      --kubelet) kubelet_settings+=("$2"); shift ;;
      --feature-gate) gates=${gates:+$gates,}$2; shift ;;
      --containerd) containerd_settings+=("$2"); shift ;;
      --containerd-2) programs=$containerd_2/usr/bin: ;;
      --credential-provider)
        flags+=("--image-credential-provider-config=$(realpath "$2")")
        flags+=("--image-credential-provider-bin-dir=$(dirname "$(realpath "$2")")")
        shift ;;
      *) echo "lab: no node option '$1'; see 'lab help'" >&2; exit 2 ;;
    esac
    shift
  done
  [[ -z $taints ]] || flags+=("--register-with-taints=$taints")
  [[ -z $gates ]] || flags+=("--feature-gates=$gates")

  mkdir -p "$dir/cni" "$dir/disk"
  declare -p flags disk programs >"$dir/options"
  cat >"$dir/cni/10-lab.conflist" <<JSON
{"cniVersion": "0.4.0", "name": "lab", "plugins": [{"type": "ptp", "ipam":
  {"type": "host-local", "subnet": "10.244.$n.0/24", "routes": [{"dst": "$service_ip/32"}]}}]}
JSON
  cat >"$dir/containerd.toml" <<TOML
version = 2
root = "$dir/disk/containerd"
grpc.address = "$dir/containerd.sock"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "registry.k8s.io/pause:3.10"
disable_apparmor = true
restrict_oom_score_adj = true
cni = {bin_dir = "$tools/deb/usr/lib/cni", conf_dir = "$dir/cni"}
registry.config_path = "$state/hosts"
TOML
  printf '%s\n' "${containerd_settings[@]}" >>"$dir/containerd.toml"
  cat >"$dir/kubelet.yaml" <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://$dir/containerd.sock
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
localStorageCapacityIsolation: $measure_disk
makeIPTablesUtilChains: false
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi$evict}
maxPods: $max_pods
serializeImagePulls: $serial
registryPullQPS: $qps
nodeLeaseDurationSeconds: 16
nodeStatusUpdateFrequency: 4s
clusterDNS: [$service_ip]
resolvConf: ""
authentication: {anonymous: {enabled: false}, webhook: {enabled: true}, x509: {clientCAFile: "$state/kubelet-client.crt"}}
YAML
  for setting in "${kubelet_settings[@]}"; do
    sed -i "/^${setting%%:*}:/d" "$dir/kubelet.yaml"
    echo "$setting" >>"$dir/kubelet.yaml"
  done
}

connect_node() {
  local n=$1 ns=lab$id-node-$1 control=lab$id-control
  ip netns add "$ns"
  # The address follows from the number, so that neighbours' ARP caches hold for a node that is made again.
  ip -n "$control" link add "node$n" type veth peer name eth0 netns "$ns" address "$(printf '02:77:00:01:0%d:%02x' "$id" "$n")"
  ip -n "$control" link set "node$n" master br0 up
  ip -n "$ns" addr add "$net.$((10 + n))/24" dev eth0
  ip -n "$ns" link set lo up
  ip -n "$ns" link set eth0 up
  ip -n "$ns" route add "$service_ip" via "$net.1"
  ip -n "$control" route replace "10.244.$n.0/24" via "$net.$((10 + n))"
}

inside_node() {
  local n=$1 dir=$state/node-$1 path
  source "$dir/options"
  hostname "node-$n"
  # The kubelet and containerd hard-code paths below these.
  for path in /run /var/lib /var/log; do mount -t tmpfs none "$path"; done
  [[ -z $disk ]] || mount -t tmpfs -o "size=$disk" "disk-$n" "$dir/disk"
  mount --make-rshared /
  rm -f "$dir/containerd.sock"
  PATH=$programs$PATH TMPDIR=/run containerd --config "$dir/containerd.toml" >>"$dir/containerd.log" 2>&1 &
  wait_for test -S "$dir/containerd.sock"
  kubelet --config "$dir/kubelet.yaml" --kubeconfig "$state/kubelet.kubeconfig" --node-ip "$net.$((10 + n))" \
    --root-dir "$dir/disk/kubelet" --cert-dir "$dir/pki" "${flags[@]}" >>"$dir/kubelet.log" 2>&1 &
  wait
}

# Ready, and rid of the taints that keep pods off a node that was not.
node_is_ready() {
  local status
  status=$(kubectl get "node/node-$1" -o 'jsonpath={.status.conditions[?(@.type=="Ready")].status} {.spec.taints[*].key}')
  [[ $status == True* && $status != *not-ready* && $status != *unreachable* ]]
}

remove_node() {
  halt "node-$1"
  kubectl delete "node/node-$1" --ignore-not-found --wait=false >/dev/null
  ip -n "lab$id-control" link del "node$1" 2>/dev/null || true
  ip netns del "lab$id-node-$1" 2>/dev/null || true
  wait_for rm -rf "$state/node-$1"
}

node_ctr() {
  source "$state/node-$1/options"
  PATH=$programs$PATH ctr -a "$state/node-$1/containerd.sock" -n k8s.io "${@:2}"
}

# An image has several names (tag, digest, id); its layers go only with the last of them.
forget() {
  node_ctr "$1" images ls | awk -v word="$2" \
    'NR > 1 {name[NR] = $1; digest[NR] = $3; if (index($1, word)) gone[$3]} END {for (i in name) if (digest[i] in gone) print name[i]}' |
    xargs -r ctr -a "$state/node-$1/containerd.sock" -n k8s.io images rm --sync >/dev/null
}

shape() {
  tc -n "lab$id-control" qdisc del dev "node$1" root 2>/dev/null || true
  [[ $2 == off ]] || tc -n "lab$id-control" qdisc add dev "node$1" root tbf rate "$2" burst 512kb latency 100ms
}

# Part of `lab`: the network, the control plane and the registries.

start_control() {
  cd "$state"
  create_network
  create_credentials
  configure_registries
  boot control control inside-control
  wait_for curl -fsS "http://$LAB_REGISTRY/v2/"
  "$here/push-image" --pause registry.k8s.io/pause:{3.8,3.9,3.10,3.10.1,3.10.2} >/dev/null
  wait_for kubectl get serviceaccount default
}

# The control plane is $net.1, node-N is $net.(10+N), and this machine is $net.254.
create_network() {
  local ns=lab$id-control link
  ip netns add "$ns"
  # A bridge otherwise takes the lowest address among its ports, which changes as nodes come and go.
  ip -n "$ns" link add br0 address "02:77:00:00:0$id:01" type bridge
  ip link add "lab$id" type veth peer name host netns "$ns"
  ip -n "$ns" link set host master br0 up
  ip -n "$ns" addr add "$net.1/24" dev br0
  ip -n "$ns" addr add "$service_ip/32" dev lo
  for link in lo br0; do ip -n "$ns" link set "$link" up; done
  ip addr add "$net.254/24" dev "lab$id"
  ip link set "lab$id" up
}

create_credentials() {
  local user token
  # Tests serve proxies and webhooks with this certificate too.
  openssl req -x509 -newkey rsa:2048 -nodes -days 30 -subj /CN=lab -keyout api.key -out api.crt \
    -addext "subjectAltName=IP:$net.1,IP:$net.254,IP:$service_ip,DNS:kubernetes.default.svc" 2>/dev/null
  # With this one the API server calls kubelets, for nodes/proxy and `kubectl logs`.
  openssl req -x509 -key api.key -days 30 -subj /CN=api-server/O=system:masters -out kubelet-client.crt
  for user in admin kubelet runner; do
    token=$(openssl rand -hex 16)
    echo "$token,$user,$user,system:masters" >>tokens.csv
    cat >"$user.kubeconfig" <<YAML
apiVersion: v1
kind: Config
current-context: lab
clusters: [{name: lab, cluster: {server: "https://$net.1", certificate-authority: "$state/api.crt"}}]
users: [{name: $user, user: {token: "$token"}}]
contexts: [{name: lab, context: {cluster: lab, user: $user}}]
YAML
  done
  cat >audit.yaml <<YAML
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - {level: Metadata, users: [runner]}
  - {level: Metadata, userGroups: ["system:serviceaccounts:runners"]}
YAML
}

# The private registry serves the public one's images, to the user `lab` with the password `lab-private-password`.
configure_registries() {
  local common="version: 0.1, log: {level: warn, accesslog: {disabled: true}},
    storage: {delete: {enabled: true}, filesystem: {rootdirectory: '$state/registry'}}"
  echo 'lab:$2b$04$abcdefghijklmnopqrstuuwBkGBxOf66mWKFngl/P436hi8McdKGG' >htpasswd
  echo "{$common, http: {addr: ':5000'}}" >registry.yaml
  echo "{$common, http: {addr: ':5001'}, auth: {htpasswd: {realm: lab, path: '$state/htpasswd'}}}" >private-registry.yaml
  # Every other registry name resolves to the public one, so values files keep their real image names.
  route_registry _default "$LAB_REGISTRY"
  route_registry "$net.1:5001" "$net.1:5001"
}

# route_registry NAME HOST:PORT. containerd reads these files at each pull.
route_registry() {
  mkdir -p "$state/hosts/$1"
  printf 'server = "http://%s"\n[host."http://%s"]\n' "$2" "$2" >"$state/hosts/$1/hosts.toml"
}

api_server() {
  cd "$state"
  kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address "$net.1" \
    --tls-cert-file api.crt --tls-private-key-file api.key --token-auth-file tokens.csv \
    --authorization-mode RBAC --enable-priority-and-fairness=false --service-cluster-ip-range 10.96.0.0/16 \
    --service-account-issuer https://kubernetes.default.svc --service-account-key-file api.key \
    --service-account-signing-key-file api.key --kubelet-preferred-address-types InternalIP \
    --kubelet-client-certificate kubelet-client.crt --kubelet-client-key api.key --feature-gates "$(<feature-gates)" "$@"
}

inside_control() {
  cd "$state"
  docker-registry serve registry.yaml >registry.log 2>&1 &
  docker-registry serve private-registry.yaml >private-registry.log 2>&1 &
  etcd --data-dir etcd --logger zap --unsafe-no-fsync --listen-client-urls http://127.0.0.1:2379 \
    --advertise-client-urls http://127.0.0.1:2379 >etcd.log 2>&1 &
  api_server --secure-port 443 --audit-policy-file audit.yaml --audit-log-path audit.log >apiserver.log 2>&1 &
  wait_for kubectl get --raw /readyz
  # A node that loses power is NotReady after about 20 s, not the usual 50.
  kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0 \
    --node-monitor-grace-period 20s --node-monitor-period 2s --kube-api-qps 200 --kube-api-burst 300 \
    --root-ca-file api.crt --service-account-private-key-file api.key \
    --feature-gates "$(<feature-gates)" >controller-manager.log 2>&1 &
  kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0 \
    --feature-gates "$(<feature-gates)" >scheduler.log 2>&1 &
  wait
}

start_spare_api() {
  is_running spare-api || boot spare-api control inside-spare-api
  wait_for kubectl --server "https://$net.1:6443" get --raw /readyz
}

# Part of `lab`: fetches its programs into $tools, and changes nothing else but apt's package lists.

install_clients() {
  [[ -x $tools/conda/bin/kubelet ]] || micromamba create -y -q -p "$tools/conda" -c conda-forge \
    kubernetes-server=1.34 kubernetes-client=1.34 kubernetes-helm=4 nodejs=24 act actionlint
  [[ -x $tools/helm3/bin/helm ]] || micromamba create -y -q -p "$tools/helm3" -c conda-forge kubernetes-helm=3
  [[ -x $tools/gitops/bin/helmfile ]] || micromamba create -y -q -p "$tools/gitops" -c conda-forge \
    kustomize=5 flux=2 helmfile=1
  [[ -x $tools/argo-cd/bin/argocd ]] || micromamba create -y -q -p "$tools/argo-cd" -c conda-forge \
    argocd-cli=3.4 redis-server etcd
  # A folder that can go on the PATH without replacing the user's node.
  mkdir -p "$tools/bin"
  for program in kubectl helm act actionlint; do ln -sf "../conda/bin/$program" "$tools/bin/"; done
  for program in kustomize flux helmfile; do ln -sf "../gitops/bin/$program" "$tools/bin/"; done
  # The last link marks the install as done.
  ln -sf ../argo-cd/bin/argocd "$tools/bin/"
}

install_servers() {
  [[ -x $LAB_BUSYBOX ]] && return
  mkdir -p "$tools/deb" && cd "$tools/deb"
  if [[ ! -x usr/bin/containerd || ! -x usr/bin/runc ]]; then
    apt-get update -qq
    apt-get download -qq -o APT::Sandbox::User=root \
      containerd runc containernetworking-plugins docker-registry etcd-server busybox-static
    for package in ./*.deb; do dpkg -x "$package" . && rm "$package"; done
  fi
  # Debian 12 has busybox in /bin, later releases and Ubuntu in /usr/bin. The link marks the install as done.
  if [[ -f usr/bin/busybox ]]; then ln -sf deb/usr/bin/busybox "$LAB_BUSYBOX"; else ln -sf deb/bin/busybox "$LAB_BUSYBOX"; fi
}

has_other_kubernetes() { [[ -z $other_kubernetes || -x $other_kubernetes/bin/kubelet ]]; }
has_other_containerd() { [[ -z $other_containerd || -x $other_containerd/usr/bin/containerd ]]; }
has_other_versions() { has_other_kubernetes && has_other_containerd; }

# Each goes in a folder of its own, which comes before the default programs on the lab's PATH.
install_other_versions() {
  has_other_kubernetes ||
    micromamba create -y -q -p "$other_kubernetes" -c conda-forge "kubernetes-server=$LAB_KUBERNETES"
  has_other_containerd || install_containerd "$LAB_CONTAINERD"
  [[ -x $containerd_2/usr/bin/containerd ]] || install_containerd forky
}

# install_containerd RELEASE. apt is given sources and lists of its own, so this machine never sees that release's packages.
install_containerd() {
  local keyring=/usr/share/keyrings/debian-archive-keyring.gpg
  mkdir -p "$tools/containerd-$1/apt/lists/partial" && cd "$tools/containerd-$1/apt"
  # Ubuntu has Debian's keys as a package, but does not install it.
  if [[ ! -f $keyring ]]; then
    apt-get update -qq
    apt-get download -qq -o APT::Sandbox::User=root debian-archive-keyring
    dpkg -x debian-archive-keyring_*.deb .
    keyring=$PWD$keyring
  fi
  echo "deb [signed-by=$keyring] http://deb.debian.org/debian $1 main" >sources.list
  local apt=(apt-get -qq -o APT::Sandbox::User=root -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD")
  "${apt[@]}" update
  "${apt[@]}" download containerd
  dpkg -x containerd_*.deb ..
  cd .. && rm -r apt
}

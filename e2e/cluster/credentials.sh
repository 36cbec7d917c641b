# shellcheck shell=bash disable=SC2154
# The cluster's certificates, and a kubeconfig for each of its users. They are made for each cluster, and removed with it.

certificate() {
  local name=$1
  shift
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 7 \
    -keyout "$CLUSTER_DIR/$name.key" -out "$CLUSTER_DIR/$name.crt" "$@" 2>/dev/null || die "openssl could not make $name.crt"
}

# kubeconfig NAME USER GROUP
kubeconfig() {
  local token
  token=$(openssl rand -hex 16)
  echo "$token,$2,$2,$3" >>"$CLUSTER_DIR/tokens.csv"
  cat >"$CLUSTER_DIR/$1.conf" <<YAML
apiVersion: v1
kind: Config
current-context: throw-away
contexts: [{name: throw-away, context: {cluster: throw-away, user: $1}}]
users: [{name: $1, user: {token: "$token"}}]
clusters:
  - name: throw-away
    cluster: {server: "https://$control_plane_address:6443", certificate-authority: "$CLUSTER_DIR/ca.crt"}
YAML
  chmod 600 "$CLUSTER_DIR/$1.conf"
}

create_credentials() {
  local node
  certificate ca -subj /CN=throw-away-ca
  # The API server also shows this one to the kubelets, as their client.
  certificate api -subj /O=system:masters/CN=kube-apiserver -CA "$CLUSTER_DIR/ca.crt" -CAkey "$CLUSTER_DIR/ca.key" \
    -addext basicConstraints=CA:FALSE \
    -addext "subjectAltName=IP:$control_plane_address,IP:$api_service_address,DNS:kubernetes.default.svc"
  openssl genrsa -out "$CLUSTER_DIR/service-accounts.key" 2048

  kubeconfig admin admin system:masters
  kubeconfig controller-manager system:kube-controller-manager ''
  kubeconfig scheduler system:kube-scheduler ''
  kubeconfig proxy system:kube-proxy ''
  for node in node{1..9}; do kubeconfig "$node" "system:node:$node" system:nodes; done
}

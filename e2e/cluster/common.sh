# shellcheck shell=bash disable=SC2034
# What the cluster's scripts share: addresses, waiting and daemons.
repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=scripts/env.sh
source "$repository/scripts/env.sh"
PATH=$COMMJOB_TOOLS/cluster/bin:$PATH:/usr/local/bin:/usr/sbin:/sbin

# These addresses exist only inside one cluster's namespaces, so several clusters can use them at once.
control_plane_address=10.200.0.1
service_network=10.96.0.0/16
api_service_address=10.96.0.1
all_pods_network=10.244.0.0/16
address_of() { echo "10.200.0.1${1#node}"; }
pod_network_of() { echo "10.244.${1#node}.0/24"; }
control_plane_ipv6_address=fd00:200::1
ipv6_address_of() { echo "fd00:200::1${1#node}"; }
ipv6_pod_network_of() { echo "fd00:244:${1#node}::/64"; }

# Routes a node's pod networks through that node.
route_to_pods_of() {
  ip route add "$(pod_network_of "$1")" via "$(address_of "$1")"
  if has_ipv6; then ip route add "$(ipv6_pod_network_of "$1")" via "$(ipv6_address_of "$1")"; fi
}

has_ipv6() { [[ -e /proc/sys/net/ipv6 ]]; }

# Without duplicate address detection, an IPv6 address can be used as soon as it is added.
enable_forwarding() {
  echo 1 >/proc/sys/net/ipv4/ip_forward
  if has_ipv6; then
    echo 0 >/proc/sys/net/ipv6/conf/all/disable_ipv6
    echo 1 >/proc/sys/net/ipv6/conf/all/forwarding
    echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad
  fi
}

die() {
  echo "$*" >&2
  exit 1
}

# await WHAT COMMAND...: repeats COMMAND until it succeeds.
await() {
  local what=$1 output deadline=$((SECONDS + ${CLUSTER_TIMEOUT_SECONDS:-180}))
  shift
  until output=$("$@" 2>&1); do
    ((SECONDS < deadline)) || die "Gave up waiting for $what. $output"
    sleep 0.2
  done
}

# Process 1 of each machine records its PID as the host sees it. The host's /proc must still be mounted.
record_pid() {
  local pid
  read -r pid _ </proc/self/stat
  echo "$pid" >pid
}

pid_of() { cat "$CLUSTER_DIR/$1/pid"; }

# The working directory distinguishes our process from a later one with the same PID.
running() { [[ -s $CLUSTER_DIR/$1/pid && /proc/$(pid_of "$1")/cwd -ef $CLUSTER_DIR/$1 ]]; }

# They are Go programs, and trade some memory for less CPU time in garbage collection.
daemon() { GOGC=400 "$@" &>>"$1.log" & }

api_ready() { kubectl --kubeconfig "$CLUSTER_DIR/admin.conf" --cache-dir "" get --raw /readyz; }

# Process 1 stays, and reaps orphans.
idle() {
  sleep infinity &
  wait
}

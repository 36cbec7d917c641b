# shellcheck shell=bash
# Gives each node a cgroup tree of its own, on cgroup v1 or v2. $CLUSTER_DIR/cgroups lists the cluster's folders.

cgroup_v2() { [[ -e /sys/fs/cgroup/cgroup.controllers ]]; }

# Prints "CONTROLLERS PATH" for each v1 hierarchy that this process is in.
v1_hierarchies() { awk -F : '$2 != "" { print $2, $3 }' /proc/self/cgroup; }

# Under v1 the cluster nests in the caller's own cgroups, and keeps to their limits. Under v2 a cgroup that holds
# processes cannot hand controllers down, so the cluster goes at the top.
cgroup_parents() {
  local controllers path
  if cgroup_v2; then
    echo /sys/fs/cgroup
  else
    v1_hierarchies | while read -r controllers path; do
      path=/sys/fs/cgroup/${controllers#name=}${path%/}
      if [[ -d $path ]]; then echo "$path"; fi
    done
  fi
}

cgroups_writable() {
  local parent
  parent=$(cgroup_parents | tail -n 1)
  [[ -w $parent ]] && ! { cgroup_v2 && [[ -e $parent/cgroup.type && -n $(cat "$parent/cgroup.procs") ]]; }
}

hand_down_controllers() {
  local controller
  for controller in $(<"$1/cgroup.controllers"); do echo "+$controller" >"$1/cgroup.subtree_control"; done
}

make_cgroup() {
  local file
  if cgroup_v2; then hand_down_controllers "${1%/*}"; fi
  mkdir -p "$1"
  # A v1 cpuset starts out with no processors and no memory.
  if ! cgroup_v2 && [[ -e $1/cpuset.cpus ]]; then
    for file in cpuset.cpus cpuset.mems; do cat "${1%/*}/$file" >"$1/$file"; done
  fi
}

create_cgroups() {
  local dir
  cgroup_parents | sed "s|\$|/${CLUSTER_DIR##*/}|" >"$CLUSTER_DIR/cgroups"
  while read -r dir; do
    make_cgroup "$dir"
    # The nodes together get the CPU weight of four processes. With less they miss heartbeats on a busy machine, and
    # with more they starve the suites that run beside them.
    if [[ -e $dir/cpu.shares ]]; then echo 4096 >"$dir/cpu.shares"; fi
    if [[ -e $dir/cpu.weight ]]; then echo 400 >"$dir/cpu.weight"; fi
  done <"$CLUSTER_DIR/cgroups"
}

# remove_cgroups [NODE]: fails while a process is left in them.
remove_cgroups() {
  local dir
  [[ -e $CLUSTER_DIR/cgroups ]] || return 0
  while read -r dir; do
    if [[ -d $dir/${1:-} ]]; then find "$dir/${1:-}" -depth -type d -delete || return 1; fi
  done <"$CLUSTER_DIR/cgroups"
}

join_cgroups() {
  local dir
  while read -r dir; do
    make_cgroup "$dir/$1"
    echo 0 >"$dir/$1/cgroup.procs"
  done <"$CLUSTER_DIR/cgroups"
}

# Inside a node's cgroup namespace: mounts the node's own tree as the root.
mount_cgroups() {
  local controllers controller dir
  if [[ $1 == v2 ]]; then
    mount -t cgroup2 cgroup2 /sys/fs/cgroup
    mkdir /sys/fs/cgroup/daemons
    # The top must be empty before it can hand controllers down.
    echo 0 >/sys/fs/cgroup/daemons/cgroup.procs
    hand_down_controllers /sys/fs/cgroup
    return
  fi
  mount -t tmpfs tmpfs /sys/fs/cgroup
  v1_hierarchies | while read -r controllers _; do
    dir=/sys/fs/cgroup/${controllers#name=}
    mkdir "$dir"
    mount -t cgroup -o "$controllers" cgroup "$dir"
    if [[ $controllers == *,* ]]; then
      for controller in ${controllers//,/ }; do ln -s "$controllers" "/sys/fs/cgroup/$controller"; done
    fi
  done
}

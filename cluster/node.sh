#!/usr/bin/env bash
# What the launcher files run on each node. Everything stays in ~/voxtune-cluster.
#
#   node.sh install                  Python, voxtune and the tested versions of its libraries
#   node.sh restart ray start ...    end this user's node, if there is one, and start it anew
#   node.sh stop                     only end it
#
# Ray's own way to end a node takes every Ray process of the machine with it, other people's and local runs' too.
set -euo pipefail

base=$HOME/voxtune-cluster
node=$base/nodes/$(hostname) # machines may share a home

install() {
    cd "$base/source"
    PATH=$PATH:$base/uv/bin
    command -v uv >/dev/null || python3 -m pip install --quiet --target "$base/uv" uv
    uv venv --quiet --allow-existing "$base/venv"
    uv pip install --quiet --python "$base/venv" --compile-bytecode --constraints constraints.txt --editable '.[cluster]'
    # `ray submit` calls whichever `python` an interactive shell finds.
    local line="export PATH=\"\$HOME/voxtune-cluster/venv/bin:\$PATH\""
    grep -qsxF "$line" ~/.bashrc || printf '\n%s\n' "$line" >>~/.bashrc
}

# The node holds this lock for as long as it lives. After a reboot, its old number may be another process's.
is_running() { [ -e "$node/lock" ] && ! flock --nonblock --shared "$node/lock" true; }

stop() {
    is_running || return 0
    kill "$(cat "$node/pid")"
    flock --wait 60 --shared "$node/lock" true
}

restart() {
    stop
    mkdir -p "$node"
    ulimit -n "$(ulimit -Hn)" || true
    # One ping is sent even with the statistics off.
    export RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/
    export RAY_DEFAULT_PYTHON_VERSION_MATCH_LEVEL=minor # a node set up later may get a later patch release
    : >"$node/log"
    PYTHONUNBUFFERED=1 setsid flock --no-fork "$node/lock" "$@" --block </dev/null >>"$node/log" 2>&1 &
    echo $! >"$node/pid"
    until grep -q 'Ray runtime started' "$node/log"; do
        kill -0 $! 2>/dev/null || { cat "$node/log" >&2; exit 1; }
        sleep 0.2
    done
    echo "Ray is running on $(hostname)."
}

case ${1-} in
install | restart | stop) "$@" ;;
*) echo "usage: node.sh install | restart ray start OPTIONS | stop" >&2 && exit 2 ;;
esac

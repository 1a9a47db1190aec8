#!/usr/bin/env bash
# Runs a study on a Ray cluster of this job's own, and resumes it after a requeue. With voxtune's environment active:
#
#   sbatch [--nodes=4 --gpus-per-node=2 --mem=64G ...] cluster/slurm.sbatch STUDY.yaml [options of `voxtune run`]
#
#SBATCH --job-name=voxtune
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=8
#SBATCH --mem=32G
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@120

# shellcheck disable=SC2317,SC2329 # the functions that look unused are called by srun and by a trap
set -euo pipefail

most_requeues=${VOXTUNE_MOST_REQUEUES:-20}
seconds_for_a_node=300

fail() { echo "Error: $2" >&2 && exit "$1"; }

# One node of Ray. It prints "ready ADDRESS" and later "ended". It lives until its input ends.
node() {
    set -euo pipefail
    local head=$1 cpus=$SLURM_CPUS_ON_NODE gpus=${SLURM_GPUS_ON_NODE:-0} temp=${TMPDIR:-/tmp} address
    [ ${#temp} -le 16 ] || temp=/tmp # Ray's sockets lie below it, and a socket's path has about 100 characters
    ray='' scratch=''
    trap 'set +e; [ -z "$ray" ] || { kill "$ray" && wait "$ray"; } 2>/dev/null; rm -rf "$scratch"; echo ended' EXIT
    trap 'rm -rf "$scratch"; exit 143' TERM # at once: when SLURM ends a job, srun soon kills its tasks
    scratch=$(mktemp -d "$temp/vt-XXXXXX") # Ray opens its own folder to everyone, so that lies inside a closed one

    # Ray would take the whole machine, and fixed ports that another job may hold. Port 0 is any free one.
    local options=(--block "--num-cpus=$cpus" "--num-gpus=$gpus" "--temp-dir=$scratch/ray")
    options+=(--min-worker-port=0 --max-worker-port=0 --dashboard-agent-listen-port=0)
    local megabytes=${SLURM_MEM_PER_NODE:-$((${SLURM_MEM_PER_CPU:-0} * cpus + ${SLURM_MEM_PER_GPU:-0} * gpus))}
    if [ "$megabytes" -gt 0 ]; then
        options+=("--object-store-memory=$((megabytes * 2 ** 20 * 3 / 10))" "--memory=$((megabytes * 2 ** 20 * 7 / 10))")
    fi
    if [ "$SLURMD_NODENAME" = "$head" ]; then
        # With no dashboard, Ray still needs its port to be free, and the nodes still send their events there.
        options+=(--head --port=0 --include-dashboard=false --dashboard-port=0 --disable-usage-stats)
        # Ray Client cannot be turned off, and refuses port 0.
        local free_port='import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
        options+=("--ray-client-server-port=$(python -c "$free_port")")
    else
        read -r address
        options+=("--address=$address")
    fi

    # A head asks the cloud metadata addresses where it runs, unless this file is in its home.
    echo '{}' >"$scratch/ray_bootstrap_config.yaml"
    export PYTHONUSERBASE=${PYTHONUSERBASE:-$HOME/.local}
    HOME=$scratch ray start "${options[@]}" </dev/null >"$scratch/log" 2>&1 &
    ray=$!
    until [ -s "$scratch/ray/ray_current_cluster" ]; do
        kill -0 "$ray" 2>/dev/null || { cat "$scratch/log" >&2; exit 1; }
        sleep 0.2
    done
    echo "$SLURMD_NODENAME: $cpus CPUs, $gpus GPUs, $megabytes MB, in $scratch" >&2
    echo "ready $(cat "$scratch/ray/ray_current_cluster")"
    while read -r _; do :; done
}

[ -n "${SLURM_JOB_ID-}" ] || fail 2 "submit this with sbatch"
[ $# -gt 0 ] || fail 2 "give a study: sbatch cluster/slurm.sbatch STUDY.yaml [options of voxtune run]"
command -v voxtune >/dev/null || fail 1 "voxtune is not on the PATH; activate its environment before sbatch"

# A token of this job's own, since others can reach its ports. It is only ever in the environment.
RAY_AUTH_TOKEN=$(od -An -N32 -tx1 /dev/urandom | tr -d ' \n')
export RAY_AUTH_TOKEN RAY_AUTH_MODE=token
export RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/ # one ping is sent even when off
[ "$SLURM_JOB_NUM_NODES" -gt 1 ] || export RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0  # one node needs only loopback
unset RAY_ADDRESS RAY_AUTH_TOKEN_PATH

driver='' out_of_time='' is_ending=''
end_driver() { is_ending=yes && { [ -z "$driver" ] || kill "$driver" 2>/dev/null || true; }; }
trap 'out_of_time=yes; end_driver' USR1
trap 'is_ending=yes' TERM # SLURM tells the driver too

# srun gives its input to every task and gathers their output, so the nodes need no shared file to meet.
# --no-kill and --wait=0: a node that is lost must not end the others.
coproc NODES {
    exec srun --nodes="$SLURM_JOB_NUM_NODES" --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 --whole \
        --cpu-bind=none --export=ALL --no-kill --kill-on-bad-exit=0 --wait=0 \
        bash -c "$(declare -f node); node \"\$1\"" voxtune-node "$SLURMD_NODENAME"
}
nodes=$!
to_nodes=${NODES[1]}
exec {from_nodes}<&"${NODES[0]}"
trap 'exec {to_nodes}>&-; wait "$nodes" || true' EXIT

# A run fails on a request that no live node meets, so it waits for all of them. The head is the first.
for ((count = 0; count < SLURM_JOB_NUM_NODES; count++)); do
    read -r -t "$seconds_for_a_node" -u "$from_nodes" word address || word=silent
    [ "$word" = ready ] || fail 1 "Ray started on $count of $SLURM_JOB_NUM_NODES nodes; the lines above may say why"
    [ "$count" -gt 0 ] || echo "$address" >&"$to_nodes"
done

status=130
if [ -z "$is_ending" ]; then
    voxtune run --address="$address" "$@" &
    driver=$!
    # A signal ends `wait` early, while the driver is still saving.
    while wait "$driver" && status=0 || status=$?; kill -0 "$driver" 2>/dev/null; do :; done
fi

if [ -n "$out_of_time" ] && [ "$status" -ge 128 ]; then
    [ "${SLURM_RESTART_COUNT:-0}" -lt "$most_requeues" ] || fail 1 "out of time after $most_requeues requeues"
    exec {to_nodes}>&-
    wait "$nodes" || true
    trap - EXIT
    echo "Out of time. The job goes back into the queue, and will resume." >&2
    scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"

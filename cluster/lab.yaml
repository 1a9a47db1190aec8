# A lab's own Linux machines, over SSH. Set the addresses, the user and the key.
# Then, in the folder that holds cluster/:
#
#   ray up cluster/lab.yaml
#   voxtune submit STUDY.yaml --to cluster/lab.yaml
cluster_name: voxtune-lab
auth_mode: token

# Each machine joins with all of its cores and GPUs. To hold some back, add --num-cpus or --num-gpus below.
provider:
  type: local
  head_ip: 192.0.2.10
  worker_ips: [192.0.2.11, 192.0.2.12]

auth:
  ssh_user: voxtune
  # Ray copies this key to the head, which starts the workers with it. Make one for this alone, without a passphrase.
  ssh_private_key: ~/.ssh/voxtune

# Only code and pins, never studies/ or runs/. The paths are relative to where `ray up` runs.
file_mounts:
  ~/voxtune-cluster/source/platform/voxtune: platform/voxtune
  ~/voxtune-cluster/source/trainables/voxtune_trainables: trainables/voxtune_trainables
  ~/voxtune-cluster/source/pyproject.toml: pyproject.toml
  ~/voxtune-cluster/source/constraints.txt: constraints.txt
  ~/voxtune-cluster/source/.python-version: .python-version
  ~/voxtune-cluster/source/README.md: README.md
  ~/voxtune-cluster/source/LICENSE: LICENSE
  ~/voxtune-cluster/node.sh: cluster/node.sh
rsync_exclude: [__pycache__]

setup_commands:
  - bash ~/voxtune-cluster/node.sh install

# The dashboard and jobs API stay on the head's loopback, for `ray dashboard` to tunnel.
# With this provider, Ray 2.61's second autoscaler does not find the head among its machines, and so starts no worker.
head_start_ray_commands:
  - >-
    RAY_enable_autoscaler_v2=0
    bash ~/voxtune-cluster/node.sh restart ray start --head --port=6379 --dashboard-host=127.0.0.1
    --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - bash ~/voxtune-cluster/node.sh restart ray start --address=$RAY_HEAD_IP:6379

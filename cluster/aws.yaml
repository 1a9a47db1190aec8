# An on-demand head on AWS, and spot workers that scale from zero. Set the region and the image.
# Then, in the folder that holds cluster/:
#
#   ray up cluster/aws.yaml
#   voxtune submit STUDY.yaml --to cluster/aws.yaml --out s3://BUCKET/runs/NAME
#   ray down cluster/aws.yaml      # the head is billed until then
cluster_name: voxtune
auth_mode: token
max_workers: 12
idle_timeout_minutes: 5

# Ray's security group lets in SSH from anywhere, and all else only from the cluster's own nodes. Its role for the head
# has full access to EC2 and S3; workers get none. To narrow these, give SecurityGroupIds and IamInstanceProfile below.
provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false # a stopped node's disk is still billed

auth:
  ssh_user: ubuntu

head_node_type: head

# The autoscaler chooses a type by these `resources`, before any worker exists. Change them with the instance type.
available_node_types:
  head:
    resources: {CPU: 6} # of 8: the driver decodes the audio and writes to MLflow
    node_config: &node
      InstanceType: m6i.2xlarge
      # Ray's default image is too old for this PyTorch. Take your region's Deep Learning Base GPU AMI for Ubuntu.
      ImageId: ami-REPLACE
      MetadataOptions: {HttpTokens: required}
      BlockDeviceMappings:
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 150, VolumeType: gp3, Encrypted: true}
  cpu-spot:
    min_workers: 0
    max_workers: 4
    resources: {CPU: 16}
    node_config:
      <<: *node
      InstanceType: m6i.4xlarge
      InstanceMarketOptions: {MarketType: spot}
  gpu-spot:
    min_workers: 0
    max_workers: 8
    resources: {CPU: 4, GPU: 1}
    node_config:
      <<: *node
      InstanceType: g5.xlarge
      InstanceMarketOptions: {MarketType: spot}
  gpu-on-demand:
    min_workers: 0
    max_workers: 0 # raise it where spot GPUs cannot be had
    resources: {CPU: 4, GPU: 1}
    node_config:
      <<: *node
      InstanceType: g5.xlarge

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
head_start_ray_commands:
  - >-
    bash ~/voxtune-cluster/node.sh restart ray start --head --port=6379 --dashboard-host=127.0.0.1
    --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - bash ~/voxtune-cluster/node.sh restart ray start --address=$RAY_HEAD_IP:6379

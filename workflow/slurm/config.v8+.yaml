# For Snakemake 8 and later, with the package snakemake-executor-plugin-cluster-generic.
# SBATCH_PARTITION and SBATCH_ACCOUNT choose where the jobs go.
executor: cluster-generic
cluster-generic-submit-cmd: >-
  sbatch --parsable --job-name=qkspec --output=.snakemake/slurm-%j.out --no-requeue
  --cpus-per-task={threads} --mem={resources.mem_mb} --time={resources.runtime}
cluster-generic-status-cmd: job-status
cluster-generic-cancel-cmd: scancel
jobs: 50
retries: 2
keep-going: true
rerun-incomplete: true
latency-wait: 60
max-status-checks-per-second: 1

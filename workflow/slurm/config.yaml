# For Snakemake 7; later versions read config.v8+.yaml.
# SBATCH_PARTITION and SBATCH_ACCOUNT choose where the jobs go.
cluster: >-
  sbatch --parsable --job-name=qkspec --output=.snakemake/slurm-%j.out --no-requeue
  --cpus-per-task={threads} --mem={resources.mem_mb} --time={resources.runtime}
cluster-status: job-status
cluster-cancel: scancel
jobs: 50
retries: 2
keep-going: true
rerun-incomplete: true
latency-wait: 60
max-status-checks-per-second: 1

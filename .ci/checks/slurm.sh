#!/usr/bin/env bash
# Runs each script of deploy/slurm on a one-node Slurm. Each is cancelled midway and submitted again,
# and must end in the bytes of a local run.
set -euo pipefail
source .ci/sandbox.sh
root=$PWD
export PATH=$root/target/debug:$PATH SLURM_CONF=$scratch/slurm.conf
cd "$scratch"

# Slurm resolves no name on a machine whose only address is 127.0.0.1.
ip address add 127.0.0.2/8 dev lo
hostname localhost
mkdir -m 755 /run/munge
mungekey --create --keyfile munge.key
munged --force --key-file="$scratch/munge.key" --log-file="$scratch/munge.log" --seed-file="$scratch/seed"
cat >slurm.conf <<CONF
ClusterName=check
SlurmctldHost=localhost
SlurmUser=root
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldLogFile=$scratch/slurmctld.log
SlurmdLogFile=$scratch/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=localhost CPUs=4 RealMemory=8192
PartitionName=all Nodes=localhost Default=YES
CONF
slurmctld
slurmd
node_is_idle() { [[ $(sinfo --noheader --format=%t) == idle ]]; }
await node_is_idle

job=("$root/examples/train.jsonl.gz" --members 2 --features 40)
psrsm train --quiet "${job[@]}" --output expected

queue_is_empty() { [[ -z $(squeue --noheader) ]]; }
stored() { find "$1.run/results" -name '[0-9a-f]*' | wc -l; }
has_result() { (($(stored "$1") > 0)); }

# Arguments: the model's name, then the command that submits its job and prints the job's id.
cancel_and_resubmit() {
  local model=$1 id
  shift
  # Without vector instructions the job is slow enough to be caught.
  PSRSM_ISA=scalar "$@" "$model" "${job[@]}"
  await has_result "$model"
  scancel --user=root
  await queue_is_empty
  [[ ! -e $model ]]
  echo "$model: cancelled with $(stored "$model") of 12 results"
  stat --format='%i %y %n' "$model.run"/results/* >before

  id=$("$@" "$model" "${job[@]}")
  await queue_is_empty
  [[ $(scontrol show job "$id") == *JobState=COMPLETED* ]]
  cmp expected "$model"
  # No finished member was computed again.
  diff before <(awk '{print $NF}' before | xargs stat --format='%i %y %n')
  echo "$model: resumed to the same bytes"
}

cancel_and_resubmit joined sbatch --parsable --ntasks=3 --cpus-per-task=1 "$root/deploy/slurm/train.sbatch"
grep --quiet 'joined (cores: 1, memory: 966 MB)' slurm-*.out

# One worker that is told to stop, and so exits with 143, does not fail the job.
mkfifo corpus
id=$(sbatch --parsable --ntasks=2 --cpus-per-task=1 "$root/deploy/slurm/train.sbatch" stopped corpus "${job[@]:1}")
both_joined() { [[ $(grep --count 'joined .* as ' "slurm-$id.out") == 2 ]]; }
await both_joined
kill -TERM "$(grep --only-matching --max-count=1 --perl-regexp ' as \S+:\K\d+' "slurm-$id.out")"
await grep --quiet 'exit code 143' "slurm-$id.out"
cat "${job[0]}" >corpus
await queue_is_empty
[[ $(scontrol show job "$id") == *JobState=COMPLETED* ]]
cmp expected stopped

# Without --cpus-per-task, the tasks on a node share its allocation.
salloc --ntasks=4 --mem=4000M srun psrsm worker --join shared.run/access.json 2>srun.log &
all_joined() { [[ $(grep --count 'joined .* (cores: 1, memory: 943 MB)' srun.log) == 4 ]]; }
{ await all_joined && cat "${job[0]}"; } | psrsm train - --quiet --output shared "${job[@]:1}" --workers 0
wait $!

cancel_and_resubmit array "$root/deploy/slurm/array.sh"

# Chains of several lengths from each example, so that there are a few tasks and no repeats.
zcat "${job[0]}" | python3 -c '
import json, sys
for chain in map(json.loads, sys.stdin):
    for cut in range(4):
        print(json.dumps({"id": chain["id"] + str(cut), "seq": chain["seq"][cut:], "pssm": chain["pssm"][cut:]}))' >many.jsonl
psrsm predict --quiet --model expected many.jsonl --output expected.tsv
submit() { sbatch --parsable --ntasks=1 --cpus-per-task=1 "$root/deploy/slurm/predict.sbatch" many.tsv many.jsonl --model expected; }
has_prediction() { psrsm status many.tsv.run --json 2>/dev/null | grep --quiet '"done": [1-9]'; }
PSRSM_ISA=scalar submit
await has_prediction
scancel --user=root
await queue_is_empty
[[ ! -e many.tsv ]]
id=$(submit)
await queue_is_empty
[[ $(scontrol show job "$id") == *JobState=COMPLETED* && ! -e many.tsv.run ]]
grep --quiet reusing "slurm-$id.out"
cmp expected.tsv many.tsv
echo "the prediction resumed to the same bytes"

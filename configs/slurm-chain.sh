#!/usr/bin/env bash
# Submits one run as SLURM jobs, each starting when those it needs have succeeded.
# Usage: configs/slurm-chain.sh CONFIG CORPUS DATASET TUNE BENCHMARK OUT
# Set PHOTO_STAGE=visual-words for the paper's features, and EMBED=1 to add pretrained word vectors.
# SBATCH_PARTITION, SBATCH_TIMELIMIT and SBATCH_MEM_PER_NODE reach sbatch as usual.
set -euo pipefail
config=$1 corpus=$2 dataset=$3 tune=$4 benchmark=$5 out=$6
mkdir -p "$out"

# submit JOBS_TO_WAIT_FOR COMMAND ARGUMENT...; prints the job's id.
submit() {
  local after=$1 id
  shift
  # exec, so that the queue's SIGTERM reaches mmsem, which then saves its progress.
  id=$(printf '#!/usr/bin/env bash\nexec %s\n' "$(printf '%q ' mmsem "$@" --config "$config")" |
    sbatch --parsable --job-name "mmsem-$1" --cpus-per-task "${CPUS:-4}" --output "$out/$1.log" \
      --signal B:TERM@60 --kill-on-invalid-dep yes ${after:+--dependency "afterok:$after"}) || exit
  echo "${id%%;*}"
}

text=$(submit "" count "$corpus" -o "$out/text.h5")
images=$(submit "" "${PHOTO_STAGE:-encode}" "$dataset" -o "$out/images.h5")
blocks=("$out/text.h5" "$out/images.h5")
ready=$text:$images
if [ -n "${EMBED:-}" ]; then
  ready+=:$(submit "$text" embed "$out/text.h5" "$tune" "$benchmark" -o "$out/words.h5")
  blocks+=("$out/words.h5")
fi
mixed=$(submit "$ready" mix "${blocks[@]}" -o "$out/mixed.h5")
fused=$(submit "$mixed" fuse "$out/mixed.h5" --tune "$tune" -o "$out/fused.h5")
captioner=$(submit "$images" train-mlbl "$out/images.h5" -o "$out/captioner.h5")
submit "$fused:$captioner" evaluate "$out/text.h5" "$out/fused.h5" "$out/captioner.h5" \
  -b "$benchmark" --images "$out/images.h5" -o "$out/scores.h5"

#!/bin/sh
# Runs the tests and the benchmarks on this machine's GPU, and writes one report.
# It needs NVIDIA's driver, and neither Rust nor a network.
#
# Usage: run.sh [REPORT]    REPORT is gpu-report.txt by default
#
# GPU_BACKEND=sim runs it on the simulator. The exit status is 1 if any step failed.
set -u

give_up() {
    echo "error: $1" >&2
    exit 2
}

case ${1-} in
    -h | --help) sed -n '2,7s/^# \{0,1\}//p' "$0" && exit ;;
    -*) give_up "there is no option $1; try --help" ;;
esac
[ $# -le 1 ] || give_up "give one file for the report; try --help"
case ${GPU_BACKEND:=cuda} in
    cuda | sim) ;;
    *) give_up "GPU_BACKEND must be cuda or sim, so that the report says what ran" ;;
esac

bundle=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd) || exit 2
report=${1:-gpu-report.txt}
case $report in /*) ;; *) report=$PWD/$report ;; esac
true >"$report" || give_up "cannot write $report"

work=$(mktemp -d) || exit 2
trap 'rm -rf "$work"' EXIT
trap 'echo "INTERRUPTED" >>"$report"; exit 130' INT TERM HUP
cd "$work" || exit 2

export GPU_BACKEND HOST_BIN="$bundle/host" ISA_PTX_DIR="$bundle/isa-ptx"
# Zip files and some ways of copying drop the permission to run.
for program in "$bundle/host" "$bundle/peers" "$bundle"/tests/*; do
    [ -x "$program" ] || chmod +x "$program"
done

passed=0 failed=0 skipped=0

# record OUTCOME STEP
record() {
    case $1 in
        ok) passed=$((passed + 1)) ;;
        skipped) skipped=$((skipped + 1)) ;;
        *) failed=$((failed + 1)) ;;
    esac
    printf '%-8s %s\n' "$1" "$2" | tee -a summary
}

# A kernel that never ends must not take the report with it.
limited() {
    if command -v timeout >/dev/null; then timeout --foreground -k 10 1800 "$@"; else "$@"; fi
}

# step NAME COMMAND...
step() {
    name=$1
    shift
    printf '\n===== %s\n' "$name" >>"$report"
    limited "$@" >>"$report" 2>&1 </dev/null
    conclude $?
}

conclude() {
    case $1 in
        0) record ok "$name" ;;
        124) record FAILED "$name (stopped after 30 minutes)" ;;
        *) record FAILED "$name (exit status $1)" ;;
    esac
}

# tests LABEL [WRAPPER...]
tests() {
    label=$1
    shift
    for test in "$bundle"/tests/*; do
        case ${test##*/} in
            # Its nvcc output is in the bundle. What is skipped needs ptxas, or never uses a device.
            isa) flags='--include-ignored --skip legal_ptx --skip ptxas_agrees --skip mutated' ;;
            # It records what the driver answers to misuse, which is all that a sanitizer would find.
            conformance) if [ $# = 0 ]; then flags=--nocapture; else continue; fi ;;
            *) flags= ;;
        esac
        # shellcheck disable=SC2086 # The flags are several words.
        step "$label: ${test##*/}" "$@" "$test" $flags
    done
}

# peer NAME NEEDED COMMAND...    A peer exits with 3 where it cannot run.
peer() {
    name=$1 needed=$2
    shift 2
    printf '\n===== %s\n' "$name" >>"$report"
    limited "$@" >peer.jsonl 2>>"$report" </dev/null
    status=$?
    cat peer.jsonl >>"$report"
    [ $status = 0 ] && cat peer.jsonl >>peers.jsonl
    if [ $status = 3 ] && [ "$needed" = no ]; then
        record skipped "$name (cannot run here)"
    else
        conclude $status
    fi
}

{
    cat "$bundle/about.txt"
    echo "back end: $GPU_BACKEND"
    echo "started: $(date -u '+%Y-%m-%d %H:%M UTC') on $(uname -srm)"
    if command -v nvidia-smi >/dev/null; then nvidia-smi; fi
} >>"$report" 2>&1

step "host doctor" "$HOST_BIN" doctor
step "host" "$HOST_BIN"
tests tests

sanitizer=$(PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin command -v compute-sanitizer)
if [ "$GPU_BACKEND" = sim ]; then
    record skipped "compute-sanitizer (needs a GPU)"
elif [ -z "$sanitizer" ]; then
    record skipped "compute-sanitizer (not installed)"
else
    # The tests make driver calls fail on purpose, and fault on purpose in child processes.
    tests "compute-sanitizer memcheck" "$sanitizer" --error-exitcode 1 --report-api-errors no \
        --target-processes application-only --require-cuda-init no
    for tool in memcheck initcheck racecheck synccheck; do
        set -- "$sanitizer" --error-exitcode 1 --tool $tool "$HOST_BIN"
        step "compute-sanitizer $tool: host" "$@"
        step "compute-sanitizer $tool: host pipeline" "$@" pipeline
    done
fi

if [ "$GPU_BACKEND" = cuda ]; then gpu=yes; else gpu=no; fi
peer "peers: CUDA C++ and CUB" $gpu "$bundle/peers"
if command -v python3 >/dev/null; then
    peer "peers: PyTorch" no python3 "$bundle/torch_add.py"
else
    record skipped "peers: PyTorch (no python3)"
fi
set --
[ $gpu = yes ] && [ -s peers.jsonl ] && set -- --peers peers.jsonl
step "host bench" "$HOST_BIN" bench "$@"

total="$passed passed, $failed failed, $skipped skipped"
{ printf '\n===== summary, on the %s back end\n' "$GPU_BACKEND" && cat summary && echo "$total"; } >>"$report" ||
    give_up "cannot write $report"
echo "$total"
echo "The report is $report"
[ $failed = 0 ]

#!/bin/sh
# Runs the benchmarks and the tests on this machine's GPU, the most valuable first, and writes one
# report. It needs NVIDIA's driver, and neither Rust nor a network.
#
# Usage: run.sh [--minutes N] [--only STEP[,STEP...]] [--list] [REPORT]
#
#   --minutes N   Stop after N minutes, and say what was left out
#   --only STEP   Run only these steps; `tests` stands for every `tests-...`
#   --list        Print the steps, in order
#   REPORT        gpu-report.txt by default. driver-answers.json is written beside it.
#
# GPU_BACKEND=sim runs it on the simulator. The exit status is 1 if any step failed.
set -u

give_up() {
    echo "error: $1" >&2
    exit 2
}

bundle=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd) || exit 2
# shellcheck source=steps.sh
. "$bundle/steps.sh"

step() { echo "$1"; }
all_steps=$(steps)

minutes='' only='' report=''
while [ $# -gt 0 ]; do
    case $1 in
        -h | --help) sed -n '2,12s/^# \{0,1\}//p' "$0" && exit ;;
        --list) echo "$all_steps" && exit ;;
        --minutes=* | --only=*) option=${1%%=*} value=${1#*=} ;;
        --minutes | --only)
            [ $# -ge 2 ] || give_up "$1 needs a value; try --help"
            option=$1 value=$2
            shift
            ;;
        -*) give_up "there is no option $1; try --help" ;;
        *) option=report value=$1 ;;
    esac
    shift
    case $option:$value in
        --minutes:0* | --minutes:*[!0-9]* | --minutes: | --minutes:?????*)
            give_up "--minutes takes a whole number from 1 to 9999" ;;
        --minutes:*) minutes=$value ;;
        --only:*[!a-z0-9,-]* | --only:) give_up "there is no step '$value'; try --list" ;;
        --only:*) only="$only $(echo "$value" | tr , ' ')" ;;
        *) [ -z "$report" ] && report=$value || give_up "give one file for the report; try --help" ;;
    esac
done
for name in $only; do
    echo "$all_steps" | grep -Eq "^$name(-|\$)" || give_up "there is no step '$name'; try --list"
done
case ${GPU_BACKEND:=cuda} in
    cuda | sim) ;;
    *) give_up "GPU_BACKEND must be cuda or sim, so that the report says what ran" ;;
esac
command -v timeout >/dev/null || give_up "this needs \`timeout\`, from coreutils"

: "${report:=gpu-report.txt}"
case $report in /*) ;; *) report=$PWD/$report ;; esac
true >"$report" || give_up "cannot write $report"

started=$(date +%s)
passed=0 failed=0 skipped=0 left_out='' running='' interrupted=no

work=$(mktemp -d) || exit 2
trap 'rm -rf "$work"' EXIT
trap 'interrupted=yes; [ -z "$running" ] || kill "$running"' INT TERM HUP
cd "$work" || exit 2
: >summary

export GPU_BACKEND HOST_BIN="$bundle/host"
# Zip files and some ways of copying drop the permission to run.
for program in "$bundle/host" "$bundle/peers" "$bundle/algorithms" "$bundle/gallery" "$bundle/suite"; do
    [ -x "$program" ] || [ ! -e "$program" ] || chmod +x "$program"
done

# A shell makes its background commands ignore Ctrl-C, and a test of `host` sends it one.
heed_interrupts='env --default-signal=INT'
$heed_interrupts true 2>/dev/null || heed_interrupts=''

# record OUTCOME TITLE
record() {
    case $1 in
        ok) passed=$((passed + 1)) ;;
        skipped) skipped=$((skipped + 1)) ;;
        FAILED) failed=$((failed + 1)) ;;
        *) case ",$left_out," in *",$current,"*) ;; *) left_out=${left_out:+$left_out,}$current ;; esac ;;
    esac
    printf '%-8s %s\n' "$1" "$2" | tee -a summary
}

# The seconds that the current step has left. With no limit, one command gets half an hour, since a
# kernel that never ends must not take the report with it.
seconds_left() {
    if [ $interrupted = yes ]; then
        echo 0
    elif [ -n "$minutes" ]; then
        echo $((step_ends - $(date +%s)))
    else
        echo 1800
    fi
}

# attempt TITLE COMMAND...
# Runs a command, with its stdout in the file `out` too, and sets `status`. It fails, and records
# why, only if the command had no time to finish.
attempt() {
    title=$1 began=$(date +%s) limit=$(seconds_left)
    shift
    [ "$limit" -gt 0 ] || { record 'left out' "$title" && return 1; }
    printf '\n===== %s\n' "$title" >>"$report"
    # `timeout` ends the command's children too. In the background, a signal to us is seen at once.
    $heed_interrupts timeout -k 5 "$limit" "$@" >out 2>err </dev/null &
    running=$!
    wait $running
    status=$?
    [ $interrupted = no ] || wait $running
    running='' took=$(($(date +%s) - began))
    cat out err >>"$report"
    case $interrupted:$status in
        no:124) ;;
        no:137) [ "$took" -ge "$limit" ] || return 0 ;;
        no:*) return 0 ;;
    esac
    if [ -n "$minutes" ] || [ $interrupted = yes ]; then
        record 'left out' "$title (stopped after $took s)"
    else
        record FAILED "$title (stopped after 30 minutes)"
    fi
    return 1
}

# verdict PROBLEM COMMAND...    The last attempt has passed if it and this command succeeded.
verdict() {
    problem=$1
    shift
    if [ "$status" != 0 ]; then
        record FAILED "$title (exit status $status)"
    elif "$@"; then
        record ok "$title ($took s)"
    else
        record FAILED "$title ($problem)"
    fi
}

# check TITLE COMMAND...
check() { attempt "$@" && verdict '' true; }

# step NAME SHARE COMMAND...
step() {
    current=$1 share=$2 wanted=${only:+no}
    shift 2
    for name in $only; do
        case $current in "$name" | "$name"-*) wanted=yes ;; esac
    done
    [ "$wanted" != no ] || return 0
    # A step that was asked for by itself has nothing to leave time for.
    [ "$only" != " $current" ] || share=100
    now=$(date +%s)
    step_ends=$((now + (started + 60 * ${minutes:-0} - now) * share / 100))
    if [ "$(seconds_left)" -gt 0 ]; then "$@"; else record 'left out' "$current"; fi
}

{
    cat "$bundle/about.txt"
    echo "back end: $GPU_BACKEND"
    echo "started: $(date -u '+%Y-%m-%d %H:%M UTC') on $(uname -srm)"
    echo "steps:${only:- all}${minutes:+, within $minutes min}"
    if command -v nvidia-smi >/dev/null; then timeout -k 1 10 nvidia-smi; fi
} >>"$report" 2>&1

steps

{
    echo "$passed passed, $failed failed, $skipped skipped, in $(($(date +%s) - started)) s"
    [ $interrupted = no ] || echo INTERRUPTED
    [ -z "$left_out" ] || echo "Some was left out. For the rest: run.sh --only $left_out"
} >total
{ printf '\n===== summary, on the %s back end\n' "$GPU_BACKEND" && cat summary total; } >>"$report" ||
    give_up "cannot write $report"
cat total
echo "The report is $report"
[ $interrupted = no ] || exit 130
[ $failed = 0 ]

# shellcheck shell=sh disable=SC2154
# The bundle's steps. run.sh reads this, and gives it `check`, `attempt`, `verdict` and `record`.
# A step runs in an empty folder that the steps share.

# Each line is `step NAME SHARE COMMAND...`. SHARE is the percentage of the remaining time that it
# may take, so that a slow step leaves some for those after it.
steps() {
    step doctor 50 check "host doctor" "$bundle/host" doctor
    step tour 50 check "the tour" "$bundle/host"
    step add 50 add_files
    step bench 100 benchmarks
    step gallery 50 gallery
    step suite 50 check "the suite" "$bundle/suite" --time --twins "$bundle/twins/suite.ptx"
    step conformance 50 conformance
    step hardware 50 hardware
    for test in $(test_names); do
        step "tests-$test" 100 tests "tests: $test" "$test"
    done
    step profile 50 profile
    step sanitizer-host 100 sanitize_host
    for test in $(test_names); do
        step "sanitizer-$test" 100 sanitize_tests "$test"
    done
}

# Conformance records the driver's answers to misuse, and so has a step of its own.
test_names() {
    for packed in "$bundle"/tests/*.gz; do basename "$packed" .gz; done | grep -vx conformance
}

# unpack TEST    Makes ./tests/TEST.
unpack() {
    [ ! -e "tests/$1" ] || return 0
    mkdir -p tests && gzip -dc "$bundle/tests/$1.gz" >"tests/$1" && chmod +x "tests/$1"
    [ "$1" != isa ] || tar -xzf "$bundle/isa-ptx.tar.gz"
    export ISA_PTX_DIR="$work/isa-ptx"
}

add_files() {
    add_type f32 4
    add_type f64 8
}

# add_type TYPE BYTES    Adds two 4096x4096 arrays, each a short run of awkward floats over and
# over. The checksum of their sum was worked out on a CPU when the bundle was made.
add_type() {
    dtype=$1 array_bytes=$((4096 * 4096 * $2)) parts=$bundle/add/$1
    for input in a b; do
        set --
        while [ $# -lt 1025 ]; do set -- "$@" "$parts/$input.tile"; done
        { cat "$parts/header" && cat "$@" | head -c $array_bytes; } >$input.npy
    done
    attempt "host add, on two 4096x4096 files of $dtype" \
        "$bundle/host" add a.npy b.npy -o "sum.$dtype" --verify --json &&
        verdict "the sum is not the CPU's, or not the tuned kernel's" sum_is_right
    rm -f a.npy b.npy "sum.$dtype"
}

sum_is_right() {
    grep -Eq '"kernel": ?"tuned"' out && [ "$(cksum <"sum.$dtype")" = "$(cat "$parts/sum.cksum")" ]
}

# peer FILE TITLE NEEDED COMMAND...    Adds its figures to FILE. It exits with 3 where it cannot run.
peer() {
    figures=$1 peer_title=$2 needed=$3 bench_ends=$step_ends
    shift 3
    if [ "$GPU_BACKEND" = sim ] || ! command -v "$1" >/dev/null; then
        if [ "$GPU_BACKEND" = sim ]; then lacking="a GPU"; else lacking=$1; fi
        record skipped "$peer_title (needs $lacking)"
        return
    fi
    # Our own figures matter more, so each peer gets a third of the time at most.
    [ -z "$minutes" ] || step_ends=$(($(date +%s) + $(seconds_left) / 3))
    if attempt "$peer_title" "$@"; then
        [ "$status" != 0 ] || cat out >>"$figures"
        case $status:$needed in
            3:no) record skipped "$peer_title (cannot run here)" ;;
            *) verdict '' true ;;
        esac
    fi
    step_ends=$bench_ends
}

benchmarks() {
    peer peers.jsonl "peers: CUDA C++ and CUB" yes "$bundle/peers"
    peer peers.jsonl "peers: PyTorch" no python3 "$bundle/torch_add.py"
    set --
    [ ! -s peers.jsonl ] || set -- --peers peers.jsonl
    # It finishes the case that it is on, and then names those that it had no time for.
    [ -z "$minutes" ] || set -- "$@" --seconds $(($(seconds_left) / 2 + 1))
    check "host bench" "$bundle/host" bench "$@"
}

gallery() {
    peer libraries.jsonl "peers: CUB's algorithms" no "$bundle/algorithms"
    peer libraries.jsonl "peers: cuBLAS, through PyTorch" no python3 "$bundle/torch_matmul.py"
    set -- --time --twins "$bundle/twins"
    [ ! -s libraries.jsonl ] || set -- "$@" --peers libraries.jsonl
    # Each has a process of its own, since a driver does no more work after a kernel's fault.
    check "gallery sort" "$bundle/gallery" sort "$@" --predicted "$bundle/predicted/sort"
    for program in algorithms gpt2; do check "gallery $program" "$bundle/gallery" "$program" "$@"; done
    for program in add nbody blur histogram softmax monte-carlo matmul gemm heat cg; do
        predicted=$bundle/predicted/$program
        check "gallery $program" "$bundle/gallery" "$program" "$@" --predicted "$predicted"
        check "gallery $program, fused" "$bundle/gallery" "$program" --fused "$@" \
            --predicted "$predicted-fused"
    done
}

conformance() {
    unpack conformance
    check "conformance" env "CONFORMANCE_OUT=${report%/*}/driver-answers.json" tests/conformance
}

# What the simulator was taught from NVIDIA's documents, and only a GPU can confirm.
hardware() {
    if attempt "a load with the JIT disabled" \
        env CUDA_DISABLE_PTX_JIT=1 CUDA_CACHE_DISABLE=1 sh -c '! "$0"' "$bundle/host"; then
        verdict "the error does not say so" grep -qi disabled err
    fi
    check "the tour with eager loading, whose kernel time should be the tour's" \
        env CUDA_MODULE_LOADING=EAGER "$bundle/host"
    # A line is a test program, the name of some tests in it, and what they show.
    while read -r test name shows; do
        unpack "$test"
        attempt "$shows" "tests/$test" --include-ignored "$name" &&
            verdict "no test is named $name" grep -q 'ok\. [1-9][0-9]* passed' out
    done <"$bundle/hardware.txt"
}

# tests TITLE TEST [WRAPPER...]
tests() {
    tests_title=$1 test=$2
    shift 2
    unpack "$test"
    set -- "$@" "tests/$test"
    # Its nvcc output is in the bundle. What is skipped needs ptxas, or never uses a device.
    [ "$test" != isa ] || set -- "$@" --include-ignored --skip legal_ptx --skip ptxas --skip mutated
    check "$tests_title" "$@"
}

# find_tool NAME    Sets `tool` to one of the toolkit's programs, or records why there is none.
find_tool() {
    tool=$(PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin command -v "$1")
    if [ "$GPU_BACKEND" = sim ]; then
        record skipped "$current (needs a GPU)"
    elif [ -z "$tool" ]; then
        record skipped "$current ($1 is not installed)"
    else
        return 0
    fi
    return 1
}

# The simulator's profile of some programs, beside the hardware's counters.
profile() {
    find_tool ncu || return 0
    for counts in "$bundle"/profile/*; do
        program=${counts##*/} metrics=$(cut -d ' ' -f 3 "$counts" | sort -u | paste -sd , -)
        # Left to itself, ncu locks the GPU's clocks, and the bundle changes no setting of a GPU.
        attempt "ncu: gallery $program" "$tool" --csv --print-units base --metrics "$metrics" \
            --clock-control none "$bundle/gallery" "$program" || continue
        if grep -q ERR_NVGPUCTRPERM out err; then
            record skipped "$title (this user may not read the GPU's counters)"
        else
            mv out ncu.csv
            check "the profile against ncu: $program" awk -f "$bundle/profile.awk" "$counts" ncu.csv
        fi
    done
}

sanitize_host() {
    find_tool compute-sanitizer || return 0
    for kind in memcheck initcheck racecheck synccheck; do
        set -- "$tool" --error-exitcode 1 --tool $kind "$bundle/host"
        check "compute-sanitizer $kind: host" "$@"
        check "compute-sanitizer $kind: host pipeline" "$@" pipeline
    done
}

# The tests make driver calls fail on purpose, and fault on purpose in child processes.
sanitize_tests() {
    find_tool compute-sanitizer || return 0
    tests "compute-sanitizer memcheck: $1" "$1" "$tool" --error-exitcode 1 --report-api-errors no \
        --target-processes application-only --require-cuda-init no
}

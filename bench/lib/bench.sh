# shellcheck shell=bash
# What the benchmarks share. A figure is worth keeping only as a ratio within one run, so times are
# stored under labels and printed against each other. scripts/lib.sh adds sql, need_packages, $root
# and $work.

# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"

declare -A cpu_ms=() wall_ms=()

# Starts a durable cluster with matchmake in it. Arguments are lines of postgresql.conf.
# In SQL, cpu_time() gives the seconds of CPU that the backend has used.
start_bench() {
    need_postgres
    install_privately
    build build/bench/cpu_time.so
    install -m 755 "$root/build/bench/cpu_time.so" "$work"
    start_cluster 'shared_buffers = 1GB' 'max_wal_size = 8GB' 'jit = off' "$@"
    sql -c 'CREATE EXTENSION matchmake' \
        -c "CREATE FUNCTION cpu_time() RETURNS float8 AS '$work/cpu_time' LANGUAGE c"
}

# measure LABEL STATEMENT [PREPARATION [RUNS]]
# Runs the preparation and then the statement, with its commit, three times or RUNS in one
# connection. Keeps the statement's best times in cpu_ms[LABEL] and wall_ms[LABEL].
measure() {
    local label=$1 statement=$2 preparation=${3:-} runs=${4:-3} run best
    best=$(
        for ((run = 0; run < runs; run++)); do
            cat <<SQL
$preparation;
SELECT cpu_time() AS cpu, clock_timestamp() AS wall \gset began_
$statement;
SELECT cpu_time() - :began_cpu AS cpu,
       extract(epoch FROM clock_timestamp() - :'began_wall') AS wall \gset took_
\echo :took_cpu :took_wall
SQL
        done | sql -o /dev/null -f - | awk '
            NR == 1 || $1 < cpu { cpu = $1 }
            NR == 1 || $2 < wall { wall = $2 }
            END { printf "%.3f %.3f", cpu * 1000, wall * 1000 }'
    )
    cpu_ms[$label]=${best% *} wall_ms[$label]=${best#* }
    printf '%-52s %10.1f ms CPU %10.1f ms wall\n' "$label" "${cpu_ms[$label]}" "${wall_ms[$label]}"
}

# ratio LABEL A B [TARGET]: prints A / B.
ratio() {
    printf '%-52s %10.2f%s\n' "$1" "$(calculate "$2 / $3")" "${4:+   (target: $4)}"
}

# compare LABEL FLOOR [TARGET]: prints the ratio of two measured CPU times.
compare() { ratio "$1 / $2" "${cpu_ms[$1]}" "${cpu_ms[$2]}" "${3:-}"; }

calculate() { awk "BEGIN { printf \"%.10g\", $1 }"; }

# Prints the transactions a second of a pgbench script on stdin. Arguments go to pgbench.
transaction_rate() { pgbench -n -M prepared -f - "$@" | awk '/^tps/ { print $3 }'; }

# microbenchmark NAME [ARGUMENT...]: builds bench/NAME.c against src/core, and runs it.
microbenchmark() {
    need_postgres
    build "build/bench/$1"
    "$root/build/bench/$1" "${@:2}"
}

# shellcheck shell=bash
# What the scripts and benchmarks share: packages, the build, and a throwaway cluster.
#
# The extension is installed into a private copy of PostgreSQL under one temporary directory, and
# the cluster listens only on a socket there. So nothing on the machine is touched, any number can
# run at once, and the server never has to read the checkout. PG_CONFIG chooses the PostgreSQL.

set -euo pipefail
umask 022 # the server's user reads what is installed

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
work=
server_environment=()

say() { printf '%s\n' "$*" >&2; }
die() { say "${0##*/}: $*"; exit 1; }

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# PostgreSQL refuses to run as root.
as_server() (
    cd "$work"
    if ((EUID == 0)); then
        exec setpriv --reuid=nobody --regid=nogroup --clear-groups env HOME="$work" "$@"
    fi
    exec "$@"
)

# Installs those of the named Debian packages that are missing.
need_packages() {
    local package missing=()
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "Installing missing packages: ${missing[*]}"
    as_root apt-get -qq update >&2
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq install --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# The major version of Debian's own PostgreSQL.
debian_major() {
    need_packages postgresql-common
    /usr/share/postgresql-common/supported-versions 2>/dev/null | tail -n 1
}

# Installs the compiler, the libraries and, unless PG_CONFIG names another, Debian's PostgreSQL
# with pg_cron and the named extensions.
need_postgres() {
    need_packages gcc make libc6-dev libnlopt-dev libblis-serial-dev libjs-chart.js
    if [[ -z ${PG_CONFIG:-} ]]; then
        local major
        major=$(debian_major)
        need_packages "postgresql-$major" "postgresql-server-dev-$major" "postgresql-$major-cron" \
            "${@/#/postgresql-$major-}"
        PG_CONFIG=/usr/lib/postgresql/$major/bin/pg_config
    elif ! command -v "$("$PG_CONFIG" --cc | cut -d ' ' -f 1)" >/dev/null; then
        # conda-forge's PostgreSQL names a compiler of its own. Debian's gcc will do, but for one
        # warning that it lacks and one header that glibc has dropped.
        local flags
        mkdir -p "$root/build/include" && touch "$root/build/include/xlocale.h"
        flags="$("$PG_CONFIG" --cflags | sed 's/-Wmissing-variable-declarations//')"
        flags+=" -idirafter build/include ${COPT:-}"
        export MAKEFLAGS="CC=gcc AR=ar CFLAGS=${flags// /\\ }"
    fi
    export PG_CONFIG
}

build() { make -C "$root" -s -j"$(nproc)" "$@" >&2; }

has_extension() { [[ -f $(pg_config --sharedir)/extension/$1.control ]]; }

make_work_directory() {
    [[ -z $work ]] || return 0
    work=$(mktemp -d /tmp/matchmake.XXXXXX)
    ((EUID != 0)) || chown nobody: "$work"
    trap clean_up EXIT
    trap 'exit 130' INT
    trap 'exit 143' TERM HUP
}

clean_up() {
    [[ ! -f $work/data/postmaster.pid ]] || as_server pg_ctl -D data -s -m immediate stop || true
    rm -rf "$work"
}

# Copies PostgreSQL, which finds its files relative to its programs, under $work/install, and puts
# the copy first on the PATH.
copy_postgres() {
    make_work_directory
    mkdir "$work/install"
    "$PG_CONFIG" --bindir --pkglibdir --sharedir | cut -c 2- |
        tar -C / -c --exclude=bitcode --exclude=man --exclude='matchmake[.-]*' -T - |
        tar -C "$work/install" -x
    use_programs "$work/install$("$PG_CONFIG" --bindir)"
    [[ $(pg_config --sharedir) == "$work"/* ]] ||
        die "this PostgreSQL does not run from a copy; for conda-forge's, use scripts/test --postgres"
}

use_programs() {
    PATH=$1:$PATH
    # No connection setting of the caller's may lead to a real server.
    local name
    for name in "${!PG@}"; do
        [[ $name == PG_* ]] || unset "$name"
    done
}

# Installs the extension in a copy of PostgreSQL, or in one that is private already.
install_privately() {
    if [[ -n $work && $PG_CONFIG == "$work"/* ]]; then
        use_programs "${PG_CONFIG%/*}"
        build install
    elif [[ -v MATCHMAKE_WORK && $PG_CONFIG == "$MATCHMAKE_WORK"/* ]]; then
        make_work_directory
        use_programs "${PG_CONFIG%/*}" # the scripts/test that runs us has installed it there
    else
        copy_postgres
        build install DESTDIR="$work/install"
    fi
}

# Swaps the installed library for one under ASan and UBSan. Servers that control_server starts from
# now on abort at the first finding, and report it in their log.
install_instrumented() {
    need_packages clang libclang-rt-dev g++ llvm
    build build/instrumented/matchmake.so build/asan_first.so
    install -m 755 "$root"/build/{instrumented/matchmake,asan_first}.so "$(pg_config --pkglibdir)"
    server_environment=(
        LD_PRELOAD="$(clang -print-file-name="libclang_rt.asan-$(uname -m).so") $(pg_config --pkglibdir)/asan_first.so"
        ASAN_OPTIONS=detect_leaks=0:abort_on_error=1:allocator_may_return_null=1
        UBSAN_OPTIONS=print_stacktrace=1
    )
}

# Starts a cluster, with any arguments as lines of postgresql.conf, and points libpq at it.
# pg_cron lives in the database "postgres".
start_cluster() {
    as_server initdb -D data -U postgres -A trust -E UTF8 --locale=C.UTF-8 --no-sync >/dev/null
    {
        printf '%s\n' "listen_addresses = ''" "unix_socket_directories = '$work'" \
            "max_worker_processes = 32"
        if has_extension pg_cron; then
            printf '%s\n' "shared_preload_libraries = pg_cron" "cron.host = '$work'"
        fi
        printf '%s\n' "$@"
    } >>"$work/data/postgresql.conf"
    control_server start
    export PGHOST=$work PGUSER=postgres PGDATABASE=postgres PGCLIENTENCODING=UTF8
}

control_server() {
    as_server env "${server_environment[@]}" pg_ctl -D data -l server.log -s -w "$@" ||
        die "$(cat "$work/server.log")"
}

# psql for scripts: bare values, and a failure at the first error.
sql() { psql -XAtq -v ON_ERROR_STOP=1 "$@"; }

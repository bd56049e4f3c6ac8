# Everything that the kit does to a node's files. It needs a POSIX sh, and coreutils or busybox.
# usage: STEP SCRIPTS_DIR CONFIG_DIR RUN [ARGUMENT...]
# It prints fields that end in NUL. Without the last two, the kit knows that it was cut off.
set -eu
umask 022
step=$1 scripts=$2 config=$3 run=$4
shift 4
own=$scripts/.clickhouse-udf
claim=$own.lock.$run
temporary=.clickhouse-udf.tmp.$run.$$
lease_seconds=60
made_scripts=

fields() { printf '%s\000' "$@"; }
fail() { printf '%s\n' "$*" >&2; exit 1; }
digest() { sha256sum <"$1" | cut -c 1-64; }
modified() { date -r "$1" +%s 2>/dev/null || echo 0; }

show() {
    fields "$1" "${2##*/}"
    tr -d '\000' <"$2"
    fields ''
}

# Where a process id means what it means here.
place() { echo "$(uname -n)/$(readlink /proc/self/ns/pid || :)"; }

# Finds another run's live claim. A claim holds PID PLACE WHO, and its mtime is the last heartbeat.
find_rival() {
    for other in "$own".lock.*; do
        if [ "$other" = "$claim" ] || [ ! -e "$other" ]; then continue; fi
        rival_pid='' rival_place='' rival=''
        read -r rival_pid rival_place rival <"$other" || :
        # Where process 1 is hidden, so is another user's.
        if [ "$rival_place" = "$(place)" ] && [ -d /proc/1 ] && [ ! -d "/proc/$rival_pid" ]; then
            continue
        fi
        [ $(($(date +%s) - $(modified "$other"))) -ge $lease_seconds ] || return 0
    done
    return 1
}

ensure_locked() { [ -e "$claim" ] || fail "this run has lost its lock on the node"; }

# A new server has none. Whether this is the one that it uses shows in the trial.
make_scripts() {
    [ ! -d "$scripts" ] || return 0
    mkdir "$scripts"
    made_scripts=yes
}

# lock WHO [BINARY...]
# The binaries are those of a deploy. Each is marked as begun, unless there is nothing to roll back.
lock() {
    read -r _ || fail "standard input does not reach the node: does the command lack -i?"
    [ $# -eq 1 ] || make_scripts
    [ -d "$scripts" ] || fail "there is no directory $scripts"
    if find_rival; then
        # A claim is empty for a moment, while it is written.
        if [ -n "$rival" ]; then fields held "$rival"; else fields contended; fi
        return
    fi
    # Of two runs that claim together, at least one sees the other's claim here, and gives way.
    # Unlike echo, cat says why it cannot write.
    echo "$$ $(place) $1" | cat >"$claim" || fail "cannot write to $scripts"
    if find_rival; then
        fields contended
        return
    fi
    for other in "$own".lock*; do
        [ "$other" = "$claim" ] || rm -f "$other"
    done
    rm -f "$scripts"/.clickhouse-udf.tmp.* "$config"/.clickhouse-udf.tmp.*
    shift
    for binary; do
        mark=$own.begun.$binary
        [ -e "$mark" ] || [ ! -e "$own.history.json" ] || echo "$run" >"$mark"
    done
    fields locked
    # The input ends when the kit does, however it ends.
    while read -r line; do
        # Another run may be taking over a claim that was silent for long.
        [ $(($(date +%s) - $(modified "$claim"))) -lt $((lease_seconds / 2)) ] ||
            fail "this run has lost its lock on the node"
        touch -c "$claim"
        ensure_locked
        [ -z "$line" ] || unmark "$line" "$@"
        fields renewed
    done
}

# unmark finish|withdraw [BINARY...]
unmark() {
    outcome=$1
    shift
    for binary; do
        mark=$own.begun.$binary
        [ -e "$mark" ] || continue
        if [ "$outcome" = finish ] || [ "$(cat "$mark")" = "$run" ]; then rm -f "$mark"; fi
    done
}

unlock() {
    # After a lost connection, the run may have locked again from another process.
    if [ -e "$claim" ] && read -r holder _ <"$claim" && [ "$holder" != $$ ]; then return; fi
    rm -f "$scripts/.clickhouse-udf.tmp.$run".* "$claim"
}

inspect() {
    fields platform "$(uname -m)" "$(uname -s)"
    for directory in "$scripts" "$config"; do
        if [ ! -d "$directory" ]; then
            fields absent "$directory" ''
            directory=$(dirname "$directory")
        fi
        [ -w "$directory" ] || fields unwritable "$directory" ''
    done
    for mark in "$own".begun.*; do
        [ ! -e "$mark" ] || fields begun "${mark#"$own".begun.}" ''
    done
    if find_rival && [ -n "$rival" ]; then fields lock "$rival" ''; fi
    [ ! -e "$own.history.json" ] || show history "$own.history.json"
    for file in "$config"/*_function.*ml; do
        if [ -f "$file" ] && [ -r "$file" ]; then show config "$file"; fi
    done
}

digests() {
    for name; do
        if [ -f "$scripts/$name" ] && [ -x "$scripts/$name" ]; then
            fields "$(digest "$scripts/$name")"
        else
            fields absent
        fi
    done
}

# describe NAME
# What an executable says of itself follows this marker, between NULs.
describe() {
    if [ ! -f "$scripts/$1" ] || [ ! -r "$scripts/$1" ]; then return; fi
    LC_ALL=C tr '\000' '\n' <"$scripts/$1" | LC_ALL=C sed -n '/^clickhouse-udf-manifest$/{n;/^{/p;}' | head -n 1
    fields ''
}

# receive FILE SHA256
receive() {
    cat >"$1" || fail "cannot write to ${1%/*}"
    [ "$(digest "$1")" = "$2" ] || fail "what arrived is damaged: its SHA-256 differs"
}

# upload NAME SHA256
upload() {
    receive "$scripts/$temporary" "$2"
    chmod 755 "$scripts/$temporary"
    sync "$scripts/$temporary"
    ensure_locked
    mv -f "$scripts/$temporary" "$scripts/$1"
}

# ClickHouse ignores a file whose mtime, in whole seconds, is the one that it last read. So every
# XML gets a later one than any before it, whatever the clocks say.
next_mtime() {
    mtime=$(date +%s)
    for file in "$own.mtime" "$config"/*_function.xml; do
        last=$(modified "$file")
        [ "$last" -lt "$mtime" ] || mtime=$((last + 1))
    done
    touch -d "@$mtime" "$scripts/$temporary.mtime"
    mv -f "$scripts/$temporary.mtime" "$own.mtime"
}

# prepare [write|remove DIRECTORY NAME BYTES]...
prepare() {
    offset=1 mtime=
    while [ $# -gt 0 ]; do
        if [ "$1" = write ]; then
            prepared=$2/$temporary.$#
            tail -c "+$offset" "$scripts/$temporary" | head -c "$4" >"$prepared" ||
                fail "cannot write to $2"
            [ "$(wc -c <"$prepared")" -eq "$4" ] || fail "cannot write to $2"
            offset=$((offset + $4))
            case $3 in *.xml)
                [ -n "$mtime" ] || next_mtime
                touch -d "@$mtime" "$prepared"
                ;;
            esac
            sync "$prepared"
        fi
        shift 4
    done
}

# edit SHA256 [write|remove DIRECTORY NAME BYTES | link DIRECTORY NAME TARGET]...
# The input holds the contents. All are on disk before the first gets its name.
edit() {
    receive "$scripts/$temporary" "$1"
    shift
    prepare "$@"
    ensure_locked
    while [ $# -gt 0 ]; do
        case $1 in
        write) mv -f "$2/$temporary.$#" "$2/$3" ;;
        remove) rm -f "$2/$3" ;;
        link) ln -sf "./$4" "$2/$3" ;;
        esac
        shift 4
    done
}

# finish STATUS
finish() {
    # A killed kit ends the input and sends a signal at once, and that must not cut this short.
    trap '' HUP INT PIPE TERM
    trap - EXIT
    set +e
    rm -f "$scripts/$temporary" "$scripts/$temporary".* "$config/$temporary".*
    [ "$step" != lock ] || unlock
    # It is empty only if the deploy failed.
    [ -z "$made_scripts" ] || rmdir "$scripts" 2>/dev/null
    [ "$1" -gt 128 ] || fields clickhouse-udf-end "$1"
    exit "$1"
}

trap 'finish $?' EXIT
trap 'finish 143' HUP INT PIPE TERM
fields '' clickhouse-udf-begin
[ -d "$config" ] || fail "there is no directory $config"
[ -d "$scripts" ] || [ -d "$(dirname "$scripts")" ] || fail "there is no directory $scripts"
"$step" "$@"

# Set-up steps that run once, and again when their inputs change or they were cut short.

say() { echo "with-env: $*" >&2; }
fail() { say "$*"; exit 2; }

# step NAME MESSAGE [INPUT...] runs install_NAME, unless that very code has finished with these inputs.
step() {
    local name=$1 message=$2 stamp=$VENV/steps/$1 log=$VENV/steps/$1.log key status started=$SECONDS
    key=$({ declare -f "install_$name"; printf '%s\n' "${@:3}"; } | sha256sum)
    [[ -f $stamp && $(<"$stamp") == "$key" ]] && return
    rm -f "$stamp"
    say "$message"
    # Not `( ... ) || ...`, which would switch `set -e` off inside.
    set +e
    (set -e; cd "$ROOT"; "install_$name") >"$log" 2>&1
    status=$?
    set -e
    if ((status)); then
        tail -n 15 "$log" >&2
        fail "that failed; the whole log is $log. Run the same command again to carry on"
    fi
    echo "$key" >"$stamp"
    say "  done in $((SECONDS - started)) s"
}

# The names and contents of the files under the given paths.
contents() { (cd "$ROOT" && find "$@" -type f -print0 | sort -z | xargs -0 sha256sum); }

apt_install() {
    local sudo=()
    ((EUID == 0)) || sudo=(sudo --prompt "with-env: password for %p, to apt-get install $*: ")
    if command -v apt-get >/dev/null; then
        "${sudo[@]}" apt-get update || true  # One stale third-party source should not stop us.
        "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get install --yes --no-install-recommends -o DPkg::Lock::Timeout=120 "$@" && return
    fi
    echo "Install these with your system's package manager (Debian's names): $*"
    return 1
}

need_compiler() {
    { command -v c++ && command -v make && command -v cmake; } || apt_install g++ make cmake
    [[ -f $(python_include)/Python.h ]] || apt_install "python$(python_version python)-dev"
}

#!/bin/sh
# Builds Ralph from this checkout and installs it, or removes it again.
set -eu

usage() {
    cat <<'USAGE'
Usage: ./install.sh [install|uninstall] [--prefix DIR]

Puts Ralph's binaries in DIR/bin, and its man pages and shell completions in DIR/share.
DIR is $PREFIX, or else ~/.local. Projects and their journals are never touched.
USAGE
}

fail() {
    printf 'error: %s\n  hint: %s\n' "$1" "$2" >&2
    exit "${3:-1}"
}

action=install
prefix=${PREFIX:-$HOME/.local}
while [ $# -gt 0 ]; do
    case $1 in
    install | uninstall) action=$1 ;;
    --prefix=?*) prefix=${1#--prefix=} ;;
    --prefix)
        [ $# -gt 1 ] || fail "--prefix needs a folder" "for instance --prefix /usr/local" 2
        prefix=$2
        shift
        ;;
    -h | --help)
        usage
        exit 0
        ;;
    *) fail "unknown argument $1" "./install.sh --help shows the usage" 2 ;;
    esac
    shift
done

binaries="ralph ralph-setup ralph-monitor ralph-stats ralph-enable ralph-enable-ci ralph-import ralph-migrate"
bash_file=$prefix/share/bash-completion/completions/ralph
zsh_file=$prefix/share/zsh/site-functions/_ralph
fish_file=$prefix/share/fish/vendor_completions.d/ralph.fish

if [ "$action" = uninstall ]; then
    for name in $binaries; do rm -f "$prefix/bin/$name"; done
    rm -f "$bash_file" "$zsh_file" "$fish_file" "$prefix/share/man/man1/ralph.1" "$prefix"/share/man/man1/ralph-*.1
    echo "Removed Ralph from $prefix."
    exit 0
fi

has() { command -v "$1" >/dev/null 2>&1; }
has git || fail "Ralph needs git" "install it with your system's package manager"
has cargo || fail "building Ralph needs Rust 1.95 or newer" "install it from https://rustup.rs"
has cc || fail "building Ralph needs a C compiler, for SQLite" "install build-essential, or on macOS run xcode-select --install"

checkout=$(cd "$(dirname "$0")" && pwd)
target=${CARGO_TARGET_DIR:-$checkout/target}
cargo build --release --locked --manifest-path "$checkout/Cargo.toml" --target-dir "$target"

mkdir -p "$prefix/bin" "${bash_file%/*}" "${zsh_file%/*}" "${fish_file%/*}"
for name in $binaries; do
    # A rename, so that a Ralph that is running goes on undisturbed.
    cp "$target/release/$name" "$prefix/bin/.$name.new"
    mv -f "$prefix/bin/.$name.new" "$prefix/bin/$name"
done
"$prefix/bin/ralph" completions bash >"$bash_file"
"$prefix/bin/ralph" completions zsh >"$zsh_file"
"$prefix/bin/ralph" completions fish >"$fish_file"
"$prefix/bin/ralph" man "$prefix/share/man/man1"

echo "Installed $("$prefix/bin/ralph" --version) in $prefix/bin. Try: ralph demo"
case :$PATH: in
*:"$prefix/bin":*) ;;
*) echo "Add $prefix/bin to your PATH." ;;
esac
has claude || has npx || has hermes || has codex ||
    echo "No coding agent was found. For Claude Code: npm install -g @anthropic-ai/claude-code"

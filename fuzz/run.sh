#!/usr/bin/env bash
# Seeds one fuzz target and runs it: fuzz/run.sh TARGET [SECONDS [FOLDER_OF_MORE_RULES...]]
# TARGET is parser, compiler, json or bundle. It needs cargo-fuzz, and works on stable Rust.
set -euo pipefail
target=$1 seconds=${2:-600}
root=$(cd "$(dirname "$0")/.." && pwd)
sample=$root/corpus/bundles
corpus=$root/fuzz/corpus/$target
mkdir -p "$corpus"
options=(-max_total_time="$seconds" -timeout=10 -rss_limit_mb=2048 -print_final_stats=1)

# Calls a command with each rule file, and a name for it in the corpus.
each_rule_file() {
    find "$root/corpus" "$root/fuzz/seeds" "${more_rules[@]}" -name '*.meld' | while read -r file; do
        "$1" "$file" "$corpus/seed-$(cksum <"$file" | cut -d' ' -f1)"
    done
}
more_rules=("${@:3}")

# Rules that need their project's settings or layers do not compile alone, and are no loss.
build_bundle() { "$meldc" build "$1" -o "$2.meldb" >/dev/null 2>&1 || true; }

case $target in
parser | compiler)
    each_rule_file cp
    (
        cd "$sample/sources"
        cat clinic.meld <(echo ';--layer') ward.meld <(echo ';--settings') settings.yaml <(echo ';--overlay') overlay.yaml
    ) >"$corpus/seed-sample"
    options+=(-dict="$root/fuzz/meld.dict" -max_len=8192)
    ;;
json)
    cp "$root"/fuzz/seeds/json/* "$corpus"
    split -l 1 "$sample/requests.jsonl" "$corpus/seed-"
    split -l 1 "$sample/history/requests.jsonl" "$corpus/seed-history-"
    options+=(-dict="$root/fuzz/json.dict")
    ;;
bundle)
    meldc=${MELDC:-$root/target/debug/meldc}
    [[ -n ${MELDC:-} ]] || cargo build --manifest-path "$root/Cargo.toml" -p meld-cli
    each_rule_file build_bundle
    "$meldc" build "$sample/sources/meld.toml" -o "$corpus/seed-sample.meldb"
    options+=(-max_len=32768)
    ;;
*)
    echo "unknown target \`$target\`: use parser, compiler, json or bundle" >&2
    exit 2
    ;;
esac

cd "$root"
exec cargo fuzz run --sanitizer none --codegen-units 16 "$target" -- "${options[@]}"

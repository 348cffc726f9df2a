# shellcheck shell=bash
# What the checks on the corpus share.
: "${SHARED:=../shared}" "${PRISMC:=target/release/prismc}"

# Prints every Nth vertex, fragment or compute module.
corpus_slice() {
    find "$SHARED/corpus/spirv" -name '*.vert.spv' -o -name '*.frag.spv' -o -name '*.comp.spv' |
        LC_ALL=C sort | awk -v n="$1" '(NR - 1) % n == 0'
}

# Copies the output of `prismc check`, and fails unless at least this percentage of the files passed.
require_conclusive() {
    awk -v need="$1" '
        { print }
        /^[0-9]+ passed, / { passed = $1; all = $1 + $3 + $5 + $7 }
        END { if (all == 0 || 100 * passed < need * all) { print "fewer than " need "% are conclusive"; exit 1 } }'
}

# shellcheck shell=bash
# What the checks of the simulators share. The argument is the example program that runs Mesa's binaries. It goes to the folder
# $work, which the lab can see, and so does the SPIR-V of each shader in tests/kernels.
lab=tools/lab/lab
work=$(mktemp -d /tmp/prismc-kernels.XXXXXX)
trap 'rm -rf "$work"' EXIT

cp "$(tools/example "$1")" "$work"
# shellcheck disable=SC2016
"$lab" run sh -ec 'for source; do glslangValidator --quiet -V --target-env vulkan1.3 "$source" -o "$0/${source##*/}.spv"; done' \
    "$work" tests/kernels/*.{comp,vert,frag}

# shellcheck shell=bash
# For the checks that must compile prismc's own crates again, where optimizing them would show nothing new. They share one build
# folder, which starts as a copy of the tests' dependencies.
tests_build=$(realpath "${CARGO_TARGET_DIR:-target}")
export CARGO_TARGET_DIR=$tests_build/unoptimized CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_OPT_LEVEL=1 CARGO_PROFILE_DEV_DEBUG=false
if [ ! -d "$CARGO_TARGET_DIR" ] && [ -d "$tests_build/debug" ]; then
    mkdir "$CARGO_TARGET_DIR"
    tar -C "$tests_build" --format=posix --exclude={incremental,examples,'*prismc*'} -c debug | tar -C "$CARGO_TARGET_DIR" -x
fi

# Options for cargo. The registry's crates keep the tests' settings.
unoptimized=(--config profile.dev.package.prismc.opt-level=0)
for crate in crates/*; do
    [ "$crate" = crates/prismc ] || unoptimized+=(--config "profile.dev.package.prismc-${crate#*/}.opt-level=0")
done

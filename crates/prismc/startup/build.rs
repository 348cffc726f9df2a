//! Links the command so that it starts fast. Build scripts run `prismc opt` once for each shader, and with the usual
//! linking, loading the program takes several times as long as optimizing a typical one.
//!
//! Only the command is affected, and only with the toolchain's own linker on GNU/Linux.

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=startup");
    #[cfg(feature = "cli")]
    command::link()?;
    Ok(())
}

#[cfg(feature = "cli")]
mod command {
    use std::path::{Path, PathBuf};
    use std::{env, fs, io};

    fn pass(argument: impl std::fmt::Display) {
        println!("cargo::rustc-link-arg-bins={argument}");
    }

    pub fn link() -> io::Result<()> {
        let setting = |name| env::var(name).unwrap_or_default();
        let flags = setting("CARGO_ENCODED_RUSTFLAGS");
        let is_customized =
            !setting("RUSTC_LINKER").is_empty() || flags.contains("link") || flags.contains("crt-static");
        if !setting("TARGET").ends_with("-linux-gnu") || is_customized {
            return Ok(());
        }
        // A position-independent program would relocate 20,000 pointers each time that it starts.
        pass("-no-pie");
        // Most functions of the C library are for glslang, and need not be looked up unless it runs.
        pass("-Wl,-z,lazy");

        // The linker takes an archive in an earlier folder in place of a shared library in a later one.
        let out = PathBuf::from(setting("OUT_DIR"));
        let compiler = cc::Build::new().cpp(true).get_compiler();
        for (archive, in_place_of) in [("libstdc++.a", "libstdc++.a"), ("libgcc_eh.a", "libgcc_s.a")] {
            let found = compiler.to_command().arg(format!("-print-file-name={archive}")).output()?.stdout;
            let found = PathBuf::from(String::from_utf8_lossy(&found).trim());
            // Some distributions package the archives apart. Both are needed: C++ must have one unwinder.
            if !found.is_absolute() {
                return Ok(());
            }
            fs::write(out.join(in_place_of), format!("INPUT(\"{}\")", found.display()))?;
        }
        pass(format_args!("-L{}", out.display()));

        let here = Path::new(&setting("CARGO_MANIFEST_DIR")).join("startup");
        let sources = ["deferred.c", "math.c", "runtime.c"].map(|name| here.join(name));
        let objects = cc::Build::new().flag("-fno-builtin").files(sources).compile_intermediates();
        objects.iter().for_each(|object| pass(object.display()));
        pass(format_args!("-T{}", here.join("deferred.ld").display()));
        pass("-Wl,--wrap=glslang_initialize_process,--wrap=pthread_getattr_np");
        Ok(())
    }
}

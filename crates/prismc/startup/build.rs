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

        link_c(&["math.c", "runtime.c"]);
        pass("-Wl,--wrap=pthread_getattr_np");
        if cfg!(feature = "glsl") { defer_glslang(&PathBuf::from(setting("OUT_DIR"))) } else { Ok(()) }
    }

    fn beside_this(name: &str) -> PathBuf {
        Path::new(&env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join("startup").join(name)
    }

    fn link_c(names: &[&str]) {
        let sources = names.iter().map(|name| beside_this(name));
        let objects = cc::Build::new().flag("-fno-builtin").files(sources).compile_intermediates();
        objects.iter().for_each(|object| pass(object.display()));
    }

    /// Links the C++ library statically, and keeps its constructors and glslang's from running at the start.
    fn defer_glslang(out: &Path) -> io::Result<()> {
        // The linker takes an archive in an earlier folder in place of a shared library in a later one.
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
        link_c(&["deferred.c"]);
        pass(format_args!("-T{}", beside_this("deferred.ld").display()));
        pass("-Wl,--wrap=glslang_initialize_process");
        Ok(())
    }
}

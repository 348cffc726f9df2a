//! Compiles `rules/*.rules` into the tables that `src/rules/table.rs` describes.

mod rule_compiler;

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=rules");
    let mut paths = fs::read_dir("rules")?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "rules"));
    paths.sort();
    let mut rules = Vec::new();
    for path in paths {
        for (index, line) in fs::read_to_string(&path)?.lines().enumerate() {
            let place = format!("{}:{}", path.display(), index + 1);
            match rule_compiler::read_line(&place, line) {
                Ok(found) => rules.extend(found),
                Err(message) => println!("cargo::error={place}: {message}"),
            }
        }
    }
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("rules.rs"), rule_compiler::print(&rules))?)
}

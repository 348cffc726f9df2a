//! Writes the front end's SPIR-V as it is, before the compiler has read it:
//! `to_spirv FOLDER FILE...` makes `FOLDER/PARENT-FILE.ENTRY.spv`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use prismc_frontend::{Language, Options, compile};

fn main() -> ExitCode {
    let mut arguments = std::env::args_os().skip(1).map(PathBuf::from);
    let Some(folder) = arguments.next() else {
        eprintln!("usage: to_spirv FOLDER FILE...");
        return ExitCode::FAILURE;
    };
    let mut status = ExitCode::SUCCESS;
    for error in arguments.filter_map(|path| convert(&path, &folder).err()) {
        eprintln!("{error}");
        status = ExitCode::FAILURE;
    }
    status
}

fn convert(path: &Path, folder: &Path) -> Result<(), Box<dyn Error>> {
    let language = Language::from_path(path).unwrap_or(Language::Glsl);
    let parent = path.parent().and_then(Path::file_name).unwrap_or_default().display();
    let file = path.file_name().unwrap_or_default().display();
    for entry in compile(language, path, &std::fs::read(path)?, &Options::default())? {
        let bytes: Vec<u8> = entry.spirv?.into_iter().flat_map(u32::to_le_bytes).collect();
        std::fs::write(folder.join(format!("{parent}-{file}.{}.spv", entry.name)), bytes)?;
    }
    Ok(())
}

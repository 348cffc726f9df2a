//! The `opt` command, on a file, on standard input or on a folder.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use prismc::{Options, Pass, Source};

use crate::args::{BatchArgs, OptArgs, OptOutput};
use crate::batch::Batch;
use crate::input::has_extension;
use crate::{Failure, output};

pub fn run(args: &OptArgs) -> Result<(), Failure> {
    let options = options(args)?;
    if args.file.is_dir() {
        return folder(args, &options);
    }
    let source = if args.file == Path::new("-") {
        let name = "standard input";
        Source::from_bytes(name, &options.read(name, io::stdin())?, &options)?
    } else {
        Source::open(&args.file, &options)?
    };
    // A module may be optimized in place, whatever its name.
    if Source::is_shader_name(&args.file) && !has_extension(&args.file, extension(args)) {
        output::spare(&args.file, &args.output)?;
    }
    let bytes = convert(args, &args.file, &source)?;
    match args.emit {
        OptOutput::Ir if output::is_stdout(&args.output) => output::print(bytes),
        _ => output::write_binary(&args.output, &bytes),
    }
}

fn options(args: &OptArgs) -> Result<Options, Failure> {
    let mut options = (args.shader.options()?)
        .optimize(args.optimize || !args.only.is_empty())
        .strip_debug(args.strip_debug)
        .strip_reflection(args.strip_nonsemantic)
        .freeze_specialization(args.freeze_spec_const);
    for (id, value) in args.set_spec_const_default_value.iter().flat_map(|defaults| &defaults.0) {
        options = options.default_value(*id, value);
    }
    if let Some(unknown) = args.only.iter().find(|name| Pass::all().all(|pass| pass.name() != *name)) {
        return Err(Failure::Usage(format!("unknown pass `{unknown}`; `prismc passes` lists them")));
    }
    if args.optimize {
        return Ok(options);
    }
    let mut others = Pass::all().filter(|pass| args.only.iter().all(|name| name != pass.name()));
    Ok(others.try_fold(options, |options, pass| options.disable(pass.name()))?)
}

/// The bytes to write for one file.
fn convert(args: &OptArgs, path: &Path, source: &Source) -> Result<Vec<u8>, String> {
    if let OptOutput::Ir = args.emit {
        let text = source.only_entry_point().and_then(|entry| entry.to_ir());
        return text.map(String::into_bytes).map_err(|error| error.to_string());
    }
    let words = source.to_spirv().map_err(|error| error.to_string())?;
    let [_, _, minor, _] = words[1].to_be_bytes();
    match args.target_env.filter(|&newest| newest < minor) {
        Some(newest) => Err(format!(
            "{}: the module is SPIR-V 1.{minor}, and the target environment takes at most 1.{newest}",
            path.display()
        )),
        None => Ok(words.into_iter().flat_map(u32::to_le_bytes).collect()),
    }
}

/// Writes each shader under a folder to the same place under the output folder.
fn folder(args: &OptArgs, options: &Options) -> Result<(), Failure> {
    if output::is_stdout(&args.output) {
        return Err(Failure::Usage("a folder's output needs a folder: name it with -o".to_owned()));
    }
    let batch = Batch::new(&BatchArgs { paths: vec![args.file.clone()], jobs: args.jobs }, &args.shader);
    let work = |path: &Path| convert(args, path, &Source::open(path, options).map_err(|error| error.to_string())?);
    let (mut written, mut failed) = (std::collections::BTreeSet::new(), false);
    batch.run(work, |path, result| {
        let destination = destination(args, path);
        match result {
            Ok(bytes) if written.insert(destination.clone()) => {
                let parent = destination.parent().unwrap_or(&args.output);
                fs::create_dir_all(parent).map_err(|error| Failure::in_file(parent, error))?;
                return output::write_file(&destination, &bytes);
            }
            Ok(_) => {
                output::error(format_args!("{}: another shader has become {}", path.display(), destination.display()))
            }
            Err(message) => output::error(message),
        }
        failed = true;
        Ok(())
    })?;
    if failed { Err(Failure::Reported) } else { Ok(()) }
}

fn extension(args: &OptArgs) -> &'static str {
    if let OptOutput::Ir = args.emit { "ir" } else { "spv" }
}

/// The output's extension is added unless the name has it, so `blur.frag` and `blur.vert` stay apart.
fn destination(args: &OptArgs, path: &Path) -> PathBuf {
    let extension = extension(args);
    let mut destination = args.output.join(path.strip_prefix(&args.file).expect("the batch is of this folder"));
    if !has_extension(path, extension) {
        destination.as_mut_os_string().push(format!(".{extension}"));
    }
    destination
}

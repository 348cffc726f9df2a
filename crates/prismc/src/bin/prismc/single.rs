//! The commands that take one file.

use std::fs;
use std::path::Path;

use prismc::{Dispatch, Options, Source};

use crate::args::{CompileArgs, CompileOutput, DisasmArgs, RunArgs};
use crate::{Failure, output};

fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    fs::read(path).map_err(|error| Failure::in_file(path, error))
}

pub fn compile(args: &CompileArgs) -> Result<(), Failure> {
    output::spare(&args.file, &args.output)?;
    let source = Source::open(&args.file, &args.shader.options()?)?;
    let entry = source.only_entry_point()?;
    let default = if output::is_stdout(&args.output) { CompileOutput::Asm } else { CompileOutput::Bin };
    match args.emit.unwrap_or(default) {
        CompileOutput::Bin => output::write_binary(&args.output, entry.compile(args.target)?.code()),
        CompileOutput::Asm => output::write_text(&args.output, &entry.compile(args.target)?.assembly()?),
        CompileOutput::Ir => output::write_text(&args.output, &entry.to_lowered_ir(args.target)?),
    }
}

pub fn disassemble(args: &DisasmArgs) -> Result<(), Failure> {
    let listing = args.target.disassemble(&crate::input::read(&args.file, &Options::new())?, args.subgroup_size);
    output::print(listing.map_err(|error| Failure::in_file(&args.file, error))?)
}

pub fn run(args: &RunArgs) -> Result<(), Failure> {
    let mut dispatch = Dispatch::new(args.groups);
    for &(set, binding, ref file) in &args.buffers {
        if dispatch.buffers().any(|given| (given.0, given.1) == (set, binding)) {
            return Err(Failure::Usage(format!("buffer {set}:{binding} is given twice")));
        }
        dispatch = dispatch.buffer(set, binding, read(file)?);
    }
    if let Some(file) = &args.push_constants {
        dispatch = dispatch.push_constants(read(file)?);
    }
    let source = Source::open(&args.file, &args.shader.options()?)?;
    source.only_entry_point()?.run(args.target, &mut dispatch)?;
    fs::create_dir_all(&args.out).map_err(|error| Failure::in_file(&args.out, error))?;
    dispatch
        .buffers()
        .try_for_each(|(set, binding, bytes)| output::write_file(&args.out.join(format!("{set}.{binding}.bin")), bytes))
}

//! Translates a validated program in one walk, inlining calls as it meets them.
//!
//! Each instruction works on just the components that its write mask keeps, as one vector operation. Registers are SSA
//! values from one flow-control instruction to the next, and cross those in local variables ([`registers`]).

mod arithmetic;
mod constants;
mod control;
mod emit;
mod interface;
mod registers;
mod texture;

use prismc_ir::{Builder, Flags, Limit, Limits, Op, Shader, SourcePosition, Stage, Value};

use self::constants::Constants;
use self::control::Frame;
use self::interface::Interface;
use self::registers::Registers;
use crate::error::ensure;
use crate::instruction::{Destination, File, Instruction, Version};
use crate::opcode::Opcode;
use crate::state::State;
use crate::{Options, Program, Result, Translation};

/// What Direct3D 9 leaves to a driver. Infinities and NaN are honoured, since zero times either must be zero.
/// Nothing is regrouped, since each instruction has a precision of its own.
const FREEDOMS: Flags = Flags::CONTRACT.union(Flags::NO_SIGNED_ZERO).union(Flags::APPROXIMATE);
/// What an instruction counts for against the limit on inlining.
const OPERATIONS_PER_INSTRUCTION: usize = 32;

struct Translator<'a> {
    program: &'a Program,
    version: Version,
    state: State,
    limits: Limits,
    /// Everything but the code, which is in `builder`.
    shader: Shader,
    builder: Builder,
    /// The flags of the present instruction's arithmetic.
    flags: Flags,
    registers: Registers,
    constants: Constants,
    interface: Interface,
    /// The open blocks, outermost first, through all calls.
    frames: Vec<Frame>,
    /// The index of the first instruction after each label.
    labels: Vec<usize>,
    calls: usize,
    /// The rows that `texm3x2pad` and `texm3x3pad` have multiplied.
    rows: Vec<texture::Row>,
    /// How many more instructions may be translated.
    fuel: usize,
}

pub(crate) fn program(program: &Program, options: &Options) -> Result<Translation> {
    let (version, state) = (program.version, State::new(program, options.overrides)?);
    let mut shader = Shader::new(if version.is_pixel { Stage::Fragment } else { Stage::Vertex }, "main");
    shader.files.extend(options.listing_name.map(str::to_owned));
    let mut labels = vec![0; version.registers(File::Label).into()];
    for (index, inst) in program.instructions.iter().enumerate().filter(|(_, inst)| inst.opcode == Opcode::Label) {
        labels[usize::from(inst.sources[0].register.index)] = index + 1;
    }
    let mut translator = Translator {
        program,
        version,
        constants: Constants::declare(program, &state, &mut shader),
        state,
        shader,
        builder: Builder::with_capacity(8 * program.instructions.len()),
        flags: FREEDOMS,
        registers: Registers::new(version),
        interface: Interface::default(),
        frames: Vec::new(),
        labels,
        calls: 0,
        rows: Vec::new(),
        fuel: program.instructions.len() + options.limits[Limit::Inlining] as usize / OPERATIONS_PER_INSTRUCTION,
        limits: options.limits,
    };
    translator.declare_interface();
    translator.routine(0)?;
    ensure!(translator.rows.is_empty(), "the last `texm3x2pad` or `texm3x3pad` belongs to no matrix product");
    translator.flags = FREEDOMS;
    translator.write_outputs()?;
    translator.builder.effect(Op::Return, &[]);
    let Translator { mut shader, builder, constants, .. } = translator;
    shader.func = builder.func;
    Ok(Translation { shader, member_names: constants.into_member_names() })
}

impl Translator<'_> {
    /// Translates from this instruction up to the next `ret`, or to the end.
    fn routine(&mut self, first: usize) -> Result<()> {
        let (instructions, version) = (&self.program.instructions, self.version);
        // The result of the first of two co-issued instructions waits until the second has read its sources.
        let mut waiting = None;
        for (index, inst) in instructions.iter().enumerate().skip(first) {
            if inst.opcode == Opcode::Ret {
                break;
            }
            if !self.shader.files.is_empty() {
                let line = self.program.line_of(index) as u32;
                self.builder.pos = self.shader.positions.push(SourcePosition { file: 0, line, column: 0 });
            }
            let result = self.instruction(inst).map_err(|error| error.within(inst, version))?;
            let result = result.map(|(destination, value)| (inst, destination, value));
            if instructions.get(index + 1).is_some_and(|next| next.coissued) {
                waiting = result;
                continue;
            }
            for (inst, destination, value) in waiting.take().into_iter().chain(result) {
                self.write(destination, inst.predicate, value).map_err(|error| error.within(inst, version))?;
            }
        }
        Ok(())
    }

    /// Gives what is to be written, if anything: one component for each of the mask's, or one for them all.
    fn instruction(&mut self, inst: &Instruction) -> Result<Option<(Destination, Value)>> {
        // One indexed read among scattered definitions can take hundreds of operations.
        let added =
            self.builder.func.insts.len().saturating_sub(OPERATIONS_PER_INSTRUCTION * self.program.instructions.len());
        ensure!(
            self.fuel > 0 && added as u64 <= self.limits[Limit::Inlining],
            "{}",
            self.limits.refusal(Limit::Inlining)
        );
        self.fuel -= 1;
        self.flags = FREEDOMS;
        let Some(destination) = inst.destination else { return self.flow(inst).map(|()| None) };
        let result = match inst.opcode {
            opcode if opcode.declares() => None,
            // Partial precision is not for coordinates.
            opcode if opcode.is_texture() => self.texture(inst, destination)?,
            _ => {
                self.flags.set(Flags::RELAXED, destination.partial_precision && self.version.is_pixel);
                Some(self.arithmetic(inst, destination)?)
            }
        };
        Ok(result.map(|value| (destination, self.modify_result(destination, value))))
    }
}

//! Runs a program's bytes on a workload. Breaking a rule of the hardware is a fault. `docs/r500-simulator.md` lists the
//! rules, and what the model assumes.

mod flow;
mod fragment;
mod vertex;

use prismc_ir::{Alu, Scalar, eval};
use prismc_workload::{Launch, Outcome, RunError, Workload};

use crate::abi::{Buffer, Constant, Interface};
use crate::isa::Program;

/// Half the side of the viewport. It is a power of two, so that the way to window coordinates is exact.
const HALF_VIEWPORT: f32 = 2048.0;

/// A channel has no value until something writes it.
type Register = [Option<f32>; 4];

pub fn simulate(bytes: &[u8], interface: &Interface, workload: &Workload) -> Result<Outcome, RunError> {
    let program = Program::decode(bytes).map_err(|error| RunError::Fault(error.to_string()))?;
    let constants = interface.constants.iter().map(|register| register.map(|it| Some(value_of(it?, workload))));
    let constants = Vec::from_iter(constants);
    let invocations = match (&program, &workload.launch) {
        (Program::Vertex(program), Launch::Vertex(draw)) => vertex::run(program, interface, &constants, draw)?,
        (Program::Fragment(program), Launch::Fragment(triangle)) => {
            fragment::run(program, interface, &constants, &workload.resources, triangle)?
        }
        _ => return Err(RunError::Fault("the program is for another stage".into())),
    };
    let mut outcome = Outcome { resources: workload.resources.clone(), invocations };
    drop_signs_of_zeros(&mut outcome);
    Ok(outcome)
}

/// The hardware moves and adds through its multiplier, and promises nothing about the sign of a zero.
pub(crate) fn drop_signs_of_zeros(outcome: &mut Outcome) {
    let words = outcome.invocations.iter_mut().flatten().flat_map(|outputs| outputs.values_mut());
    words.filter(|word| **word == (-0f32).to_bits()).for_each(|word| *word = 0);
}

fn value_of(constant: Constant, workload: &Workload) -> f32 {
    match constant {
        Constant::Number(bits) => f32::from_bits(bits),
        Constant::Uniform { buffer, offset, is_integer } => {
            let buffer = match buffer {
                Buffer::Push => Some(&workload.push_constants),
                Buffer::Uniform(slot) => workload.resources.buffers.get(&slot),
            };
            let word = buffer.map_or(0, |buffer| buffer.read(offset.into(), 4)) as u32;
            if is_integer { word as i32 as f32 } else { f32::from_bits(word) }
        }
        Constant::ViewportScale(2) => 1.0,
        Constant::ViewportOffset(2) => 0.0,
        Constant::ViewportScale(_) | Constant::ViewportOffset(_) => HALF_VIEWPORT,
    }
}

fn fault<T>(what: impl Into<String>) -> Result<T, RunError> {
    Err(RunError::Fault(what.into()))
}

/// Says in a fault at which instruction it happened.
fn at_instruction(index: usize, error: RunError) -> RunError {
    match error {
        RunError::Fault(what) => RunError::Fault(format!("instruction {index}: {what}")),
        other => other,
    }
}

/// The shader asks for more than the hardware's counter holds, so the run shows nothing about the code.
fn out_of_turns<T>() -> Result<T, RunError> {
    Err(RunError::Unsupported("a loop needs more turns than the hardware counts".into()))
}

/// The IR's meaning of an operation, which the model takes for the hardware's.
fn evaluate(alu: Alu, a: f32, b: f32) -> f32 {
    let args = [a.to_bits().into(), b.to_bits().into(), 0, 0];
    f32::from_bits(eval::scalar(alu, Scalar::F32, Scalar::F32, args) as u32)
}

fn function(alu: Alu, a: f32) -> f32 {
    evaluate(alu, a, 0.0)
}

fn legacy_product(a: f32, b: f32) -> f32 {
    if a == 0.0 || b == 0.0 { 0.0 } else { a * b }
}

fn fraction(a: f32) -> f32 {
    a - a.floor()
}

fn modified(value: f32, absolute: bool, negated: bool) -> f32 {
    let value = if absolute { value.abs() } else { value };
    if negated { -value } else { value }
}

//! What the optimizer must know of R500, and the last rewrite of the IR, after which it has only floats.
//!
//! The result has the bits that the hardware computes, but for the signs of zeros.

mod arithmetic;
mod control;
mod floats;
mod integer;
mod matrices;
pub mod memory;
pub mod origins;
mod turns;

use prismc_ir::{Alu, Function, IdVec, Op, RegionKind, Scalar, Shader, Stage, Value};
use prismc_machine::select::{Result, unsupported};
use prismc_machine::target::{CodeSettings, TargetError};
use prismc_opt::{Config, Emitter, Pass, Phase, Settings, Site, TargetOptions};

use floats::{Floats, Truth};
use memory::Word;

const OPTIONS: TargetOptions = TargetOptions {
    subgroup_size: Some(4),
    is_native,
    adds_shifted: false,
    unroll_cost: 1024,
    select_elements: 128,
    uniform_load_words: 4,
    ..TargetOptions::SCALAR
};

/// There is no memory, so a shader cannot do without these.
const NEEDED_PASSES: [Pass; 4] = [Pass::PromoteVariables, Pass::SelectArrays, Pass::Fold, Pass::DeadCode];
/// There are no wide loads and no fused operations, and branches may become selects.
const UNWANTED_PASSES: [Pass; 3] = [Pass::MergeAccesses, Pass::FuseFma, Pass::Sink];
/// Code with fewer scalar operations than this is within every limit that unrolling could break.
const CERTAINLY_FITS: usize = 200;

/// Whether the optimizer may leave, or introduce, this operation. Integer division is here since its usual expansion
/// works on bits.
fn is_native(alu: Alu, scalar: Scalar) -> bool {
    use Alu::*;
    match scalar {
        Scalar::Bool => true,
        Scalar::F32 => {
            matches!(alu, FAdd | FMul | FMulZ | FNeg | FAbs | FSat | FMin | FMax | FSign | FEq | FNe | FLt | FGe)
                || matches!(alu, FFloor | FCeil | FTrunc | FRoundEven | FFract | FDot)
                || matches!(alu, FRcp | FRsq | FExp2 | FLog2 | FSinTurns | FCosTurns)
        }
        Scalar::I32 => {
            matches!(alu, IAdd | ISub | IMul | INeg | IAbs | ISign | SMin | SMax | IEq | INe | SLt | SGe)
                || matches!(alu, SDiv | SRem | SMod | UDiv | URem)
        }
        _ => false,
    }
}

/// Optimizes a shader and lowers it to what [`crate::graph`] takes. Loops stay if it does not fit when unrolled.
pub fn lower(shader: &mut Shader, settings: &Settings) -> Result<()> {
    if !matches!(shader.stage, Stage::Vertex | Stage::Fragment) {
        return Err(TargetError::unsupported(format!("the {} stage", shader.stage)));
    }
    if !settings.exact_floats && !settings.disabled.contains(Pass::Algebra) {
        matrices::regroup(&mut shader.func);
    }
    if !shader.func.regions.iter().any(|region| region.kind == RegionKind::Loop) {
        return lower_with(shader, &OPTIONS, settings);
    }
    let mut unrolled = shader.clone();
    lower_with(&mut unrolled, &OPTIONS, &Settings { after_pass: None, remarks: None, ..*settings })?;
    if unrolled.func.insts.len() >= CERTAINLY_FITS
        && crate::compile::compile(&unrolled, &CodeSettings::default()).is_err()
    {
        return lower_with(shader, &TargetOptions { unroll_cost: 0, ..OPTIONS }, settings);
    } else if settings.after_pass.is_some() || settings.remarks.is_some() {
        // The trial had no observers.
        return lower_with(shader, &OPTIONS, settings);
    }
    *shader = unrolled;
    Ok(())
}

fn lower_with(shader: &mut Shader, options: &TargetOptions, settings: &Settings) -> Result<()> {
    let is_off = |pass: &Pass| settings.disabled.contains(*pass) && !NEEDED_PASSES.contains(pass);
    let disabled = Pass::ALL.iter().copied().filter(is_off).chain(UNWANTED_PASSES).collect();
    prismc_opt::optimize(shader, &Settings { disabled, ..*settings });
    origins::keep_channels_alike(shader);
    prismc_opt::lower(shader, options, &Settings { disabled, ..*settings }, &|shader, config| {
        if shader.func.insts.iter().any(|inst| matches!(inst.op, Op::Alu(Alu::ULt | Alu::UGe))) {
            prismc_opt::rewrite(shader, config, compare_with_signs);
        }
        Ok(())
    })?;
    shader.func = Lowering::run(shader)?;

    let tidies = |pass: &Pass| matches!(pass, Pass::DeadCode | Pass::NumberValues);
    let others = Pass::ALL.iter().copied().filter(|pass| !tidies(pass)).collect();
    let anything = TargetOptions { is_native: |_, _| true, ..OPTIONS };
    prismc_opt::rewrite(shader, Config::new(&anything, others, Phase::Late), |_, _| None);
    if settings.verify {
        prismc_ir::verify(shader).map_err(|error| TargetError::Internal(error.to_string()))?;
    }
    Ok(())
}

/// A float holds an integer's signed value, and a negative one stands for a huge unsigned one.
fn compare_with_signs(out: &mut Emitter, site: &Site) -> Option<Value> {
    let (Op::Alu(alu @ (Alu::ULt | Alu::UGe)), &[a, b]) = (site.inst.op, site.args) else { return None };
    if out.ty(a).scalar != Scalar::I32 {
        return None;
    }
    let zero = out.int(0);
    let less = [[a, zero], [b, zero], [a, b]].map(|pair| out.exact(Alu::SLt, &pair));
    let below = less.into_iter().reduce(|all, next| out.exact(Alu::Xor, &[all, next]))?;
    Some(if alu == Alu::ULt { below } else { out.exact(Alu::Not, &[below]) })
}

/// What a value of the old function has become.
#[derive(Clone, Copy, Default)]
enum Lowered {
    #[default]
    Nothing,
    /// A float, an integer as a float, or a vector of floats.
    Number(Value),
    Truth(Truth),
    /// A word of read-only memory, or the first of several. Its use decides what it is loaded as.
    Word(Word),
}

/// Copies a function into one that has only floats, and only the control flow that the hardware has.
struct Lowering<'a> {
    shader: &'a Shader,
    old: &'a Function,
    out: Floats,
    values: IdVec<Value, Lowered>,
    /// How many branches that stay are open.
    branch_depth: usize,
    /// How many rows of arrays have become selects.
    picked_rows: usize,
}

impl Lowering<'_> {
    fn run(shader: &Shader) -> Result<Function> {
        let (old, count) = (&shader.func, shader.func.insts.len());
        let (out, values) = (Floats::new(shader.stage, 2 * count), IdVec::filled(count, Lowered::Nothing));
        let mut lowering = Lowering { shader, old, out, values, branch_depth: 0, picked_rows: 0 };
        lowering.block(Function::BODY, Truth::ALWAYS, None)?;
        lowering.out.builder.effect(Op::Return, &[]);
        Ok(lowering.out.builder.func)
    }

    /// A scalar as a float. A `bool` is negative where it is true.
    fn number(&mut self, value: Value) -> Result<Value> {
        let scalar = self.old.ty(value).scalar;
        match (self.old[value].op, self.values[value]) {
            _ if scalar == Scalar::Bool => {
                let truth = self.truth(value);
                Ok(self.out.negative_where(truth))
            }
            _ if !matches!(scalar, Scalar::F32 | Scalar::I32) => unsupported(format!("the type `{scalar}`")),
            (Op::Const(bits), _) if scalar == Scalar::F32 => Ok(self.out.number(f32::from_bits(bits as u32))),
            (Op::Const(bits), _) => self.integer_constant(scalar.signed(bits)),
            (Op::Undef, _) => Ok(self.out.number(0.0)),
            (_, Lowered::Number(number)) => Ok(number),
            (_, Lowered::Word(word)) => self.load(word, scalar),
            (op, _) => Err(TargetError::Internal(format!("{op:?} has not been lowered"))),
        }
    }

    fn truth(&mut self, value: Value) -> Truth {
        match self.values[value] {
            Lowered::Truth(truth) => truth,
            Lowered::Number(number) => self.out.is_negative(number),
            _ => Truth::Known(self.old.constant(value) == Some(1)),
        }
    }

    /// The components of a vector, or a scalar alone.
    fn components(&mut self, value: Value) -> Result<Vec<Value>> {
        let (old, ty) = (self.old, self.old.ty(value));
        match (old[value].op, self.values[value]) {
            _ if !ty.is_vector() => Ok(vec![self.number(value)?]),
            (Op::Vec, _) => old.args(value).iter().map(|&part| self.number(part)).collect(),
            (_, Lowered::Word(word)) => (0..ty.components).map(|at| self.load(word.at(at), ty.scalar)).collect(),
            (_, Lowered::Number(vector)) => Ok((0..ty.components).map(|at| self.out.extract(vector, at)).collect()),
            _ => Ok(vec![self.out.number(0.0); ty.components.into()]),
        }
    }
}

//! Instructions as text. An operand shows the lanes that count, in the order of the channels that they are for.

use std::fmt;

use super::fragment::{
    self, Alu, Body, Counting, Flow, PRESUBTRACTED, Presubtract, Source, Swizzled, Texture, TextureOp,
};
use super::vertex::{self, Edges};
use super::{ALPHA, Program, Select, channels};

fn letters(channels: impl IntoIterator<Item = u8>) -> String {
    channels.into_iter().map(|channel| Select::CHANNELS[usize::from(channel)].name()).collect()
}

/// One lane of an operand.
struct Lane {
    /// `None` for a number that the swizzle gives.
    source: Option<String>,
    select: Select,
    negated: bool,
}

/// `-|r0.xy1|` where the lanes share a source and a sign, and else a list such as `(r0.x, -r0.y)`.
fn operand(lanes: &[Lane], absolute: bool) -> String {
    let source = lanes.iter().find_map(|lane| lane.source.as_ref());
    let fits =
        |lane: &Lane| lane.negated == lanes[0].negated && lane.source.as_ref().is_none_or(|it| Some(it) == source);
    if !lanes.iter().all(fits) {
        return format!("({})", Vec::from_iter(lanes.chunks(1).map(|lane| operand(lane, absolute))).join(", "));
    }
    let selects: String = lanes.iter().map(|lane| lane.select.name()).collect();
    let is_literal = |source: &str| source.starts_with('#') && lanes.iter().all(|lane| lane.source.is_some());
    let text = match source {
        Some(source) if is_literal(source) => source.clone(),
        Some(source) => format!("{source}.{selects}"),
        None => selects,
    };
    let (sign, bar) = (if lanes[0].negated { "-" } else { "" }, if absolute { "|" } else { "" });
    format!("{sign}{bar}{text}{bar}")
}

impl fmt::Display for vertex::Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use vertex::Op::*;
        let edges = |edges| match edges {
            Edges::Ieee => "",
            Edges::Direct3d => ".dx",
            Edges::FixedFunction => ".ff",
        };
        let (name, suffix) = match *self {
            Nop => ("nop", ""),
            Dot => ("dp4", ""),
            Multiply => ("mul", ""),
            Add => ("add", ""),
            MultiplyAdd => ("mad", ""),
            SlowMultiplyAdd => ("mad", ".2clk"),
            Fraction => ("frc", ""),
            Max => ("max", ""),
            Min => ("min", ""),
            Set(test) => ("s", test.name()),
            Choose(test) => ("mux.", test.name()),
            WriteIf(test) => ("write.", test.name()),
            Address => ("arl", ""),
            RoundedAddress => ("arr", ""),
            PushPredicate(test) => ("pred_push.", test.name()),
            Exp2 => ("ex2", ""),
            Log2(kind) => ("lg2", edges(kind)),
            Power => ("pow", ""),
            Reciprocal(kind) => ("rcp", edges(kind)),
            InverseRoot(kind) => ("rsq", edges(kind)),
            Sine => ("sin", ""),
            Cosine => ("cos", ""),
            SetPredicate(test) => ("pred_set.", test.name()),
            ClearPredicate => ("pred_clear", ""),
            InvertPredicate => ("pred_invert", ""),
            PopPredicate => ("pred_pop", ""),
            RestorePredicate => ("pred_restore", ""),
        };
        write!(f, "{name}{suffix}")
    }
}

impl fmt::Display for vertex::Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_predicated {
            f.write_str(if self.predicate_sense { "(p) " } else { "(!p) " })?;
        }
        write!(f, "{}{}", self.op, if self.clamps { ".sat" } else { "" })?;
        if self.mask == 0 && !self.op.sets_predicate() {
            return Ok(());
        }
        write!(f, " {}{}.{}", self.file.name(), self.register, letters(channels(self.mask)))?;
        for it in self.op.operands().iter().map(|&index| &self.operands[index]) {
            let register = match it.is_relative {
                true => format!("{}[a0.{}+{}]", it.file.name(), letters([it.address_channel]), it.register),
                false => format!("{}{}", it.file.name(), it.register),
            };
            let lane = |lane: u8| {
                let select = it.swizzle[usize::from(lane)];
                Lane {
                    source: select.channel().map(|_| register.clone()),
                    select,
                    negated: it.negated >> lane & 1 != 0,
                }
            };
            write!(f, ", {}", operand(&Vec::from_iter(channels(self.lanes()).map(lane)), it.absolute))?;
        }
        Ok(())
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Temporary(register) => write!(f, "r{register}"),
            Self::Constant(register) => write!(f, "c{register}"),
            Self::Literal(code) => write!(f, "#{}", Self::literal_value(code)),
        }
    }
}

impl Alu {
    fn source_text(&self, slot: u8, channel: u8) -> String {
        let bank = self.bank(channel);
        let [first, second, _] = bank.sources;
        match (slot, bank.presubtract) {
            (PRESUBTRACTED, Presubtract::Bias) => format!("(1 - 2 * {first})"),
            (PRESUBTRACTED, Presubtract::Subtract) => format!("({second} - {first})"),
            (PRESUBTRACTED, Presubtract::Add) => format!("({second} + {first})"),
            (PRESUBTRACTED, Presubtract::Invert) => format!("(1 - {first})"),
            _ => bank.sources[usize::from(slot)].to_string(),
        }
    }

    /// `None` if the half is idle.
    fn half_text(&self, index: usize) -> Option<String> {
        let (half, lanes) = (&self.halves[index], self.lanes(index));
        if self.results(index) == 0 && lanes == [0; 3] {
            return None;
        }
        let written = |mask: u8| letters(channels(mask << (index as u8 * ALPHA)));
        let places = [
            (half.mask != 0).then(|| format!("r{}.{}", half.register, written(half.mask))),
            (half.output_mask != 0).then(|| format!("o{}.{}", half.target, written(half.output_mask))),
            (index == 1 && self.writes_depth).then(|| "depth".to_owned()),
            (self.sets_result && usize::from(self.tests_alpha) == index)
                .then(|| format!("result.{}", self.test.name())),
        ];
        let places = Vec::from_iter(places.into_iter().flatten()).join(" ");
        let scale = match half.scale {
            Some(power @ 1..) => format!(".x{}", 1 << power),
            Some(power @ ..=-1) => format!(".d{}", 1 << -power),
            _ => String::new(),
        };
        let (clamp, places) = (if half.clamps { ".sat" } else { "" }, if places.is_empty() { "_" } else { &places });
        let mut text = format!("{}{scale}{clamp} {places}", half.op.name());
        for (position, lanes) in lanes.into_iter().enumerate().filter(|it| it.1 != 0) {
            let argument = self.argument(index, position);
            let lane = |lane: u8| {
                let select = argument.swizzle[usize::from(lane)];
                let source = select.channel().map(|channel| self.source_text(argument.slot, channel));
                Lane { source, select, negated: argument.negated }
            };
            text += &format!(", {}", operand(&Vec::from_iter(channels(lanes).map(lane)), argument.absolute));
        }
        Some(text)
    }
}

impl fmt::Display for Swizzled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "r{}.{}", self.register, letters(self.swizzle))
    }
}

impl fmt::Display for Texture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.op == TextureOp::Kill {
            return write!(f, "kill {}", self.coordinates);
        }
        let (op, written) = (self.op.name(), letters(channels(self.mask)));
        let components = letters(channels(self.mask).map(|channel| self.result.swizzle[usize::from(channel)]));
        write!(f, "{op} r{}.{written}, t{}.{components}, {}", self.result.register, self.unit, self.coordinates)?;
        match self.op {
            TextureOp::Gradients => write!(f, ", {}, {}", self.gradients[0], self.gradients[1]),
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Flow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{} {}", if self.is_else { "else " } else { "" }, self.op.name(), self.target)?;
        let wish = match self.function {
            0 => "never",
            fragment::JUMP_ALWAYS => "always",
            fragment::JUMP_IF_FALSE => "!result",
            fragment::JUMP_IF_TRUE => "result",
            other => &format!("{other:#04x}"),
        };
        let (who, covered) =
            (if self.if_any { "any" } else { "all" }, if self.ignores_uncovered { " covered" } else { "" });
        write!(f, ", {who}{covered} {wish}")?;
        for (way, counting) in ["stay", "jump"].into_iter().zip(self.counting) {
            match counting {
                Counting::None => {}
                Counting::Decrement => write!(f, ", {way} {} {}", counting.name(), self.pop_count)?,
                Counting::Increment => write!(f, ", {way} {}", counting.name())?,
            }
        }
        Ok(())
    }
}

impl fmt::Display for fragment::Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.body {
            Body::Alu(alu) => {
                let halves = Vec::from_iter((0..2).filter_map(|half| alu.half_text(half))).join(" & ");
                f.write_str(if halves.is_empty() { "nop" } else { &halves })
            }
            Body::Texture(texture) => texture.fmt(f),
            Body::Flow(flow) => flow.fmt(f),
        }?;
        let acquires = matches!(self.body, Body::Texture(texture) if texture.acquires);
        let flags =
            [(self.waits, "wait"), (acquires, "acquire"), (self.waits_for_alu, "alu_wait"), (self.idles, "idle")];
        flags.iter().filter(|flag| flag.0).try_for_each(|flag| write!(f, " [{}]", flag.1))
    }
}

impl Program {
    pub(crate) fn instruction_text(&self, index: usize) -> String {
        match self {
            Self::Vertex(program) => program.instructions[index].to_string(),
            Self::Fragment(program) => program.instructions[index].to_string(),
        }
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (0..self.instruction_count())
            .try_for_each(|index| writeln!(f, "{index:4}: {}", self.instruction_text(index)))?;
        let Self::Vertex(program) = self else { return Ok(()) };
        program.loops.iter().try_for_each(|vertex::Loop { before, turns, first, last, .. }| {
            writeln!(f, "loop after {before}: {first} to {last}, {turns} times")
        })
    }
}

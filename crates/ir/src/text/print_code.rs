//! Prints the code. Values and regions are numbered as they first appear, so that even a broken function prints.

use std::fmt::{self, Display, Write};

use super::print_header::{Literal, variable_labels, write_header};
use super::{IMAGE_KINDS, SUBGROUP_OPS, name_in, write_flags};
use crate::{
    Block, Flags, Function, Id, IdVec, ImageKind, ImageOp, Op, Place, RegionId, RegionKind, Shader, Slot, SubgroupOp,
    Value, Var,
};

impl Display for Shader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printer = Printer::new(self);
        write_header(f, self, &printer.variables)?;
        printer.block(Function::BODY, 0)?;
        f.write_str(&printer.out)
    }
}

/// The line that shows an instruction in the shader's text, without its indentation.
pub(crate) fn instruction_text(shader: &Shader, value: Value) -> String {
    let mut printer = Printer::new(shader);
    let printed = printer.block(Function::BODY, 0).and_then(|()| {
        printer.out.clear();
        printer.instruction(value, 0)
    });
    printed.expect("writing to a string cannot fail");
    printer.out.lines().next().unwrap_or_default().to_owned()
}

/// Numbers ids in the order in which they are asked for.
struct Numbering<K> {
    numbers: IdVec<K, Option<u32>>,
    next: u32,
}

impl<K: Id> Numbering<K> {
    fn new(len: usize) -> Self {
        Self { numbers: IdVec::filled(len, None), next: 0 }
    }

    fn of(&mut self, id: K) -> u32 {
        *self.numbers[id].get_or_insert_with(|| {
            self.next += 1;
            self.next - 1
        })
    }
}

struct Printer<'a> {
    out: String,
    func: &'a Function,
    variables: IdVec<Var, String>,
    values: Numbering<Value>,
    regions: Numbering<RegionId>,
}

impl<'a> Printer<'a> {
    fn new(shader: &'a Shader) -> Self {
        let func = &shader.func;
        let (values, regions) = (Numbering::new(func.insts.len()), Numbering::new(func.regions.len()));
        Self { out: String::new(), func, variables: variable_labels(shader), values, regions }
    }

    fn block(&mut self, block: Block, indent: usize) -> fmt::Result {
        self.func.blocks[block].iter().try_for_each(|&value| {
            write!(self.out, "{:indent$}", "")?;
            self.instruction(value, indent)?;
            self.out.write_char('\n')
        })
    }

    fn operand(&mut self, value: Value) -> fmt::Result {
        let ty = self.func.ty(value);
        match self.func[value].op {
            Op::Const(bits) => write!(self.out, "{}", Literal(ty.scalar, bits)),
            Op::Undef => write!(self.out, "undef:{ty}"),
            Op::Spec { key, default } => write!(self.out, "spec({key}, {})", Literal(ty.scalar, default)),
            _ => write!(self.out, "%{}", self.values.of(value)),
        }
    }

    /// Writes `lead` before the first item and commas between them.
    fn separated(&mut self, lead: &str, values: &[Value], item: fn(&mut Self, Value) -> fmt::Result) -> fmt::Result {
        values.iter().enumerate().try_for_each(|(index, &value)| {
            self.out.write_str(if index == 0 { lead } else { ", " })?;
            item(self, value)
        })
    }

    fn definition(&mut self, value: Value) -> fmt::Result {
        write!(self.out, "%{}: {}", self.values.of(value), self.func.ty(value))
    }

    fn instruction(&mut self, value: Value, indent: usize) -> fmt::Result {
        let (inst, args) = (self.func[value], self.func.args(value));
        if let Op::Region(region) = inst.op {
            return self.region(region, args, inst.flags, indent);
        }
        if !inst.ty.is_void() {
            self.definition(value)?;
            self.out.write_str(" = ")?;
        }
        self.mnemonic(value)?;
        match inst.op {
            Op::Load(place) => self.access(place, args, 0)?,
            Op::Store(place) => self.access(place, args, 1)?,
            Op::Atomic(place, atomic, _) => self.access(place, args, atomic.data_operands())?,
            Op::Image(image) => self.image_operands(image, args)?,
            _ => self.separated(" ", args, Self::operand)?,
        }
        let mut flags = inst.flags;
        if flags.contains(Flags::FAST) {
            self.out.write_str(" !fast")?;
            flags -= Flags::FAST;
        }
        write_flags(&mut self.out, " !", flags)
    }

    fn mnemonic(&mut self, value: Value) -> fmt::Result {
        let out = &mut self.out;
        match self.func[value].op {
            Op::Alu(alu) => write!(out, "{alu}"),
            Op::Vec => write!(out, "vec"),
            Op::Extract(component) => write!(out, "extract({component})"),
            Op::Swizzle(components) => {
                let used = components.iter().take(self.func.ty(value).components.into());
                write!(out, "swizzle({})", used.map(u8::to_string).collect::<Vec<_>>().join(", "))
            }
            Op::Load(_) => write!(out, "load"),
            Op::Store(_) => write!(out, "store"),
            Op::Atomic(_, atomic, scope) => write!(out, "atomic({atomic}, {scope})"),
            Op::ArrayLength(var) => write!(out, "array_length({})", self.variables[var]),
            Op::Interpolate(var, sampling) => write!(out, "interpolate({}, {sampling})", self.variables[var]),
            Op::Input(slot, interpolation, sampling) => {
                write!(out, "input({}, {interpolation}, {sampling})", slot_text(slot))
            }
            Op::Output(slot) => write!(out, "output({})", slot_text(slot)),
            Op::Image(image) => match image.kind {
                ImageKind::Gather(component) => write!(out, "image gather({component})"),
                ImageKind::Atomic(atomic) => write!(out, "image atomic({atomic})"),
                kind => write!(out, "image {}", name_in(IMAGE_KINDS, kind)),
            },
            Op::Derivative(derivative) => write!(out, "{derivative}"),
            Op::Subgroup(SubgroupOp::QuadSwap(mask)) => write!(out, "subgroup quad_swap({mask})"),
            Op::Subgroup(SubgroupOp::Reduce(alu, cluster)) => write!(out, "subgroup reduce({alu}, {cluster})"),
            Op::Subgroup(SubgroupOp::InclusiveScan(alu)) => write!(out, "subgroup inclusive_scan({alu})"),
            Op::Subgroup(SubgroupOp::ExclusiveScan(alu)) => write!(out, "subgroup exclusive_scan({alu})"),
            Op::Subgroup(op) => write!(out, "subgroup {}", name_in(SUBGROUP_OPS, op)),
            Op::Barrier(barrier) => {
                write!(out, "barrier({}, {}", barrier.execution, barrier.memory)?;
                write_flags(out, ", ", barrier.kinds)?;
                write!(out, ")")
            }
            Op::Discard => write!(out, "discard"),
            Op::Demote => write!(out, "demote"),
            Op::IsHelper => write!(out, "is_helper"),
            Op::Clock(scope) => write!(out, "clock({scope})"),
            Op::EmitVertex => write!(out, "emit_vertex"),
            Op::EndPrimitive => write!(out, "end_primitive"),
            Op::Opaque(number, effects) => write!(out, "opaque({number}, {effects})"),
            Op::Exit(region) => write!(out, "exit ^{}", self.regions.of(region)),
            Op::Continue(region) => write!(out, "continue ^{}", self.regions.of(region)),
            Op::Unreachable => write!(out, "unreachable"),
            Op::Return => write!(out, "return"),
            op @ (Op::Const(_) | Op::Undef | Op::Spec { .. } | Op::Region(_) | Op::Param(..) | Op::Result(..)) => {
                write!(out, "misplaced {op:?}")
            }
        }
    }

    fn access(&mut self, place: Place, args: &[Value], data_operands: usize) -> fmt::Result {
        let (path, data) = args.split_at(args.len().saturating_sub(data_operands));
        match place {
            Place::Path(var) => write!(self.out, " {}", self.variables[var]),
            Place::Bytes { var, offset, align } => {
                write!(self.out, " bytes({}, {offset}, {align})", self.variables[var])
            }
            Place::Address { offset, align } => write!(self.out, " address({offset}, {align})"),
        }?;
        self.separated("[", path, Self::operand)?;
        self.out.write_str(if path.is_empty() { "" } else { "]" })?;
        self.separated(", ", data, Self::operand)
    }

    fn image_operands(&mut self, image: ImageOp, args: &[Value]) -> fmt::Result {
        write!(self.out, " {}", self.variables[image.image])?;
        if image.sampler != image.image {
            write!(self.out, " {}", self.variables[image.sampler])?;
        }
        image.args.iter().zip(args).try_for_each(|(name, &arg)| {
            write!(self.out, " {name}(")?;
            self.operand(arg)?;
            self.out.write_char(')')
        })
    }

    fn region(&mut self, id: RegionId, args: &[Value], flags: Flags, indent: usize) -> fmt::Result {
        let region = &self.func.regions[id];
        self.separated("", &region.results, Self::definition)?;
        self.out.write_str(if region.results.is_empty() { "" } else { " = " })?;
        let keyword = match region.kind {
            RegionKind::If => "if",
            RegionKind::Switch(_) => "switch",
            RegionKind::Loop => "loop",
            RegionKind::Scope => "scope",
        };
        write!(self.out, "{keyword} ^{}", self.regions.of(id))?;
        for (index, &arg) in args.iter().enumerate() {
            self.out.write_str(if index == 0 { " " } else { ", " })?;
            if let Some(&param) = region.params.get(index) {
                self.definition(param)?;
                self.out.write_str(" = ")?;
            }
            self.operand(arg)?;
        }
        write_flags(&mut self.out, " !", flags)?;
        for (index, &arm) in region.arms.iter().enumerate() {
            if let RegionKind::Switch(cases) = &region.kind {
                let values = cases.iter().filter(|case| case.1 as usize == index).map(|case| case.0.to_string());
                let keyword = if index + 1 == region.arms.len() { "default" } else { "case" };
                match values.collect::<Vec<_>>().join(", ").as_str() {
                    "" => write!(self.out, " {keyword}")?,
                    values => write!(self.out, " {keyword}({values})")?,
                }
            } else if index > 0 {
                self.out.write_str(" else")?;
            }
            self.out.write_str(" {\n")?;
            self.block(arm, indent + 2)?;
            write!(self.out, "{:indent$}}}", "")?;
        }
        Ok(())
    }
}

fn slot_text(slot: Slot) -> String {
    match slot {
        Slot::Location(location, component) => format!("{location}, {component}"),
        Slot::Builtin(builtin, component) => format!("{builtin}, {component}"),
    }
}

//! Assembly text, close to that of Mesa's disassemblers.

use std::fmt::Write;

use super::*;

pub fn uniform_name(word: u8, architecture: Architecture) -> String {
    match architecture {
        Architecture::Bifrost => format!("u{}.w{}", word / 2, word % 2),
        Architecture::Valhall => format!("u{word}"),
    }
}

fn source_text(source: Source, architecture: Architecture, step: &Step) -> String {
    match source {
        Source::None => "_".to_owned(),
        Source::Register { number, last } => format!("r{number}{}", if last { "^" } else { "" }),
        Source::Uniform(word) => uniform_name(word, architecture),
        Source::Constant(bits) => format!("0x{bits:X}"),
        Source::Special(special, high) => {
            let name = match special {
                Special::LaneId => "lane_id",
                Special::AlphaTestDatum => "atest_datum",
                Special::SamplePositions => "sample",
                Special::BlendDescriptor(target) => &format!("blend_descriptor_{target}"),
                Special::StackPointer => "thread_local_pointer",
                Special::SharedPointer => "workgroup_local_pointer",
                Special::ProgramCounter => "program_counter",
            };
            format!("{name}.w{}", u8::from(high))
        }
        Source::Fma => "t".to_owned(),
        Source::PreviousFma => "t0".to_owned(),
        Source::PreviousAdd => "t1".to_owned(),
        Source::Relative(bytes) => format!("clause_{}", (i64::from(step.offset) + i64::from(bytes)) / 16),
    }
}

fn span_text(span: Span) -> String {
    format!("@{}", Vec::from_iter(span.registers().map(|number| format!("r{number}"))).join(":"))
}

/// Such as `wait01`, each after a dot.
pub fn control_text(control: Control) -> String {
    let slots =
        String::from_iter((0..8).filter(|slot| control.waits >> slot & 1 != 0).map(|slot| char::from(b'0' + slot)));
    let wait = format!(".wait{}", if control.waits == valhall::WAIT_ALL { "" } else { &slots });
    let flags = [
        (control.waits != 0, &*wait),
        (control.frees_staging, ".osrb"),
        (control.awaits_tile, ".wait_resource"),
        (control.reconverges, ".reconverge"),
        (control.ends_helpers, ".discard"),
        (control.ends, ".end"),
    ];
    flags.into_iter().filter(|flag| flag.0).map(|flag| flag.1).collect()
}

impl Op {
    /// Its mnemonic with its modifiers, and those of its sources by their numbers.
    pub(crate) fn text(&self, architecture: Architecture) -> String {
        let Some((form, bits)) = architecture.table().encode(self, None) else { return self.name().to_string() };
        let mut text = format!("{}{}", form.mnemonic, form.suffixes(bits, None));
        let views = (0..4).map(|source| (source, form.suffixes(bits, Some(source)))).filter(|view| !view.1.is_empty());
        text.extend(views.map(|(source, suffixes)| format!("[{source}{suffixes}]")));
        text.extend(form.numbers(bits).map(|(name, value)| format!(" {name}:{value}")));
        text
    }
}

impl Decoded {
    /// The instruction as it stands in `step`.
    pub fn text(&self, architecture: Architecture, step: &Step) -> String {
        let Self { inst, form, bits } = self;
        let mut name = format!("{}{}", form.mnemonic, form.suffixes(*bits, None));
        let mut operands = Vec::new();
        if architecture == Architecture::Bifrost {
            let (sign, passed) = if form.unit == Unit::Fma { ('*', "t0") } else { ('+', "t1") };
            name.insert(0, sign);
            operands.push(bifrost::port_write(inst).map_or(passed.to_owned(), |number| format!("r{number}:{passed}")));
        } else {
            name.extend(form.traits.contains(Traits::SLOT).then(|| format!(".slot{}", step.control.slot)));
            name += &control_text(step.control);
            let half = ["", ".h0", ".h1"][inst.op.get::<Written>() as usize];
            operands.extend(form.traits.contains(Traits::DEST).then(|| format!("r{}{half}", inst.dest.first)));
        }
        operands.extend((inst.late_mask() != 0).then(|| span_text(inst.dest)));
        operands.extend((inst.staged.count > 0).then(|| span_text(inst.staged)));
        let (mut sources, mut index) = (Vec::new(), 0);
        for field in &form.sources {
            let mut text = source_text(inst.sources[index], architecture, step);
            // No field has this, since the order of the sources encodes it.
            text.extend((form.traits.contains(Traits::ORDERED) && inst.op.modifiers.view(index).abs).then_some(".abs"));
            text += &form.suffixes(*bits, Some(index));
            sources.push((field.start, text));
            index += 1 + usize::from(field.is_pair);
        }
        sources.sort_by_key(|source| source.0);
        operands.extend(sources.into_iter().map(|source| source.1));
        operands.extend(form.numbers(*bits).map(|(name, value)| match name {
            "constant" => format!("#0x{value:X}"),
            _ => format!("{name}:{value}"),
        }));
        format!("{name} {}", operands.join(", ")).trim_end().to_owned()
    }
}

pub fn list(program: &Program, architecture: Architecture, out: &mut String) -> std::fmt::Result {
    for step in &program.steps {
        if architecture == Architecture::Bifrost {
            writeln!(out, "clause_{}: slot{}{}", step.offset / 16, step.control.slot, control_text(step.control))?;
        }
        program
            .insts_of(step)
            .iter()
            .try_for_each(|decoded| writeln!(out, "    {}", decoded.text(architecture, step)))?;
    }
    Ok(())
}

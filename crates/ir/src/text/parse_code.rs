//! Parses the code.

use rustc_hash::FxHashMap;

use super::lexer::{Cursor, ParseError, Parsed, Token};
use super::parse_header::header;
use super::{IMAGE_KINDS, SUBGROUP_OPS, flag_named, named_in};
use crate::{
    Alu, AtomicOp, Barrier, Builder, Builtin, Derivative, Flags, ImageArg, ImageArgs, ImageKind, ImageOp,
    Interpolation, Limits, MemoryKinds, Op, Place, RegionId, RegionKind, Sampling, Scope, Shader, Slot, SourcePosition,
    SubgroupOp, Type, Value, Var,
};

/// Reads a shader's text form. It resolves names and nothing more: [`verify`](crate::verify) checks the rest, and its
/// errors give lines of this text.
pub fn parse(text: &str) -> Result<Shader, ParseError> {
    parse_within(text, Limits::default())
}

/// [`parse`] with other limits than the usual ones.
pub fn parse_within(text: &str, limits: Limits) -> Result<Shader, ParseError> {
    let mut text = Cursor::new(text, limits);
    let (shader, variables) = header(&mut text)?;
    let builder = Builder::with_capacity(0);
    let mut parser = Parser { text, shader, builder, variables, values: FxHashMap::default(), open: Vec::new() };
    while !parser.text.peek().text.is_empty() {
        parser.statement()?;
    }
    Ok(Shader { func: parser.builder.func, ..parser.shader })
}

/// A value's name, and its type if that is written.
type Definition<'a> = (Token<'a>, Option<Type>);

struct Parser<'a> {
    text: Cursor<'a>,
    shader: Shader,
    builder: Builder,
    variables: FxHashMap<&'a str, Var>,
    values: FxHashMap<&'a str, Value>,
    /// The enclosing regions and their labels.
    open: Vec<(&'a str, RegionId)>,
}

impl<'a> Parser<'a> {
    fn statement(&mut self) -> Parsed<()> {
        let Token { line, column, .. } = self.text.peek();
        self.builder.pos = self.shader.positions.push(SourcePosition { file: 0, line, column });
        let mut definitions = Vec::new();
        if self.text.peek().text.starts_with('%') {
            while self.text.list_goes_on("=", definitions.is_empty())? {
                definitions.push(self.definition()?);
            }
        }
        let keyword = self.text.take();
        match keyword.text {
            "if" => self.region(RegionKind::If, &definitions)?,
            "switch" => self.region(RegionKind::Switch(Vec::new()), &definitions)?,
            "loop" => self.region(RegionKind::Loop, &definitions)?,
            "scope" => self.region(RegionKind::Scope, &definitions)?,
            _ => self.instruction(keyword, &definitions)?,
        }
        self.text.end_line()
    }

    fn definition(&mut self) -> Parsed<Definition<'a>> {
        let name = self.text.take();
        if !name.text.starts_with('%') {
            return name.expected("a value's name");
        }
        Ok((name, self.text.eat(":").then(|| self.text.value_type()).transpose()?))
    }

    fn define(&mut self, name: Token<'a>, value: Value) -> Parsed<()> {
        match self.values.insert(name.text, value) {
            Some(_) => name.error(format!("`{}` is defined twice", name.text)),
            None => Ok(()),
        }
    }

    fn operand(&mut self) -> Parsed<Value> {
        if self.text.peek().text.starts_with('%') {
            self.text.expect_with("a value that is defined above", |name| self.values.get(name).copied())
        } else if self.text.eat("undef") {
            self.text.expect(":")?;
            Ok(self.builder.undef(self.text.value_type()?))
        } else if self.text.eat("spec") {
            let (key, (scalar, default)) = self.text.parenthesized(|text| {
                let key = text.number()?;
                text.expect(",")?;
                Ok((key, text.literal()?))
            })?;
            Ok(self.builder.global(Op::Spec { key, default }, scalar.times(1)))
        } else {
            let (scalar, bits) = self.text.literal()?;
            Ok(self.builder.constant(scalar, bits))
        }
    }

    /// Operands up to the flags or the end of the line.
    fn operands(&mut self, args: &mut Vec<Value>) -> Parsed<()> {
        let next = self.text.peek().text;
        let mut more = !(matches!(next, "" | "\n") || next.starts_with('!'));
        while more {
            args.push(self.operand()?);
            more = self.text.eat(",");
        }
        Ok(())
    }

    fn variable(&mut self) -> Parsed<Var> {
        self.text.expect_with("a declared variable", |label| self.variables.get(label).copied())
    }

    fn enclosing_region(&mut self) -> Parsed<RegionId> {
        let find = |label| self.open.iter().rfind(|open| open.0 == label).map(|open| open.1);
        self.text.expect_with("the label of an enclosing region", find)
    }

    fn region(&mut self, kind: RegionKind, results: &[Definition<'a>]) -> Parsed<()> {
        let label = self.text.expect_with("a label", |label| label.starts_with('^').then_some(label))?;
        let (mut params, mut args) = (Vec::new(), Vec::new());
        match kind {
            RegionKind::If | RegionKind::Switch(_) => args.push(self.operand()?),
            RegionKind::Loop => {
                while self.text.peek().text.starts_with('%') && params.is_empty() || self.text.eat(",") {
                    params.push(self.definition()?);
                    self.text.expect("=")?;
                    args.push(self.operand()?);
                }
            }
            RegionKind::Scope => {}
        }
        let (region, inst) = self.builder.begin_region(kind.clone(), &args);
        self.builder.func.insts[inst].flags = self.flags()?;
        for (index, (name, ty)) in params.into_iter().enumerate() {
            let param = self.builder.func.regions[region].params[index];
            self.builder.func.insts[param].ty = ty.unwrap_or(self.builder.func.ty(param));
            self.define(name, param)?;
        }
        for &(name, ty) in results {
            let Some(ty) = ty else { return name.error("a region's result needs a type") };
            let result = self.builder.add_result(region, ty);
            self.define(name, result)?;
        }
        self.open.push((label, region));
        match kind {
            RegionKind::If => {
                self.arm(region)?;
                self.text.expect("else")?;
                self.arm(region)?;
            }
            RegionKind::Switch(_) => self.switch_arms(region)?,
            RegionKind::Loop | RegionKind::Scope => self.arm(region)?,
        }
        self.open.pop();
        Ok(())
    }

    fn flags(&mut self) -> Parsed<Flags> {
        let mut flags = Flags::empty();
        while self.text.peek().text.starts_with('!') {
            let flag = |name: &str| if name == "!fast" { Some(Flags::FAST) } else { flag_named(&name[1..]) };
            flags |= self.text.expect_with("a flag", flag)?;
        }
        Ok(flags)
    }

    fn switch_arms(&mut self, region: RegionId) -> Parsed<()> {
        let mut cases = Vec::new();
        for arm in 0.. {
            let is_last = !self.text.eat("case");
            if is_last {
                self.text.expect("default")?;
            }
            if self.text.peek().text == "(" {
                cases.extend(self.text.list(Cursor::number)?.into_iter().map(|value: u64| (value, arm)));
            }
            self.arm(region)?;
            if is_last {
                break;
            }
        }
        self.builder.func.regions[region].kind = RegionKind::Switch(cases);
        Ok(())
    }

    fn arm(&mut self, region: RegionId) -> Parsed<()> {
        self.text.expect("{")?;
        self.text.end_line()?;
        self.text.enter()?;
        self.builder.begin_arm(region);
        while !self.text.eat("}") {
            self.statement()?;
        }
        self.builder.end_arm();
        self.text.leave();
        Ok(())
    }

    fn instruction(&mut self, keyword: Token<'a>, definitions: &[Definition<'a>]) -> Parsed<()> {
        let (mut args, mut swizzled) = (Vec::new(), 0);
        let op = match keyword.text {
            "load" => Op::Load(self.access(&mut args)?),
            "store" => Op::Store(self.access(&mut args)?),
            "atomic" => {
                let (atomic, scope) = self.text.parenthesized(|text| Ok((atomic(text)?, after_comma(text, scope)?)))?;
                Op::Atomic(self.access(&mut args)?, atomic, scope)
            }
            "image" => Op::Image(self.image(&mut args)?),
            "swizzle" => {
                let components = self.text.list(Cursor::number)?;
                if components.len() > 4 {
                    return keyword.error("a swizzle has at most four components");
                }
                swizzled = components.len() as u8;
                self.operands(&mut args)?;
                Op::Swizzle(std::array::from_fn(|index| components.get(index).copied().unwrap_or(0)))
            }
            _ => {
                let op = self.plain_op(keyword)?;
                self.operands(&mut args)?;
                op
            }
        };
        let flags = self.flags()?;
        match *definitions {
            [] => drop(self.builder.push(op, Type::VOID, flags, &args)),
            [(name, ty)] => {
                let Some(ty) = ty.or_else(|| self.evident_type(op, &args, swizzled)) else {
                    return name.error(format!("`{}` needs a type", name.text));
                };
                let value = self.builder.push(op, ty, flags, &args);
                self.define(name, value)?;
            }
            [_, (second, _), ..] => return second.error("only a region has several results"),
        }
        Ok(())
    }

    /// The type of a value that may go without one.
    fn evident_type(&self, op: Op, args: &[Value], swizzled: u8) -> Option<Type> {
        let func = &self.builder.func;
        let first = args.first().map(|&arg| func.ty(arg));
        match op {
            Op::Alu(alu) if args.len() == alu.arity() => alu.result_type(|index| func.ty(args[index])),
            Op::Vec => Some(first?.scalar.times(args.len().try_into().ok()?)),
            Op::Extract(_) => Some(first?.element()),
            Op::Swizzle(_) if swizzled > 0 => Some(first?.scalar.times(swizzled)),
            Op::Derivative(_) => first,
            Op::Load(Place::Path(var)) => Some(self.shader.follow(func, var, self.shader.split_path(var, args).1)?.ty),
            _ => None,
        }
    }

    /// An operation whose operands follow it as a list.
    fn plain_op(&mut self, keyword: Token) -> Parsed<Op> {
        Ok(match keyword.text {
            "vec" => Op::Vec,
            "extract" => Op::Extract(self.text.parenthesized(Cursor::number)?),
            "array_length" | "interpolate" => {
                self.text.expect("(")?;
                let var = self.variable()?;
                let op = match keyword.text {
                    "array_length" => Op::ArrayLength(var),
                    _ => Op::Interpolate(var, after_comma(&mut self.text, sampling)?),
                };
                self.text.expect(")")?;
                op
            }
            "input" => self.text.parenthesized(|text| {
                Ok(Op::Input(slot(text)?, after_comma(text, interpolation)?, after_comma(text, sampling)?))
            })?,
            "output" => Op::Output(self.text.parenthesized(slot)?),
            "subgroup" => Op::Subgroup(subgroup(&mut self.text)?),
            "barrier" => Op::Barrier(self.text.parenthesized(barrier)?),
            "discard" => Op::Discard,
            "demote" => Op::Demote,
            "is_helper" => Op::IsHelper,
            "clock" => Op::Clock(self.text.parenthesized(scope)?),
            "emit_vertex" => Op::EmitVertex,
            "end_primitive" => Op::EndPrimitive,
            "opaque" => self.text.parenthesized(|text| {
                let effects = |text: &mut Cursor| text.expect_with("effects", crate::Effects::from_name);
                Ok(Op::Opaque(text.number()?, after_comma(text, effects)?))
            })?,
            "exit" => Op::Exit(self.enclosing_region()?),
            "continue" => Op::Continue(self.enclosing_region()?),
            "unreachable" => Op::Unreachable,
            "return" => Op::Return,
            name => match Alu::from_name(name).map(Op::Alu).or(Derivative::from_name(name).map(Op::Derivative)) {
                Some(op) => op,
                None => return keyword.expected("an operation"),
            },
        })
    }

    /// A place with its operands in brackets, and then any data operands.
    fn access(&mut self, args: &mut Vec<Value>) -> Parsed<Place> {
        let place = if self.text.eat("bytes") {
            self.text.expect("(")?;
            let (var, offset, align) = (self.variable()?, self.text.next_number()?, self.text.next_number()?);
            self.text.expect(")")?;
            Place::Bytes { var, offset, align }
        } else if self.text.eat("address") {
            self.text.parenthesized(|text| Ok(Place::Address { offset: text.number()?, align: text.next_number()? }))?
        } else {
            Place::Path(self.variable()?)
        };
        if self.text.eat("[") {
            while self.text.list_goes_on("]", args.is_empty())? {
                args.push(self.operand()?);
            }
        }
        while self.text.eat(",") {
            args.push(self.operand()?);
        }
        Ok(place)
    }

    fn image(&mut self, operands: &mut Vec<Value>) -> Parsed<ImageOp> {
        let kind = if self.text.eat("gather") {
            ImageKind::Gather(self.text.parenthesized(Cursor::number)?)
        } else if self.text.eat("atomic") {
            ImageKind::Atomic(self.text.parenthesized(atomic)?)
        } else {
            self.text.expect_with("an image operation", |name| named_in(IMAGE_KINDS, name))?
        };
        let image = self.variable()?;
        let sampler = if self.text.peek().text.starts_with('@') { self.variable()? } else { image };
        let mut args = ImageArgs::default();
        for &arg in ImageArg::ALL {
            if self.text.eat(arg.name()) {
                self.text.expect("(")?;
                operands.push(self.operand()?);
                self.text.expect(")")?;
                args = args.with(arg);
            }
        }
        Ok(ImageOp { kind, image, sampler, args })
    }
}

fn after_comma<T>(text: &mut Cursor, item: fn(&mut Cursor) -> Parsed<T>) -> Parsed<T> {
    text.expect(",")?;
    item(text)
}

fn atomic(text: &mut Cursor) -> Parsed<AtomicOp> {
    text.expect_with("an atomic operation", AtomicOp::from_name)
}

fn scope(text: &mut Cursor) -> Parsed<Scope> {
    text.expect_with("a scope", Scope::from_name)
}

fn interpolation(text: &mut Cursor) -> Parsed<Interpolation> {
    text.expect_with("an interpolation", Interpolation::from_name)
}

fn sampling(text: &mut Cursor) -> Parsed<Sampling> {
    text.expect_with("a place in the pixel", Sampling::from_name)
}

fn slot(text: &mut Cursor) -> Parsed<Slot> {
    Ok(match text.eat_with(Builtin::from_name) {
        Some(builtin) => Slot::Builtin(builtin, text.next_number()?),
        None => Slot::Location(text.number()?, text.next_number()?),
    })
}

fn barrier(text: &mut Cursor) -> Parsed<Barrier> {
    let mut barrier =
        Barrier { execution: scope(text)?, memory: after_comma(text, scope)?, kinds: MemoryKinds::empty() };
    while text.eat(",") {
        barrier.kinds |= text.expect_with("a kind of memory", flag_named)?;
    }
    Ok(barrier)
}

fn subgroup(text: &mut Cursor) -> Parsed<SubgroupOp> {
    let alu = |text: &mut Cursor| text.expect_with("an arithmetic operation", Alu::from_name);
    if text.eat("quad_swap") {
        text.parenthesized(Cursor::number).map(SubgroupOp::QuadSwap)
    } else if text.eat("reduce") {
        text.parenthesized(|text| Ok(SubgroupOp::Reduce(alu(text)?, text.next_number()?)))
    } else if text.eat("inclusive_scan") {
        text.parenthesized(alu).map(SubgroupOp::InclusiveScan)
    } else if text.eat("exclusive_scan") {
        text.parenthesized(alu).map(SubgroupOp::ExclusiveScan)
    } else {
        text.expect_with("a subgroup operation", |name| named_in(SUBGROUP_OPS, name))
    }
}

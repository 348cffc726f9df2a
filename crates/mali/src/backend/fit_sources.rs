//! Brings each instruction within the limits on uniforms and constants, and gives the uniforms their words.
//!
//! ```text
//! FADD a, 2.5                     =>    FADD_IMM a, #2.5
//! FMA a, 2.5, uniform0            =>    FMA a, u0, u1
//! FMA uniform0, uniform1, 2.5     =>    t = copy 2.5; FMA u2, u3, t
//! ```

use prismc_machine::{Function, InstId, Kind, Operand, Part, Temp};
use smallvec::SmallVec;

use super::description::{Operation, class};
use super::given::{Given, as_int};
use super::uniforms::Uniforms;
use crate::isa::{Architecture, Modifiers, Name, Number, Op, Ty, Unit, valhall};

/// For how many instructions after its last use a copy may be used again.
const COPY_LIFETIME: usize = 24;

type Operands = SmallVec<[Operand; 4]>;

struct Fitter<'a> {
    func: &'a mut Function<Operation>,
    uniforms: &'a mut Uniforms,
    architecture: Architecture,
    /// The block so far.
    insts: Vec<InstId>,
    /// What is in a register, with the place of its last use.
    copies: Vec<(Operand, Temp, usize)>,
}

pub fn fit_sources(func: &mut Function<Operation>, uniforms: &mut Uniforms, architecture: Architecture) {
    let mut fitter = Fitter { func, uniforms, architecture, insts: Vec::new(), copies: Vec::new() };
    for block in fitter.func.block_ids() {
        fitter.copies.clear();
        for inst in std::mem::take(&mut fitter.func[block].insts) {
            match fitter.func[inst].kind {
                _ if fitter.func.operands(inst).iter().all(|operand| operand.as_const().is_none()) => {}
                Kind::Op(operation) => fitter.fit(inst, operation),
                _ => fitter.place_each(inst),
            }
            fitter.insts.push(inst);
        }
        fitter.func[block].insts = std::mem::take(&mut fitter.insts);
    }
}

fn is_built_in(operand: Operand) -> bool {
    as_int(operand).is_some_and(|bits| valhall::CONSTANTS.contains(&bits))
}

impl Fitter<'_> {
    /// For what becomes one move for each operand.
    fn place_each(&mut self, inst: InstId) {
        for operand in self.func.operands_mut(inst) {
            if let (Some([uniform, _]), None) = (self.uniforms.contents(*operand), as_int(*operand)) {
                *operand = Given::Word(self.uniforms.place(uniform).expect("its word was set aside")).operand(1);
            }
        }
    }

    fn fit(&mut self, inst: InstId, operation: Operation) {
        let op = self.with_immediate(inst, operation.op).unwrap_or(operation.op);
        loop {
            let mut limited = Operands::new();
            for &operand in self.func.operands(inst) {
                if operand.as_const().is_some() && !limited.contains(&operand) && !self.is_free(&op, operand) {
                    limited.push(operand);
                }
            }
            if self.place_all(inst, &limited) {
                return;
            }
            let now = self.insts.len();
            self.copies.retain(|copy| copy.2 + COPY_LIFETIME > now);
            let is_copied = |operand: &Operand| self.copies.iter().any(|copy| copy.0 == *operand);
            let is_special = |operand: &Operand| matches!(Given::of(operand), Some(Given::Special(_)));
            let rank = |operand: &&Operand| (!is_special(operand), operand.size() == 1, is_copied(operand));
            let moved = *limited.iter().max_by_key(rank).expect("something did not fit");
            let copy = self.copy(moved, self.func[inst].position);
            self.substitute(inst, moved, copy.into());
        }
    }

    /// On Valhall, a plain sum can hold its own constant.
    fn with_immediate(&mut self, inst: InstId, op: Op) -> Option<Op> {
        let &[a, b] = self.func.operands(inst) else { return None };
        let (name, ty) = match op.name() {
            _ if self.architecture != Architecture::Valhall || op.modifiers != Modifiers::default() => return None,
            Name::FAdd => (Name::FAddImm, op.ty()),
            Name::IAdd => (Name::IAddImm, op.ty().with(Number::Bits)),
            _ => return None,
        };
        let own =
            |constant: Operand, other: Operand| Some((as_int(constant).filter(|_| !is_built_in(constant))?, other));
        let (bits, other) = own(b, a).or_else(|| own(a, b))?;
        let op = Op::new(name, ty).at(bits);
        self.func[inst].kind = Kind::Op(op.into());
        self.func.set_operands(inst, &[other]);
        Some(op)
    }

    /// Whether a source counts against no limit.
    fn is_free(&self, op: &Op, operand: Operand) -> bool {
        match self.architecture {
            Architecture::Valhall => valhall::is_only_message(op.name()) && is_built_in(operand),
            Architecture::Bifrost => {
                let mut forms = self.architecture.table().forms_of(op.name()).filter(|form| form.opcode == op.opcode);
                as_int(operand) == Some(0) && op.ty() != Ty::NONE && forms.all(|form| form.unit == Unit::Fma)
            }
        }
    }

    /// Gives words to those of an instruction's limited sources that need them, if it can then read them all.
    fn place_all(&mut self, inst: InstId, limited: &[Operand]) -> bool {
        if limited.iter().map(Operand::size).sum::<u8>() > 2 {
            return false;
        }
        let all_constant = limited.iter().all(|&operand| as_int(operand).is_some());
        let is_encoded = |operand: Operand| match self.architecture {
            Architecture::Valhall => is_built_in(operand),
            Architecture::Bifrost => all_constant,
        };
        let rest: Operands = limited.iter().copied().filter(|&operand| !is_encoded(operand)).collect();
        let contents: SmallVec<[_; 2]> = rest.iter().map(|&operand| self.uniforms.contents(operand)).collect();
        let words = match contents[..] {
            [] | [None] => return true,
            [Some(pair)] if rest[0].size() == 2 => self.uniforms.place_together(pair, true),
            [Some([one, _])] => self.uniforms.place(one).map(|word| [word; 2]),
            [Some([a, _]), Some([b, _])] => self.uniforms.place_together([a, b], false),
            _ => None,
        };
        for (&operand, word) in rest.iter().zip(words.into_iter().flatten()) {
            self.substitute(inst, operand, Given::Word(word).operand(operand.size()));
        }
        words.is_some()
    }

    fn substitute(&mut self, inst: InstId, old: Operand, new: Operand) {
        self.func.operands_mut(inst).iter_mut().filter(|operand| **operand == old).for_each(|operand| *operand = new);
    }

    fn copy(&mut self, given: Operand, position: u32) -> Temp {
        if let Some(copy) = self.copies.iter_mut().find(|copy| copy.0 == given) {
            copy.2 = self.insts.len();
            return copy.1;
        }
        let temp = self.func.new_temp(class(given.size()));
        let (kind, words): (_, Operands) = match self.uniforms.contents(given) {
            Some(pair) if given.size() == 2 => (Kind::Collect, pair.map(|word| self.uniforms.want(word))[..].into()),
            _ => (Kind::Copy, [given][..].into()),
        };
        let inst = self.func.new_inst(kind, Part::Body, position, &[temp.into()], &words);
        self.place_each(inst);
        self.insts.push(inst);
        self.copies.push((given, temp, self.insts.len()));
        temp
    }
}

//! Atomics, on memory and on texels.

use prismc_ir::{AtomicOp, Place, Space, Value};
use prismc_machine::Operand;

use super::{Address, access_type};
use crate::backend::description::{Operation, state};
use crate::backend::given::int;
use crate::isa::{Atomic, Flag, Name, Op, Segment, Ty};
use crate::select::values::{Words, word_count};
use crate::select::{Result, Selector, unsupported};

impl Selector<'_> {
    pub(in crate::select) fn atomic(&mut self, value: Value, place: Place, atomic: AtomicOp) -> Result<()> {
        let address =
            self.address(value, place, 0, if atomic == AtomicOp::Store { Name::Store } else { Name::Atomic })?;
        let writes = if self.space(place) == Space::Shared { state::SHARED } else { state::MEMORY };
        self.atomic_at(value, address, atomic, self.func.split_access(value).1, writes)
    }

    /// `data` is the value to store, and then the one to compare with.
    pub(in crate::select) fn atomic_at(
        &mut self,
        value: Value,
        address: Address,
        atomic: AtomicOp,
        data: &[Value],
        writes: u8,
    ) -> Result<()> {
        let ty = self.func.ty(data.first().copied().unwrap_or(value));
        let (size, width) = (word_count(ty), access_type(ty.bytes()));
        let mut staged: Words = data.iter().flat_map(|&data| self.words(data)).collect();
        let named = |name: Name| address.op.renamed(name).typed(width);
        let is_read = self.usage.values[value].count > 0;
        let kind = match atomic {
            AtomicOp::Load => {
                let loaded = self.compute(Operation { writes, ..named(Name::Load).into() }, size, &address.sources);
                let words = self.split(loaded);
                self.define(value, &words);
                return Ok(());
            }
            AtomicOp::Store => {
                self.exchange(named(Name::Store), writes, &staged, 0, &address.sources);
                return Ok(());
            }
            _ if ty.bytes() < 4 => return unsupported(format!("an atomic {atomic} of {ty}")),
            AtomicOp::Exchange | AtomicOp::CompareExchange => Atomic::Exchange,
            _ if size > 1 && (!self.on_valhall() || atomic == AtomicOp::Sub) => {
                return unsupported(format!("an atomic {atomic} of {ty}"));
            }
            AtomicOp::Sub => {
                staged[0] = self.compute(Op::new(Name::ISub, Ty::S32), 1, &[int(0), staged[0]]);
                Atomic::Add
            }
            AtomicOp::Add => Atomic::Add,
            AtomicOp::UMin => Atomic::UMin,
            AtomicOp::UMax => Atomic::UMax,
            AtomicOp::SMin => Atomic::SMin,
            AtomicOp::SMax => Atomic::SMax,
            AtomicOp::And => Atomic::And,
            AtomicOp::Or => Atomic::Or,
            AtomicOp::Xor => Atomic::Xor,
            AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax => return unsupported(format!("an atomic {atomic}")),
        };
        let compares = atomic == AtomicOp::CompareExchange;
        let words = match (self.on_valhall(), kind) {
            (true, _) if is_read || kind == Atomic::Exchange => {
                let op = named(Name::AtomicReturn).with(kind).flagged(Flag::Compare, compares);
                self.exchange(op, writes, &staged, size, &address.sources)
            }
            (true, _) => self.exchange(named(Name::Atomic).with(kind), writes, &staged, 0, &address.sources),
            (false, Atomic::Exchange) => {
                let op = named(if compares { Name::CompareExchange } else { Name::Exchange });
                self.exchange(op, writes, &staged, size, &address.sources)
            }
            (false, _) => self.paired_atomic(&address, kind, staged[0], is_read, writes),
        };
        if is_read {
            self.define(value, &words);
        }
        Ok(())
    }

    /// Bifrost combines the values of a subgroup's lanes first, and then tells each its own old value.
    fn paired_atomic(&mut self, address: &Address, kind: Atomic, data: Operand, is_read: bool, writes: u8) -> Words {
        let sources = if address.op.get::<Segment>() == Segment::Shared {
            let words = [self.temp(1), self.temp(1)];
            let offset = self.in_register(address.sources[0]);
            self.push(Op::untyped(Name::SegmentAdd).with(Segment::Shared), &words, &[offset]);
            words
        } else {
            [0, 1].map(|word| self.in_register(address.sources[word]))
        };
        let pieces =
            self.exchange(Op::untyped(Name::AtomicPaired).with(kind), writes, &[data], 2 * u8::from(is_read), &sources);
        is_read.then(|| self.compute(Op::new(Name::AtomicPost, Ty::I32).with(kind), 1, &pieces)).into_iter().collect()
    }
}

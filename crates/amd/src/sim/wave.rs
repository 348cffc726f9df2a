//! The registers and other state of one wave.

use prismc_machine::sim::{PrivateMemory, Value, Word, low_lanes};

use super::waits::Waits;
use super::{Result, fault};
use crate::abi::{FloatMode, Metadata};
use crate::isa::{Operand, Reg, Type, WaveSize};

/// Something for each lane of a wave.
pub(super) type PerLane<T> = [T; 64];

pub(super) struct Wave {
    /// The number of this wave in the run, from 1.
    pub number: u32,
    pub size: WaveSize,
    /// The index of the next step of the program.
    pub next: usize,
    /// The lanes that are real invocations, as opposed to helpers and padding.
    pub live: u64,
    pub mode: FloatMode,
    pub waits: Waits,
    /// One for each lane; none if the shader declares no scratch.
    pub scratch: Vec<PrivateMemory>,
    /// The two halves of the `FLAT_SCRATCH` register.
    pub scratch_base: [Word; 2],
    /// Indexed by [`Reg`], so that vcc, m0, exec and scc are among them.
    scalars: [Word; 256],
    vectors: Vec<PerLane<Word>>,
    first_shared_vgpr: usize,
}

impl Wave {
    /// A wave with nothing in its registers.
    pub fn new(metadata: &Metadata, number: u32, live: u64) -> Wave {
        let first_shared_vgpr = metadata.vgprs.next_multiple_of(4) as usize;
        let scratch_lanes = if metadata.scratch_bytes > 0 { metadata.wave.lanes() as usize } else { 0 };
        Wave {
            number,
            size: metadata.wave,
            next: 0,
            live,
            mode: metadata.float_mode,
            waits: Waits::default(),
            scratch: vec![PrivateMemory::new(metadata.scratch_bytes, Word::UNDEFINED); scratch_lanes],
            scratch_base: [Word::UNDEFINED; 2],
            scalars: [Word::UNDEFINED; 256],
            // Input VGPRs arrive whether or not the shader declares them.
            vectors: vec![[Word::UNDEFINED; 64]; (first_shared_vgpr + metadata.shared_vgprs as usize).max(32)],
            first_shared_vgpr: if metadata.shared_vgprs > 0 { first_shared_vgpr } else { usize::MAX },
        }
    }

    pub fn all_lanes(&self) -> u64 {
        low_lanes(self.size.lanes())
    }

    /// The active lanes.
    #[inline]
    pub fn exec(&self) -> Result<u64> {
        self.scalar(self.size.exec(), Type::Mask).defined().ok_or_else(|| fault!("exec is undefined"))
    }

    pub fn set_exec(&mut self, lanes: Value) {
        self.set_scalar(self.size.exec(), lanes);
    }

    pub fn scc(&self) -> Value {
        Value::from(self.sgpr(Reg::SCC)).bit(0)
    }

    pub fn set_scc(&mut self, value: Value) {
        self.set_sgpr(Reg::SCC, value.bit(0).low());
    }

    #[inline]
    pub fn sgpr(&self, reg: Reg) -> Word {
        let is_zero = |mask: Operand| {
            let mask = self.scalar(mask, Type::Mask);
            let known = mask.undefined == 0 || mask.bits & !mask.undefined != 0;
            Word { bits: u32::from(mask.bits == 0), undefined: u32::from(!known) }
        };
        match reg {
            Reg::NULL => Word::new(0),
            Reg::VCCZ => is_zero(self.size.vcc()),
            Reg::EXECZ => is_zero(self.size.exec()),
            _ => self.scalars[reg.index()],
        }
    }

    #[inline]
    pub fn set_sgpr(&mut self, reg: Reg, word: Word) {
        self.scalars[reg.index()] = word;
    }

    /// A source that is not a VGPR, read as `ty`. A 64-bit integer literal is extended with zeros.
    #[inline]
    pub fn scalar(&self, operand: Operand, ty: Type) -> Value {
        match operand {
            Operand::Off | Operand::Reg(Reg::NULL, _) => Value::new(0),
            Operand::Reg(reg, 1) => self.sgpr(reg).into(),
            Operand::Reg(reg, _) => Value::from_words(self.sgpr(reg), self.sgpr(reg.offset(1))),
            Operand::Inline(constant) => Value::new(constant.bits(ty)),
            Operand::Literal(bits) if ty == Type::F64 => Value::new(u64::from(bits) << 32),
            Operand::Literal(bits) => Value::new(bits.into()),
        }
    }

    /// As [`Wave::scalar`], but a 64-bit integer literal is extended with its sign if the operation is `signed`.
    #[inline]
    pub fn scalar_source(&self, operand: Operand, ty: Type, signed: bool) -> Value {
        match operand {
            Operand::Literal(bits) if signed && ty == Type::B64 => Value::new(bits as i32 as u64),
            _ => self.scalar(operand, ty),
        }
    }

    /// A scalar source that must be defined, because it is `what`.
    pub fn defined_scalar(&self, operand: Operand, ty: Type, what: &str) -> Result<u64> {
        self.scalar(operand, ty).defined().ok_or_else(|| fault!("the {what} is undefined"))
    }

    /// The words of a descriptor.
    pub fn descriptor<const N: usize>(&self, operand: Operand) -> Result<[u32; N]> {
        let mut words = [0; N];
        for (word, number) in words.iter_mut().zip(operand.span()) {
            *word = self.sgpr(Reg(number as u16)).defined().ok_or_else(|| fault!("a descriptor is undefined"))?;
        }
        Ok(words)
    }

    /// Writes a result of one or two SGPRs.
    #[inline]
    pub fn set_scalar(&mut self, operand: Operand, value: Value) {
        for (number, word) in operand.span().zip([value.low(), value.high()]) {
            self.set_sgpr(Reg(number as u16), word);
        }
    }

    #[inline]
    pub fn vgpr(&self, reg: Reg) -> &PerLane<Word> {
        &self.vectors[reg.index()]
    }

    #[inline]
    pub fn set_vgpr(&mut self, reg: Reg, lane: usize, word: Word) {
        let lanes = &mut self.vectors[reg.index()];
        lanes[lane] = word;
        if reg.index() >= self.first_shared_vgpr {
            lanes[lane ^ 32] = word;
        }
    }

    /// Register `index` of a vector operand in one lane; zero if the operand is absent or shorter.
    #[inline]
    pub fn lane_word(&self, operand: Operand, index: usize, lane: usize) -> Word {
        match operand {
            Operand::Reg(reg, size) if index < size.into() => self.vgpr(reg.offset(index as u16))[lane],
            _ => Word::new(0),
        }
    }

    /// Sets register `index` of a vector result in one lane, if the result has one.
    #[inline]
    pub fn set_lane_word(&mut self, operand: Operand, index: usize, lane: usize, word: Word) {
        if let Operand::Reg(reg, size) = operand
            && index < size.into()
        {
            self.set_vgpr(reg.offset(index as u16), lane, word);
        }
    }

    /// `count` registers of a vector operand from `index` on, as one value.
    #[inline]
    pub fn lane_value(&self, operand: Operand, index: usize, count: usize, lane: usize) -> Value {
        let high = if count > 1 { self.lane_word(operand, index + 1, lane) } else { Word::new(0) };
        Value::from_words(self.lane_word(operand, index, lane), high)
    }

    /// Whether a lane is a real invocation, whose undefined values matter.
    #[inline]
    pub fn is_live(&self, lane: usize) -> bool {
        self.live >> lane & 1 != 0
    }
}

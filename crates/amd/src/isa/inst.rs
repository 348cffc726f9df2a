//! One instruction with physical operands.

use super::{Extension, Flags, Format, Inline, Modifiers, Opcode, Operand, Reg, Traits, Type, Unused, WaveSize};

const MAX_DEFS: usize = 2;
/// An image instruction can have 13 addresses and two more operands.
const MAX_SRCS: usize = 15;
const LITERAL: u16 = 255;
const OFF: u16 = 254;

/// An instruction. The [module's page](super) gives the order of operands for each format.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Inst {
    pub opcode: Opcode,
    pub mods: Modifiers,
    /// The source position that it comes from; 0 if none. It is not encoded.
    pub position: u32,
    /// Each operand is its 9-bit source code, with the register count above it.
    defs: [u16; MAX_DEFS],
    srcs: [u16; MAX_SRCS],
    def_count: u8,
    src_count: u8,
    /// Set when the operands given did not fit: too many, or two literals. The legality check reports it.
    pub(super) overflowed: bool,
    literal: Option<u32>,
}

impl Inst {
    /// An instruction without modifiers.
    #[inline]
    pub fn new(opcode: Opcode, defs: &[Operand], srcs: &[Operand]) -> Inst {
        let mut inst = Inst {
            opcode,
            mods: Modifiers::default(),
            position: 0,
            defs: [0; MAX_DEFS],
            srcs: [0; MAX_SRCS],
            def_count: 0,
            src_count: 0,
            overflowed: false,
            literal: None,
        };
        defs.iter().for_each(|&def| inst.push_def(def));
        srcs.iter().for_each(|&src| inst.push_src(src));
        inst
    }

    /// An instruction that has only an immediate, such as `s_waitcnt`.
    pub(crate) fn with_imm(opcode: Opcode, imm: i32) -> Inst {
        Inst::new(opcode, &[], &[]).with(Modifiers::imm(imm))
    }

    /// This instruction with other modifiers.
    #[inline]
    pub fn with(self, mods: Modifiers) -> Inst {
        Inst { mods, ..self }
    }

    /// Another operation with the modifiers and the source position of this one.
    pub(crate) fn rebuilt(&self, opcode: Opcode, defs: &[Operand], srcs: &[Operand]) -> Inst {
        Inst { mods: self.mods, position: self.position, ..Inst::new(opcode, defs, srcs) }
    }

    #[inline]
    pub(crate) fn push_def(&mut self, def: Operand) {
        let packed = self.pack(def);
        match self.defs.get_mut(usize::from(self.def_count)) {
            Some(place) => (*place, self.def_count) = (packed, self.def_count + 1),
            None => self.overflowed = true,
        }
    }

    #[inline]
    pub(crate) fn push_src(&mut self, src: Operand) {
        let packed = self.pack(src);
        match self.srcs.get_mut(usize::from(self.src_count)) {
            Some(place) => (*place, self.src_count) = (packed, self.src_count + 1),
            None => self.overflowed = true,
        }
    }

    #[inline]
    fn pack(&mut self, operand: Operand) -> u16 {
        match operand {
            Operand::Off => OFF,
            Operand::Reg(reg, size) => {
                self.overflowed |= size == 0 || size > 16 || usize::from(reg.0) + usize::from(size) > Reg::COUNT;
                reg.0 & 0x1ff | u16::from(size) << 9
            }
            Operand::Inline(inline) => inline.0.into(),
            Operand::Literal(bits) => {
                self.overflowed |= *self.literal.get_or_insert(bits) != bits;
                LITERAL
            }
        }
    }

    #[inline]
    fn unpack(&self, packed: u16) -> Operand {
        match packed {
            0x200.. => Operand::Reg(Reg(packed & 0x1ff), (packed >> 9) as u8),
            LITERAL => Operand::Literal(self.literal.unwrap_or(0)),
            128..=208 | 240..=248 => Operand::Inline(Inline(packed as u8)),
            _ => Operand::Off,
        }
    }

    /// Result `index`, or [`Operand::Off`] if there are fewer.
    #[inline]
    pub fn def(&self, index: usize) -> Operand {
        self.defs.get(index).map_or(Operand::Off, |&packed| self.unpack(packed))
    }

    /// Source `index`, or [`Operand::Off`] if there are fewer.
    #[inline]
    pub fn src(&self, index: usize) -> Operand {
        self.srcs.get(index).map_or(Operand::Off, |&packed| self.unpack(packed))
    }

    #[inline]
    pub fn defs(&self) -> impl ExactSizeIterator<Item = Operand> + DoubleEndedIterator + Clone + '_ {
        self.defs[..usize::from(self.def_count)].iter().map(|&packed| self.unpack(packed))
    }

    #[inline]
    pub fn srcs(&self) -> impl ExactSizeIterator<Item = Operand> + DoubleEndedIterator + Clone + '_ {
        self.srcs[..usize::from(self.src_count)].iter().map(|&packed| self.unpack(packed))
    }

    #[inline]
    pub fn format(&self) -> Format {
        self.opcode.format()
    }

    /// The literal, if a source is one.
    pub fn literal(&self) -> Option<u32> {
        self.literal
    }

    /// How source `index` is read.
    pub(crate) fn src_type(&self, index: usize) -> Type {
        self.opcode.src_type(index, &self.mods)
    }

    /// The same operation with its first two sources exchanged, if an opcode for it exists.
    pub fn swapped(&self) -> Option<Inst> {
        if matches!(self.mods.extension, Extension::Dpp16(_) | Extension::Dpp8(_)) {
            return None;
        }
        let mut swapped = Inst { opcode: self.opcode.swapped()?, ..*self };
        swapped.srcs.swap(0, 1);
        swapped.mods.swap_sources();
        Some(swapped)
    }

    /// Whether part of the first result keeps its old value in active lanes: 16-bit results, and lanes that DPP or a
    /// permutation does not write.
    pub(crate) fn merges_result(&self) -> bool {
        let half = self.format().is_valu() && self.opcode.info().defs.first().is_some_and(|ty| ty.is_16_bit());
        match self.mods.extension {
            Extension::Sdwa(sdwa) => sdwa.unused == Unused::Preserve,
            Extension::Dpp16(dpp) => half || !dpp.bound_ctrl || dpp.row_mask & dpp.bank_mask != 0xf,
            _ => match self.opcode {
                Opcode::v_permlane16_b32 | Opcode::v_permlanex16_b32 => self.mods.op_sel & 3 == 0,
                _ if self.mods.has(Flags::D16) => self.opcode.image_channels(&self.mods) % 2 == 1,
                _ => half || self.opcode.has(Traits::KEEPS_HALF),
            },
        }
    }

    /// Whether a VOP1, VOP2 or VOPC opcode has operands or modifiers that only VOP3 can hold.
    pub(crate) fn needs_vop3(&self) -> bool {
        let (info, mods) = (self.opcode.info(), &self.mods);
        if !info.format.is_short_valu() || self.opcode.has(Traits::SHORT_ONLY) || mods.extension != Extension::None {
            return false;
        }
        mods.neg | mods.abs | mods.op_sel | mods.omod as u8 != 0
            || mods.has(Flags::CLAMP)
            || (info.format != Format::Vop1 && !self.src(1).is_vgpr())
            || !self.masks_are_vcc()
    }

    /// Whether a VOP1, VOP2 or VOPC opcode is encoded as VOP3.
    pub(super) fn is_vop3_form(&self) -> bool {
        let has_form = self.format().is_short_valu() && !self.opcode.has(Traits::SHORT_ONLY);
        has_form && self.mods.extension == Extension::None && (self.mods.has(Flags::FORCE_VOP3) || self.needs_vop3())
    }

    /// Whether the lane masks of a VOP2 or VOPC opcode are in vcc, where its 32-bit encoding has them.
    pub(crate) fn masks_are_vcc(&self) -> bool {
        let info = self.opcode.info();
        let def = info.defs.last() != Some(&Type::Mask) || self.def(info.defs.len() - 1).reg() == Some(Reg::VCC);
        def && (info.srcs.last() != Some(&Type::Mask) || self.src(2).reg() == Some(Reg::VCC))
    }

    /// The registers that the instruction reads without naming them, apart from the exec of vector instructions.
    pub(crate) fn implicit_srcs(&self, wave: WaveSize) -> impl Iterator<Item = Operand> + use<> {
        let opcode = self.opcode;
        [
            (Traits::READS_SCC, Operand::Reg(Reg::SCC, 1)),
            (Traits::READS_EXEC, wave.exec()),
            (Traits::READS_VCC, wave.vcc()),
            (Traits::READS_M0, Operand::M0),
        ]
        .into_iter()
        .filter_map(move |(mark, operand)| opcode.has(mark).then_some(operand))
    }

    /// Whether the instruction reads scc, by name or not.
    pub(crate) fn reads_scc(&self) -> bool {
        self.opcode.has(Traits::READS_SCC) || self.srcs().any(|src| src.reg() == Some(Reg::SCC))
    }

    /// Whether the instruction changes exec, by name or not.
    pub(crate) fn writes_exec(&self) -> bool {
        self.opcode.has(Traits::WRITES_EXEC) || self.defs().any(|def| def.overlaps(WaveSize::Wave64.exec()))
    }

    /// The operands of a memory instruction, by role.
    pub(crate) fn memory(&self) -> MemoryOperands {
        let has_data = self.opcode.has(Traits::STORE.union(Traits::ATOMIC));
        let first = usize::from(has_data);
        let data_at = |index| if has_data { self.src(index) } else { Operand::Off };
        let off = Operand::Off;
        let (data, address, resource, scalar) = match self.format() {
            Format::Smem => (off, off, self.src(0), self.src(1)),
            Format::Mubuf | Format::Mtbuf => (data_at(0), self.src(first), self.src(first + 1), self.src(first + 2)),
            Format::Flat | Format::Global | Format::Scratch => (data_at(1), self.src(0), off, self.src(first + 1)),
            Format::Mimg => {
                let resource = self.image_address_range().end;
                (data_at(0), self.src(first), self.src(resource), self.src(resource + 1))
            }
            Format::Ds => (self.src(1), self.src(0), off, off),
            _ => (off, off, off, off),
        };
        MemoryOperands { data, address, resource, scalar }
    }

    /// Which sources of an image instruction are addresses.
    pub(super) fn image_address_range(&self) -> std::ops::Range<usize> {
        let first = usize::from(self.opcode.has(Traits::STORE.union(Traits::ATOMIC)));
        let descriptors = 1 + usize::from(self.opcode.has(Traits::SAMPLER));
        first..usize::from(self.src_count).saturating_sub(descriptors).max(first)
    }

    /// The address registers of an image instruction, one by one.
    pub fn image_addresses(&self) -> impl Iterator<Item = Reg> + Clone + '_ {
        self.image_address_range().flat_map(|index| self.src(index).span()).map(|number| Reg(number as u16))
    }

    /// How many words an image instruction needs to list its addresses: none if they are consecutive.
    pub(crate) fn nsa_words(&self) -> usize {
        let addresses = self.image_addresses();
        let consecutive = addresses.clone().zip(addresses.clone().skip(1)).all(|(a, b)| a.offset(1) == b);
        if consecutive { 0 } else { (addresses.count() - 1).div_ceil(4) }
    }
}

/// See [`Inst::memory`]. Roles that the instruction lacks are [`Operand::Off`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct MemoryOperands {
    /// What a store or atomic writes.
    pub data: Operand,
    /// The vector address; for images, the first.
    pub address: Operand,
    /// The buffer or image descriptor, or the base of a scalar load.
    pub resource: Operand,
    /// The scalar offset, scalar address or sampler.
    pub scalar: Operand,
}

impl Opcode {
    /// How source `index` is read under `mods`.
    pub(crate) fn src_type(self, index: usize, mods: &Modifiers) -> Type {
        match self.info().srcs.get(index) {
            _ if self.format() == Format::Mimg => Type::Any,
            Some(_) if self.has(Traits::MIXED) && mods.op_sel_hi >> index & 1 != 0 => Type::F16,
            Some(&ty) => ty,
            None => Type::Any,
        }
    }

    /// The number of address registers of an image instruction. They hold, in this order and as far as the opcode
    /// has them: offsets, bias, reference, x derivatives, y derivatives, coordinates, level of detail.
    pub(crate) fn image_address_size(self, mods: &Modifiers) -> u8 {
        let count = |traits: Traits| (self.info().traits & traits).bits().count_ones() as u8;
        let coordinates = if self == Opcode::image_get_resinfo { 0 } else { mods.dim.coordinates() };
        let body = coordinates + count(Traits::LOD | Traits::MIN_LOD);
        let per_axis = mods.dim.derivatives().div_ceil(1 + count(Traits::G16));
        count(Traits::OFFSET | Traits::BIAS | Traits::COMPARE)
            + 2 * per_axis * count(Traits::DERIVATIVES)
            + if mods.has(Flags::A16) { body.div_ceil(2) } else { body }
    }

    /// The number of data registers of an image instruction.
    pub(crate) fn image_data_size(self, mods: &Modifiers) -> u8 {
        let channels = self.image_channels(mods);
        let data = if mods.has(Flags::D16) { channels.div_ceil(2) } else { channels };
        data + u8::from(mods.has(Flags::TFE))
    }

    /// The number of registers that a vector memory instruction returns, if any.
    pub(crate) fn memory_result_size(self, mods: &Modifiers) -> Option<u8> {
        if self.has(Traits::ATOMIC) && !mods.has(Flags::GLC) {
            return None;
        }
        match self.info().defs.first()?.size(WaveSize::Wave32) {
            Some(size) => Some(size + u8::from(mods.has(Flags::TFE))),
            None if matches!(self, Opcode::image_atomic_cmpswap | Opcode::image_atomic_fcmpswap) => {
                Some(self.image_data_size(mods).div_ceil(2))
            }
            None => Some(self.image_data_size(mods)),
        }
    }

    /// The number of data registers that a vector memory store or atomic reads.
    pub(crate) fn memory_data_size(self, mods: &Modifiers) -> Option<u8> {
        self.has(Traits::STORE.union(Traits::ATOMIC)).then(|| {
            let ty = self.info().srcs[usize::from(self.format().is_flat_like())];
            ty.size(WaveSize::Wave32).unwrap_or_else(|| self.image_data_size(mods))
        })
    }

    fn image_channels(self, mods: &Modifiers) -> u8 {
        if self.has(Traits::GATHER) { 4 } else { mods.dmask.count_ones().max(1) as u8 }
    }
}

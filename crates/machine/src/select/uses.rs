//! How each value is used, which selection must know ahead of its walk.

use prismc_ir::{Block, Function, IdVec, Op, Type, Value};

#[derive(Clone, Copy, Default)]
pub struct Uses {
    pub count: u32,
    /// One bit for each component that is read.
    pub components: u16,
    /// The block that defines it.
    pub block: Block,
    /// Its place in program order, from 1.
    pub position: u32,
}

impl Uses {
    /// The uses of every value.
    pub fn of(func: &Function) -> IdVec<Value, Self> {
        let mut table = IdVec::filled(func.insts.len(), Self::default());
        scan(func, Function::BODY, &mut table, &mut 0);
        table
    }

    /// The components of a texel of this type that something reads; one at least.
    pub fn channels(&self, ty: Type) -> u8 {
        (self.components as u8 & ((1 << ty.components) - 1)).max(1)
    }
}

fn scan(func: &Function, block: Block, table: &mut IdVec<Value, Uses>, position: &mut u32) {
    for &value in &func.blocks[block] {
        let op = func[value].op;
        *position += 1;
        (table[value].block, table[value].position) = (block, *position);
        let components = if let Op::Extract(index) = op { 1 << index } else { u16::MAX };
        for &arg in func.args(value) {
            table[arg].count += 1;
            table[arg].components |= components;
        }
        if let Op::Region(region) = op {
            func.regions[region].arms.iter().for_each(|&arm| scan(func, arm, table, position));
        }
    }
}

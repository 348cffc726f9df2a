//! The fragment stage: its inputs, its discards, and what it hands to the epilogue.

mod input;
mod output;
mod samples;

use prismc_machine::{Operand, Reg};

use crate::abi::{self, FragmentAbi, StageAbi};
use crate::isa::Format;
use crate::select::Selector;
use crate::select::facts::{Entry, Fact};
use crate::select::values::Source;

const ALL_SAMPLES: u32 = 0xff;
const SHADED_SAMPLES: Operand = Operand::physical(Reg(abi::SHADED_SAMPLES), 1);
/// A sample that has been tested cannot be killed. After early tests, the same half has those that the epilogue is to write.
const KEPT_SAMPLES: Operand = SHADED_SAMPLES;

impl Selector<'_> {
    fn abi(&mut self) -> &mut FragmentAbi {
        let StageAbi::Fragment(fragment) = &mut self.interface.stage else { unreachable!("the stage is fragment") };
        fragment
    }

    fn root_half(&mut self, offset: u32) -> Source {
        self.fact(Fact::Narrow(Entry::root(offset), Format::I16)).into()
    }
}

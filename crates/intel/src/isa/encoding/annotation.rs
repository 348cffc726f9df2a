//! The scoreboard's field. Only some pairs of a distance and a token fit in it.

use super::Fault;
use crate::Gpu;
use crate::isa::{Inst, Op, Pipe, Swsb, TokenUse};

/// For a distance alone.
const fn pipe_codes(gpu: Gpu) -> &'static [(u32, Pipe)] {
    use Pipe::*;
    match gpu {
        Gpu::Dg2 => &[(0, Inferred), (1, All), (2, Float), (3, Integer), (10, Long)],
        Gpu::Xe2 => &[(0, Inferred), (1, All), (2, Float), (3, Integer), (4, Long), (5, Math)],
    }
}

/// For a token alone, with the bits of its number.
const fn token_codes(gpu: Gpu) -> ([(u32, TokenUse); 3], u32) {
    use TokenUse::*;
    match gpu {
        Gpu::Dg2 => ([(2, Written), (3, Read), (4, Set)], 4),
        Gpu::Xe2 => ([(4, Written), (5, Read), (6, Set)], 5),
    }
}

/// The pairs that an operation can have, with codes from 1.
const fn pairs(gpu: Gpu, op: &Op) -> &'static [(Pipe, TokenUse)] {
    use {Pipe::*, TokenUse::*};
    match (gpu, op) {
        (Gpu::Dg2, Op::Send(_) | Op::Math(_)) => &[(Inferred, Set)],
        (Gpu::Dg2, _) => &[(Inferred, Written)],
        (Gpu::Xe2, Op::Send(_)) => &[(All, Set), (Float, Set), (Integer, Set)],
        (Gpu::Xe2, _) => &[(Inferred, Written), (Inferred, Read), (All, Written)],
    }
}

impl Inst {
    /// Whether it can wait for a distance in this pipe while it uses a token in this way.
    pub(crate) fn can_pair(&self, gpu: Gpu, pipe: Pipe, token: TokenUse) -> bool {
        pairs(gpu, &self.op).contains(&(pipe, token))
    }
}

fn code_of<T: PartialEq>(codes: &[(u32, T)], wanted: T) -> Option<u32> {
    codes.iter().find(|(_, known)| *known == wanted).map(|(code, _)| *code)
}

fn meaning_of<T: Copy>(codes: &[(u32, T)], wanted: u32) -> Option<T> {
    codes.iter().find(|(code, _)| *code == wanted).map(|(_, meaning)| *meaning)
}

pub(super) fn encode(gpu: Gpu, inst: &Inst) -> Result<u32, Fault> {
    let ((uses, bits), Swsb { distance, token }) = (token_codes(gpu), inst.swsb);
    let in_range = distance.is_none_or(|it| (1..8).contains(&it.1)) && token.is_none_or(|it| it.1 >> bits == 0);
    let code = match (distance, token) {
        (None, None) => Some(0),
        (Some((pipe, back)), None) => code_of(pipe_codes(gpu), pipe).map(|code| code << 3 | u32::from(back)),
        (None, Some((how, token))) => code_of(&uses, how).map(|code| code << bits | u32::from(token)),
        (Some((pipe, back)), Some((how, token))) => {
            let pair = pairs(gpu, &inst.op).iter().position(|&pair| pair == (pipe, how));
            pair.map(|pair| ((pair as u32 + 1) << 3 | u32::from(back)) << bits | u32::from(token))
        }
    };
    code.filter(|_| in_range).ok_or("the scoreboard's field cannot hold its annotation")
}

pub(super) fn decode(gpu: Gpu, op: &Op, code: u32) -> Result<Swsb, Fault> {
    let (uses, bits) = token_codes(gpu);
    let token = (code & ((1 << bits) - 1)) as u8;
    let distance = |pipe, back: u32| (back & 7 != 0).then_some((pipe, back as u8 & 7));
    if let Some(pair) = (code >> (bits + 3)).checked_sub(1) {
        let (pipe, how) = pairs(gpu, op)[pair as usize];
        Ok(Swsb { distance: distance(pipe, code >> bits), token: Some((how, token)) })
    } else if let Some(how) = meaning_of(&uses, code >> bits) {
        Ok(Swsb { distance: None, token: Some((how, token)) })
    } else {
        let pipe = meaning_of(pipe_codes(gpu), code >> 3).ok_or("the scoreboard's annotation is reserved")?;
        Ok(Swsb { distance: distance(pipe, code), token: None })
    }
}

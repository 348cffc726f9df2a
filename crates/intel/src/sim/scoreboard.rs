//! What is still in flight, and so what an instruction's annotation must wait for.
//!
//! Nothing finishes by itself, except an instruction of an in-order pipe that enough others have followed.

use std::ops::Range;

use super::registers::{ACCUMULATOR, ADDRESS, CONTROL, END, FLAGS};
use super::{Result, fault};
use crate::Gpu;
use crate::isa::{Inst, Pipe, TokenUse};

const PIPES: [Pipe; 4] = [Pipe::Float, Pipe::Integer, Pipe::Long, Pipe::Math];
/// The in-order pipes keep track of pieces of this many bytes.
const PIECE: u32 = 32;
const TOKENS: usize = 32;

/// For each pipe, a count of its instructions, or the number of one of them. The first is 1.
type Counts = [u32; PIPES.len()];

/// The general registers that the holder of a token has yet to read and to write, as masks.
#[derive(Clone, Copy, Default)]
struct Pending {
    reads: u128,
    writes: u128,
}

pub(super) struct Scoreboard {
    gpu: Gpu,
    issued: Counts,
    finished: Counts,
    /// For each piece, the last instructions to read it and to write it.
    readers: Vec<Counts>,
    writers: Vec<Counts>,
    tokens: [Pending; TOKENS],
    /// The union of `tokens`.
    pending: Pending,
    /// Of the instruction that has started: the index of its pipe if it runs in order, and the token that it takes.
    pipe: Option<usize>,
    token: Option<usize>,
}

fn pieces(bytes: &Range<u32>) -> Range<usize> {
    // Mesa never waits for the address register of a message, so the hardware must.
    let is_tracked = !bytes.is_empty() && !(ADDRESS..CONTROL).contains(&bytes.start);
    if is_tracked { (bytes.start / PIECE) as usize..bytes.end.div_ceil(PIECE) as usize } else { 0..0 }
}

impl Scoreboard {
    pub fn new(gpu: Gpu) -> Self {
        let untouched = vec![Counts::default(); (END / PIECE) as usize];
        Self {
            gpu,
            issued: Counts::default(),
            finished: Counts::default(),
            readers: untouched.clone(),
            writers: untouched,
            tokens: [Pending::default(); TOKENS],
            pending: Pending::default(),
            pipe: None,
            token: None,
        }
    }

    /// Waits as the annotation says, and issues the instruction.
    pub fn start(&mut self, inst: &Inst) -> Result<()> {
        if let Some((named, distance)) = inst.swsb.distance {
            let named = if named == Pipe::Inferred {
                inst.inferred_pipe().ok_or_else(|| fault!("names no pipe"))?
            } else {
                named
            };
            for index in (0..PIPES.len()).filter(|&index| named == Pipe::All || named == PIPES[index]) {
                self.finish(index, u32::from(distance) - 1);
            }
        }
        if let Some(previous) = self.pipe {
            self.finish(previous, if PIPES[previous] == Pipe::Long { 14 } else { 10 });
        }
        self.pipe = inst.pipe(self.gpu).and_then(|pipe| PIPES.iter().position(|&other| other == pipe));
        self.token = None;
        if let Some((usage, token)) = inst.swsb.token {
            self.wait(1 << token, usage);
            self.token = (usage == TokenUse::Set).then_some(token.into());
        }
        if let Some(pipe) = self.pipe {
            self.issued[pipe] += 1;
        } else if self.token.is_none() && inst.takes_token(self.gpu) && !inst.ends_thread() {
            return Err(fault!("finishes out of order, and takes no token"));
        }
        Ok(())
    }

    /// Finishes all but the last `left` instructions of a pipe.
    fn finish(&mut self, pipe: usize, left: u32) {
        self.finished[pipe] = self.finished[pipe].max(self.issued[pipe].saturating_sub(left));
    }

    pub fn drain_pipes(&mut self) {
        self.finished = self.issued;
    }

    /// Waits for the tokens in a mask.
    pub fn wait(&mut self, tokens: u32, usage: TokenUse) {
        for token in super::lanes(tokens) {
            let writes = if usage == TokenUse::Read { self.tokens[token as usize].writes } else { 0 };
            self.tokens[token as usize] = Pending { reads: 0, writes };
        }
        self.pending = self.tokens.iter().fold(Pending::default(), |all, one| Pending {
            reads: all.reads | one.reads,
            writes: all.writes | one.writes,
        });
    }

    /// The instruction reads these bytes.
    pub fn read(&mut self, bytes: &Range<u32>) -> Result<()> {
        self.read_at_once(bytes)?;
        if let Some(pipe) = self.pipe {
            pieces(bytes).for_each(|piece| self.readers[piece][pipe] = self.issued[pipe]);
        } else if let Some(token) = self.token {
            let registers = self.registers(bytes);
            self.tokens[token].reads |= registers;
            self.pending.reads |= registers;
        }
        Ok(())
    }

    /// It reads them as it starts, so that the next instruction may overwrite them.
    pub fn read_at_once(&self, bytes: &Range<u32>) -> Result<()> {
        // A pipe passes flags and the accumulator on to its own next instruction.
        let exempt = self.pipe.filter(|_| bytes.start >= ACCUMULATOR);
        self.check_pipes(&self.writers, bytes, exempt, "reads", "writes")?;
        self.check_tokens(bytes, |pending| pending.writes, "reads", "dst")
    }

    /// The instruction writes these bytes.
    pub fn write(&mut self, bytes: &Range<u32>) -> Result<()> {
        // Mesa clears the accumulator before a thread ends, without a wait.
        if !(ACCUMULATOR..FLAGS).contains(&bytes.start) {
            self.check_pipes(&self.writers, bytes, self.pipe, "overwrites", "writes")?;
            self.check_pipes(&self.readers, bytes, self.pipe, "overwrites", "reads")?;
        }
        self.check_tokens(bytes, |pending| pending.writes, "overwrites", "dst")?;
        self.check_tokens(bytes, |pending| pending.reads, "overwrites", "src")?;
        if let Some(pipe) = self.pipe {
            for piece in pieces(bytes) {
                self.writers[piece] = Counts::default();
                self.writers[piece][pipe] = self.issued[pipe];
            }
        } else if let Some(token) = self.token {
            let registers = self.registers(bytes);
            self.tokens[token].writes |= registers;
            self.pending.writes |= registers;
        }
        Ok(())
    }

    fn registers(&self, bytes: &Range<u32>) -> u128 {
        let is_general = bytes.start < ADDRESS && !bytes.is_empty();
        if is_general { self.gpu.registers_holding(bytes.clone()) } else { 0 }
    }

    fn check_pipes(
        &self,
        users: &[Counts],
        bytes: &Range<u32>,
        exempt: Option<usize>,
        access: &str,
        earlier_access: &str,
    ) -> Result<()> {
        for piece in pieces(bytes) {
            let is_running = |&pipe: &usize| users[piece][pipe] > self.finished[pipe] && Some(pipe) != exempt;
            if let Some(pipe) = (0..PIPES.len()).find(is_running) {
                let distance = self.issued[pipe] - users[piece][pipe] + u32::from(self.pipe != Some(pipe));
                let (name, pipe) = (self.name(piece as u32 * PIECE), PIPES[pipe]);
                return Err(fault!(
                    "{access} {name} without a wait for the instruction that {earlier_access} it, {distance} back in the \
                     {pipe:?} pipe"
                ));
            }
        }
        Ok(())
    }

    fn check_tokens(&self, bytes: &Range<u32>, side: fn(&Pending) -> u128, access: &str, wait: &str) -> Result<()> {
        if side(&self.pending) == 0 {
            return Ok(());
        }
        let registers = self.registers(bytes);
        let clash = |token: usize| side(&self.tokens[token]) & registers;
        let mut others = (0..TOKENS).filter(|&token| Some(token) != self.token);
        match (side(&self.pending) & registers != 0).then(|| others.find(|&token| clash(token) != 0)).flatten() {
            Some(token) => {
                Err(fault!("{access} r{} without a wait for ${token}.{wait}", clash(token).trailing_zeros()))
            }
            None => Ok(()),
        }
    }

    fn name(&self, address: u32) -> String {
        match address {
            ..ADDRESS => format!("r{}", address / self.gpu.register_bytes()),
            CONTROL => "cr0".into(),
            FLAGS.. => format!("f{}", (address - FLAGS) / PIECE),
            ACCUMULATOR.. => "the accumulator".into(),
            _ => "sr0".into(),
        }
    }
}

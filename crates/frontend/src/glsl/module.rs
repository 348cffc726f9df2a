//! Just enough of a SPIR-V module to edit glslang's output, which is trusted to be well formed.

use spirv::Op;

const HEADER_WORDS: usize = 5;
const ID_BOUND_WORD: usize = 3;

pub(super) struct Instruction {
    opcode: u32,
    pub operands: Vec<u32>,
}

impl Instruction {
    pub fn new(op: Op, operands: Vec<u32>) -> Self {
        Self { opcode: op as u32, operands }
    }

    pub fn op(&self) -> Option<Op> {
        Op::from_u32(self.opcode)
    }

    pub fn is(&self, op: Op) -> bool {
        self.opcode == op as u32
    }
}

pub(super) struct Module {
    header: Vec<u32>,
    pub instructions: Vec<Instruction>,
}

impl Module {
    pub fn parse(words: &[u32]) -> Self {
        let (header, mut rest) = words.split_at(HEADER_WORDS);
        let mut instructions = Vec::new();
        while let Some(&first) = rest.first() {
            let (words, after) = rest.split_at((first >> 16) as usize);
            instructions.push(Instruction { opcode: first & 0xffff, operands: words[1..].to_vec() });
            rest = after;
        }
        Self { header: header.to_vec(), instructions }
    }

    pub fn into_words(self) -> Vec<u32> {
        let mut words = self.header;
        for Instruction { opcode, operands } in self.instructions {
            words.push((operands.len() as u32 + 1) << 16 | opcode);
            words.extend(operands);
        }
        words
    }

    /// The operands of every instruction of one kind.
    pub fn all(&self, op: Op) -> impl Iterator<Item = &[u32]> {
        let matching = self.instructions.iter().filter(move |instruction| instruction.is(op));
        matching.map(|instruction| &instruction.operands[..])
    }

    pub fn new_id(&mut self) -> u32 {
        self.header[ID_BOUND_WORD] += 1;
        self.header[ID_BOUND_WORD] - 1
    }

    /// Inserts `new` before the first instruction that `is_place` accepts.
    pub fn insert_before(
        &mut self,
        is_place: impl Fn(&Instruction) -> bool,
        new: impl IntoIterator<Item = Instruction>,
    ) {
        let index = self.instructions.iter().position(is_place).unwrap_or(self.instructions.len());
        self.instructions.splice(index..index, new);
    }

    /// Removes `text` from all debug names.
    pub fn strip_from_names(&mut self, text: &str) {
        for instruction in &mut self.instructions {
            let start = match instruction.op() {
                Some(Op::Name) => 1,
                Some(Op::MemberName) => 2,
                _ => continue,
            };
            let name = decode_string(&instruction.operands.split_off(start));
            instruction.operands.extend(encode_string(&name.replace(text, "")));
        }
    }
}

pub(super) fn decode_string(words: &[u32]) -> String {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
    String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into_owned()
}

pub(super) fn encode_string(text: &str) -> Vec<u32> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((text.len() + 1).next_multiple_of(4), 0);
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

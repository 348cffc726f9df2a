//! Seeded instructions for every row of the table, found by decoding random words.

use prismc_amd::isa::{Inst, Opcode, WaveSize, check, decode};

/// For each encoding: the bits that identify it, all the bits that do so, its opcode bits, and how often to try it.
const ENCODINGS: [(u64, u64, u64, usize); 17] = [
    (0x8000_0000, 0xc000_0000, 0x3f80_0000, 1),
    (0xb000_0000, 0xf000_0000, 0x0f80_0000, 1),
    (0xbe80_0000, 0xff80_0000, 0x0000_7f00, 1),
    (0xbf00_0000, 0xff00_0000, 0x00bf_0000, 2),
    (0xf400_0000, 0xfc00_0000, 0x00fc_0000, 1),
    (0x0000_0000, 0x8000_0000, 0x7e00_0000, 2),
    (0x7e00_0000, 0xfe00_0000, 0x0000_fe00, 4),
    (0x7c00_0000, 0xfe00_0000, 0x01fe_0000, 2),
    (0xd400_0000, 0xfc00_0000, 0x03ff_0000, 40),
    (0xcc00_0000, 0xff80_0000, 0x003f_0000, 2),
    (0xc800_0000, 0xfc00_0000, 0x0003_0000, 1),
    (0xd800_0000, 0xfc00_0000, 0x03fc_0000, 2),
    (0xdc00_0000, 0xfc00_0000, 0x01fc_c000, 6),
    (0xe000_0000, 0xfc00_0000, 0x03fc_0000, 4),
    (0xe800_0000, 0xfc00_0000, 0x0020_0000_0007_0000, 1),
    (0xf000_0000, 0xfc00_0000, 0x01fc_0001, 8),
    (0xf800_0000, 0xfc00_0000, 0x0000_03ff, 1),
];

/// Random words that start like an instruction. Most bits are clear in some, since most modifiers must be.
fn random_words(rng: &mut fastrand::Rng, (prefix, fixed, opcode, _): (u64, u64, u64, usize)) -> [u8; 24] {
    let mut bits = (0..rng.u32(1..5)).fold(u64::MAX, |bits, _| bits & rng.u64(..));
    bits = bits & !opcode | rng.u64(..) & opcode;
    if prefix < 0x8000_0000 && rng.bool() {
        bits = bits & !0x1ff | [233, 234, 249, 249, 250, 250, 255, 240, 248][rng.usize(..9)];
    } else if prefix == 0xd400_0000 || prefix == 0xcc00_0000 {
        for at in [32, 41, 50] {
            let code = [rng.u64(256..512), rng.u64(256..512), rng.u64(..256), rng.u64(240..256), 0][rng.usize(..5)];
            bits = bits & !(0x1ff << at) | code << at;
        }
    }
    let mut bytes = [0; 24];
    rng.fill(&mut bytes);
    bytes[..8].copy_from_slice(&(bits & !fixed | prefix).to_le_bytes());
    bytes
}

/// Up to `each` legal instructions for every encoding of every opcode, in the order of the table.
pub fn legal_instructions(wave: WaveSize, each: usize) -> Vec<Inst> {
    let mut rng = fastrand::Rng::with_seed(1030);
    let mut found = vec![Vec::new(); Opcode::ALL.len()];
    for _ in 0..1000 * each {
        for encoding in ENCODINGS.into_iter().flat_map(|encoding| std::iter::repeat_n(encoding, encoding.3)) {
            let Ok(decoded) = decode(&random_words(&mut rng, encoding), 0, wave) else { continue };
            let row = &mut found[decoded.inst.opcode as usize];
            // The 32-bit forms turn up far more often, and must leave room for the others.
            let alike = row.iter().filter(|(prefix, _)| *prefix == encoding.0).count();
            if alike < each && check(&decoded.inst, wave).is_ok() {
                row.push((encoding.0, decoded.inst));
            }
        }
    }
    found.into_iter().flatten().map(|(_, inst)| inst).collect()
}

//! Instructions and clauses come back from their bytes, and other bytes are decoded or refused.

use prismc_mali::isa::bifrost::{Clause, MOST_TUPLES};
use prismc_mali::isa::*;

fn fma(dest: u8, sources: [Source; 3]) -> Inst {
    Inst::new(Op::new(Name::Fma, Ty::F32), Span::one(dest), &sources)
}

#[test]
fn valhall_refuses_uniforms_that_one_instruction_cannot_read() {
    let reading = |a, b| fma(1, [Source::register(2), Source::Uniform(a), Source::Uniform(b)]);
    let control = Control { waits: 5, ..Control::default() };
    let bytes = valhall::encode(&reading(70, 71), control).unwrap().to_le_bytes();
    let program = Architecture::Valhall.decode(&bytes).unwrap();
    assert_eq!(program.insts[0].text(Architecture::Valhall, &program.steps[0]), "FMA.f32.wait02 r1, r2, u70, u71");
    assert!(valhall::encode(&reading(71, 72), control).is_err());
}

/// A clause of each length, with each number of constants that fits, and a branch at its end.
fn clauses() -> impl Iterator<Item = Clause> {
    let sizes =
        (1..=MOST_TUPLES).flat_map(|tuples| (0..tuples.min(13 - tuples)).map(move |constants| (tuples, constants)));
    sizes.map(|(count, constants)| {
        let tuple = |index: usize| {
            let word = |salt: u32| Source::Constant((index as u32 + salt).wrapping_mul(0x9e37_79b9));
            let [a, b] = if index < constants { [word(1), word(99)] } else { [Source::PreviousAdd; 2] };
            [fma(index as u8, [Source::register(40), a, b]), Inst::nop()]
        };
        let mut tuples = Vec::from_iter((0..count).map(tuple));
        tuples[count - 1][1] = Inst::new(Op::untyped(Name::Jump), Span::default(), &[Source::Relative(-32)]);
        Clause { tuples, control: Control { reconverges: true, ..Control::default() } }
    })
}

#[test]
fn every_shape_of_clause_comes_back() {
    for clause in clauses() {
        let mut bytes = Vec::new();
        clause.encode(None, &mut bytes).unwrap();
        let program = Architecture::Bifrost.decode(&bytes).unwrap();
        assert_eq!(Vec::from_iter(program.insts.iter().map(|it| it.inst)), clause.tuples.concat());
        assert_eq!((program.steps[0].control, program.steps[0].target), (clause.control, Some(-32)));
    }
}

#[test]
fn a_flipped_bit_is_decoded_or_refused() {
    let (mut bytes, mut outcomes) = (Vec::new(), [0; 2]);
    clauses().last().unwrap().encode(None, &mut bytes).unwrap();
    let word = valhall::encode(&fma(0, [Source::register(63); 3]), Control::default()).unwrap().to_le_bytes();
    for (architecture, code) in [(Architecture::Bifrost, &bytes[..]), (Architecture::Valhall, &word)] {
        for bit in 0..8 * code.len() {
            let mut damaged = code.to_vec();
            damaged[bit / 8] ^= 1 << (bit % 8);
            let listed = architecture.decode(&damaged).map(|program| list(&program, architecture, &mut String::new()));
            outcomes[usize::from(listed.is_ok())] += 1;
        }
        assert!(architecture.decode(&code[..code.len() - 1]).is_err());
    }
    assert!(outcomes.iter().all(|&count| count > 0));
}

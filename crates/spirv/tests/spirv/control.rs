//! Control flow in both directions.

use std::fmt::Write;

use prismc_ir::Shader;
use spirv::Op;

use crate::assemble::assemble;
use crate::{assembled_kernel, assert_agree, count, exact, glsl, kernel, rewrite, round_trip};

#[test]
fn switches_fall_through_share_bodies_and_have_the_default_anywhere() {
    let body = "uint x = data[id];
        switch (id % 9) {
            case 0: x += 1; case 1: case 7: x *= 3; break;
            case 2: if (x > 5) break; x ^= 8;
            default: x -= 7;
            case 3: x <<= 1; break;
            case 4: break;
            case 5: return;
        }
        data[id] = x;";
    let output = round_trip(&kernel("", body));
    assert!(count(&output, Op::Switch) >= 1);
    // The reader's own meaning of it, against the same thing without a switch.
    let spelled_out = "uint x = data[id], c = id % 9;
        if (c == 5) return;
        if (c == 0) x += 1;
        if (c == 0 || c == 1 || c == 7) x *= 3;
        bool falls = c == 2 && x <= 5;
        if (falls) x ^= 8;
        if (falls || c == 6 || c == 8) x -= 7;
        if (falls || c == 6 || c == 8 || c == 3) x <<= 1;
        data[id] = x;";
    assert_agree(&exact(&kernel("", spelled_out), &[]), &exact(&output, &[]));
}

#[test]
fn a_switch_in_a_loop_breaks_continues_and_returns() {
    round_trip(&kernel(
        "uint f(uint x) { for (uint i = 0; i < 9; i++) { switch ((x + i) & 7) {
            case 0: continue; case 1: x += 5; case 2: break; case 3: return x; default: x *= 3; } x += i; } return ~x; }",
        "data[id] = f(data[id] + id) + 1;",
    ));
}

#[test]
fn continue_and_return_need_no_flags() {
    let body = "uint x = data[id];
        for (uint i = 0; i < id; i++) { if ((i & 1) == 0) { data[id] = i; if (x > i) continue; x += 2; } x *= 3; if (x == 77) return; }
        data[id] += x;";
    let output = round_trip(&kernel("", body));
    assert_eq!((count(&output, Op::Switch), count(&output, Op::ConstantTrue)), (0, 0));
}

#[test]
fn phis_that_swap_each_turn_keep_their_old_values() {
    let body = "OpBranch %loop
        %loop = OpLabel
        %a = OpPhi %uint %x %entry %b %loop; %b = OpPhi %uint %3 %entry %a %loop; %i = OpPhi %uint %0 %entry %next %loop
        %next = OpIAdd %uint %i %1; %again = OpULessThan %bool %i %index
        OpLoopMerge %done %loop 0; OpBranchConditional %again %loop %done
        %done = OpLabel; %twice = OpIMul %uint %a %2; %sum = OpIAdd %uint %twice %b; OpStore %element %sum
        OpReturn; OpFunctionEnd";
    let output = round_trip(&assembled_kernel(0, "", "", body));
    let expected =
        kernel("", "uint i = gl_LocalInvocationIndex, x = data[i]; data[i] = i % 2 == 0 ? 2 * x + 3 : 6 + x;");
    assert_agree(&exact(&expected, &[]), &exact(&output, &[]));
}

#[test]
fn a_discard_from_a_continue_construct_does_not_stay_in_one() {
    let source = "layout(location = 0) in vec4 v; layout(location = 0) out vec4 color;
        int next(int i) { if (v[i & 3] > 0.9) discard; return i + 1; }
        void main() {
            color = v;
            for (int i = 0; i < int(v.x * 4.0) && i < 50; i = next(i)) { if (v.y > 0.5) { color.x += 1.0; if (v.z > 0.5) continue; } color += v; }
        }";
    let output = round_trip(&glsl("frag", source));
    let code: Vec<_> = crate::instructions(&output).collect();
    assert_eq!(count(&output, Op::Kill), 1);
    for merge in crate::all(&output, Op::LoopMerge) {
        let target = code.iter().position(|&found| found == (Op::Label, &merge[1..2])).unwrap();
        let is_end = |op| matches!(op, Op::Branch | Op::BranchConditional | Op::Switch | Op::Kill);
        let (op, operands) = *code[target..].iter().find(|found| is_end(found.0)).unwrap();
        let is_back_edge = code[..target].contains(&(Op::Label, operands));
        assert!(op == Op::Branch && is_back_edge, "the continue construct is more than one block");
    }
}

#[test]
fn each_way_to_end_an_invocation_stays_what_it_is() {
    let module = |minor, end: &str| {
        let text = format!(
            r#"OpCapability Shader; OpCapability DemoteToHelperInvocation
            OpExtension "SPV_EXT_demote_to_helper_invocation"; OpMemoryModel Logical GLSL450
            OpEntryPoint Fragment %main "main" %front; OpExecutionMode %main OriginUpperLeft
            OpDecorate %front BuiltIn FrontFacing
            %void = OpTypeVoid; %signature = OpTypeFunction %void; %bool = OpTypeBool; %to = OpTypePointer Input %bool
            %front = OpVariable %to Input
            %main = OpFunction %void 0 %signature; %entry = OpLabel; %c = OpLoad %bool %front
            OpSelectionMerge %merge 0; OpBranchConditional %c %then %merge; %then = OpLabel; {end}
            %merge = OpLabel; OpReturn; OpFunctionEnd"#
        );
        let output = rewrite(&assemble(minor, &text), crate::optimize);
        [Op::Kill, Op::TerminateInvocation, Op::DemoteToHelperInvocation].map(|op| count(&output, op))
    };
    assert_eq!(module(3, "OpKill"), [1, 0, 0]);
    assert_eq!(module(6, "OpTerminateInvocation"), [0, 1, 0]);
    assert_eq!(module(3, "OpDemoteToHelperInvocation; OpBranch %merge"), [0, 0, 1]);
}

#[test]
fn hints_on_loops_survive() {
    let body = "[[unroll]] for (uint i = 0; i < id; i++) data[id] *= 3; [[dont_unroll]] for (uint i = 0; i < 2; i++) data[id] += i;";
    let output = round_trip(&kernel("#extension GL_EXT_control_flow_attributes : require", body));
    let hints: Vec<_> = crate::all(&output, Op::LoopMerge).iter().map(|operands| operands[2]).collect();
    assert_eq!(hints, [spirv::LoopControl::UNROLL.bits(), spirv::LoopControl::DONT_UNROLL.bits()]);
}

/// Writes IR text in which any block may leave or repeat any region around it.
struct RandomRegions {
    random: fastrand::Rng,
    text: String,
    names: u32,
    /// Each open region, with the next value of its counter if it is a loop.
    open: Vec<(u32, Option<u32>)>,
}

impl RandomRegions {
    fn define(&mut self, what: String) -> u32 {
        self.names += 1;
        writeln!(self.text, "%{} = {what}", self.names).unwrap();
        self.names
    }

    /// Writes a block that carries a hash of the way taken, which starts as `hash`.
    fn block(&mut self, mut hash: u32) {
        for _ in 0..self.random.u32(..3) + u32::from(self.open.len() < 2) {
            let (factor, shifted) = (self.random.u32(1..1 << 20) | 1, self.define(format!("ushr %{hash}, 7")));
            let mixed = self.define(format!("xor %{hash}, %{shifted}"));
            hash = self.define(format!("imul %{mixed}, {factor}"));
            if self.open.len() < 5 && self.random.u32(..4) != 0 {
                hash = self.region(hash);
            }
        }
        let own = self.open.len() - 1;
        match self.open[if self.random.bool() { own } else { self.random.usize(..=own) }] {
            (region, Some(next)) if self.random.u32(..4) != 0 => {
                writeln!(self.text, "continue ^{region} %{next}, %{hash}")
            }
            (region, _) => writeln!(self.text, "exit ^{region} %{hash}"),
        }
        .unwrap();
    }

    fn region(&mut self, hash: u32) -> u32 {
        let (selector, kind) = (self.define(format!("ubitextract %{hash}, 13, 2")), self.random.u32(..6));
        let condition = self.define(format!("ult %{selector}, 2"));
        self.names += 4;
        let [region, counter, carried, test] = [0, 1, 2, 3].map(|offset| self.names - offset);
        let arms = match kind {
            0 => vec![format!("scope ^{region}")],
            1 => vec![format!("switch ^{region} %{selector} case(0)"), "case(1, 3)".into(), "default".into()],
            2 | 3 => vec![format!("loop ^{region} %{counter}: i32 = 0, %{carried}: i32 = %{hash}")],
            _ => vec![format!("if ^{region} %{condition}"), "else".into()],
        };
        write!(self.text, "%{region}: i32 =").unwrap();
        for arm in arms {
            writeln!(self.text, " {arm} {{").unwrap();
            let next = matches!(kind, 2 | 3).then(|| {
                let done = self.define(format!("uge %{counter}, 3"));
                writeln!(self.text, "if ^{test} %{done} {{\nexit ^{region} %{carried}\n}} else {{\nexit ^{test}\n}}")
                    .unwrap();
                self.define(format!("iadd %{counter}, 1"))
            });
            self.open.push((region, next));
            self.block(if next.is_some() { carried } else { hash });
            self.open.pop();
            self.text.push('}');
        }
        self.text.push('\n');
        region
    }
}

fn random_shader(seed: u64) -> Shader {
    let text = "prismc-ir 1\ncompute \"main\" workgroup(32, 1, 1)\n@data = storage {[i32]} binding(0, 0)
        @id = input i32 builtin(local_invocation_index)
        %index = load @id\n%x = load @data[0, %index]\n%0 = iadd %x, %index\n%result: i32 = scope ^0 {\n";
    let mut regions =
        RandomRegions { random: fastrand::Rng::with_seed(seed), text: text.into(), names: 0, open: vec![(0, None)] };
    regions.block(0);
    let text = regions.text + "}\nstore @data[0, %index], %result\nreturn\n";
    prismc_ir::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

#[test]
fn jumps_out_of_any_nest_of_regions_arrive() {
    let skeleton = assembled_kernel(0, "", "", "OpReturn; OpFunctionEnd");
    for seed in 0..200 {
        let reference = random_shader(seed);
        let output = crate::transplant(&skeleton, &reference);
        assert_agree(&reference, &exact(&output, &[]));
    }
}

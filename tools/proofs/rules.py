"""Proves the rules that the example `integer_rules` prints, which come on standard input."""
import itertools
import json
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

import z3
from conditions import Conditions
from operations import DIVISIONS, FIELDS, SHIFTS, WRAPPING, compute, does_not_wrap, is_defined, resized
from z3 import BitVecRef, BoolRef

# In the solver's own units, so that the verdict does not depend on the machine.
EFFORT = 30_000_000
# A rule may stay open at 64 bits, and past its narrowest width if it has products or quotients: the solver gets slow there.
EFFORT_IF_OPTIONAL = 1_500_000
NONLINEAR = DIVISIONS | {"imul", "umulhigh", "smulhigh", "umul24", "smul24"}


class Node(NamedTuple):
    kind: str
    detail: str | int | None
    name: str | None
    operands: list[int]
    type_class: int
    widths: list[int]


class Rule(NamedTuple):
    place: str
    nodes: list[Node]
    replacement: int
    condition: str | None
    keeps_no_wrap: bool

    def typings(self) -> Iterator[list[int]]:
        """Each way to give the nodes their widths, narrowest first. A pattern never converts to the same width."""
        classes = {node.type_class: node.widths for node in self.nodes}
        for choice in itertools.product(*classes.values()):
            widths = [dict(zip(classes, choice))[node.type_class] for node in self.nodes]
            pattern = zip(self.nodes[:self.replacement], widths)
            if not any(node.detail in ("uconvert", "sconvert") and widths[node.operands[0]] == width for node, width in pattern):
                yield widths


class Instance:
    """A rule at some widths."""

    def __init__(self, rule: Rule, widths: list[int]) -> None:
        self.rule, self.widths = rule, widths
        names = {"root": 0} | {node.name: index for index, node in enumerate(rule.nodes) if node.name and node.kind != "same"}
        self.conditions = Conditions(lambda name: self.value(names[name]))

    def value(self, index: int) -> BitVecRef:
        node, width = self.rule.nodes[index], self.widths[index]
        match node.kind:
            case "same":
                return self.value(node.detail)
            case "literal":
                return z3.BitVecVal(node.detail, width)
            case "computed":
                return resized(self.conditions.translate(node.detail), width, signed=True)
            case "operation":
                return compute(node.detail, width, [self.value(operand) for operand in node.operands])
        return z3.BitVec(node.name, width)

    def is_constant(self, index: int) -> bool:
        node = self.rule.nodes[index]
        if node.kind == "same":
            return self.is_constant(node.detail)
        return node.kind != "variable" and all(map(self.is_constant, node.operands))

    def promises(self, indices: range) -> tuple[BoolRef, BoolRef]:
        """That these nodes are defined, and that they do not wrap. What is folded has no flag to keep."""
        defined, unwrapped = [], []
        for index in indices:
            node = self.rule.nodes[index]
            if node.kind == "operation":
                operands = [self.value(operand) for operand in node.operands]
                defined.append(is_defined(node.detail, operands))
                if node.detail in WRAPPING and not self.is_constant(index):
                    unwrapped.append(does_not_wrap(node.detail, *operands))
        return z3.And(defined), z3.And(unwrapped)

    def cases(self) -> list[list[tuple[BitVecRef, BitVecRef]]]:
        """The solver is slow on an unknown power of two, and on two unknown shifts. One constant is taken value by value."""
        if found := re.match(r"pow2\((\w+)\)[^|]*$", self.rule.condition or ""):
            power = self.conditions.named(found[1])
            return [[(power, z3.BitVecVal(1 << bit, power.size()))] for bit in range(power.size())]
        pattern = list(zip(self.rule.nodes[:self.rule.replacement], self.widths))
        shifts = [(node.operands[1], width) for node, width in pattern if node.detail in SHIFTS | FIELDS]
        constants = [(count, width) for count, width in shifts if self.rule.nodes[count].kind == "constant"]
        if len(shifts) < 2 or not constants or constants[0][1] < 32:
            return [[]]
        count, width = constants[0]
        return [[(self.value(count), z3.BitVecVal(value, 32))] for value in range(width + 1)]

    def solve(self, effort: int) -> tuple[z3.CheckSatResult, str]:
        """`unsat` if the rule holds. Otherwise there may be a counterexample."""
        rule = self.rule
        was_defined, did_not_wrap = self.promises(range(rule.replacement))
        defined, unwrapped = self.promises(range(rule.replacement, len(rule.nodes)))
        applies = self.conditions.translate(rule.condition) if rule.condition else True
        claims = [z3.And(defined, self.value(0) == self.value(rule.replacement))]
        claims += [z3.Implies(did_not_wrap, unwrapped)] * rule.keeps_no_wrap
        for claim, case in itertools.product(claims, self.cases()):
            solver = z3.SolverFor("QF_BV")
            solver.set("rlimit", effort)
            solver.add(z3.substitute(z3.And(was_defined, applies, *self.conditions.true_facts, z3.Not(claim)), *case))
            if (verdict := solver.check()) != z3.unsat:
                return verdict, f"{case or ''} {solver.model()}" if verdict == z3.sat else "the solver gave up"
        return z3.unsat, ""


def check_sample(operation: str, operands: list[tuple[int, int]], width: int, value: int | None) -> None:
    """The terms must mean what the reference evaluator computes."""
    terms = [z3.BitVecVal(*operand) for operand in operands]
    found = z3.simplify(compute(operation, width, terms)).as_long() if z3.is_true(z3.simplify(is_defined(operation, terms))) else None
    if found != value:
        sys.exit(f"{operation} of {operands} is {found} in the prover, and {value} in the evaluator")


def prove(rule: Rule) -> bool:
    """Returns whether it is proved at every width."""
    is_nonlinear = any(node.detail in NONLINEAR for node in rule.nodes)
    for position, widths in enumerate(sorted(rule.typings(), key=max)):
        is_optional = position > 0 and (is_nonlinear or 64 in widths)
        verdict, why = Instance(rule, widths).solve(EFFORT_IF_OPTIONAL if is_optional else EFFORT)
        if verdict == z3.unknown and is_optional:
            print(f"{rule.place}: {rule.nodes[0].detail} stays open from {widths[1]} bits on")
            return False
        if verdict != z3.unsat:
            sys.exit(f"{rule.place}: {rule.nodes[0].detail} is not proved at the widths {widths}: {why}")
    return True


def main() -> None:
    lines = [json.loads(line) for line in sys.stdin]
    for sample in (line["sample"] for line in lines if "sample" in line):
        check_sample(**sample)
    rules = [Rule(**line["rule"] | {"nodes": [Node(**node) for node in line["rule"]["nodes"]]}) for line in lines if "rule" in line]
    everywhere = sum(map(prove, rules))
    print(f"{everywhere} of {len(rules)} integer rules are proved at every width, and the others at narrow ones")
    sys.exit(not everywhere)


main()

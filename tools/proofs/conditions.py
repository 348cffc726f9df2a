"""A rule's conditions and computed constants as terms.

They are Rust expressions on `i128`. Here a number is a signed bit-vector just wide enough for it, which keeps the
solver's work small. What the compiler knows of a value is left free, as long as it is true of that value.
"""
import ast
import operator
import re
from collections.abc import Callable

import z3
from operations import resized
from z3 import BitVecRef, BoolRef, ExprRef, If

# No condition shifts further than this, unless its rule's pattern is undefined.
WIDEST = 128
COMPARISONS = {ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt,
               ast.GtE: operator.ge}
# These ask about the code around a value, and not about its bits.
STRUCTURAL = {"is_constant", "multiplied", "adds_shifted"}


def number(value: int) -> BitVecRef:
    return z3.BitVecVal(value, value.bit_length() + 1)


def unsigned(value: BitVecRef) -> BitVecRef:
    return z3.ZeroExt(1, value)


def alike(a: BitVecRef, b: BitVecRef, width: int = 0) -> list[BitVecRef]:
    return [resized(each, max(a.size(), b.size(), width), signed=True) for each in (a, b)]


def first_set(value: BitVecRef, bits: range, answer: Callable[[int], int], otherwise: int) -> BitVecRef:
    """The `answer` for the first of `bits` that is set."""
    result = z3.BitVecVal(otherwise, 8)
    for bit in reversed(bits):
        result = If(z3.Extract(bit, bit, value) == 1, answer(bit), result)
    return result


class Conditions:
    def __init__(self, named: Callable[[str], BitVecRef]) -> None:
        self.named = named
        self.true_facts: list[BoolRef] = []

    def translate(self, rust: str) -> ExprRef:
        """The operators have the same precedence in Python."""
        python = re.sub("!(?!=)", "~", rust).replace("&&", "and").replace("||", "or")
        return self.term(ast.parse(python, mode="eval").body)

    def term(self, node: ast.expr) -> ExprRef:
        match node:
            case ast.Constant(value):
                return number(value)
            case ast.Name(name):
                return unsigned(self.named(name))
            case ast.BoolOp(op, values):
                return (z3.And if isinstance(op, ast.And) else z3.Or)([self.term(value) for value in values])
            case ast.UnaryOp(ast.Invert(), operand):
                return z3.Not(inner) if z3.is_bool(inner := self.term(operand)) else ~inner
            case ast.UnaryOp(ast.USub(), operand):
                return -z3.SignExt(1, self.term(operand))
            case ast.Compare(left, [op], [right]):
                return COMPARISONS[type(op)](*alike(self.term(left), self.term(right)))
            case ast.BinOp(left, op, right):
                return self.arithmetic(op, self.term(left), self.term(right))
            case ast.Call(ast.Attribute(left, "min" | "max" as which), [right]):
                a, b = alike(self.term(left), self.term(right))
                return If(a < b if which == "min" else a > b, a, b)
            case ast.Call(ast.Name(question), [ast.Name(name), *_]):
                return z3.Bool(ast.unparse(node)) if question in STRUCTURAL else self.answer(question, name)
        raise NotImplementedError(f"the prover cannot read `{ast.unparse(node)}`")

    @staticmethod
    def arithmetic(op: ast.operator, a: BitVecRef, b: BitVecRef) -> BitVecRef:
        wider = max(a.size(), b.size()) + 1
        function, width = {
            ast.Add: (operator.add, wider), ast.Sub: (operator.sub, wider), ast.Mult: (operator.mul, a.size() + b.size()),
            ast.Div: (operator.truediv, wider), ast.Mod: (z3.SRem, 0), ast.BitAnd: (operator.and_, 0),
            ast.LShift: (operator.lshift, WIDEST), ast.RShift: (operator.rshift, 0),
        }[type(op)]
        return function(*alike(a, b, width))

    def answer(self, question: str, name: str) -> ExprRef:
        """As `crates/opt/src/rules/questions.rs` gives it."""
        value = self.named(name)
        width = value.size()

        def fact(holds: Callable[[BitVecRef], BoolRef], name_of_fact: str = question) -> BitVecRef:
            known = z3.BitVec(f"{name_of_fact}({name})", width)
            self.true_facts.append(holds(known))
            return known

        def possible_bits() -> BitVecRef:
            return fact(lambda bits: value & ~bits == 0, "bits")

        return {
            "signed": lambda: value,
            "pow2": lambda: z3.And(value != 0, value & value - 1 == 0),
            "low_mask": lambda: z3.And(value != 0, value & value + 1 == 0),
            "length": lambda: first_set(value, range(width - 1, -1, -1), lambda bit: bit + 1, 0),
            "width": lambda: number(width),
            "ones": lambda: number((1 << width) - 1),
            "umin": lambda: unsigned(fact(lambda least: z3.ULE(least, value))),
            "umax": lambda: unsigned(fact(lambda most: z3.ULE(value, most))),
            "smin": lambda: fact(lambda least: least <= value),
            "smax": lambda: fact(lambda most: value <= most),
            "bits": lambda: unsigned(possible_bits()),
            "zeros": lambda: first_set(possible_bits(), range(width), lambda bit: bit, 64),
        }[question]()

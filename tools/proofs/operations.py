"""The IR's integer operations as bit-vector terms. A `bool` is one bit."""
import z3
from z3 import UGE, ULE, ULT, BitVecRef, BoolRef, If, LShR

DIVISIONS = {"udiv", "urem", "sdiv", "srem", "smod"}
SHIFTS = {"shl", "ushr", "sshr"}
FIELDS = {"ubitextract", "sbitextract"}
WRAPPING = {"iadd", "isub", "imul", "shl", "umul24"}


def resized(value: BitVecRef, width: int, signed: bool = False) -> BitVecRef:
    if width <= value.size():
        return z3.Extract(width - 1, 0, value)
    return (z3.SignExt if signed else z3.ZeroExt)(width - value.size(), value)


def _bit(condition: BoolRef) -> BitVecRef:
    return If(condition, z3.BitVecVal(1, 1), z3.BitVecVal(0, 1))


def _high_product(a: BitVecRef, b: BitVecRef, signed: bool) -> BitVecRef:
    width = a.size()
    return z3.Extract(2 * width - 1, width, resized(a, 2 * width, signed) * resized(b, 2 * width, signed))


def _dot(a: BitVecRef, b: BitVecRef, a_signed: bool, b_signed: bool) -> BitVecRef:
    def byte(word: BitVecRef, low: int, signed: bool) -> BitVecRef:
        return resized(z3.Extract(low + 7, low, word), 32, signed)
    return sum(byte(a, low, a_signed) * byte(b, low, b_signed) for low in range(0, 32, 8))


def compute(name: str, width: int, operands: list[BitVecRef]) -> BitVecRef:
    """The result of `width` bits, where `is_defined` holds."""
    if name in SHIFTS | FIELDS or name == "bitinsert":
        operands = [resized(operand, width) for operand in operands]
    a, b, c, d = operands + [None] * (4 - len(operands))
    highest = (1 << width - 1) - 1
    return {
        "ieq": lambda: _bit(a == b), "ine": lambda: _bit(a != b),
        "slt": lambda: _bit(a < b), "sge": lambda: _bit(a >= b),
        "ult": lambda: _bit(ULT(a, b)), "uge": lambda: _bit(UGE(a, b)),
        "iadd": lambda: a + b, "isub": lambda: a - b, "ineg": lambda: -a,
        "imul": lambda: a * b, "umul24": lambda: a * b, "smul24": lambda: a * b,
        "iabs": lambda: If(a < 0, -a, a),
        "isign": lambda: If(a > 0, z3.BitVecVal(1, width), a >> width - 1),
        "umulhigh": lambda: _high_product(a, b, False), "smulhigh": lambda: _high_product(a, b, True),
        "udiv": lambda: z3.UDiv(a, b), "urem": lambda: z3.URem(a, b),
        "sdiv": lambda: a / b, "srem": lambda: z3.SRem(a, b), "smod": lambda: a % b,
        "umin": lambda: If(ULT(a, b), a, b), "umax": lambda: If(ULT(a, b), b, a),
        "smin": lambda: If(a < b, a, b), "smax": lambda: If(a < b, b, a),
        "uaddsat": lambda: If(ULT(a + b, a), -1, a + b),
        "usubsat": lambda: If(ULT(a, b), 0, a - b),
        "saddsat": lambda: If((a + b ^ a) & (a + b ^ b) < 0, a >> width - 1 ^ highest, a + b),
        "udot4": lambda: _dot(a, b, False, False) + c, "sdot4": lambda: _dot(a, b, True, True) + c,
        "sudot4": lambda: _dot(a, b, True, False) + c,
        "and": lambda: a & b, "or": lambda: a | b, "xor": lambda: a ^ b, "not": lambda: ~a,
        "shl": lambda: a << b, "ushr": lambda: LShR(a, b), "sshr": lambda: a >> b,
        "ubitextract": lambda: LShR(a, b) & ~(-1 << c),
        "sbitextract": lambda: If(c == 0, 0, a << width - b - c >> width - c),
        "bitinsert": lambda: a ^ (a ^ b << c) & ~(-1 << d) << c,
        "bitreverse": lambda: z3.Concat(*(z3.Extract(bit, bit, a) for bit in range(width))),
        "uconvert": lambda: resized(a, width), "sconvert": lambda: resized(a, width, True),
        "select": lambda: If(a == 1, b, c),
    }[name]()


def is_defined(name: str, operands: list[BitVecRef]) -> BoolRef:
    a, last, width = operands[0], operands[-1], operands[0].size()
    if name in DIVISIONS:
        return z3.And(last != 0, z3.Or(name.startswith("u"), last != -1, a != 1 << width - 1))
    if name in SHIFTS:
        return ULT(last, width)
    if name in FIELDS or name == "bitinsert":
        return z3.And(ULE(last, width), ULE(operands[-2], width - last))
    if name in ("umul24", "smul24"):
        return z3.And([resized(resized(factor, 24), 32, name == "smul24") == factor for factor in operands])
    return z3.BoolVal(True)


def does_not_wrap(name: str, a: BitVecRef, b: BitVecRef) -> BoolRef:
    """What `no_wrap` promises of one of `WRAPPING`."""
    if name == "shl":
        return LShR(a << resized(b, a.size()), resized(b, a.size())) == a
    return {"iadd": UGE(a + b, a), "isub": UGE(a, b)}.get(name, z3.BVMulNoOverflow(a, b, False))

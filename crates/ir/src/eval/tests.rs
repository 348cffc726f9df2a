use super::*;

fn f32_op(alu: Alu, args: &[f32]) -> f32 {
    let args = std::array::from_fn(|index| args.get(index).map_or(0, |arg| arg.to_bits().into()));
    f32::from_bits(scalar(alu, Scalar::F32, Scalar::F32, args) as u32)
}

fn i32_op(alu: Alu, args: &[i32]) -> i32 {
    let args = std::array::from_fn(|index| args.get(index).map_or(0, |&arg| (arg as u32).into()));
    scalar(alu, Scalar::I32, Scalar::I32, args) as i32
}

#[test]
fn half_rounds_once() {
    // Just above the midpoint of 1 and its successor, by less than an f32 can hold.
    assert_eq!(from_f64(Scalar::F16, 1.0 + 2f64.powi(-11) + 2f64.powi(-40)), 0x3c01);
    assert_eq!(from_f64(Scalar::F16, 1.0 + 2f64.powi(-11)), 0x3c00);
    assert_eq!(from_f64(Scalar::F16, 1e300), 0x7c00);
    assert_eq!(from_f64(Scalar::F16, -1e-300), 0x8000);
}

#[test]
fn rounding_toward_zero_does_not_overflow() {
    assert_eq!(float::to_half_toward_zero(1e9), 0x7bff);
    assert_eq!(float::to_half_toward_zero(f64::NEG_INFINITY), 0xfc00);
}

#[test]
fn minimum_ignores_nan_and_orders_zeros() {
    assert_eq!(f32_op(Alu::FMin, &[f32::NAN, 1.0]), 1.0);
    assert_eq!(f32_op(Alu::FMax, &[1.0, f32::NAN]), 1.0);
    assert!(f32_op(Alu::FMin, &[0.0, -0.0]).is_sign_negative());
    assert_eq!(f32_op(Alu::FSat, &[f32::NAN]).to_bits(), 0);
}

#[test]
fn float_edges() {
    assert_eq!(f32_op(Alu::FMulZ, &[0.0, f32::INFINITY]), 0.0);
    assert_eq!(f32_op(Alu::FFract, &[-1e-20]), 1f32.next_down());
    assert_eq!(f32_op(Alu::FSinTurns, &[0.5]), 0.0);
    assert_eq!(f32_op(Alu::FCosTurns, &[-3.5]), -1.0);
    assert_eq!(f32_op(Alu::FRcp, &[1e-40]), f32::INFINITY);
}

#[test]
fn integer_edges() {
    assert_eq!(i32_op(Alu::SMod, &[-7, 3]), 2);
    assert_eq!(i32_op(Alu::SRem, &[-7, 3]), -1);
    assert_eq!(i32_op(Alu::IAbs, &[i32::MIN]), i32::MIN);
    assert_eq!(i32_op(Alu::SBitExtract, &[0xf0, 4, 4]), -1);
    assert_eq!(i32_op(Alu::UBitExtract, &[-1, 0, 32]), -1);
    assert_eq!(i32_op(Alu::SFindMsb, &[-1]), -1);
    assert_eq!(i32_op(Alu::SFindMsb, &[-5]), 2);
    assert!(is_undefined(Alu::SDiv, Scalar::I32, Scalar::I32, [1 << 31, u32::MAX.into(), 0, 0]));
}

#[test]
fn bitcast_puts_the_first_component_lowest() {
    let (mut packed, mut bytes) = ([0], [0; 4]);
    vector(Alu::Bitcast, Type::I32, Scalar::I16.times(2), &[&[0x2211, 0x4433]], &mut packed);
    vector(Alu::Bitcast, Scalar::I8.times(4), Type::I32, &[&packed], &mut bytes);
    assert_eq!((packed, bytes), ([0x4433_2211], [0x11, 0x22, 0x33, 0x44]));
}

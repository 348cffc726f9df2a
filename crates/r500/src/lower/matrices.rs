//! Applies a product of matrices to a vector one matrix at a time: `(A * B) * v` becomes `A * (B * v)`.
//!
//! Other targets have a preamble or scalar registers for the uniform product. Here every vertex would compute it.

use prismc_ir::{Alu, Flags, Function, Op, Value};

/// How many times its size a function may grow to. Each partial product of a chain is regrouped along the whole chain.
const MOST_GROWTH: usize = 8;

/// A channel of a vector, or a scalar with channel 0.
type Weight = (Value, u8);

/// A matrix times a vector: `c0 * v.x + (c1 * v.y + ..)`.
struct Product {
    columns: Vec<Value>,
    weights: Vec<Weight>,
}

/// The operands of an operation that may be regrouped, in both orders.
fn free_args(func: &Function, value: Value, alu: Alu) -> impl Iterator<Item = [Value; 2]> {
    let args = func.alu_args(value, alu).filter(|_| func[value].flags.contains(Flags::REASSOCIATE));
    args.into_iter().flat_map(|args| [[args[0], args[1]], [args[1], args[0]]])
}

fn as_term(func: &Function, value: Value) -> Option<(Weight, Value)> {
    free_args(func, value, Alu::FMul).find_map(|[column, weight]| {
        let (args, rows) = (func.args(weight), func.ty(weight).components.into());
        match func[weight].op {
            Op::Swizzle(channels) if channels[..rows].iter().all(|&it| it == channels[0]) => {
                Some(((args[0], channels[0]), column))
            }
            Op::Vec if args.iter().all(|&it| it == args[0]) => Some(((args[0], 0), column)),
            _ => None,
        }
    })
}

fn as_product(func: &Function, value: Value) -> Option<Product> {
    let split = |sum| free_args(func, sum, Alu::FAdd).find_map(|[term, rest]| Some((as_term(func, term)?, rest)));
    let (mut terms, mut rest) = (Vec::new(), value);
    while let Some((term, next)) = split(rest).filter(|_| terms.len() < 3) {
        terms.push(term);
        rest = next;
    }
    terms.push(as_term(func, rest).filter(|_| !terms.is_empty())?);
    terms.sort_by_key(|((_, channel), _)| *channel);
    let (weights, columns) = terms.into_iter().unzip();
    Some(Product { columns, weights })
}

fn channels_of(func: &Function, vector: Value) -> Vec<Weight> {
    (0..func.ty(vector).components).map(|channel| (vector, channel)).collect()
}

/// Appends the instructions of a product to `code`, with the flags and the position of `model`.
fn write(func: &mut Function, code: &mut Vec<Value>, model: Value, product: &Product) -> Value {
    let (ty, flags, pos) = (func.ty(product.columns[0]), func[model].flags, func[model].pos);
    let mut sum = None;
    for (&column, &(source, channel)) in product.columns.iter().zip(&product.weights).rev() {
        let channels = [0, 1, 2, 3].map(|lane| if lane < ty.components { channel } else { 0 });
        let (op, count) =
            if func.ty(source).is_vector() { (Op::Swizzle(channels), 1) } else { (Op::Vec, ty.components) };
        let weight = func.create(op, ty, Flags::empty(), &[source; 4][..count.into()], pos);
        let term = func.create(Op::Alu(Alu::FMul), ty, flags, &[column, weight], pos);
        code.extend([weight, term]);
        code.extend(sum.map(|sum| func.create(Op::Alu(Alu::FAdd), ty, flags, &[term, sum], pos)));
        sum = code.last().copied();
    }
    sum.expect("a matrix has columns")
}

/// The two factors of a matrix that is a product.
fn factors(func: &Function, columns: &[Value]) -> Option<[Vec<Value>; 2]> {
    let parts = columns.iter().map(|&column| as_product(func, column)).collect::<Option<Vec<_>>>()?;
    let fits =
        |part: &Product| part.columns == parts[0].columns && part.weights == channels_of(func, part.weights[0].0);
    parts.iter().all(fits).then(|| [parts[0].columns.clone(), parts.iter().map(|part| part.weights[0].0).collect()])
}

/// It goes backwards, since the columns of a product of three matrices are such products too.
pub(super) fn regroup(func: &mut Function) {
    let most = MOST_GROWTH * func.insts.len();
    for block in func.blocks.ids() {
        let mut reversed = Vec::new();
        for value in std::mem::take(&mut func.blocks[block]).into_iter().rev() {
            let mut code = Vec::new();
            if let Some(mut product) = as_product(func, value).filter(|_| func.insts.len() < most) {
                while let Some([left, right]) = factors(func, &product.columns) {
                    let vector = write(func, &mut code, value, &Product { columns: right, weights: product.weights });
                    product = Product { columns: left, weights: channels_of(func, vector) };
                }
                if !code.is_empty() {
                    let last = write(func, &mut code, value, &product);
                    let args = func.args(last).to_vec();
                    func.set_args(value, &args);
                }
            }
            reversed.extend([value].into_iter().chain(code.into_iter().rev()));
        }
        reversed.reverse();
        func.blocks[block] = reversed;
    }
}

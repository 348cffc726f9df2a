// RUN: opt -O %s -o -
@fragment
fn main() -> @location(0) vec4f {
    return missing;
}

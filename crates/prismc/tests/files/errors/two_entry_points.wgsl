// RUN: opt %s -o -
// RUN: opt %s --entry third -o -
// RUN: opt %s --entry second --emit ir -o -
@compute @workgroup_size(1)
fn first() {}

@compute @workgroup_size(2)
fn second() {}

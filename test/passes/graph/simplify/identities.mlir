// RUN: nnc-opt %s -shapes -simplify | FileCheck %s

!t = tensor<*xf32>

// Ops that change nothing vanish.
// CHECK-LABEL: func @identities(
// CHECK-NEXT: return %arg0
func.func @identities(%x: tensor<2x3xf32>) -> !t {
  %0 = graph.reshape %x {shape = array<i64: 6>} : (tensor<2x3xf32>) -> !t
  %1 = graph.reshape %0 {shape = array<i64: 2, 3>} : (!t) -> !t
  %2 = graph.elementwise(%1) : (!t) -> !t {
  ^bb0(%a: f32):
    %k = arith.constant 1.0 : f32
    %r = arith.mulf %a, %k : f32
    graph.yield %r : f32
  }
  %3 = graph.slice %2 {starts = array<i64: 0, 0>, steps = array<i64: 1, 1>,
      sizes = array<i64: 2, 3>} : (!t) -> !t
  %4 = graph.broadcast %3 {shape = array<i64: 2, 3>} : (!t) -> !t
  %5 = graph.concat %4 {axis = 0} : (!t) -> !t
  return %5 : !t
}

// A backward slice keeps the shape, but is no identity.
// CHECK-LABEL: func @reversal(
// CHECK: graph.slice
func.func @reversal(%x: tensor<3xf32>) -> !t {
  %0 = graph.slice %x {starts = array<i64: 2>, steps = array<i64: -1>, sizes = array<i64: 3>}
      : (tensor<3xf32>) -> !t
  return %0 : !t
}

// Slices merge.
// CHECK-LABEL: func @slices(
// CHECK-NEXT: graph.slice %arg0 {sizes = array<i64: 2>, starts = array<i64: 5>, steps = array<i64: -2>}
func.func @slices(%x: tensor<8xf32>) -> !t {
  %0 = graph.slice %x {starts = array<i64: 1>, steps = array<i64: 2>, sizes = array<i64: 4>}
      : (tensor<8xf32>) -> !t
  %1 = graph.slice %0 {starts = array<i64: 2>, steps = array<i64: -1>, sizes = array<i64: 2>}
      : (!t) -> !t
  return %1 : !t
}

// Neighbouring slices rejoin, and only in their own order.
// CHECK-LABEL: func @rejoined(
// CHECK: %[[LOW:.*]] = graph.slice %arg0 {{.*}}starts = array<i64: 0>
// CHECK-NEXT: graph.concat %arg0, %[[LOW]], %[[LOW]]
func.func @rejoined(%x: tensor<8xf32>) -> tensor<16xf32> {
  %0 = graph.slice %x {starts = array<i64: 0>, steps = array<i64: 1>, sizes = array<i64: 4>}
      : (tensor<8xf32>) -> !t
  %1 = graph.slice %x {starts = array<i64: 4>, steps = array<i64: 1>, sizes = array<i64: 4>}
      : (tensor<8xf32>) -> !t
  %2 = graph.concat %0, %1, %0, %0 {axis = 0 : i64} : (!t, !t, !t, !t) -> tensor<16xf32>
  return %2 : tensor<16xf32>
}

// Equal ops merge, and different bodies do not.
// CHECK-LABEL: func @common(
// CHECK: math.exp
// CHECK-NOT: math.exp
// CHECK: math.tanh
func.func @common(%x: tensor<4xf32>) -> (!t, !t, !t) {
  %0 = graph.elementwise(%x) : (tensor<4xf32>) -> !t {
  ^bb0(%a: f32):
    %r = math.exp %a : f32
    graph.yield %r : f32
  }
  %1 = graph.elementwise(%x) : (tensor<4xf32>) -> !t {
  ^bb0(%a: f32):
    %r = math.exp %a : f32
    graph.yield %r : f32
  }
  %2 = graph.elementwise(%x) : (tensor<4xf32>) -> !t {
  ^bb0(%a: f32):
    %r = math.tanh %a : f32
    graph.yield %r : f32
  }
  return %0, %1, %2 : !t, !t, !t
}

// A concat extends an earlier one of its first inputs, along the same axis only.
// CHECK-LABEL: func @dense_block(
// CHECK-NEXT: %[[XY:.*]] = graph.concat %arg0, %arg1
// CHECK-NEXT: graph.concat %[[XY]], %arg2
// CHECK-NEXT: graph.concat %arg0, %arg1, %arg2 {axis = 0
func.func @dense_block(%x: tensor<2x2xf32>, %y: tensor<2x2xf32>, %z: tensor<2x2xf32>)
    -> (!t, !t, !t) {
  %0 = graph.concat %x, %y {axis = 1} : (tensor<2x2xf32>, tensor<2x2xf32>) -> !t
  %1 = graph.concat %x, %y, %z {axis = 1}
      : (tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>) -> !t
  %2 = graph.concat %x, %y, %z {axis = 0}
      : (tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>) -> !t
  return %0, %1, %2 : !t, !t, !t
}

// RUN: nnc-opt %s -shapes -precision=fp16 | FileCheck %s

!t = tensor<*xf32>

// Weights and what feeds a matmul are fp16. The bias, the argument and the result are not.
// CHECK-LABEL: func @layers(
// CHECK: {graph.half} : (tensor<4x4xf32>, tensor<4x4xf16>) -> tensor<4x4xf16>
// CHECK: dense<2.000000e+00> : tensor<4xf32>
// CHECK: {graph.half} : (tensor<4x4xf16>, tensor<4x4xf16>) -> tensor<4x4xf32>
func.func @layers(%x: tensor<4x4xf32>) -> !t {
  %0 = graph.constant dense<1.0> : tensor<4x4xf32>
  %1 = graph.matmul %x, %0 : (tensor<4x4xf32>, tensor<4x4xf32>) -> !t
  %2 = graph.constant dense<2.0> : tensor<4xf32>
  %3 = graph.elementwise(%1, %2) : (!t, tensor<4xf32>) -> !t {
  ^bb0(%a: f32, %b: f32):
    %r = arith.addf %a, %b : f32
    graph.yield %r : f32
  }
  %4 = graph.elementwise(%3) : (!t) -> !t {
  ^bb0(%a: f32):
    %k = arith.constant 0.0 : f32
    %r = arith.maximumf %a, %k : f32
    graph.yield %r : f32
  }
  %5 = graph.constant dense<1.0> : tensor<4x4xf32>
  %6 = graph.matmul %4, %5 : (!t, tensor<4x4xf32>) -> !t
  return %6 : !t
}

// A gate passes the walk on, and a saturating function ends it.
// CHECK-LABEL: func @gate(
// CHECK: graph.elementwise(%{{.*}}) : (tensor<4x4xf32>) -> tensor<4x4xf16>
// CHECK: math.tanh
// CHECK: (tensor<4x4xf16>, tensor<4x4xf16>) -> tensor<4x4xf16>
func.func @gate(%x: tensor<4x4xf32>) -> !t {
  %0 = graph.constant dense<1.0> : tensor<4x4xf32>
  %1 = graph.matmul %x, %0 : (tensor<4x4xf32>, tensor<4x4xf32>) -> !t
  %2 = graph.elementwise(%1) : (!t) -> !t {
  ^bb0(%a: f32):
    %r = math.tanh %a : f32
    graph.yield %r : f32
  }
  %3 = graph.constant dense<2.0> : tensor<4x4xf32>
  %4 = graph.matmul %x, %3 : (tensor<4x4xf32>, tensor<4x4xf32>) -> !t
  %5 = graph.elementwise(%2, %4) : (!t, !t) -> !t {
  ^bb0(%a: f32, %b: f32):
    %r = arith.mulf %a, %b : f32
    graph.yield %r : f32
  }
  %6 = graph.constant dense<1.0> : tensor<4x4xf32>
  %7 = graph.matmul %5, %6 : (!t, tensor<4x4xf32>) -> !t
  return %7 : !t
}

// A sigmoid is a gate, although it divides.
// CHECK-LABEL: func @sigmoid(
// CHECK: graph.matmul {{.*}} -> tensor<4x4xf16>
func.func @sigmoid(%x: tensor<4x4xf32>) -> !t {
  %0 = graph.constant dense<1.0> : tensor<4x4xf32>
  %1 = graph.matmul %x, %0 : (tensor<4x4xf32>, tensor<4x4xf32>) -> !t
  %2 = graph.elementwise(%x) : (tensor<4x4xf32>) -> !t {
  ^bb0(%a: f32):
    %r = math.exp %a : f32
    graph.yield %r : f32
  }
  %3 = graph.elementwise(%2) : (!t) -> !t {
  ^bb0(%a: f32):
    %k = arith.constant 1.0 : f32
    %r = arith.addf %a, %k : f32
    graph.yield %r : f32
  }
  %4 = graph.elementwise(%3) : (!t) -> !t {
  ^bb0(%a: f32):
    %k = arith.constant 1.0 : f32
    %r = arith.divf %k, %a : f32
    graph.yield %r : f32
  }
  %5 = graph.elementwise(%1, %4) : (!t, !t) -> !t {
  ^bb0(%a: f32, %b: f32):
    %r = arith.mulf %a, %b : f32
    graph.yield %r : f32
  }
  %6 = graph.constant dense<1.0> : tensor<4x4xf32>
  %7 = graph.matmul %5, %6 : (!t, tensor<4x4xf32>) -> !t
  return %7 : !t
}

// Squares may exceed fp16, and a reciprocal root hides their size.
// CHECK-LABEL: func @statistics(
// CHECK: graph.matmul {{.*}} -> tensor<4x4xf32>
// CHECK: (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
// CHECK: (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf16>
func.func @statistics(%x: tensor<4x4xf32>) -> !t {
  %0 = graph.constant dense<1.0> : tensor<4x4xf32>
  %1 = graph.matmul %x, %0 : (tensor<4x4xf32>, tensor<4x4xf32>) -> !t
  %2 = graph.elementwise(%1, %1) : (!t, !t) -> !t {
  ^bb0(%a: f32, %b: f32):
    %r = arith.mulf %a, %b : f32
    graph.yield %r : f32
  }
  %3 = graph.elementwise(%2) : (!t) -> !t {
  ^bb0(%a: f32):
    %r = math.rsqrt %a : f32
    graph.yield %r : f32
  }
  %4 = graph.elementwise(%1, %3) : (!t, !t) -> !t {
  ^bb0(%a: f32, %b: f32):
    %r = arith.mulf %a, %b : f32
    graph.yield %r : f32
  }
  %5 = graph.constant dense<1.0> : tensor<4x4xf32>
  %6 = graph.matmul %4, %5 : (!t, tensor<4x4xf32>) -> !t
  return %6 : !t
}

// So does a small constant factor.
// CHECK-LABEL: func @small_factor(
// CHECK: graph.matmul {{.*}} -> tensor<4x4xf32>
func.func @small_factor(%x: tensor<4x4xf32>) -> !t {
  %0 = graph.constant dense<1.0> : tensor<4x4xf32>
  %1 = graph.matmul %x, %0 : (tensor<4x4xf32>, tensor<4x4xf32>) -> !t
  %2 = graph.elementwise(%1) : (!t) -> !t {
  ^bb0(%a: f32):
    %k = arith.constant 1.0e-4 : f32
    %r = arith.mulf %a, %k : f32
    graph.yield %r : f32
  }
  %3 = graph.constant dense<1.0> : tensor<4x4xf32>
  %4 = graph.matmul %2, %3 : (!t, tensor<4x4xf32>) -> !t
  return %4 : !t
}

// Scores stay fp32, and probabilities do not.
// CHECK-LABEL: func @softmax(
// CHECK: graph.normalize softmax {{.*}} (tensor<4x4xf32>) -> tensor<4x4xf16>
func.func @softmax(%x: tensor<4x4xf32>) -> !t {
  %0 = graph.constant dense<1.0> : tensor<4x4xf32>
  %1 = graph.matmul %x, %0 : (tensor<4x4xf32>, tensor<4x4xf32>) -> !t
  %2 = graph.normalize softmax %1 {axes = array<i64: 1>} : (!t) -> !t
  %3 = graph.constant dense<1.0> : tensor<4x4xf32>
  %4 = graph.matmul %2, %3 : (!t, tensor<4x4xf32>) -> !t
  return %4 : !t
}

// The half that no matmul reads may be large.
// CHECK-LABEL: func @partly_used(
// CHECK: graph.matmul {{.*}} -> tensor<4x4xf32>
func.func @partly_used(%x: tensor<4x4xf32>) -> (!t, !t) {
  %0 = graph.constant dense<1.0> : tensor<4x4xf32>
  %1 = graph.matmul %x, %0 : (tensor<4x4xf32>, tensor<4x4xf32>) -> !t
  %2 = graph.slice %1 {starts = array<i64: 0, 0>, steps = array<i64: 1, 1>,
      sizes = array<i64: 2, 4>} : (!t) -> !t
  %3 = graph.constant dense<1.0> : tensor<4x4xf32>
  %4 = graph.matmul %2, %3 : (!t, tensor<4x4xf32>) -> !t
  %5 = graph.elementwise(%1) : (!t) -> !t {
  ^bb0(%a: f32):
    %r = math.tanh %a : f32
    graph.yield %r : f32
  }
  return %4, %5 : !t, !t
}

// Weights that overflow or vanish keep their matmul and its other operand in fp32.
// CHECK-LABEL: func @unfit_weights(
// CHECK-NOT: f16
// CHECK-NOT: graph.half
// CHECK: return
func.func @unfit_weights(%x: tensor<4x4xf32>) -> (!t, !t) {
  %0 = graph.elementwise(%x) : (tensor<4x4xf32>) -> !t {
  ^bb0(%a: f32):
    %r = math.exp %a : f32
    graph.yield %r : f32
  }
  %1 = graph.constant dense<1.0e6> : tensor<4x4xf32>
  %2 = graph.matmul %0, %1 : (!t, tensor<4x4xf32>) -> !t
  %3 = graph.constant dense<1.0e-7> : tensor<4x4xf32>
  %4 = graph.matmul %0, %3 : (!t, tensor<4x4xf32>) -> !t
  return %2, %4 : !t, !t
}

// Resampled data is fp16. Coordinates are not, even where a matmul reads them too.
// CHECK-LABEL: func @coordinates(
// CHECK: graph.generate{{.*}} : (tensor<4x4xf16>, tensor<4x4xf32>) -> tensor<4x4xf16>
func.func @coordinates(%x: tensor<4x4xf32>) -> (!t, !t) {
  %0 = graph.elementwise(%x) : (tensor<4x4xf32>) -> !t {
  ^bb0(%a: f32):
    %r = math.exp %a : f32
    graph.yield %r : f32
  }
  %1 = graph.elementwise(%x) : (tensor<4x4xf32>) -> !t {
  ^bb0(%a: f32):
    %r = math.tanh %a : f32
    graph.yield %r : f32
  }
  %2 = graph.generate(%0, %1) {shape = array<i64: 4, 4>} : (!t, !t) -> !t {
  ^bb0(%i: i32, %j: i32):
    %at = graph.read 1[%i, %j] : f32
    %row = arith.fptosi %at : f32 to i32
    %r = graph.read 0[%row, %j] : f32
    graph.yield %r : f32
  }
  %3 = graph.constant dense<1.0> : tensor<4x4xf32>
  %4 = graph.matmul %2, %3 : (!t, tensor<4x4xf32>) -> !t
  %5 = graph.constant dense<1.0> : tensor<4x4xf32>
  %6 = graph.matmul %1, %5 : (!t, tensor<4x4xf32>) -> !t
  return %4, %6 : !t, !t
}

// A large table is fp16 whatever reads its rows.
// CHECK-LABEL: func @embedding(
// CHECK: graph.generate{{.*}} : (tensor<2048x4xf16>, tensor<4x4xf32>)
func.func @embedding(%x: tensor<4x4xf32>) -> !t {
  %0 = graph.constant dense<0.5> : tensor<2048x4xf32>
  %1 = graph.elementwise(%x) : (tensor<4x4xf32>) -> !t {
  ^bb0(%a: f32):
    %r = math.tanh %a : f32
    graph.yield %r : f32
  }
  %2 = graph.generate(%0, %1) {shape = array<i64: 4, 4>} : (tensor<2048x4xf32>, !t) -> !t {
  ^bb0(%i: i32, %j: i32):
    %at = graph.read 1[%i, %j] : f32
    %row = arith.fptosi %at : f32 to i32
    %r = graph.read 0[%row, %j] : f32
    graph.yield %r : f32
  }
  return %2 : !t
}

// The sums of a quantised product may be of any size until they are scaled.
// CHECK-LABEL: func @integer_sums(
// CHECK: (tensor<4x4xi32>) -> tensor<4x4xf32>
// CHECK: (tensor<4x4xf32>, tensor<4xf32>) -> tensor<4x4xf16>
func.func @integer_sums(%sums: tensor<4x4xi32>, %scale: tensor<4xf32>) -> !t {
  %0 = graph.elementwise(%sums) : (tensor<4x4xi32>) -> !t {
  ^bb0(%a: i32):
    %r = arith.sitofp %a : i32 to f32
    graph.yield %r : f32
  }
  %1 = graph.elementwise(%0, %scale) : (!t, tensor<4xf32>) -> !t {
  ^bb0(%a: f32, %b: f32):
    %r = arith.mulf %a, %b : f32
    graph.yield %r : f32
  }
  %2 = graph.matmul %1, %1 : (!t, !t) -> !t
  return %2 : !t
}

// RUN: nnc-opt %s -fuse | FileCheck %s

// Elementwise ops that end in one value join the convolution before them.
// CHECK-LABEL: func @epilogue(
// CHECK: kernel.group
// CHECK: graph.conv
// CHECK: math.absf
// CHECK: arith.addf
// CHECK-NOT: kernel.group
func.func @epilogue(%x: tensor<1x8x8x8xf32>) -> (tensor<1x8x8x8xf32>) {
  %w = graph.constant dense<1.0> : tensor<8x8x1x1xf32>
  %0 = graph.conv %x, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
      pads = array<i64: 0, 0, 0, 0>, groups = 1}
      : (tensor<1x8x8x8xf32>, tensor<8x8x1x1xf32>) -> tensor<1x8x8x8xf32>
  %1 = graph.elementwise(%0) : (tensor<1x8x8x8xf32>) -> tensor<1x8x8x8xf32> {
  ^bb0(%a: f32):
    %r = math.absf %a : f32
    graph.yield %r : f32
  }
  %2 = graph.elementwise(%0, %1) : (tensor<1x8x8x8xf32>, tensor<1x8x8x8xf32>) -> tensor<1x8x8x8xf32> {
  ^bb0(%a: f32, %b: f32):
    %r = arith.addf %a, %b : f32
    graph.yield %r : f32
  }
  return %2 : tensor<1x8x8x8xf32>
}

// A kernel stores one tensor, so a value that is needed elsewhere ends it.
// CHECK-LABEL: func @escapes(
// CHECK: graph.conv
// CHECK-NEXT: kernel.yield
// CHECK: kernel.group
// CHECK: math.absf
func.func @escapes(%x: tensor<1x8x8x8xf32>) -> (tensor<1x8x8x8xf32>, tensor<1x8x8x8xf32>) {
  %w = graph.constant dense<1.0> : tensor<8x8x1x1xf32>
  %0 = graph.conv %x, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
      pads = array<i64: 0, 0, 0, 0>, groups = 1}
      : (tensor<1x8x8x8xf32>, tensor<8x8x1x1xf32>) -> tensor<1x8x8x8xf32>
  %1 = graph.elementwise(%0) : (tensor<1x8x8x8xf32>) -> tensor<1x8x8x8xf32> {
  ^bb0(%a: f32):
    %r = math.absf %a : f32
    graph.yield %r : f32
  }
  return %0, %1 : tensor<1x8x8x8xf32>, tensor<1x8x8x8xf32>
}

// The deeper branch takes the sum, so that the other runs beside it.
// CHECK-LABEL: func @residual(
// CHECK: %[[FIRST:.*]] = kernel.group
// CHECK: kernel.group
// CHECK: kernel.group (%[[FIRST]],
// CHECK: arith.addf
func.func @residual(%x: tensor<1x8x8x8xf32>) -> (tensor<1x8x8x8xf32>) {
  %w = graph.constant dense<1.0> : tensor<8x8x1x1xf32>
  %0 = graph.conv %x, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
      pads = array<i64: 0, 0, 0, 0>, groups = 1}
      : (tensor<1x8x8x8xf32>, tensor<8x8x1x1xf32>) -> tensor<1x8x8x8xf32>
  %1 = graph.conv %0, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
      pads = array<i64: 0, 0, 0, 0>, groups = 1}
      : (tensor<1x8x8x8xf32>, tensor<8x8x1x1xf32>) -> tensor<1x8x8x8xf32>
  %2 = graph.conv %x, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
      pads = array<i64: 0, 0, 0, 0>, groups = 1}
      : (tensor<1x8x8x8xf32>, tensor<8x8x1x1xf32>) -> tensor<1x8x8x8xf32>
  %3 = graph.elementwise(%1, %2) : (tensor<1x8x8x8xf32>, tensor<1x8x8x8xf32>) -> tensor<1x8x8x8xf32> {
  ^bb0(%a: f32, %b: f32):
    %r = arith.addf %a, %b : f32
    graph.yield %r : f32
  }
  return %3 : tensor<1x8x8x8xf32>
}

// Cheap work before a convolution happens on its loads.
// CHECK-LABEL: func @prologue(
// CHECK: kernel.group
// CHECK-NOT: kernel.group
// CHECK: math.absf
// CHECK-NOT: kernel.group
// CHECK: graph.conv
func.func @prologue(%x: tensor<1x8x8x8xf32>) -> (tensor<1x8x8x8xf32>) {
  %w = graph.constant dense<1.0> : tensor<8x8x1x1xf32>
  %0 = graph.elementwise(%x) : (tensor<1x8x8x8xf32>) -> tensor<1x8x8x8xf32> {
  ^bb0(%a: f32):
    %r = math.absf %a : f32
    graph.yield %r : f32
  }
  %1 = graph.conv %0, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
      pads = array<i64: 0, 0, 0, 0>, groups = 1}
      : (tensor<1x8x8x8xf32>, tensor<8x8x1x1xf32>) -> tensor<1x8x8x8xf32>
  return %1 : tensor<1x8x8x8xf32>
}

// Four inputs and a result exceed the four buffers of the portable profile.
// CHECK-LABEL: func @bindings(
// CHECK-COUNT-2: kernel.group
func.func @bindings(%p: tensor<1x8x8x8xf32>, %q: tensor<1x8x8x8xf32>, %u: tensor<1x8x8x8xf32>, %s: tensor<1x8x8x8xf32>) -> (tensor<1x8x8x8xf32>) {
  %0 = graph.elementwise(%p, %q) : (tensor<1x8x8x8xf32>, tensor<1x8x8x8xf32>) -> tensor<1x8x8x8xf32> {
  ^bb0(%a: f32, %b: f32):
    %r = arith.addf %a, %b : f32
    graph.yield %r : f32
  }
  %1 = graph.elementwise(%0, %u) : (tensor<1x8x8x8xf32>, tensor<1x8x8x8xf32>) -> tensor<1x8x8x8xf32> {
  ^bb0(%a: f32, %b: f32):
    %r = arith.addf %a, %b : f32
    graph.yield %r : f32
  }
  %2 = graph.elementwise(%1, %s) : (tensor<1x8x8x8xf32>, tensor<1x8x8x8xf32>) -> tensor<1x8x8x8xf32> {
  ^bb0(%a: f32, %b: f32):
    %r = arith.addf %a, %b : f32
    graph.yield %r : f32
  }
  return %2 : tensor<1x8x8x8xf32>
}

// Tensors that only one kernel reads are written side by side, and take one binding.
// CHECK-LABEL: func @bundle(
// CHECK: %[[A:.*]] = kernel.group
// CHECK: %[[B:.*]] = kernel.group
// CHECK: %[[PARTS:.*]]:2 = kernel.bundle %[[A]], %[[B]]
// CHECK-NEXT: kernel.group (%[[PARTS]]#0, %[[PARTS]]#1, %arg0, %arg1)
// CHECK-NOT: kernel.group
func.func @bundle(%p: tensor<8x8xf32>, %q: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %0 = graph.reduce max %p {axes = array<i64: 0>} : (tensor<8x8xf32>) -> tensor<1x8xf32>
  %1 = graph.reduce max %q {axes = array<i64: 1>} : (tensor<8x8xf32>) -> tensor<8x1xf32>
  %2 = graph.elementwise(%0, %1, %p, %q) : (tensor<1x8xf32>, tensor<8x1xf32>, tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32> {
  ^bb0(%a: f32, %b: f32, %c: f32, %d: f32):
    %s = arith.addf %a, %b : f32
    %t = arith.addf %c, %d : f32
    %r = arith.mulf %s, %t : f32
    graph.yield %r : f32
  }
  return %2 : tensor<8x8xf32>
}

// The halves of one tensor need one binding, though a kernel that took only one would need two.
// CHECK-LABEL: func @halves(
// CHECK: kernel.group
// CHECK-NOT: kernel.group
func.func @halves(%x: tensor<8x16xf32>, %p: tensor<8x8xf32>, %q: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %0 = graph.slice %x {starts = array<i64: 0, 0>, steps = array<i64: 1, 1>, sizes = array<i64: 8, 8>} : (tensor<8x16xf32>) -> tensor<8x8xf32>
  %1 = graph.slice %x {starts = array<i64: 0, 8>, steps = array<i64: 1, 1>, sizes = array<i64: 8, 8>} : (tensor<8x16xf32>) -> tensor<8x8xf32>
  %2 = graph.elementwise(%0, %1, %p, %q) : (tensor<8x8xf32>, tensor<8x8xf32>, tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32> {
  ^bb0(%a: f32, %b: f32, %c: f32, %d: f32):
    %s = arith.addf %a, %b : f32
    %t = arith.addf %c, %d : f32
    %r = arith.mulf %s, %t : f32
    graph.yield %r : f32
  }
  return %2 : tensor<8x8xf32>
}

// Whole blocks of channels are written in place.
// CHECK-LABEL: func @join(
// CHECK: kernel.join
// CHECK-NOT: graph.concat
func.func @join(%x: tensor<1x8x8x8xf32>) -> (tensor<1x8x8x8xf32>) {
  %w = graph.constant dense<1.0> : tensor<8x8x1x1xf32>
  %v = graph.constant dense<1.0> : tensor<8x16x1x1xf32>
  %0 = graph.conv %x, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
      pads = array<i64: 0, 0, 0, 0>, groups = 1}
      : (tensor<1x8x8x8xf32>, tensor<8x8x1x1xf32>) -> tensor<1x8x8x8xf32>
  %1 = graph.conv %x, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
      pads = array<i64: 0, 0, 0, 0>, groups = 1}
      : (tensor<1x8x8x8xf32>, tensor<8x8x1x1xf32>) -> tensor<1x8x8x8xf32>
  %2 = graph.concat %0, %1 {axis = 1} : (tensor<1x8x8x8xf32>, tensor<1x8x8x8xf32>) -> tensor<1x16x8x8xf32>
  %3 = graph.conv %2, %v {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
      pads = array<i64: 0, 0, 0, 0>, groups = 1}
      : (tensor<1x16x8x8xf32>, tensor<8x16x1x1xf32>) -> tensor<1x8x8x8xf32>
  return %3 : tensor<1x8x8x8xf32>
}

// Six channels end inside a block, so the reader chooses between the parts.
// CHECK-LABEL: func @no_join(
// CHECK-NOT: kernel.join
// CHECK: graph.concat
// CHECK-NEXT: graph.conv
func.func @no_join(%x: tensor<1x8x8x8xf32>, %y: tensor<1x6x8x8xf32>) -> (tensor<1x8x8x8xf32>) {
  %w = graph.constant dense<1.0> : tensor<8x8x1x1xf32>
  %v = graph.constant dense<1.0> : tensor<8x14x1x1xf32>
  %0 = graph.elementwise(%y) : (tensor<1x6x8x8xf32>) -> tensor<1x6x8x8xf32> {
  ^bb0(%a: f32):
    %r = math.absf %a : f32
    graph.yield %r : f32
  }
  %1 = graph.conv %x, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
      pads = array<i64: 0, 0, 0, 0>, groups = 1}
      : (tensor<1x8x8x8xf32>, tensor<8x8x1x1xf32>) -> tensor<1x8x8x8xf32>
  %2 = graph.concat %0, %1 {axis = 1} : (tensor<1x6x8x8xf32>, tensor<1x8x8x8xf32>) -> tensor<1x14x8x8xf32>
  %3 = graph.conv %2, %v {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
      pads = array<i64: 0, 0, 0, 0>, groups = 1}
      : (tensor<1x14x8x8xf32>, tensor<8x14x1x1xf32>) -> tensor<1x8x8x8xf32>
  return %3 : tensor<1x8x8x8xf32>
}

// RUN: nnc-opt %s -fuse -select -layout -weights -program | nnc-opt | FileCheck %s

// Three tensors take turns in two places.
// CHECK-LABEL: program.variant
// CHECK-SAME: arena_bytes = 4096 {{.*}} live_bytes = 4096
// CHECK: program.buffer arena 0
// CHECK: program.barrier
// CHECK: program.buffer arena 2048
// CHECK: program.barrier
// CHECK: program.buffer arena 0
// CHECK: program.barrier
// CHECK: program.buffer output 0
func.func @chain(%x: tensor<1x8x8x8xf32>) -> (tensor<1x8x8x8xf32>) {
  %w = graph.constant dense<1.0> : tensor<8x8x1x1xf32>
  %0 = graph.conv %x, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
      pads = array<i64: 0, 0, 0, 0>, groups = 1}
      : (tensor<1x8x8x8xf32>, tensor<8x8x1x1xf32>) -> tensor<1x8x8x8xf32>
  %1 = graph.conv %0, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
      pads = array<i64: 0, 0, 0, 0>, groups = 1}
      : (tensor<1x8x8x8xf32>, tensor<8x8x1x1xf32>) -> tensor<1x8x8x8xf32>
  %2 = graph.conv %1, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
      pads = array<i64: 0, 0, 0, 0>, groups = 1}
      : (tensor<1x8x8x8xf32>, tensor<8x8x1x1xf32>) -> tensor<1x8x8x8xf32>
  %3 = graph.conv %2, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
      pads = array<i64: 0, 0, 0, 0>, groups = 1}
      : (tensor<1x8x8x8xf32>, tensor<8x8x1x1xf32>) -> tensor<1x8x8x8xf32>
  return %3 : tensor<1x8x8x8xf32>
}

// Independent kernels run between the same barriers, here into the two halves of a join.
// CHECK-LABEL: program.variant
// CHECK: program.buffer arena 0 : tensor<1x8x
// CHECK-NOT: program.barrier
// CHECK: program.buffer arena 2048 : tensor<1x8x
// CHECK-NOT: program.barrier
// CHECK: program.buffer arena 0 : tensor<1x16x{{.*}} of
// CHECK: program.barrier
func.func @branches(%x: tensor<1x8x8x8xf32>) -> (tensor<1x8x8x8xf32>) {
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

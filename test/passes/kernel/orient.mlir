// RUN: nnc-opt %s -device desktop -orient -split-rows | FileCheck %s

// A model's input is row-major, and what a pool makes of it need not be.
// CHECK-LABEL: func @input(
// CHECK: graph.pool {{.*}}kernel.vector_axis = 3
// CHECK-NOT: kernel.vector_axis
// CHECK: return
func.func @input(%x: tensor<1x8x8x8xf32>) -> tensor<1x8x4x4xf32> {
  %0 = graph.pool max %x {window = array<i64: 2, 2>, strides = array<i64: 2, 2>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>, overhang = array<i64: 0, 0>} : (tensor<1x8x8x8xf32>) -> tensor<1x8x4x4xf32>
  %1 = graph.normalize standard %0 {axes = array<i64: 2, 3>} : (tensor<1x8x4x4xf32>) -> tensor<1x8x4x4xf32>
  return %1 : tensor<1x8x4x4xf32>
}

// A group's channels are neighbours in a map, and its pixels are not.
// CHECK-LABEL: func @groups(
// CHECK: graph.normalize {{.*}}kernel.vector_axis = 2{{.*}} -> tensor<1x2x4x4x4xf32>
func.func @groups(%x: tensor<1x8x8x8xf32>) -> tensor<1x2x64xf32> {
  %0 = graph.pool max %x {window = array<i64: 2, 2>, strides = array<i64: 2, 2>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>, overhang = array<i64: 0, 0>} : (tensor<1x8x8x8xf32>) -> tensor<1x8x4x4xf32>
  %1 = graph.reshape %0 {shape = array<i64: 1, 2, 64>} : (tensor<1x8x4x4xf32>) -> tensor<1x2x64xf32>
  %2 = graph.normalize standard %1 {axes = array<i64: 2>} : (tensor<1x2x64xf32>) -> tensor<1x2x64xf32>
  return %2 : tensor<1x2x64xf32>
}

// Two workgroups would do all of this.
// CHECK-LABEL: func @few_rows(
// CHECK: kernel.measure {{.*}} -> tensor<2x3x32x1xf32>
// CHECK: kernel.rescale
func.func @few_rows(%x: tensor<2x65536xf32>) -> tensor<2x65536xf32> {
  %0 = graph.normalize softmax %x {axes = array<i64: 1>} : (tensor<2x65536xf32>) -> tensor<2x65536xf32>
  return %0 : tensor<2x65536xf32>
}

// These fill the GPU.
// CHECK-LABEL: func @many_rows(
// CHECK-NEXT: graph.normalize
func.func @many_rows(%x: tensor<512x65536xf32>) -> tensor<512x65536xf32> {
  %0 = graph.normalize softmax %x {axes = array<i64: 1>} : (tensor<512x65536xf32>) -> tensor<512x65536xf32>
  return %0 : tensor<512x65536xf32>
}

// Only the first convolution reads a row-major map, and only the last writes one.
// CHECK-LABEL: func @ends(
// CHECK: graph.conv {{.*}}groups = 1 : i64, kernel.row_major_input, pads
// CHECK: graph.conv {{.*}}groups = 1 : i64, kernel.row_major_result = 16
func.func @ends(%x: tensor<1x8x4x4xf16>) -> tensor<1x8x4x4xf16> {
  %w = graph.constant dense<1.0> : tensor<8x8x1x1xf16>
  %0 = graph.conv %x, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>, groups = 1} : (tensor<1x8x4x4xf16>, tensor<8x8x1x1xf16>) -> tensor<1x8x4x4xf16>
  %1 = graph.conv %0, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>, groups = 1} : (tensor<1x8x4x4xf16>, tensor<8x8x1x1xf16>) -> tensor<1x8x4x4xf16>
  return %1 : tensor<1x8x4x4xf16>
}

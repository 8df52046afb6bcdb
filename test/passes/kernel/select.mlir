// RUN: nnc-opt %s -device mali -fuse -select | nnc-opt | FileCheck %s

// On a 7x7 map the 8x4 grid launches 1024 threads where 800 do, so the linear mapping wins.
// CHECK-LABEL: func @small_map(
// CHECK: "direct" as "conv.precise" 
func.func @small_map(%x: tensor<1x8x7x7xf32>) -> (tensor<1x512x7x7xf32>) {
  %w = graph.constant dense<1.0> : tensor<512x8x3x3xf32>
  %y = graph.conv %x, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
      pads = array<i64: 1, 1, 1, 1>, groups = 1}
      : (tensor<1x8x7x7xf32>, tensor<512x8x3x3xf32>) -> tensor<1x512x7x7xf32>
  return %y : tensor<1x512x7x7xf32>
}

// A 56x56 map fills the grid.
// CHECK-LABEL: func @large_map(
// CHECK: "direct" as "conv.generic" 
func.func @large_map(%x: tensor<1x8x56x56xf32>) -> (tensor<1x64x56x56xf32>) {
  %w = graph.constant dense<1.0> : tensor<64x8x3x3xf32>
  %y = graph.conv %x, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
      pads = array<i64: 1, 1, 1, 1>, groups = 1}
      : (tensor<1x8x56x56xf32>, tensor<64x8x3x3xf32>) -> tensor<1x64x56x56xf32>
  return %y : tensor<1x64x56x56xf32>
}

// The same rule chooses between the 1x1 variants.
// CHECK-LABEL: func @small_pointwise(
// CHECK: "direct" as "conv.precise_1x1" 
func.func @small_pointwise(%x: tensor<1x64x7x7xf32>) -> (tensor<1x512x7x7xf32>) {
  %w = graph.constant dense<1.0> : tensor<512x64x1x1xf32>
  %y = graph.conv %x, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
      pads = array<i64: 0, 0, 0, 0>, groups = 1}
      : (tensor<1x64x7x7xf32>, tensor<512x64x1x1xf32>) -> tensor<1x512x7x7xf32>
  return %y : tensor<1x512x7x7xf32>
}

// A 1x1 convolution that fills the grid.
// CHECK-LABEL: func @large_pointwise(
// CHECK: "direct" as "conv.1x1" 
func.func @large_pointwise(%x: tensor<1x64x56x56xf32>) -> (tensor<1x64x56x56xf32>) {
  %w = graph.constant dense<1.0> : tensor<64x64x1x1xf32>
  %y = graph.conv %x, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
      pads = array<i64: 0, 0, 0, 0>, groups = 1}
      : (tensor<1x64x56x56xf32>, tensor<64x64x1x1xf32>) -> tensor<1x64x56x56xf32>
  return %y : tensor<1x64x56x56xf32>
}

// With enough channels, a 3x3 convolution goes through the Winograd domain.
// CHECK-LABEL: func @winograd(
// CHECK: kernel.winograd_weights
// CHECK: "winograd.input"
// CHECK: "direct" as "winograd.
// CHECK: "winograd.output"
func.func @winograd(%x: tensor<1x64x56x56xf32>) -> (tensor<1x64x56x56xf32>) {
  %w = graph.constant dense<1.0> : tensor<64x64x3x3xf32>
  %y = graph.conv %x, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
      pads = array<i64: 1, 1, 1, 1>, groups = 1}
      : (tensor<1x64x56x56xf32>, tensor<64x64x3x3xf32>) -> tensor<1x64x56x56xf32>
  return %y : tensor<1x64x56x56xf32>
}

// A strided one cannot.
// CHECK-LABEL: func @strided(
// CHECK-NOT: winograd
// CHECK: return
func.func @strided(%x: tensor<1x64x56x56xf32>) -> (tensor<1x64x28x28xf32>) {
  %w = graph.constant dense<1.0> : tensor<64x64x3x3xf32>
  %y = graph.conv %x, %w {strides = array<i64: 2, 2>, dilations = array<i64: 1, 1>,
      pads = array<i64: 1, 1, 1, 1>, groups = 1}
      : (tensor<1x64x56x56xf32>, tensor<64x64x3x3xf32>) -> tensor<1x64x28x28xf32>
  return %y : tensor<1x64x28x28xf32>
}

// One pixel leaves nothing to share weights among.
// CHECK-LABEL: func @one_pixel(
// CHECK: "dense" as "conv.dense" 
func.func @one_pixel(%x: tensor<1x512x1x1xf32>) -> (tensor<1x512x1x1xf32>) {
  %w = graph.constant dense<1.0> : tensor<512x512x1x1xf32>
  %y = graph.conv %x, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
      pads = array<i64: 0, 0, 0, 0>, groups = 1}
      : (tensor<1x512x1x1xf32>, tensor<512x512x1x1xf32>) -> tensor<1x512x1x1xf32>
  return %y : tensor<1x512x1x1xf32>
}

// RUN: nnc-opt %s -device portable -fuse -select -layout | FileCheck %s --check-prefix=ON
// RUN: echo '{"winograd": false, "block_channels": false}' > %t.json
// RUN: nnc-opt %s -device %t.json -fuse -select -layout \
// RUN:   | FileCheck %s --check-prefix=OFF --implicit-check-not=winograd

// A profile can rule out Winograd, and keep the tensor between the layers row-major.
// ON: "winograd.
// ON: -> tensor<1x64x56x56xf32, #
// OFF: "conv.
// OFF-NOT: tensor<1x64x56x56xf32, #
func.func @two_layers(%x: tensor<1x64x56x56xf32>) -> (tensor<1x64x56x56xf32>) {
  %w = graph.constant dense<1.0> : tensor<64x64x3x3xf32>
  %y = graph.conv %x, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
      pads = array<i64: 1, 1, 1, 1>, groups = 1}
      : (tensor<1x64x56x56xf32>, tensor<64x64x3x3xf32>) -> tensor<1x64x56x56xf32>
  %z = graph.conv %y, %w {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
      pads = array<i64: 1, 1, 1, 1>, groups = 1}
      : (tensor<1x64x56x56xf32>, tensor<64x64x3x3xf32>) -> tensor<1x64x56x56xf32>
  return %z : tensor<1x64x56x56xf32>
}

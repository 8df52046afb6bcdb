// RUN: echo '{"name": "small", "binding_range_bytes": 16384}' > %t.json
// RUN: nnc-opt %s -device %t.json -split-rows -split-weights | FileCheck %s

// One workgroup would do all of this.
// CHECK-LABEL: func @long_row(
// CHECK: graph.reduce sum {{.*}} -> tensor<1x32x1xf32>
// CHECK: graph.reduce sum {{.*}} -> tensor<1x1xf32>
func.func @long_row(%x: tensor<1x65536xf32>) -> (tensor<1x1xf32>) {
  %0 = graph.reduce sum %x {axes = array<i64: 1>} : (tensor<1x65536xf32>) -> tensor<1x1xf32>
  return %0 : tensor<1x1xf32>
}

// This is not worth a second dispatch.
// CHECK-LABEL: func @short_row(
// CHECK-NEXT: graph.reduce
// CHECK-NEXT: return
func.func @short_row(%x: tensor<1x4096xf32>) -> (tensor<1x1xf32>) {
  %0 = graph.reduce sum %x {axes = array<i64: 1>} : (tensor<1x4096xf32>) -> tensor<1x1xf32>
  return %0 : tensor<1x1xf32>
}

// Weights that would not fit a binding with their padding are divided by output.
// CHECK-LABEL: func @large_weights(
// CHECK-COUNT-2: graph.matmul {{.*}} -> tensor<1x64xf32>
// CHECK: graph.concat
func.func @large_weights(%x: tensor<1x32xf32>) -> (tensor<1x128xf32>) {
  %w = graph.constant dense<1.0> : tensor<32x128xf32>
  %0 = graph.matmul %x, %w : (tensor<1x32xf32>, tensor<32x128xf32>) -> tensor<1x128xf32>
  return %0 : tensor<1x128xf32>
}

// These fit.
// CHECK-LABEL: func @small_weights(
// CHECK-NOT: graph.concat
// CHECK: return
func.func @small_weights(%x: tensor<1x32xf32>) -> (tensor<1x64xf32>) {
  %w = graph.constant dense<1.0> : tensor<32x64xf32>
  %0 = graph.matmul %x, %w : (tensor<1x32xf32>, tensor<32x64xf32>) -> tensor<1x64xf32>
  return %0 : tensor<1x64xf32>
}

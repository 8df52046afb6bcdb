// RUN: nnc-opt %s -expand -fuse | FileCheck %s

// A sort looks up its own values, so no later kernel reads the input again.
// CHECK-LABEL: func @values_and_positions(
// CHECK: %[[BOTH:.*]] = kernel.group{{.*}}(%arg0)
// CHECK: graph.sort
// CHECK: graph.generate
// CHECK: kernel.yield {{.*}} : tensor<40x2xi64>
// CHECK: kernel.group{{.*}}(%[[BOTH]])
// CHECK: kernel.group{{.*}}(%[[BOTH]])
// CHECK-NOT: kernel.group
func.func @values_and_positions(%x: tensor<40x9xf32>) -> (tensor<40x2xf32>, tensor<40x2xi32>) {
  %0 = graph.sort %x {axis = 1, count = 2} : (tensor<40x9xf32>) -> tensor<40x2xi32>
  %1 = graph.generate(%0, %x) {shape = array<i64: 40, 2>}
      : (tensor<40x2xi32>, tensor<40x9xf32>) -> tensor<40x2xf32> {
  ^bb0(%row: i32, %place: i32):
    %position = graph.read 0[%row, %place] : i32
    %value = graph.read 1[%row, %position] : f32
    graph.yield %value : f32
  }
  return %1, %0 : tensor<40x2xf32>, tensor<40x2xi32>
}

// Not at positions that another thread holds.
// CHECK-LABEL: func @other_places(
// CHECK: graph.sort
// CHECK: kernel.group
// CHECK: graph.generate
func.func @other_places(%x: tensor<2x9xf32>) -> tensor<2x2xf32> {
  %0 = graph.sort %x {axis = 1, count = 2} : (tensor<2x9xf32>) -> tensor<2x2xi32>
  %1 = graph.generate(%0, %x) {shape = array<i64: 2, 2>}
      : (tensor<2x2xi32>, tensor<2x9xf32>) -> tensor<2x2xf32> {
  ^bb0(%row: i32, %place: i32):
    %position = graph.read 0[%place, %row] : i32
    %value = graph.read 1[%row, %position] : f32
    graph.yield %value : f32
  }
  return %1 : tensor<2x2xf32>
}

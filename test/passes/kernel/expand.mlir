// RUN: nnc-opt %s -expand | FileCheck %s

// A workgroup sorts a whole line.
// CHECK-LABEL: func @short_sort(
// CHECK: graph.sort {{.*}} (tensor<1x2048x1xf32>) -> tensor<1x20x1xi32>
// CHECK-NOT: graph.generate
func.func @short_sort(%x: tensor<2048xf32>) -> (tensor<20xi32>) {
  %0 = graph.sort %x {axis = 0, count = 20} : (tensor<2048xf32>) -> tensor<20xi32>
  return %0 : tensor<20xi32>
}

// The first of each run go on to a second round.
// CHECK-LABEL: func @long_sort(
// CHECK: graph.sort {{.*}} (tensor<10x512x1xf32>) -> tensor<10x20x1xi32>
// CHECK: graph.sort {{.*}} (tensor<1x200x1xf32>) -> tensor<1x20x1xi32>
func.func @long_sort(%x: tensor<5000xf32>) -> (tensor<20xi32>) {
  %0 = graph.sort %x {axis = 0, count = 20} : (tensor<5000xf32>) -> tensor<20xi32>
  return %0 : tensor<20xi32>
}

// Runs that keep much are merged, and no merge keeps more than is wanted.
// CHECK-LABEL: func @merged_sort(
// CHECK: graph.sort {{.*}} -> tensor<4x2048x1xi32>
// CHECK: -> tensor<1x2x3000x1xi32>
// CHECK: -> tensor<1x1x3000x1xi32>
func.func @merged_sort(%x: tensor<8000xf32>) -> (tensor<3000xi32>) {
  %0 = graph.sort %x {axis = 0, count = 3000} : (tensor<8000xf32>) -> tensor<3000xi32>
  return %0 : tensor<3000xi32>
}

// Enough lines keep the GPU busy, however long they are.
// CHECK-LABEL: func @many_scans(
// CHECK-NOT: graph.reduce
// CHECK: graph.scan {{.*}} -> tensor<64x8192x1xf32>
func.func @many_scans(%x: tensor<64x8192xf32>) -> (tensor<64x8192xf32>) {
  %0 = graph.scan sum %x {axis = 1} : (tensor<64x8192xf32>) -> tensor<64x8192xf32>
  return %0 : tensor<64x8192xf32>
}

// One alone is scanned in runs, after the runs' totals.
// CHECK-LABEL: func @long_scan(
// CHECK: graph.reduce {{.*}} -> tensor<8x1x1xf32>
// CHECK: graph.scan {{.*}} -> tensor<1x8x1xf32>
// CHECK: graph.scan {{.*}} -> tensor<8x1024x1xf32>
func.func @long_scan(%x: tensor<8192xf32>) -> (tensor<8192xf32>) {
  %0 = graph.scan sum %x {axis = 0} : (tensor<8192xf32>) -> tensor<8192xf32>
  return %0 : tensor<8192xf32>
}

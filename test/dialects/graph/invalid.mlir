// RUN: nnc-opt %s -split-input-file -verify-diagnostics

func.func @result(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{must have a result of shape [3, 2]}}
  %0 = graph.transpose %x {permutation = array<i64: 1, 0>} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @storage(%x: tensor<4xindex>) {
  // expected-error @+1 {{cannot store elements of type 'index'}}
  %0 = graph.reshape %x {shape = array<i64: 4>} : (tensor<4xindex>) -> tensor<*xf32>
  return
}

// -----

func.func @elements(%x: tensor<4xi32>) {
  // expected-error @+1 {{elements of type 'i32' cannot give 'f32'}}
  %0 = graph.reshape %x {shape = array<i64: 4>} : (tensor<4xi32>) -> tensor<*xf32>
  return
}

// -----

func.func @too_large(%x: tensor<1xf32>) {
  // expected-error @+1 {{more than 2147483647 elements}}
  %0 = graph.broadcast %x {shape = array<i64: 4294967296, 4294967296>} : (tensor<1xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @negative(%x: tensor<4xf32>) {
  // expected-error @+1 {{has a negative size}}
  %0 = graph.reshape %x {shape = array<i64: -1>} : (tensor<4xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @rank(%x: tensor<1xf32>) {
  // expected-error @+1 {{has 17 axes; the limit is 16}}
  %0 = graph.reshape %x {shape = array<i64: 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1>}
      : (tensor<1xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @missing_data() {
  // expected-error @+1 {{the data has 0 bytes, not 16}}
  %0 = graph.constant dense_resource<missing> : tensor<4xf32>
  return
}

// -----

func.func @sparse() {
  // expected-error @+1 {{must be dense elements or a resource blob}}
  %0 = graph.constant sparse<[[0]], [1.0]> : tensor<4xf32>
  return
}

// -----

func.func @seed() {
  // expected-error @+1 {{elements must be ui32}}
  %0 = graph.seed : tensor<4xf32>
  return
}

// -----

func.func @conv_ranks(%x: tensor<1x2x4xf32>, %y: tensor<2x2xf32>) {
  // expected-error @+1 {{must have the same rank}}
  %0 = graph.conv %x, %y {strides = array<i64: 1>, dilations = array<i64: 1>,
      pads = array<i64: 0, 0>, groups = 1} : (tensor<1x2x4xf32>, tensor<2x2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @conv_rank(%x: tensor<1x2xf32>, %y: tensor<2x2xf32>) {
  // expected-error @+1 {{must have a batch, channels and one to three more axes}}
  %0 = graph.conv %x, %y {strides = array<i64: 1>, dilations = array<i64: 1>,
      pads = array<i64: 0, 0>, groups = 1} : (tensor<1x2xf32>, tensor<2x2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @conv_channels(%x: tensor<1x2x4xf32>, %y: tensor<4x3x1xf32>) {
  // expected-error @+1 {{has 2 channels, but the weights [4, 3, 1] need 3}}
  %0 = graph.conv %x, %y {strides = array<i64: 1>, dilations = array<i64: 1>,
      pads = array<i64: 0, 0>, groups = 1} : (tensor<1x2x4xf32>, tensor<4x3x1xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @conv_groups(%x: tensor<1x2x4xf32>, %y: tensor<3x1x1xf32>) {
  // expected-error @+1 {{do not divide into 2 groups}}
  %0 = graph.conv %x, %y {strides = array<i64: 1>, dilations = array<i64: 1>,
      pads = array<i64: 0, 0>, groups = 2} : (tensor<1x2x4xf32>, tensor<3x1x1xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @conv_stride(%x: tensor<1x1x4xf32>, %y: tensor<1x1x1xf32>) {
  // expected-error @+1 {{strides [0] must lie between 1 and}}
  %0 = graph.conv %x, %y {strides = array<i64: 0>, dilations = array<i64: 1>,
      pads = array<i64: 0, 0>, groups = 1} : (tensor<1x1x4xf32>, tensor<1x1x1xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @conv_pads(%x: tensor<1x1x4xf32>, %y: tensor<1x1x1xf32>) {
  // expected-error @+1 {{pads [0] must have 2 values}}
  %0 = graph.conv %x, %y {strides = array<i64: 1>, dilations = array<i64: 1>, pads = array<i64: 0>,
      groups = 1} : (tensor<1x1x4xf32>, tensor<1x1x1xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @conv_window(%x: tensor<1x1x4xf32>, %y: tensor<1x1x3xf32>) {
  // expected-error @+1 {{the window spans 5 along axis 2}}
  %0 = graph.conv %x, %y {strides = array<i64: 1>, dilations = array<i64: 2>,
      pads = array<i64: 0, 0>, groups = 1} : (tensor<1x1x4xf32>, tensor<1x1x3xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @cropped_away(%x: tensor<1x1x4xf32>, %y: tensor<1x1x1xf32>) {
  // expected-error @+1 {{leave nothing of the 4 elements}}
  %0 = graph.conv_transpose %x, %y {strides = array<i64: 1>, dilations = array<i64: 1>,
      pads = array<i64: 2, 2>, groups = 1} : (tensor<1x1x4xf32>, tensor<1x1x1xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @matmul_rank(%x: tensor<3xf32>, %y: tensor<3x2xf32>) {
  // expected-error @+1 {{must each have two axes or more}}
  %0 = graph.matmul %x, %y : (tensor<3xf32>, tensor<3x2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @matmul_depth(%x: tensor<2x3xf32>, %y: tensor<4x2xf32>) {
  // expected-error @+1 {{the inner sizes are 3 and 4}}
  %0 = graph.matmul %x, %y : (tensor<2x3xf32>, tensor<4x2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @matmul_wide(%x: tensor<2x2xi64>) {
  // expected-error @+1 {{32 bits at most}}
  %0 = graph.matmul %x, %x : (tensor<2x2xi64>, tensor<2x2xi64>) -> tensor<2x2xi64>
  return
}

// -----

func.func @pool_kind(%x: tensor<1x1x4xf32>) {
  // expected-error @+1 {{must be sum, mean or max}}
  %0 = graph.pool min %x {window = array<i64: 2>, strides = array<i64: 1>,
      dilations = array<i64: 1>, pads = array<i64: 0, 0>, overhang = array<i64: 0>}
      : (tensor<1x1x4xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @integer_mean(%x: tensor<4xi32>) {
  // expected-error @+1 {{elements must be floats}}
  %0 = graph.reduce mean %x {axes = array<i64: 0>} : (tensor<4xi32>) -> tensor<*xi32>
  return
}

// -----

func.func @boolean_sum(%x: tensor<4xi1>) {
  // expected-error @+1 {{not booleans}}
  %0 = graph.reduce sum %x {axes = array<i64: 0>} : (tensor<4xi1>) -> tensor<1xi1>
  return
}

// -----

func.func @axis(%x: tensor<4xf32>) {
  // expected-error @+1 {{the shape [4] has no axis 1}}
  %0 = graph.normalize rms %x {axes = array<i64: 1>} : (tensor<4xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @axes(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{must ascend without repeats}}
  %0 = graph.reduce sum %x {axes = array<i64: 1, 0>} : (tensor<2x2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @scan_kind(%x: tensor<4xf32>) {
  // expected-error @+1 {{must be sum or product}}
  %0 = graph.scan max %x {axis = 0} : (tensor<4xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @sort_type(%x: tensor<4xf32>) {
  // expected-error @+1 {{positions must be i32}}
  %0 = graph.sort %x {axis = 0, count = 1} : (tensor<4xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @sort_count(%x: tensor<4xf32>) {
  // expected-error @+1 {{cannot take 5 elements}}
  %0 = graph.sort %x {axis = 0, count = 5} : (tensor<4xf32>) -> tensor<*xi32>
  return
}

// -----

func.func @scatter_kind(%x: tensor<4xf32>, %y: tensor<4xi32>) {
  // expected-error @+1 {{may not be mean}}
  %0 = graph.scatter %x, %y, %x {kind = 1 : i32}
      : (tensor<4xf32>, tensor<4xi32>, tensor<4xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @scatter_type(%x: tensor<4xf32>, %y: tensor<4xi64>) {
  // expected-error @+1 {{positions must be i32}}
  %0 = graph.scatter %x, %y, %x : (tensor<4xf32>, tensor<4xi64>, tensor<4xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @scatter_shape(%x: tensor<4xf32>, %y: tensor<2xi32>) {
  // expected-error @+1 {{do not fit the input}}
  %0 = graph.scatter %x, %y, %x : (tensor<4xf32>, tensor<2xi32>, tensor<4xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @reshape(%x: tensor<4xf32>) {
  // expected-error @+1 {{has 4 elements, but [5] needs 5}}
  %0 = graph.reshape %x {shape = array<i64: 5>} : (tensor<4xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @transpose(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{must name each axis of [2, 3] once}}
  %0 = graph.transpose %x {permutation = array<i64: 0, 0>} : (tensor<2x3xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @slice(%x: tensor<4xf32>) {
  // expected-error @+1 {{elements 2 to 4 along axis 0 lie outside [4]}}
  %0 = graph.slice %x {starts = array<i64: 2>, steps = array<i64: 1>, sizes = array<i64: 3>}
      : (tensor<4xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @broadcast(%x: tensor<4xf32>) {
  // expected-error @+1 {{does not fit in [1]}}
  %0 = graph.broadcast %x {shape = array<i64: 1>} : (tensor<4xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @concat_nothing() {
  // expected-error @+1 {{at least one input}}
  %0 = graph.concat  {axis = 0} : () -> tensor<*xf32>
  return
}

// -----

func.func @concat(%x: tensor<2x2xf32>, %y: tensor<2x3xf32>) {
  // expected-error @+1 {{may differ only along axis 0}}
  %0 = graph.concat %x, %y {axis = 0} : (tensor<2x2xf32>, tensor<2x3xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @pad_value(%x: tensor<4xf32>) {
  // expected-error @+1 {{must be one element}}
  %0 = graph.pad constant %x, %x {low = array<i64: 1>, high = array<i64: 1>}
      : (tensor<4xf32>, tensor<4xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @pad_empty(%x: tensor<0xf32>, %y: tensor<f32>) {
  // expected-error @+1 {{has nothing to repeat}}
  %0 = graph.pad edge %x, %y {low = array<i64: 1>, high = array<i64: 1>}
      : (tensor<0xf32>, tensor<f32>) -> tensor<*xf32>
  return
}

// -----

func.func @elementwise(%x: tensor<2xf32>, %y: tensor<3xf32>) {
  // expected-error @+1 {{the shapes [2] and [3] do not broadcast}}
  %0 = graph.elementwise(%x, %y) : (tensor<2xf32>, tensor<3xf32>) -> tensor<*xf32> {
  ^bb0(%a: f32, %b: f32):
    %r = arith.addf %a, %b : f32
    graph.yield %r : f32
  }
  return
}

// -----

func.func @arguments(%x: tensor<2xi32>) {
  // expected-error @+1 {{needs body arguments of the types}}
  %0 = graph.elementwise(%x) : (tensor<2xi32>) -> tensor<*xf32> {
  ^bb0(%a: f32):
    %r = math.exp %a : f32
    graph.yield %r : f32
  }
  return
}

// -----

func.func @yield(%x: tensor<2xf32>) {
  // expected-error @+1 {{must yield a value of type 'i32'}}
  %0 = graph.elementwise(%x) : (tensor<2xf32>) -> tensor<*xi32> {
  ^bb0(%a: f32):
    %r = math.exp %a : f32
    graph.yield %r : f32
  }
  return
}

// -----

func.func @foreign_op(%x: tensor<4xf32>) {
  %0 = graph.generate(%x) {shape = array<i64: 4>} : (tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%i: i32):
    // expected-error @+1 {{may not appear in a scalar body}}
    %r = builtin.unrealized_conversion_cast to f32
    graph.yield %r : f32
  }
  return
}

// -----

func.func @read_outside(%x: tensor<4xf32>) {
  %0 = graph.elementwise(%x) : (tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%i: f32):
    // expected-error @+1 {{must be inside a 'graph.generate'}}
    %r = graph.read 0[] : f32
    graph.yield %r : f32
  }
  return
}

// -----

func.func @read_input(%x: tensor<4xf32>) {
  %0 = graph.generate(%x) {shape = array<i64: 4>} : (tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%i: i32):
    // expected-error @+1 {{reads input 1 of 1}}
    %r = graph.read 1[%i] : f32
    graph.yield %r : f32
  }
  return
}

// -----

func.func @read_indices(%x: tensor<4xf32>) {
  %0 = graph.generate(%x) {shape = array<i64: 4>} : (tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%i: i32):
    // expected-error @+1 {{needs 1 indices}}
    %r = graph.read 0[%i, %i] : f32
    graph.yield %r : f32
  }
  return
}

// -----

func.func @read_type(%x: tensor<4xf32>) {
  %0 = graph.generate(%x) {shape = array<i64: 4>} : (tensor<4xf32>) -> tensor<4xi32> {
  ^bb0(%i: i32):
    // expected-error @+1 {{must have the type 'f32'}}
    %r = graph.read 0[%i] : i32
    graph.yield %r : i32
  }
  return
}

// RUN: nnc-opt %s -split-input-file -verify-diagnostics

!t = tensor<4xf32>
program.variant () -> () attributes {input_names = [], output_names = [], arena_bytes = 32, live_bytes = 0} {
  %b = program.buffer arena 16 : !t
  // expected-error @+1 {{lies outside the arena}}
  %c = program.buffer arena 32 : !t
}

// -----

!t = tensor<4xf32>
#map = #kernel.choice<"map" as "map.linear" {}>
program.variant () -> () attributes {input_names = [], output_names = [], arena_bytes = 512, live_bytes = 0} {
  %in = program.buffer input 0 : !t
  %a = program.buffer arena 0 : !t
  // expected-error @+1 {{must write to the arena or to an output}}
  program.dispatch by #map (%a) into %in : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
}

// -----

// Two tensors that share only some bytes.
!t = tensor<4xf32>
#map = #kernel.choice<"map" as "map.linear" {}>
program.variant () -> () attributes {input_names = [], output_names = [], arena_bytes = 512, live_bytes = 0} {
  %in = program.buffer input 0 : !t
  %a = program.buffer arena 8 : !t
  %b = program.buffer arena 16 : !t
  // expected-note @+1 {{that write is here}}
  program.dispatch by #map (%in) into %a : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
  // expected-error @+1 {{writes memory that another dispatch writes}}
  program.dispatch by #map (%in) into %b : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
}

// -----

// A read just after its write.
!t = tensor<4xf32>
#map = #kernel.choice<"map" as "map.linear" {}>
program.variant () -> () attributes {input_names = [], output_names = [], arena_bytes = 512, live_bytes = 0} {
  %in = program.buffer input 0 : !t
  %a = program.buffer arena 0 : !t
  %b = program.buffer arena 16 : !t
  // expected-note @+1 {{that write is here}}
  program.dispatch by #map (%in) into %a : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
  // expected-error @+1 {{reads memory that a dispatch writes}}
  program.dispatch by #map (%a) into %b : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
}

// -----

// Memory that is reused beside its tensor's last read.
!t = tensor<4xf32>
#map = #kernel.choice<"map" as "map.linear" {}>
program.variant () -> () attributes {input_names = [], output_names = [], arena_bytes = 512, live_bytes = 0} {
  %in = program.buffer input 0 : !t
  %a = program.buffer arena 0 : !t
  %b = program.buffer arena 16 : !t
  %z = program.buffer arena 0 : !t
  program.dispatch by #map (%in) into %a : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
  program.barrier
  // expected-error @+1 {{reads memory that a dispatch writes}}
  program.dispatch by #map (%a) into %b : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
  // expected-note @+1 {{that write is here}}
  program.dispatch by #map (%in) into %z : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
}

// -----

// A kernel that works in place.
!t = tensor<4xf32>
#map = #kernel.choice<"map" as "map.linear" {}>
program.variant () -> () attributes {input_names = [], output_names = [], arena_bytes = 512, live_bytes = 0} {
  %in = program.buffer input 0 : !t
  %a = program.buffer arena 0 : !t
  %z = program.buffer arena 0 : !t
  program.dispatch by #map (%in) into %a : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
  program.barrier
  // expected-note @+2 {{that write is here}}
  // expected-error @+1 {{reads memory that a dispatch writes}}
  program.dispatch by #map (%a) into %z : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
}

// -----

// No race, but two live tensors overlap.
!t = tensor<4xf32>
#map = #kernel.choice<"map" as "map.linear" {}>
program.variant () -> () attributes {input_names = [], output_names = [], arena_bytes = 512, live_bytes = 0} {
  %in = program.buffer input 0 : !t
  %a = program.buffer arena 0 : !t
  %b = program.buffer arena 16 : !t
  %z = program.buffer arena 0 : !t
  program.dispatch by #map (%in) into %a : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
  program.barrier
  // expected-note @+1 {{that write is here}}
  program.dispatch by #map (%in) into %z : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
  program.barrier
  // expected-error @+1 {{reads a tensor that has been overwritten}}
  program.dispatch by #map (%a) into %b : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
}

// -----

!t = tensor<4xf32>
#map = #kernel.choice<"map" as "map.linear" {}>
program.variant () -> () attributes {input_names = [], output_names = [], arena_bytes = 512, live_bytes = 0} {
  %in = program.buffer input 0 : !t
  %a = program.buffer arena 0 : !t
  %b = program.buffer arena 16 : !t
  // expected-error @+1 {{reads a tensor before all of it is written}}
  program.dispatch by #map (%a) into %b : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
  program.barrier
  program.dispatch by #map (%in) into %a : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
}

// -----

!t = tensor<4xf32>
#map = #kernel.choice<"map" as "map.linear" {}>
program.variant () -> () attributes {input_names = [], output_names = [], arena_bytes = 512, live_bytes = 0} {
  %in = program.buffer input 0 : !t
  %a = program.buffer arena 0 : !t
  // expected-note @+1 {{that write is here}}
  program.dispatch by #map (%in) into %a : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
  program.barrier
  // expected-error @+1 {{writes a tensor that has been written before}}
  program.dispatch by #map (%in) into %a : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
}

// -----

// An output is live to the end.
!t = tensor<4xf32>
#map = #kernel.choice<"map" as "map.linear" {}>
program.variant () -> () attributes {input_names = [], output_names = [], arena_bytes = 512, live_bytes = 0} {
  %in = program.buffer input 0 : !t
  %out = program.buffer output 0 : !t
  %again = program.buffer output 0 : !t
  // expected-note @+1 {{that write is here}}
  program.dispatch by #map (%in) into %out : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
  program.barrier
  // expected-error @+1 {{overwrites an output}}
  program.dispatch by #map (%in) into %again : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
}

// -----

// A later dispatch may read an output, but only after a barrier.
!t = tensor<4xf32>
#map = #kernel.choice<"map" as "map.linear" {}>
program.variant () -> () attributes {input_names = [], output_names = [], arena_bytes = 512, live_bytes = 0} {
  %in = program.buffer input 0 : !t
  %out = program.buffer output 0 : !t
  %a = program.buffer arena 0 : !t
  // expected-note @+1 {{that write is here}}
  program.dispatch by #map (%in) into %out : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
  // expected-error @+1 {{reads memory that a dispatch writes}}
  program.dispatch by #map (%out) into %a : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
}

// -----

!t = tensor<4xf32>
#map = #kernel.choice<"map" as "map.linear" {}>
// expected-error @+1 {{never writes output 0}}
program.variant () -> (!t) attributes {input_names = [], output_names = [], arena_bytes = 512, live_bytes = 0} {
  %in = program.buffer input 0 : !t
  %a = program.buffer arena 0 : !t
  program.dispatch by #map (%in) into %a : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
}

// -----

// A join with a part missing.
!t = tensor<4xf32>
!u = tensor<8xf32>
#map = #kernel.choice<"map" as "map.linear" {}>
program.variant () -> () attributes {input_names = [], output_names = [], arena_bytes = 512, live_bytes = 0} {
  %in = program.buffer input 0 : !t
  %a = program.buffer arena 0 : !t
  %b = program.buffer arena 16 : !t
  %ab = program.buffer arena 0 : !u of %a, %b : !t, !t
  %wide = program.buffer output 0 : !u
  program.dispatch by #map (%in) into %a : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
  program.barrier
  // expected-error @+1 {{reads a tensor before all of it is written}}
  program.dispatch by #map (%ab) into %wide : (!u) -> !u { ^bb0(%x: !u): kernel.yield %x : !u }
}

// -----

// A tensor that takes the place of a join's first part before the second is there.
!t = tensor<4xf32>
!u = tensor<8xf32>
#map = #kernel.choice<"map" as "map.linear" {}>
program.variant () -> () attributes {input_names = [], output_names = [], arena_bytes = 512, live_bytes = 0} {
  %in = program.buffer input 0 : !t
  %a = program.buffer arena 0 : !t
  %b = program.buffer arena 16 : !t
  %z = program.buffer arena 0 : !t
  %ab = program.buffer arena 0 : !u of %a, %b : !t, !t
  %wide = program.buffer output 0 : !u
  program.dispatch by #map (%in) into %a : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
  program.barrier
  // expected-note @+1 {{that write is here}}
  program.dispatch by #map (%in) into %z : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
  program.dispatch by #map (%in) into %b : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
  program.barrier
  // expected-error @+1 {{reads a tensor that has been overwritten}}
  program.dispatch by #map (%ab) into %wide : (!u) -> !u { ^bb0(%x: !u): kernel.yield %x : !u }
}

// -----

!t = tensor<4xf32>
!u = tensor<8xf32>
program.variant () -> () attributes {input_names = [], output_names = [], arena_bytes = 512, live_bytes = 0} {
  %a = program.buffer arena 0 : !t
  %c = program.buffer arena 32 : !t
  // expected-error @+1 {{needs part 1 in the arena at 16}}
  %ac = program.buffer arena 0 : !u of %a, %c : !t, !t
}

// -----

!t = tensor<4xf32>
!u = tensor<8xf32>
program.variant () -> () attributes {input_names = [], output_names = [], arena_bytes = 512, live_bytes = 0} {
  %a = program.buffer arena 0 : !t
  // expected-error @+1 {{needs parts that fill it}}
  %half = program.buffer arena 0 : !u of %a : !t
}

// -----

!t = tensor<4xf32>
#map = #kernel.choice<"map" as "map.linear" {}>
// expected-error @+1 {{never writes output 0}}
program.variant () -> tensor<8xf32> attributes {input_names = [], output_names = ["y"], arena_bytes = 0, live_bytes = 0} {
  %a = program.buffer output 0 : !t
  %in = program.buffer input 0 : !t
  program.dispatch by #map (%in) into %a : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
}

// -----

!t = tensor<4xf32>
!u = tensor<8xf32>
program.variant () -> () attributes {input_names = [], output_names = [], arena_bytes = 0, live_bytes = 0} {
  %a = program.buffer output 0 : !t
  %c = program.buffer output 0 {offset = 32} : !t
  // expected-error @+1 {{needs part 1 in the output at 16}}
  %ac = program.buffer output 0 : !u of %a, %c : !t, !t
}

// -----

// A bundle's tensors are aligned for binding.
!t = tensor<4xf32>
program.variant () -> () attributes {input_names = [], output_names = [], arena_bytes = 512, live_bytes = 0} {
  %a = program.buffer arena 0 : !t
  %b = program.buffer arena 16 : !t
  // expected-error @+1 {{needs part 1 in the arena at 256}}
  %ab:2 = program.buffer arena 0 : !t, !t of %a, %b : !t, !t
}

// -----

!t = tensor<4xf32>
!u = tensor<8xf32>
program.variant () -> () attributes {input_names = [], output_names = [], arena_bytes = 512, live_bytes = 0} {
  %a = program.buffer arena 0 : !t
  %other = program.buffer arena 0 : !u
  // expected-error @+1 {{needs a part of each}}
  %ab:2 = program.buffer arena 0 : !t, !t of %other : !u
}

// -----

!t = tensor<4xf32>
!u = tensor<8xf32>
#map = #kernel.choice<"map" as "map.linear" {}>
program.variant () -> () attributes {input_names = [], output_names = [], arena_bytes = 512, live_bytes = 0} {
  %a = program.buffer arena 0 : !t
  %b = program.buffer arena 16 : !t
  %ab = program.buffer arena 0 : !u of %a, %b : !t, !t
  %in = program.buffer input 0 : !u
  // expected-error @+1 {{must write a buffer of one tensor with no parts}}
  program.dispatch by #map (%in) into %ab : (!u) -> !u { ^bb0(%x: !u): kernel.yield %x : !u }
}

// -----

// Valid: the join's memory is reused after its last read.
!t = tensor<4xf32>
!u = tensor<8xf32>
#map = #kernel.choice<"map" as "map.linear" {}>
program.variant () -> (!u) attributes {input_names = [], output_names = [], arena_bytes = 512, live_bytes = 0} {
  %in = program.buffer input 0 : !t
  %a = program.buffer arena 0 : !t
  %b = program.buffer arena 16 : !t
  %z = program.buffer arena 0 : !t
  %ab = program.buffer arena 0 : !u of %a, %b : !t, !t
  %wide = program.buffer output 0 : !u
  program.dispatch by #map (%in) into %a : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
  program.barrier
  program.dispatch by #map (%a) into %b : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
  program.barrier
  program.dispatch by #map (%ab) into %wide : (!u) -> !u { ^bb0(%x: !u): kernel.yield %x : !u }
  program.barrier
  program.dispatch by #map (%in) into %z : (!t) -> !t { ^bb0(%x: !t): kernel.yield %x : !t }
}

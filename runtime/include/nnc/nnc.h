// The nnc runtime: loads a compiled .nnc file onto a GPU and runs it. See docs/runtime.md.
//
//   file     a checked .nnc file, with a variant for each device profile and set of input shapes
//   device   a GPU
//   program  one variant of a file on a device: its pipelines and weights
//   context  the memory and recorded commands for one run at a time
//
// Objects may be destroyed in any order. A context serves one thread at a time; the others serve
// any number. For every options struct, all zeros or a null pointer means the defaults.
#ifndef NNC_NNC_H
#define NNC_NNC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if !defined(_WIN32)
#define NNC_API __attribute__((visibility("default")))
#elif defined(NNC_BUILDING_RUNTIME)
#define NNC_API __declspec(dllexport)
#else
#define NNC_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct nnc_file nnc_file;
typedef struct nnc_device nnc_device;
typedef struct nnc_program nnc_program;
typedef struct nnc_context nnc_context;

// Errors

typedef enum nnc_status {
  NNC_OK = 0,
  NNC_ERROR_ARGUMENT,    ///< The call was wrong, and changed nothing.
  NNC_ERROR_FILE,        ///< The file is missing, damaged or of another version.
  NNC_ERROR_UNSUPPORTED, ///< There is no device, or it lacks something that the program needs.
  NNC_ERROR_MEMORY,      ///< The host or the device is out of memory.
  NNC_ERROR_DEVICE,      ///< The driver failed, or the device was lost.
  NNC_ERROR_FAULT,       ///< A kernel met bad data, such as an index out of range.
} nnc_status;

/// Describes this thread's latest failure.
NNC_API const char *nnc_last_error(void);

// Tensors

/// The values are those of ONNX's TensorProto.DataType.
typedef enum nnc_type {
  NNC_FLOAT32 = 1,
  NNC_UINT8 = 2,
  NNC_INT8 = 3,
  NNC_UINT16 = 4,
  NNC_INT16 = 5,
  NNC_INT32 = 6,
  NNC_INT64 = 7,
  NNC_BOOL = 9,
  NNC_FLOAT16 = 10,
  NNC_FLOAT64 = 11,
  NNC_UINT32 = 12,
  NNC_UINT64 = 13,
  NNC_BFLOAT16 = 16,
  NNC_FLOAT8_E4M3FN = 17,
  NNC_FLOAT8_E4M3FNUZ = 18,
  NNC_FLOAT8_E5M2 = 19,
  NNC_FLOAT8_E5M2FNUZ = 20,
  NNC_UINT4 = 21,
  NNC_INT4 = 22,
  NNC_FLOAT4_E2M1FN = 23,
  NNC_FLOAT8_E8M0FNU = 24,
  NNC_UINT2 = 25,
  NNC_INT2 = 26,
} nnc_type;

/// The name that NumPy or ml_dtypes has for a type, such as "float32"; null if it is no nnc_type.
NNC_API const char *nnc_type_name(int32_t type);
/// The size of one element; 0 if it is no nnc_type.
NNC_API uint32_t nnc_type_bits(int32_t type);

/// An axis of a tensor that runs along a side of the picture, in a program that can run in tiles.
typedef struct nnc_tile_axis {
  uint32_t axis;
  /// Tiles lie a whole number of steps apart. One step is this many elements of this tensor.
  uint32_t step;
  /// The elements that the tile's edges do not affect. The rest is the model's receptive field.
  uint32_t clean_begin, clean_end;
} nnc_tile_axis;

/// Dense and row-major. Elements smaller than a byte fill each byte from its low bits.
typedef struct nnc_tensor {
  const char *name;
  nnc_type type;
  size_t rank;
  const int64_t *shape;
  size_t bytes;
  /// The pixel format, such as "rgba", if it was compiled with -picture; else null.
  const char *picture;
  /// The vertical and the horizontal axis, if it is a tile under -tiled; else null.
  const nnc_tile_axis *tile_axes;
} nnc_tensor;

// Files

#define NNC_VENDOR_APPLE 0x106B

/// What a variant needs of a device, or what a device offers. Zero asks for nothing.
typedef struct nnc_limits {
  uint32_t vendor; ///< A PCI vendor ID.
  uint32_t workgroup_threads;
  uint32_t shared_memory_bytes;
  uint32_t storage_buffers;
  uint64_t binding_range_bytes;
  uint32_t offset_alignment;
  uint32_t workgroups_per_axis;
  uint32_t subgroup_size;
  uint32_t pinned_subgroups;             ///< In one workgroup of a kernel that pins their size.
  uint32_t matrix_m, matrix_n, matrix_k; ///< A product of fp16 matrices with fp32 sums.
  uint32_t apple_family;                 ///< Under Metal, the N of MTLGPUFamilyAppleN.
} nnc_limits;

typedef struct nnc_variant {
  size_t index; ///< Its place in the file.
  const char *profile;
  nnc_limits needs;
  const nnc_tensor *inputs;
  size_t input_count;
  const nnc_tensor *outputs;
  size_t output_count;
  size_t dispatch_count;
  uint64_t arena_bytes;  ///< Device memory for each context, beside its inputs and outputs.
  uint64_t weight_bytes; ///< Device memory for the program.
} nnc_variant;

/// Maps and checks a file. The path is UTF-8.
NNC_API nnc_status nnc_file_open(const char *path, nnc_file **file);
/// Checks a file in memory, which is aligned to 8 bytes and outlives all that is made from it.
NNC_API nnc_status nnc_file_view(const void *data, size_t bytes, nnc_file **file);
NNC_API void nnc_file_destroy(nnc_file *file);
NNC_API size_t nnc_file_variant_count(const nnc_file *file);
/// Null past the last variant.
NNC_API const nnc_variant *nnc_file_variant(const nnc_file *file, size_t index);

// Devices. nnc_vulkan.h and nnc_metal.h make one from the application's own.

typedef enum nnc_device_kind {
  NNC_DEVICE_DISCRETE,
  NNC_DEVICE_INTEGRATED,
  NNC_DEVICE_OTHER,
  NNC_DEVICE_SOFTWARE,
} nnc_device_kind;

typedef struct nnc_device_info {
  char name[256];
  nnc_device_kind kind;
  nnc_limits limits;
  uint32_t compute_units; ///< 0 where the driver does not say.
} nnc_device_info;

/// Describes up to `capacity` devices, best first. `count` becomes the number that there are.
NNC_API nnc_status nnc_device_list(nnc_device_info *devices, size_t capacity, size_t *count);

typedef struct nnc_device_options {
  size_t index; ///< A place in nnc_device_list.
} nnc_device_options;

NNC_API nnc_status nnc_device_create(const nnc_device_options *options, nnc_device **device);
NNC_API void nnc_device_destroy(nnc_device *device);
NNC_API const nnc_device_info *nnc_device_get_info(const nnc_device *device);

// Programs

typedef struct nnc_input_shape {
  const char *name;
  size_t rank;
  const int64_t *shape;
} nnc_input_shape;

typedef struct nnc_program_options {
  /// Only variants whose inputs have these shapes are considered.
  const nnc_input_shape *shapes;
  size_t shape_count;
  /// Only this variant, from nnc_file_variant, is considered.
  const nnc_variant *variant;
  /// A file that keeps this program's pipelines between processes. It is rewritten when it is
  /// missing, damaged or from another driver. A cache that cannot be written is no error.
  const char *cache_path;
  /// Another variant of the same file on the same device. Weights that both use are held once.
  const nnc_program *share_weights_with;
  /// Threads that create pipelines; 0 for one on each core.
  uint32_t threads;
} nnc_program_options;

/// Loads the first variant that fits the device and the options.
NNC_API nnc_status nnc_program_create(nnc_device *device, const nnc_file *file,
                                      const nnc_program_options *options, nnc_program **program);
NNC_API void nnc_program_destroy(nnc_program *program);
NNC_API const nnc_variant *nnc_program_variant(const nnc_program *program);

// Contexts

/// Recurrent state: after each run the output becomes the input, without leaving the GPU.
typedef struct nnc_state {
  const char *output;
  const char *input;
  bool readable; ///< Whether the host gets the output too.
} nnc_state;

typedef struct nnc_context_options {
  const nnc_state *states; ///< Each starts as zeros.
  size_t state_count;
  /// Splits a run into about this many steps of similar length, for nnc_submit_step.
  uint32_t steps;
  /// For debugging: fills all memory that a run has yet to write with NaN bits.
  bool poison;
  /// Another context on the same device, whose arena is at least as large. The two then use one
  /// arena, so a run of one must finish before a run of the other starts.
  const nnc_context *share_arena_with;
} nnc_context_options;

NNC_API nnc_status nnc_context_create(nnc_program *program, const nnc_context_options *options,
                                      nnc_context **context);
/// Waits for any run in flight.
NNC_API void nnc_context_destroy(nnc_context *context);

/// Sets the seed of the model's random operators, and restarts the count of runs that varies it.
NNC_API void nnc_context_seed(nnc_context *context, uint64_t seed);
/// Sets a state input from the tensor's bytes, or to zeros if `data` is null.
NNC_API nnc_status nnc_context_set_state(nnc_context *context, size_t input, const void *data);

typedef struct nnc_input {
  const void *data;
  size_t bytes;
} nnc_input;

typedef struct nnc_output {
  void *data;
  size_t bytes;
} nnc_output;

/// Runs once, from and to ordinary memory, with an entry for each tensor in the model's order.
/// `data` is null for an output that is not wanted, and for a tensor that stays on the GPU.
NNC_API nnc_status nnc_run(nnc_context *context, const nnc_input *inputs, size_t input_count,
                           const nnc_output *outputs, size_t output_count);

// Running a program that was compiled with -tiled on a picture of any larger size

/// Of the picture that the first tiled input holds.
typedef struct nnc_size {
  uint32_t width, height;
} nnc_size;

/// Gives the `rank` sizes that one of the variant's tensors has for such a picture.
NNC_API nnc_status nnc_tiled_shape(const nnc_variant *variant, const nnc_tensor *tensor,
                                   nnc_size picture, int64_t *shape);
/// As nnc_run, on tensors of those shapes. It needs no more device memory than one tile does.
NNC_API nnc_status nnc_run_tiled(nnc_context *context, nnc_size picture, const nnc_input *inputs,
                                 size_t input_count, const nnc_output *outputs,
                                 size_t output_count);

// Running without host copies, and without blocking

/// The context's own host memory for a tensor, which the GPU reads or writes directly. It keeps
/// its address, and is the caller's while no run is in flight. Null for a tensor that stays on the
/// GPU. nnc_run may overwrite it.
NNC_API void *nnc_context_input(nnc_context *context, size_t index);
NNC_API const void *nnc_context_output(nnc_context *context, size_t index);

/// Starts a run on the context's own memory, or submits all that remains of one, and returns.
NNC_API nnc_status nnc_submit(nnc_context *context);
/// Submits only the next step of a run. `last` says whether that was its last.
NNC_API nnc_status nnc_submit_step(nnc_context *context, bool *last);
NNC_API size_t nnc_context_step_count(const nnc_context *context);
/// Says whether all that was submitted has finished. If a run has, reports its faults.
NNC_API nnc_status nnc_poll(nnc_context *context, bool *finished);
/// Blocks until all that was submitted has finished. If a run has, reports its faults.
NNC_API nnc_status nnc_wait(nnc_context *context);

// Timing. Both run the dispatches again on the latest run's inputs, with no copies.

/// The time on the device from the start of the first dispatch to the end of the last.
NNC_API nnc_status nnc_time_run(nnc_context *context, double *microseconds);
/// The time of each of the variant's `dispatch_count` dispatches, when none overlaps another.
NNC_API nnc_status nnc_time_dispatches(nnc_context *context, double *microseconds, size_t count);

#ifdef __cplusplus
}
#endif
#endif

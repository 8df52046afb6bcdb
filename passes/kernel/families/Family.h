// A kernel family is one shader, and a planner that says where and how to use it.
#pragma once

#include "dialects/kernel/Index.h"
#include "dialects/kernel/Kernel.h"
#include "dialects/kernel/Profile.h"
#include "passes/kernel/Counting.h"

namespace nnc::kernel {

/// One way to run a kernel: a family's variant and tile.
struct Choice {
  /// What users see and force, such as "conv.precise".
  std::string name;
  /// Each becomes a constant of the shader, with its name in capitals.
  llvm::SmallVector<std::pair<llvm::StringRef, int64_t>, 0> settings = {};
  llvm::StringRef family = {};
  /// False where a rule of thumb rejects it, so that only a measurement or `-force` can pick it.
  bool preferred = true;

  int64_t operator[](llvm::StringRef setting) const;
  /// The settings as "name=value" words, in alphabetical order.
  std::string settingsText() const;
  ChoiceAttr toAttribute(mlir::MLIRContext *context) const;
  static Choice fromAttribute(ChoiceAttr attribute);
};

/// What a choice asks of the GPU. The cost model turns it into time.
struct Work {
  int64_t workgroups = 1;

  // For one workgroup.
  int64_t threads = 1;
  int64_t sharedBytes = 0;
  double matrixMultiplies = 0;
  /// Bytes that come from beyond the compute unit, and bytes that pass through its own memories.
  double fetchedBytes = 0, localBytes = 0;

  // For one thread.
  int64_t registers = 32;
  double instructions = 0;
  /// Instructions in the code after unrolling, which each dispatch fetches cold.
  double codeLength = 0;
  /// Loads that must each wait for the one before.
  double roundTrips = 1;
  double barriers = 0;
};

/// Longer code would not stay in the instruction cache.
inline constexpr double kLongestCode = 3000;
/// What the memory system moves at once.
inline constexpr int64_t kSectorBytes = 32;

/// A function that the compiler generates for a shader, to carry the fused ops and the layouts.
/// Every hook `f` comes in two halves too, so that a shader can start its loads early:
/// `fData fFetch(parameters)`, and `f(parameters, fData)`. `fNothing` is data of all zeros, for
/// which a load gives zeros if `fIsCopy` is true.
struct Hook {
  enum class Kind : uint8_t {
    /// `T f(parameters)` gives the `lanes` of `value`. Lanes that do not exist are zero.
    Load,
    /// `T f(parameters, T)` takes the `lanes` of `value` and gives those of `target`.
    Pass,
    /// `void f(parameters, T)` takes the `lanes` of `value` and stores the kernel's result.
    Store,
    /// `void f(parameters)` loads the `lanes` of the result, and stores an equal share of them
    /// from each of `positions` on.
    Fill,
    /// `int f(parameters)` gives the place of the one lane of `value`, an input of the kernel, in
    /// the array of 16-byte vectors `fBuffer`.
    Locate,
  };
  Kind kind;
  std::string name, parameters;
  mlir::Value value;
  /// T is a scalar for one lane, a vector for four, and else an array of such vectors.
  std::vector<Element> lanes;
  /// Makes T a vector of words that each hold two fp16 values.
  bool packed = false;
  mlir::Value target = {};
  std::vector<Index> positions = {};
};

/// Everything that code generation needs for one kernel.
struct Launch {
  /// A file in compiler/shaders.
  std::string shader;
  std::vector<std::pair<std::string, std::string>> constants = {};
  std::vector<Hook> hooks = {};
  /// The layouts in which the shader would like to read operands, if they are constant.
  llvm::SmallVector<std::pair<mlir::Value, LayoutAttr>, 2> layouts = {};
  bool usesMatrixUnits = false;

  void define(const llvm::Twine &name, const llvm::Twine &value) {
    constants.emplace_back(name.str(), value.str());
  }
  void define(const llvm::Twine &name, int64_t value) { define(name, llvm::Twine(value)); }
};

/// A family's view of one kernel that it can run.
class Planner {
public:
  Planner() = default;
  Planner(const Planner &) = delete;
  Planner &operator=(const Planner &) = delete;
  virtual ~Planner() = default;

  /// Those that exceed the profile's limits are dropped later.
  virtual std::vector<Choice> candidates() const = 0;
  virtual Work work(const Choice &choice) const = 0;
  virtual Launch launch(const Choice &choice) const = 0;
  /// The threads of the usual grid over those of a linear mapping, or 0 if it has no such choice.
  virtual double threadRatio() const { return 0; }
};

/// What a kernel computes. Fusion asks about stages before they are in a group.
struct Problem {
  Stages stages;
  /// For a kernel without stages: the tensor that it yields, and that tensor's type in memory.
  mlir::Value result = {};
  mlir::RankedTensorType resultType = {};

  static Problem of(mlir::Block &body, mlir::Type resultType);

  /// The geometry and types, as text. Tuning files know a layer by it.
  std::string signature() const;
  /// What else the candidates depend on: whether a convolution's input or result is row-major.
  std::string orientation() const;
  double flops() const;
  /// The bytes of the stages' operands and of the last result.
  double bytes() const;
};

struct Family {
  llvm::StringLiteral name;
  /// Null where the family is not legal.
  std::unique_ptr<Planner> (*plan)(const Problem &, const Profile &);
};

llvm::ArrayRef<Family> families();

/// The launch and work of a kernel that has its choice. Fails with a diagnostic at `kernel`, a
/// group or a dispatch, if the choice does not suit it.
mlir::FailureOr<std::pair<Launch, Work>> launchOf(mlir::Operation *kernel, ChoiceAttr choice,
                                                  mlir::Type resultType, const Profile &profile);

inline double bytesPerElement(mlir::Value tensor) {
  return storageBits(elementTypeOf(tensor)) / 8.;
}

/// What include/team.glsl spends on combining across `size` threads.
inline int64_t teamBarriers(int64_t size) { return size == 1 ? 0 : size <= 8 ? 2 : 3; }
inline int64_t teamInstructions(int64_t size) {
  return 5 * (std::min<int64_t>(size, 16) + size / 16);
}

/// `count` lanes, of which `element` gives each.
inline std::vector<Element> makeLanes(int64_t count, llvm::function_ref<Element(int64_t)> element) {
  std::vector<Element> lanes;
  for (int64_t lane : llvm::seq(count))
    lanes.push_back(element(lane));
  return lanes;
}

} // namespace nnc::kernel

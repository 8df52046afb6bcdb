// The files given with -input or -sample, and their conversion to what a program takes.
#pragma once

#include "compiler/cli/Command.h"
#include "compiler/data/Picture.h"

#include <map>
#include <span>

namespace nnc::cli {

using Shapes = std::map<std::string, std::vector<int64_t>>;

/// Splits NAME=FILE. Both may hold '=', so known names come first. The name is empty if absent.
std::pair<llvm::StringRef, llvm::StringRef> splitArgument(llvm::StringRef argument,
                                                          const std::vector<nnc_tensor> *tensors);

class Inputs {
public:
  Inputs() = default;
  /// For the values of another flag than -input.
  Inputs(std::string flag, std::vector<std::string> arguments, PixelCoding coding)
      : coding(std::move(coding)), flag(std::move(flag)), arguments(std::move(arguments)) {}

  void declare(Flags &flags);

  /// Reads the files. `tensors` are the program's inputs, or null before it has been compiled.
  llvm::Error read(const std::vector<nnc_tensor> *tensors);
  /// Checks the names, and gives a file that came without one to the only input.
  llvm::Error matchNames(llvm::ArrayRef<nnc_tensor> tensors);
  /// Checks that each of them has a file.
  llvm::Error requireAll(llvm::ArrayRef<nnc_tensor> tensors) const;

  /// The shapes of the .npy files.
  Shapes arrayShapes() const;
  /// The size of the picture in the file for the variant's first tiled input, if there is one.
  std::optional<nnc_size> pictureSize(const nnc_variant &variant) const;
  /// The shapes of the first variant that takes every file, or an error that names a misfit.
  llvm::Expected<Shapes> chooseShapes(std::span<const nnc_variant> variants) const;

  /// The value for an input of such a variant, if a file gave one. The file's data moves there.
  llvm::Expected<std::optional<Array>> take(const nnc_tensor &tensor);

  PixelCoding coding;
  /// That of the first picture taken.
  std::optional<PictureLayout> pictureLayout;

private:
  using RawBytes = std::vector<char>;

  struct Source {
    std::string path;
    std::variant<Array, Picture, RawBytes> data;

    bool fits(const nnc_tensor &tensor) const;
    std::string describe() const;
  };

  std::string flag = "input";
  std::vector<std::string> arguments;
  std::map<std::string, Source> sources;
};

} // namespace nnc::cli

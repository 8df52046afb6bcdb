// Pictures, and the tensors that hold them.
#pragma once

#include "compiler/data/Elements.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace nnc {

/// Rows from the top, of red, green, blue and alpha samples.
struct Picture {
  int64_t width = 0, height = 0;
  /// Whether a sample is two bytes, the high one first, and not one.
  bool isDeep = false;
  std::vector<uint8_t> bytes = {};

  /// From 0 to 65535.
  unsigned sample(size_t index) const {
    return isDeep ? bytes[2 * index] << 8 | bytes[2 * index + 1] : bytes[index] * 0x101;
  }
};

/// Whether these are the contents of a PNG or JPEG file.
bool isPicture(llvm::StringRef contents);
/// The samples are those stored: no gamma, colour profile or orientation tag is applied.
llvm::Expected<Picture> decodePicture(llvm::MemoryBufferRef file);

/// How a tensor holds one picture of 1, 3 or 4 channels.
struct PictureLayout {
  int64_t width, height, channels;
  bool channelsLast;
};

/// The ways to read a float or uint8 tensor as CHW or HWC, with or without a batch of one.
std::vector<PictureLayout> pictureLayouts(int32_t type, llvm::ArrayRef<int64_t> shape);

/// A float element is a sample from 0 to 1, times the scale, plus the bias. A uint8 is the sample.
struct PixelCoding {
  /// One value for all channels, or one for each in the tensor's order. Empty changes nothing.
  std::vector<double> scale, bias;
  bool bgr = false;

  bool suits(int64_t channels) const;
};

/// For a tensor that has a pixel format of its own.
inline PixelCoding codingOf(llvm::StringRef format) { return {.bgr = format.starts_with("bgr")}; }

/// The layout is one of the tensor's, of the picture's size, and the coding suits it.
Array toArray(const Picture &picture, const nnc_tensor &tensor, PictureLayout layout,
              const PixelCoding &coding);
/// Fills `row` with the 8-bit samples of the pixels at height `y`.
void toRow(const Array &array, PictureLayout layout, const PixelCoding &coding, int64_t y,
           uint8_t *row);
/// Writes 8-bit grey, RGB or RGBA for 1, 3 or 4 channels.
llvm::Error writePng(llvm::StringRef path, const Array &array, PictureLayout layout,
                     const PixelCoding &coding);

} // namespace nnc

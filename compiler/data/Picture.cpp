#include "compiler/data/Picture.h"

#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace nnc {

std::vector<PictureLayout> pictureLayouts(int32_t type, ArrayRef<int64_t> shape) {
  if (shape.size() == 4 && shape[0] == 1)
    shape = shape.drop_front();
  if (shape.size() != 3 || !(isWideFloat(type) || type == NNC_UINT8))
    return {};
  std::vector<PictureLayout> layouts = {{shape[2], shape[1], shape[0], /*channelsLast=*/false},
                                        {shape[1], shape[0], shape[2], /*channelsLast=*/true}};
  std::erase_if(layouts,
                [](PictureLayout layout) { return !is_contained({1, 3, 4}, layout.channels); });
  return layouts;
}

bool PixelCoding::suits(int64_t channels) const {
  return (scale.size() <= 1 || std::ssize(scale) == channels) &&
         (bias.size() <= 1 || std::ssize(bias) == channels);
}

namespace {

/// One channel of a tensor, and how it stands for a colour of the picture.
struct Channel {
  Channel(PictureLayout layout, const PixelCoding &coding, int64_t index)
      : first(layout.channelsLast ? index : index * layout.width * layout.height),
        stride(layout.channelsLast ? layout.channels : 1),
        colour(coding.bgr && layout.channels > 1 && index < 3 ? 2 - index : index),
        scale(coding.scale.empty() ? 1 : coding.scale[index % coding.scale.size()]),
        bias(coding.bias.empty() ? 0 : coding.bias[index % coding.bias.size()]) {}

  size_t elementOf(int64_t pixel) const { return first + pixel * stride; }

  /// The element for each 16-bit sample. Looking one up costs far less than converting it.
  Array table(int32_t type) const {
    Array elements = {type, {}, std::vector<char>((UINT16_MAX + 1) * nnc_type_bits(type) / 8)};
    for (unsigned sample = 0; sample <= UINT16_MAX; ++sample)
      if (type == NNC_UINT8)
        elements.bytes[sample] = static_cast<char>(divideNearest(sample, 0x101));
      else
        setFloat(elements, sample, static_cast<float>(sample / double{UINT16_MAX} * scale + bias));
    return elements;
  }

  int64_t first, stride, colour;
  double scale, bias;
};

template <size_t Bytes>
void fillChannel(Array &array, Channel channel, const Picture &picture, bool isGrey) {
  Array table = channel.table(array.type);
  for (int64_t pixel = 0; pixel < picture.width * picture.height; ++pixel) {
    auto at = [&](int64_t colour) { return picture.sample(pixel * 4 + colour); };
    // Grey is the luma of Rec. 601, as in JPEG.
    size_t sample =
        isGrey ? divideNearest(299 * at(0) + 587 * at(1) + 114 * at(2), 1000) : at(channel.colour);
    std::memcpy(&array.bytes[channel.elementOf(pixel) * Bytes], &table.bytes[sample * Bytes],
                Bytes);
  }
}

} // namespace

Array toArray(const Picture &picture, const nnc_tensor &tensor, PictureLayout layout,
              const PixelCoding &coding) {
  Array array = zerosLike(tensor);
  auto fill = std::array{fillChannel<1>, fillChannel<2>, fillChannel<4>,
                         fillChannel<8>}[Log2_32(nnc_type_bits(tensor.type) / 8)];
  for (int64_t index = 0; index < layout.channels; ++index)
    fill(array, {layout, coding, index}, picture, /*isGrey=*/layout.channels == 1);
  return array;
}

void toRow(const Array &array, PictureLayout layout, const PixelCoding &coding, int64_t y,
           uint8_t *row) {
  for (int64_t index = 0; index < layout.channels; ++index) {
    Channel channel(layout, coding, index);
    double factor = UINT8_MAX / channel.scale;
    auto sampleOf = [&](size_t element) -> uint8_t {
      if (array.type == NNC_UINT8)
        return array.bytes[element];
      double value = (getFloat(array, element) - channel.bias) * factor + 0.5;
      // A NaN becomes black.
      return value > 0 ? static_cast<uint8_t>(std::min<double>(value, UINT8_MAX)) : 0;
    };
    for (int64_t x = 0; x < layout.width; ++x)
      row[x * layout.channels + channel.colour] = sampleOf(channel.elementOf(y * layout.width + x));
  }
}

} // namespace nnc

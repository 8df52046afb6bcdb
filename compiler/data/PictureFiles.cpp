// PNG and JPEG, through libpng and TurboJPEG.
#include "compiler/data/Picture.h"
#include "compiler/file/Files.h"

#include <png.h>
#include <turbojpeg.h>

using namespace llvm;

namespace nnc {

constexpr StringLiteral pngMagic = "\x89PNG", jpegMagic = "\xFF\xD8\xFF";
/// A small file can claim any size.
constexpr int64_t maxPixels = int64_t{1} << 27;
constexpr const char *tooLarge = "it has more than 134 million pixels";
/// From an 8-bit sample to a 16-bit one.
constexpr int widening = 257;

namespace {

/// libpng reports errors by longjmp, so all that has a destructor lives here, outside `decode`.
/// Its simplified interface would not do: that changes the gamma of 16-bit samples.
struct PngReader {
  explicit PngReader(StringRef contents) : rest(contents) {}
  PngReader(const PngReader &) = delete;
  ~PngReader() { png_destroy_read_struct(&png, &info, nullptr); }

  static void onError(png_structp png, const char *message) {
    static_cast<PngReader *>(png_get_error_ptr(png))->problem = message;
    png_longjmp(png, 1);
  }

  static void onRead(png_structp png, png_bytep to, size_t bytes) {
    StringRef &rest = static_cast<PngReader *>(png_get_io_ptr(png))->rest;
    if (bytes > rest.size())
      png_error(png, "the file is cut short");
    std::memcpy(to, rest.data(), bytes);
    rest = rest.drop_front(bytes);
  }

  void decode() {
    if (setjmp(png_jmpbuf(png)))
      return;
    png_set_read_fn(png, this, onRead);
    png_read_info(png, info);
    picture.width = png_get_image_width(png, info);
    picture.height = png_get_image_height(png, info);
    if (picture.width * picture.height > maxPixels)
      png_error(png, tooLarge);
    png_set_expand_16(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, UINT16_MAX, PNG_FILLER_AFTER);
    png_set_swap(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    picture.samples.resize(picture.width * picture.height * 4);
    for (int64_t row = 0; row < passes * picture.height; ++row) {
      uint16_t *start = &picture.samples[row % picture.height * picture.width * 4];
      png_read_row(png, reinterpret_cast<png_bytep>(start), nullptr);
    }
  }

  StringRef rest;
  Picture picture;
  std::string problem;
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, onError,
                                           [](png_structp, const char *) {});
  png_infop info = png_create_info_struct(png);
};

} // namespace

static Expected<Picture> decodePng(MemoryBufferRef file) {
  PngReader reader(file.getBuffer());
  reader.decode();
  if (!reader.problem.empty())
    return fileError(file.getBufferIdentifier(), "cannot read the PNG: " + reader.problem);
  return std::move(reader.picture);
}

static Expected<Picture> decodeJpeg(MemoryBufferRef file) {
  std::unique_ptr<void, decltype(&tj3Destroy)> decoder(tj3Init(TJINIT_DECOMPRESS), tj3Destroy);
  auto refuse = [&](const Twine &problem) {
    return fileError(file.getBufferIdentifier(), "cannot read the JPEG: " + problem);
  };
  const unsigned char *data = file.getBuffer().bytes_begin();
  if (tj3DecompressHeader(decoder.get(), data, file.getBufferSize()))
    return refuse(tj3GetErrorStr(decoder.get()));
  Picture picture = {tj3Get(decoder.get(), TJPARAM_JPEGWIDTH),
                     tj3Get(decoder.get(), TJPARAM_JPEGHEIGHT)};
  if (picture.width <= 0 || picture.height <= 0)
    return refuse("it holds no picture");
  if (picture.width * picture.height > maxPixels)
    return refuse(tooLarge);
  std::vector<uint8_t> bytes(picture.width * picture.height * 4);
  if (tj3Decompress8(decoder.get(), data, file.getBufferSize(), bytes.data(), 0, TJPF_RGBA))
    return refuse(tj3GetErrorStr(decoder.get()));
  picture.samples.reserve(bytes.size());
  for (uint8_t byte : bytes)
    picture.samples.push_back(byte * widening);
  return picture;
}

bool isPicture(StringRef contents) {
  return contents.starts_with(pngMagic) || contents.starts_with(jpegMagic);
}

Expected<Picture> decodePicture(MemoryBufferRef file) {
  return file.getBuffer().starts_with(pngMagic) ? decodePng(file) : decodeJpeg(file);
}

Error writePng(StringRef path, const Picture &picture, int64_t channels) {
  std::vector<uint8_t> bytes;
  for (size_t pixel = 0; pixel < picture.samples.size(); pixel += 4)
    for (int64_t channel = 0; channel < channels; ++channel)
      bytes.push_back(divideNearest(picture.samples[pixel + channel], widening));

  png_image image = {.version = PNG_IMAGE_VERSION,
                     .width = static_cast<uint32_t>(picture.width),
                     .height = static_cast<uint32_t>(picture.height),
                     .format = (channels > 1 ? PNG_FORMAT_FLAG_COLOR : 0) |
                               (channels > 3 ? PNG_FORMAT_FLAG_ALPHA : 0),
                     .flags = PNG_IMAGE_FLAG_FAST};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::vector<char> encoded(size);
  if (!png_image_write_to_memory(&image, encoded.data(), &size, 0, bytes.data(), 0, nullptr))
    return fileError(path, Twine("cannot encode the PNG: ") + image.message);
  return writeFile(path, [&](raw_ostream &out) { out.write(encoded.data(), size); });
}

} // namespace nnc

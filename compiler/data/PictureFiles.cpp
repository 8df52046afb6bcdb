// PNG and JPEG, through libpng and TurboJPEG.
#include "compiler/data/Picture.h"
#include "compiler/file/Files.h"

#include <png.h>
#include <turbojpeg.h>
#include <zlib.h>

using namespace llvm;

namespace nnc {

constexpr StringLiteral pngMagic = "\x89PNG", jpegMagic = "\xFF\xD8\xFF";
/// A small file can claim any size.
constexpr int64_t maxPixels = int64_t{1} << 27;
constexpr const char *tooLarge = "it has more than 134 million pixels";

namespace {

/// libpng reports errors by longjmp, so all that has a destructor lives in the two structs below.
void onPngError(png_structp png, const char *message) {
  *static_cast<std::string *>(png_get_error_ptr(png)) = message;
  png_longjmp(png, 1);
}

void onPngWarning(png_structp, const char *) {}

/// libpng's simplified interface would not do: that changes the gamma of 16-bit samples.
struct PngReader {
  explicit PngReader(StringRef contents) : rest(contents) {}
  PngReader(const PngReader &) = delete;
  ~PngReader() { png_destroy_read_struct(&png, &info, nullptr); }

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
    picture.isDeep = png_get_bit_depth(png, info) == 16;
    png_set_expand(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, UINT16_MAX, PNG_FILLER_AFTER);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    size_t rowBytes = png_get_rowbytes(png, info);
    picture.bytes.resize(rowBytes * picture.height);
    for (int64_t row = 0; row < passes * picture.height; ++row)
      png_read_row(png, &picture.bytes[row % picture.height * rowBytes], nullptr);
  }

  StringRef rest;
  Picture picture;
  std::string problem;
  png_structp png =
      png_create_read_struct(PNG_LIBPNG_VER_STRING, &problem, onPngError, onPngWarning);
  png_infop info = png_create_info_struct(png);
};

struct PngWriter {
  explicit PngWriter(PictureLayout layout) : layout(layout), row(layout.width * layout.channels) {}
  PngWriter(const PngWriter &) = delete;
  ~PngWriter() { png_destroy_write_struct(&png, &info); }

  static void onWrite(png_structp png, png_bytep from, size_t bytes) {
    static_cast<raw_ostream *>(png_get_io_ptr(png))->write(reinterpret_cast<char *>(from), bytes);
  }

  void encode(const Array &array, const PixelCoding &coding, raw_ostream &out) {
    if (setjmp(png_jmpbuf(png)))
      return;
    png_set_write_fn(png, &out, onWrite, [](png_structp) {});
    png_set_IHDR(png, info, layout.width, layout.height, 8,
                 (layout.channels > 1 ? PNG_COLOR_MASK_COLOR : 0) |
                     (layout.channels > 3 ? PNG_COLOR_MASK_ALPHA : 0),
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    // In a photograph, searching for matches takes most of the time and finds few.
    png_set_filter(png, PNG_FILTER_TYPE_DEFAULT, PNG_FILTER_UP);
    png_set_compression_strategy(png, Z_RLE);
    png_write_info(png, info);
    for (int64_t y = 0; y < layout.height; ++y) {
      toRow(array, layout, coding, y, row.data());
      png_write_row(png, row.data());
    }
    png_write_end(png, nullptr);
  }

  PictureLayout layout;
  std::vector<uint8_t> row;
  std::string problem;
  png_structp png =
      png_create_write_struct(PNG_LIBPNG_VER_STRING, &problem, onPngError, onPngWarning);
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
  picture.bytes.resize(picture.width * picture.height * 4);
  if (tj3Decompress8(decoder.get(), data, file.getBufferSize(), picture.bytes.data(), 0, TJPF_RGBA))
    return refuse(tj3GetErrorStr(decoder.get()));
  return picture;
}

bool isPicture(StringRef contents) {
  return contents.starts_with(pngMagic) || contents.starts_with(jpegMagic);
}

Expected<Picture> decodePicture(MemoryBufferRef file) {
  return file.getBuffer().starts_with(pngMagic) ? decodePng(file) : decodeJpeg(file);
}

Error writePng(StringRef path, const Array &array, PictureLayout layout,
               const PixelCoding &coding) {
  Expected<std::unique_ptr<OutputFile>> file = OutputFile::create(path);
  if (!file)
    return file.takeError();
  PngWriter writer(layout);
  writer.encode(array, coding, (*file)->stream());
  if (!writer.problem.empty())
    return fileError(path, "cannot encode the PNG: " + writer.problem);
  return (*file)->commit();
}

} // namespace nnc

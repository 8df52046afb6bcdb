#include "compiler/embed/Embedding.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/COFF.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace nnc {

std::string stringLiteral(StringRef text) {
  std::string literal = "\"";
  raw_string_ostream out(literal);
  for (char c : text)
    if (isPrint(c) && !StringRef("\"\\?").contains(c))
      out << c;
    else
      out << llvm::format("\\%03o", static_cast<unsigned char>(c));
  return literal + '"';
}

void writeEmbeddingSource(raw_ostream &out, StringRef symbol, StringRef path, uint64_t checksum) {
  out << formatv(R"(// Written by `nnc header`. Do not edit.
__asm__(
#ifdef __APPLE__
    ".pushsection __TEXT,__const\n.private_extern _{0}\n.balign 64\n_{0}:\n"
#else
    ".pushsection .rodata.{0},\"a\"\n.globl {0}\n.hidden {0}\n.balign 64\n{0}:\n"
#endif
    "/* {2:x} */"
    {1}
    "\n.popsection\n");
)",
                 symbol, stringLiteral(".incbin " + stringLiteral(path)), checksum);
}

void writeEmbeddingObject(raw_ostream &out, StringRef symbol, StringRef bytes, bool forArm) {
  using namespace COFF;
  support::endian::Writer writer(out, endianness::little);
  auto halves = [&](std::initializer_list<uint16_t> values) { writer.write(ArrayRef(values)); };
  auto words = [&](std::initializer_list<uint32_t> values) { writer.write(ArrayRef(values)); };
  uint32_t start = Header16Size + SectionSize, size = bytes.size();

  // The file's header: one section, and one symbol after its data.
  uint16_t machine = forArm ? IMAGE_FILE_MACHINE_ARM64 : IMAGE_FILE_MACHINE_AMD64;
  halves({machine, 1});
  words({0, start + size, 1, 0});

  out.write(".rdata\0", NameSize);
  words({0, 0, size, start, 0, 0, 0,
         IMAGE_SCN_CNT_INITIALIZED_DATA | IMAGE_SCN_MEM_READ | IMAGE_SCN_ALIGN_64BYTES});
  out << bytes;

  // The symbol is at the section's start. Its name is in the string table, after that table's size.
  words({0, 4, 0});
  halves({1, IMAGE_SYM_TYPE_NULL, IMAGE_SYM_CLASS_EXTERNAL});
  words({static_cast<uint32_t>(4 + symbol.size() + 1)});
  out << symbol << '\0';
}

} // namespace nnc

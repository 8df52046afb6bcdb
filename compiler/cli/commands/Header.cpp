// nnc header: what an application compiles to use a program.
#include "compiler/embed/Header.h"
#include "compiler/cli/Command.h"
#include "compiler/cli/Report.h"
#include "compiler/embed/Embedding.h"
#include "compiler/file/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace nnc::cli {
namespace {

class Header : public Command {
  void declare(Flags &flags) override {
    flags.addModel("A .nnc file");
    flags.addOutput("o", output, "Where to write; by default the program's path, with .h added");
    flags.addOutput("embed", embedding, "Also write a C or C++ file that holds the program");
    flags.addChoice("windows", {"x64", "arm64"}, windows, "Make that an object file for Windows");
  }

  Error run() override {
    File file(model);
    ArrayRef<nnc_variant> variants(file.variants().data(), file.variants().size());
    std::string name = identifierPart(sys::path::stem(model).str() + "_nnc");
    if (isDigit(name[0]) || name == "nnc")
      name.insert(0, "model_");

    std::optional<size_t> bytes;
    if (!embedding.empty())
      if (Error error = embed(name + "_data", contentsOf(file).checksum()).moveInto(bytes))
        return error;
    return writeFile(output.empty() ? model + ".h" : output,
                     [&](raw_ostream &out) { writeHeader(out, name, variants, bytes); });
  }

  /// Returns the program's size.
  Expected<size_t> embed(const std::string &symbol, uint64_t checksum) const {
    Expected<std::unique_ptr<MemoryBuffer>> program = readFile(model);
    if (!program)
      return program.takeError();
    StringRef bytes = (*program)->getBuffer();
    if (bytes.size() > INT32_MAX)
      return fileError(model, "no executable can hold over 2 GiB\n  note: ship the file beside it");
    SmallString<128> path(model);
    if (std::error_code code = sys::fs::make_absolute(path))
      return fileError(model, code.message());
    if (Error error = writeFile(embedding, [&](raw_ostream &out) {
          if (windows.empty())
            writeEmbeddingSource(out, symbol, path, checksum);
          else
            writeEmbeddingObject(out, symbol, bytes, windows == "arm64");
        }))
      return error;
    return bytes.size();
  }

  std::string output, embedding, windows;
};

const Registration<Header> registration("header", "Write a typed C and C++ header for a program");

} // namespace
} // namespace nnc::cli

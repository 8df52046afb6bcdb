// Links a program into an executable, in ways that spare the C++ compiler from parsing its bytes.
#pragma once

#include "llvm/Support/raw_ostream.h"

namespace nnc {

/// C or C++ for GCC and Clang, whose assembler reads the file at the absolute `path`. A cache
/// of objects does not read that file, so the program's `checksum` is part of the source.
void writeEmbeddingSource(llvm::raw_ostream &out, llvm::StringRef symbol, llvm::StringRef path,
                          uint64_t checksum);

/// An object file for 64-bit Windows, since MSVC has no such assembler.
void writeEmbeddingObject(llvm::raw_ostream &out, llvm::StringRef symbol, llvm::StringRef bytes,
                          bool forArm);

/// A string literal of C, and of its assemblers, whatever bytes `text` holds.
std::string stringLiteral(llvm::StringRef text);

} // namespace nnc

// What several commands print. Names come from models, so they may hold any bytes.
#pragma once

#include "nnc/nnc.hpp"
#include "runtime/core/ProgramFile.h"
#include "llvm/Support/JSON.h"

namespace nnc::cli {

/// With control characters replaced, so that a terminal shows it as text.
std::string printable(llvm::StringRef text);
llvm::json::Value jsonText(llvm::StringRef text);

/// Prints one JSON object on standard output.
void printJson(llvm::function_ref<void(llvm::json::OStream &)> fields);
/// A measurement, to three decimals.
void writeRounded(llvm::json::OStream &json, llvm::StringRef key, double value);

/// These write fields of the object in progress.
void writeTensor(llvm::json::OStream &json, const nnc_tensor &tensor);
void writeLimits(llvm::json::OStream &json, const nnc_limits &limits);

const char *kindName(nnc_device_kind kind);
/// Its name and kind.
std::string describeDevice(const nnc_device_info &device);
/// Such as "1.5 MiB".
std::string describeBytes(uint64_t bytes);

/// The description behind the C API's handle.
const runtime::ProgramFile &contentsOf(const File &file);

} // namespace nnc::cli

// What a program's file says of a variant and its dispatches, in words and as JSON.
#pragma once

#include "compiler/cli/Report.h"

namespace nnc::cli {

/// The kernel, its settings and its nodes, on one line.
std::string describeDispatch(const format::Dispatch &dispatch);
/// Why it has its kernel. Empty for a file that does not say.
std::string describeChoice(const format::Dispatch &dispatch, const format::Variant &variant);
/// The ops that ride on its kernel. Empty if there are none.
std::string describeFusion(const format::Dispatch &dispatch);

/// These write fields of the object in progress.
void writeVariant(llvm::json::OStream &json, const runtime::ProgramFile &file, size_t index);
void writeDispatch(llvm::json::OStream &json, const format::Dispatch &dispatch,
                   const format::Variant &variant);
void writeBindings(llvm::json::OStream &json, const format::Dispatch &dispatch);

} // namespace nnc::cli

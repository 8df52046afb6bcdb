#include "compiler/file/ProgramWriter.h"

#include "compiler/file/Files.h"
#include "runtime/format/Checksum.h"
#include "runtime/format/Header.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MathExtras.h"

#include <map>

using namespace llvm;

namespace nnc {

struct ProgramWriter::State {
  using Content = std::pair<uint64_t, uint64_t>;

  void write(const void *data, size_t bytes) {
    file->stream().write(static_cast<const char *>(data), bytes);
    checksum.add(data, bytes);
  }

  static ArrayRef<char> padding(uint64_t bytes, uint64_t paddedBytes) {
    static constexpr char zeros[format::sectionAlignment] = {};
    return {zeros, static_cast<size_t>(paddedBytes - bytes)};
  }

  /// Of the bytes after the header.
  format::Checksum checksum;
  std::unique_ptr<OutputFile> file;
  format::ProgramT program;
  std::map<Content, uint32_t> modules, weights;
  StringMap<const format::ModuleT *> sources;
};

ProgramWriter::ProgramWriter(std::unique_ptr<State> state) : state(std::move(state)) {}
ProgramWriter::~ProgramWriter() = default;

Expected<std::unique_ptr<ProgramWriter>> ProgramWriter::create(StringRef path,
                                                               format::Target target) {
  auto state = std::make_unique<State>();
  if (Error error = OutputFile::create(path).moveInto(state->file))
    return error;
  state->file->stream().write_zeros(sizeof(format::Header));
  state->program.target = target;
  return std::unique_ptr<ProgramWriter>(new ProgramWriter(std::move(state)));
}

format::Target ProgramWriter::target() const { return state->program.target; }

uint32_t ProgramWriter::addModule(format::ModuleT module, StringRef source) {
  flatbuffers::FlatBufferBuilder packed;
  packed.Finish(format::Module::Pack(packed, &module));
  auto content = format::Checksum().add(packed.GetBufferPointer(), packed.GetSize()).wideValue();
  auto [entry, isNew] = state->modules.try_emplace(content, state->modules.size());
  if (isNew)
    state->program.modules.push_back(std::make_unique<format::ModuleT>(std::move(module)));
  state->sources[source] = state->program.modules[entry->second].get();
  return entry->second;
}

const format::ModuleT *ProgramWriter::moduleFrom(StringRef source) const {
  return state->sources.lookup(source);
}

uint32_t ProgramWriter::addWeights(function_ref<void(Append)> produce) {
  raw_fd_ostream &out = state->file->stream();
  uint64_t start = out.tell(), size = 0;
  format::Checksum before = state->checksum, content;
  auto append = [&](ArrayRef<char> piece) {
    state->write(piece.data(), piece.size());
    content.add(piece.data(), piece.size());
    size += piece.size();
  };
  produce(append);
  append(State::padding(size, alignTo(std::max<uint64_t>(size, 1), 16)));

  auto [entry, isNew] = state->weights.try_emplace(content.wideValue(), state->weights.size());
  if (isNew) {
    state->program.weights.emplace_back(start - sizeof(format::Header), size);
    append(State::padding(size, alignTo(size, format::sectionAlignment)));
  } else {
    out.seek(start);
    state->checksum = before;
  }
  return entry->second;
}

uint32_t ProgramWriter::addWeights(ArrayRef<char> bytes) {
  return addWeights([&](Append append) { append(bytes); });
}

void ProgramWriter::addVariant(format::VariantT variant) {
  state->program.variants.push_back(std::make_unique<format::VariantT>(std::move(variant)));
}

format::VariantT &ProgramWriter::lastVariant() { return *state->program.variants.back(); }

Error ProgramWriter::commit() {
  flatbuffers::FlatBufferBuilder description;
  description.Finish(format::Program::Pack(description, &state->program));

  raw_fd_ostream &out = state->file->stream();
  format::Header header;
  header.descriptionOffset = out.tell();
  header.fileBytes = header.descriptionOffset + description.GetSize();
  state->write(description.GetBufferPointer(), description.GetSize());
  header.checksum = state->checksum.add(&header, offsetof(format::Header, checksum)).value();
  out.pwrite(reinterpret_cast<const char *>(&header), sizeof header, 0);
  return state->file->commit();
}

} // namespace nnc

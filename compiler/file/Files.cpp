#include "compiler/file/Files.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

using namespace llvm;

namespace nnc {

Error fileError(StringRef path, const Twine &message) {
  return createStringError(path + ": error: " + message);
}

static Error writeError(StringRef path, std::error_code code) {
  return fileError(path, "cannot write the file: " + code.message());
}

static void discard(StringRef temporary) {
  (void)sys::fs::remove(temporary);
  sys::DontRemoveFileOnSignal(temporary);
}

// LLVM's TempFile would not do: it replaces each '%' in the folder's name too, and where renaming
// fails it copies, which can leave half a file.
Expected<std::unique_ptr<OutputFile>> OutputFile::create(StringRef path) {
  // Renaming would replace a device such as /dev/null with an ordinary file.
  if (sys::fs::exists(path) && !sys::fs::is_regular_file(path))
    return fileError(path, "cannot write the file: a folder or device has that name");
  SmallString<128> name, temporary = sys::path::parent_path(path);
  sys::fs::createUniquePath(".nnc-%%%%%%%%%%%%.tmp", name, /*MakeAbsolute=*/false);
  sys::path::append(temporary, name);
  int descriptor = -1;
  if (std::error_code code =
          sys::fs::openFileForWrite(temporary, descriptor, sys::fs::CD_CreateNew))
    return writeError(path, code);
  return std::make_unique<OutputFile>(path, temporary, descriptor);
}

OutputFile::OutputFile(StringRef path, StringRef temporary, int descriptor)
    : path(path), temporary(temporary), descriptor(descriptor),
      out(descriptor, /*shouldClose=*/true) {
  sys::RemoveFileOnSignal(temporary);
}

OutputFile::~OutputFile() {
  if (!closed)
    out.close();
  out.clear_error();
  discard(temporary);
}

Error OutputFile::commit() {
  out.flush();
  std::error_code code = sys::fs::resize_file(descriptor, out.tell());
  // A network's disk may only say that it is full when the file is closed.
  out.close();
  closed = true;
  if (out.has_error())
    code = out.error();
  if (!code)
    code = sys::fs::rename(temporary, path);
  return code ? writeError(path, code) : Error::success();
}

Expected<std::unique_ptr<MemoryBuffer>> readFile(StringRef path) {
  ErrorOr<std::unique_ptr<MemoryBuffer>> file =
      MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!file)
    return fileError(path, "cannot read the file: " + file.getError().message());
  return std::move(*file);
}

Error createFolder(StringRef path) {
  if (std::error_code code = sys::fs::create_directories(path))
    return fileError(path, "cannot make the folder: " + code.message());
  return Error::success();
}

Error writeFile(StringRef path, function_ref<void(raw_ostream &)> write) {
  Expected<std::unique_ptr<OutputFile>> file = OutputFile::create(path);
  if (!file)
    return file.takeError();
  write((*file)->stream());
  return (*file)->commit();
}

Error withTemporaryFile(function_ref<Error(StringRef)> use) {
  SmallString<128> path;
  if (std::error_code code = sys::fs::createTemporaryFile("nnc", "tmp", path))
    return writeError(path, code);
  sys::RemoveFileOnSignal(path);
  auto cleanup = make_scope_exit([&] { discard(path); });
  return use(path);
}

} // namespace nnc

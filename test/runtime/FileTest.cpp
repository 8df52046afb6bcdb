// Writing .nnc files, and refusing bad ones. No device is needed.
#include "runtime/format/Checksum.h"
#include "runtime/format/Header.h"
#include "test/runtime/support/Programs.h"

namespace nnc::test {
namespace {

testing::AssertionResult refused(const std::string &bytes, std::string_view words) {
  std::vector<uint64_t> aligned(bytes.size() / 8 + 1);
  std::memcpy(aligned.data(), bytes.data(), bytes.size());
  return fails(NNC_ERROR_FILE, words, [&] { File(aligned.data(), bytes.size()); });
}

TEST(File, DescribesItsVariants) {
  File file(ProgramBuilder(101).chain(3).finish());
  ASSERT_EQ(file.variants().size(), 1);
  const nnc_variant &variant = file.variants()[0];
  EXPECT_STREQ(variant.inputs[0].name, "x");
  EXPECT_EQ(variant.outputs[0].shape[1], 101);
  EXPECT_EQ(variant.outputs[0].bytes, 404);
  EXPECT_EQ(variant.dispatch_count, 3);
  EXPECT_EQ(variant.weight_bytes, 416);
  EXPECT_EQ(variant.arena_bytes, 1024);
  EXPECT_EQ(variant.needs.storage_buffers, 3);
  EXPECT_EQ(variant.needs.workgroup_threads, 64);
}

TEST(File, SameInputsGiveSameBytes) {
  EXPECT_EQ(readBytes(ProgramBuilder().chain(3).finish()),
            readBytes(ProgramBuilder().chain(3).finish()));
}

TEST(File, StoresEqualWeightsAndModulesOnce) {
  auto sizeOf = [](ProgramBuilder &builder) { return readBytes(builder.finish()).size(); };
  size_t one = sizeOf(ProgramBuilder(100000).chain(1));
  EXPECT_LT(sizeOf(ProgramBuilder(100000).chain(1).nextVariant().chain(1)), one + 500);
  EXPECT_GT(sizeOf(ProgramBuilder(100000).chain(1).nextVariant().chain(1, 7)), one + 400000);
}

TEST(File, WeightsInPiecesEqualWeightsInOne) {
  auto writer = cantFail(ProgramWriter::create(temporaryPath(), format::Target::Vulkan));
  std::vector<char> bytes(1000, 'a');
  uint32_t whole = writer->addWeights(bytes);
  EXPECT_NE(writer->addWeights(llvm::ArrayRef(bytes).drop_back()), whole);
  uint32_t pieces = writer->addWeights([&](ProgramWriter::Append append) {
    append(llvm::ArrayRef(bytes).take_front(333));
    append(llvm::ArrayRef(bytes).drop_front(333));
  });
  EXPECT_EQ(pieces, whole);
}

TEST(File, AbandonedWriterLeavesTheOldFileAlone) {
  std::string folder = temporaryPath(), path = folder + "/model.nnc";
  std::filesystem::create_directory(folder);
  writeBytes(path, "old");
  cantFail(ProgramWriter::create(path, format::Target::Vulkan))->addWeights({'n', 'e', 'w'});
  EXPECT_EQ(readBytes(path), "old");
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(folder)), 1);
}

TEST(File, RefusesAnyChangedMissingOrExtraByte) {
  std::string good = readBytes(ProgramBuilder().chain(2).finish());
  for (size_t index = 0; index < good.size(); ++index) {
    std::string changed = good;
    changed[index] ^= 1;
    ASSERT_TRUE(refused(changed, "")) << "byte " << index;
    ASSERT_TRUE(refused(good.substr(0, index), index < 8 ? "not an nnc program" : "cut short"));
  }
  EXPECT_TRUE(refused(good + '\0', "extra bytes"));
}

TEST(File, SaysWhatIsWrong) {
  std::string newer = readBytes(ProgramBuilder().chain(1).finish());
  newer[8] = 99;
  EXPECT_TRUE(refused(newer, "format version 99"));
  EXPECT_TRUE(refused("version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"));

  std::string path = temporaryPath();
  EXPECT_TRUE(fails(NNC_ERROR_FILE, path + ": cannot read", [&] { File{path}; }));
  writeBytes(path, "");
  EXPECT_TRUE(fails(NNC_ERROR_FILE, "not an nnc program", [&] { File{path}; }));
}

TEST(File, RefusesBindingsOutsideTheirMemory) {
  for (format::Binding binding : std::initializer_list<format::Binding>{
           {0, 416, 0, Space::Input, false},
           {0, 4, 1, Space::Input, false},
           {256, 400, 0, Space::Output, false},
           {0, 416, 0, Space::Weights, false},
           {0, 4, 1, Space::Weights, false},
           {512, 4, 0, Space::Arena, false},
           {UINT64_MAX - 3, 8, 0, Space::Arena, false},
           {0, 0, 0, Space::Arena, false},
           {0, 32, 0, Space::Seed, false},
           {0, 4, 0, Space::Fault, false},
           {0, 4, 0, static_cast<Space>(77), false},
       }) {
    ProgramBuilder builder;
    builder.chain(2).variant.segments[0]->dispatches[0]->bindings[0] = binding;
    EXPECT_TRUE(refused(readBytes(builder.finish()), "a binding lies outside"));
  }
}

TEST(File, RefusesMisalignedLists) {
  std::string bytes = readBytes(ProgramBuilder().chain(1).finish());
  format::Header header;
  std::memcpy(&header, bytes.data(), sizeof header);
  const format::Program &program = *format::GetProgram(&bytes[header.descriptionOffset]);
  const format::Variant &variant = *program.variants()->Get(0);
  auto moved = [&](const void *table, flatbuffers::voffset_t field) {
    // The list is then one of a single element, at the end of the file.
    std::string changed = bytes;
    changed.resize(bytes.size() / 8 * 8 + 48);
    size_t list = changed.size() - 40;
    size_t at = reinterpret_cast<const char *>(
                    static_cast<const flatbuffers::Table *>(table)->GetAddressOf(field)) -
                bytes.data();
    flatbuffers::WriteScalar<uint32_t>(&changed[at], list - at);
    changed[list] = 1;
    header.fileBytes = changed.size();
    header.checksum = format::Checksum()
                          .add(&changed[sizeof header], changed.size() - sizeof header)
                          .add(&header, offsetof(format::Header, checksum))
                          .value();
    std::memcpy(changed.data(), &header, sizeof header);
    return refused(changed, "misaligned");
  };
  EXPECT_TRUE(moved(&program, format::Program::VT_WEIGHTS));
  EXPECT_TRUE(moved(variant.inputs()->Get(0), format::Tensor::VT_SHAPE));
  EXPECT_TRUE(
      moved(variant.segments()->Get(0)->dispatches()->Get(0), format::Dispatch::VT_BINDINGS));
}

TEST(File, RefusesOtherImpossibleDescriptions) {
  auto after = [](auto change) {
    ProgramBuilder builder;
    change(builder.chain(1).variant);
    return readBytes(builder.finish());
  };
  EXPECT_TRUE(refused(after([](auto &v) { v.inputs[0]->type = 8; }), "type is unknown"));
  EXPECT_TRUE(refused(after([](auto &v) { v.inputs[0]->shape = {-1}; }), "size is impossible"));
  EXPECT_TRUE(refused(after([](auto &v) { v.inputs[0]->shape = {1LL << 32, 1LL << 32}; }),
                      "size is impossible"));
  EXPECT_TRUE(refused(after([](auto &v) { v.arena_bytes = UINT64_MAX; }), "size is impossible"));
  EXPECT_TRUE(
      refused(after([](auto &v) { v.segments[0]->dispatches[0]->module_ = 1; }), "has no module"));
  EXPECT_TRUE(refused(after([](auto &v) {
                        v.segments[0]->dispatches[0]->bindings[0] = {0, 4, 0, Space::Input, true};
                      }),
                      "read-only"));
}

} // namespace
} // namespace nnc::test

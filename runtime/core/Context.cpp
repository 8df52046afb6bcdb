#include "runtime/core/Context.h"

#include "runtime/core/Failure.h"
#include "runtime/core/Handles.h"
#include "runtime/core/Memory.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace nnc::runtime {

static size_t largestHostTensor(const Storage &storage) {
  uint64_t largest = 0;
  for (const auto *tensors : {&storage.inputs, &storage.outputs})
    for (const TensorStorage &tensor : *tensors)
      largest = std::max(largest, tensor.host.size);
  return largest;
}

Context::Context(std::shared_ptr<const Program> toRun, const nnc_context_options &options,
                 const ExternalBuffers *external)
    : program(std::move(toRun)),
      storage(*program, spanOf(options.states, options.state_count), external,
              options.share_arena_with ? &options.share_arena_with->storage : nullptr),
      shared(external != nullptr), schedule(storage, options, shared),
      copier(largestHostTensor(storage)) {
  Device &device = *program->device;
  for (size_t index = 0; index < schedule.stepCount(); ++index)
    steps.push_back(device.record(schedule.runCommands(index, InputPlace::HostMemory)));
  if (std::ranges::any_of(storage.inputs, [](const TensorStorage &input) {
        return input.needsCopy() && input.device.data();
      }))
    directStart = device.record(schedule.runCommands(0, InputPlace::DeviceMemory));
}

void Context::requireIdle() const {
  require(!inFlight && nextStep == 0,
          "a run is in flight; submit all of its steps and wait for it, or use a second context");
}

void Context::setState(size_t input, const void *data) {
  requireIdle();
  require(input < storage.inputs.size() && storage.inputs[input].source,
          "that input is not one of the context's states");
  const Range &range = storage.inputs[input].device;
  if (!data)
    return execute(*program->device, {command::Fill{range, 0}});
  Upload state = {{static_cast<const std::byte *>(data), program->variant.inputs[input].bytes},
                  range};
  upload(*program->device, {&state, 1});
}

static void checkCount(const char *role, size_t given, size_t expected) {
  if (given != expected)
    fail(NNC_ERROR_ARGUMENT, text("the program has %zu %ss, not %zu", expected, role, given));
}

static void checkMemory(const char *role, const nnc_tensor &tensor, const TensorStorage &storage,
                        const void *data, size_t bytes) {
  if (data && !storage.host)
    fail(NNC_ERROR_ARGUMENT,
         text("%s '%s' stays on the GPU, so its data must be null", role, tensor.name));
  if (storage.host && (data ? bytes : 0) != tensor.bytes)
    fail(NNC_ERROR_ARGUMENT,
         text("%s '%s' is %s %s, which takes %zu bytes, not %zu", role, tensor.name,
              nnc_type_name(tensor.type), shapeText({tensor.shape, tensor.rank}).c_str(),
              tensor.bytes, data ? bytes : 0));
}

void Context::run(std::span<const nnc_input> inputs, std::span<const nnc_output> outputs) {
  const Variant &variant = program->variant;
  requireIdle();
  checkCount("input", inputs.size(), variant.inputs.size());
  checkCount("output", outputs.size(), variant.outputs.size());
  for (size_t index = 0; auto [data, bytes] : inputs) {
    checkMemory("input", variant.inputs[index], storage.inputs[index], data, bytes);
    ++index;
  }
  for (size_t index = 0; auto [data, bytes] : outputs) {
    if (data)
      checkMemory("output", variant.outputs[index], storage.outputs[index], data, bytes);
    ++index;
  }

  // The caller may pass the context's own memory, so a copy may be onto itself.
  auto copy = [&](void *to, const void *from, size_t bytes) {
    if (to && from && to != from)
      copier.copy(to, from, bytes);
  };
  for (size_t index = 0; const TensorStorage &input : storage.inputs) {
    auto [data, bytes] = inputs[index++];
    copy(input.device.data() ? input.device.data() : input.host.data(), data, bytes);
  }
  do
    submitNext(InputPlace::DeviceMemory);
  while (nextStep != 0);
  wait();
  for (size_t index = 0; auto [data, bytes] : outputs)
    copy(data, storage.outputs[index++].host.data(), bytes);
}

void Context::submitNext(InputPlace place) {
  Recording *recording = steps[nextStep].get();
  if (nextStep == 0) {
    requireIdle();
    if (place == InputPlace::DeviceMemory && directStart)
      recording = directStart.get();
    Seed words = nextSeed();
    if (storage.seed)
      std::memcpy(storage.seed.data(), &words, sizeof words);
  }
  try {
    recording->submit();
  } catch (...) {
    abandonRun();
    throw;
  }
  runWaiter.submitted();
  inFlight = recording;
  nextStep = (nextStep + 1) % steps.size();
}

/// After a failure, so that the context can start another.
void Context::abandonRun() {
  nextStep = 0;
  if (Recording *earlier = std::exchange(inFlight, nullptr))
    earlier->wait(Recording::forever);
  for (const Range &fault : storage.faults)
    std::memset(fault.data(), 0, fault.size);
}

bool Context::submitStep() {
  submitNext(InputPlace::HostMemory);
  return nextStep == 0;
}

void Context::submit() {
  while (!submitStep()) {
  }
}

bool Context::poll() {
  try {
    if (inFlight && inFlight->wait({}))
      finish();
  } catch (...) {
    abandonRun();
    throw;
  }
  return !inFlight;
}

void Context::await(Recording &recording, Waiter &waiter) const {
  // Polling would take a core from a software driver.
  if (program->device->capabilities.info.kind == NNC_DEVICE_SOFTWARE)
    recording.wait(Recording::forever);
  else
    waiter.wait(recording);
}

void Context::wait() {
  if (!inFlight)
    return;
  try {
    await(*inFlight, runWaiter);
  } catch (...) {
    abandonRun();
    throw;
  }
  finish();
}

void Context::finish() {
  inFlight = nullptr;
  if (nextStep == 0)
    checkFaults();
}

void Context::checkFaults() {
  std::string message;
  for (uint32_t index = 0; index < storage.faults.size(); ++index) {
    auto &word = *reinterpret_cast<uint32_t *>(storage.faults[index].data());
    if (word == 0)
      continue;
    word = 0;
    message += text("%s%s", message.empty() ? "" : "\n  note: also ",
                    program->variant.stored->faults()->Get(index)->c_str());
  }
  if (!message.empty())
    fail(NNC_ERROR_FAULT, message);
}

std::vector<double> Context::time(Timing timing) {
  requireIdle();
  Recordings &recordings = timedSteps[static_cast<size_t>(timing)];
  while (recordings.size() < steps.size())
    recordings.push_back(
        program->device->record(schedule.timedCommands(recordings.size(), timing)));

  std::vector<double> microseconds;
  for (const std::unique_ptr<Recording> &recording : recordings) {
    recording->submit();
    timingWaiter.submitted();
    await(*recording, timingWaiter);
    for (double interval : recording->intervals())
      microseconds.push_back(interval);
  }
  checkFaults();
  return microseconds;
}

} // namespace nnc::runtime

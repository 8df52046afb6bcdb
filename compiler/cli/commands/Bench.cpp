// nnc bench: load time, latency by each path, and the time of each dispatch.
#include "compiler/cli/Description.h"
#include "compiler/cli/Session.h"
#include "compiler/cli/Shares.h"
#include "compiler/cli/page/Page.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace nnc::cli {
namespace {

/// A GPU's clock drops while it idles, and takes about this long to come back.
constexpr double warmUpMicroseconds = 300e3;

double median(std::vector<double> samples) {
  sort(samples);
  return (samples[samples.size() / 2] + samples[(samples.size() - 1) / 2]) / 2;
}

class Bench : public Command {
  void declare(Flags &flags) override {
    flags.add("seconds", "X", &seconds, "How long to measure, in all; 1 by default");
    flags.add("runs", "N", &runs, "Measure each figure this many times, whatever it takes");
    flags.add("output-dir", "DIR", &folder, "Save the outputs of the timed runs");
    flags.addOutput("html", page, "Write a report that a browser shows");
    flags.add("json", "", &asJson, "Print one JSON object");
    session.declare(flags);
  }

  Error run() override {
    if (Error error = session.load(model, Session::Missing::Random))
      return error;
    measure();
    if (!folder.empty())
      if (Error error = session.saveOutputs(folder).moveInto(saved))
        return error;
    Measurements measured{session.device->info(), median(hostToHost), median(onDevice),
                          dispatchTimes, shares};
    if (!page.empty())
      if (Error error = writePage(page, model, contentsOf(*session.file),
                                  session.program->variant().index, &measured))
        return error;
    if (asJson)
      printJson([&](json::OStream &json) { writeJson(json); });
    else
      printText();
    return Error::success();
  }

  /// Calls `once` for `share` of the time allowed, and at least once.
  void repeat(double share, function_ref<void()> once) const {
    Stopwatch watch;
    uint64_t done = 0;
    do
      once();
    while (runs ? ++done < runs : watch.microseconds() < share * seconds * 1e6);
  }

  std::vector<double> timeOnHost(double share, function_ref<void()> body) {
    std::vector<double> samples;
    repeat(share, [&] {
      session.context->seed(session.seed);
      Stopwatch watch;
      body();
      samples.push_back(watch.microseconds());
    });
    return samples;
  }

  void measure() {
    Context &context = *session.context;
    bool hasClocks = session.device->info().kind != NNC_DEVICE_SOFTWARE;
    Stopwatch warmUp;
    session.run();
    firstRun = warmUp.microseconds();
    while (hasClocks && warmUp.microseconds() < warmUpMicroseconds)
      session.run();
    hostToHost = timeOnHost(0.3, [&] { session.run(); });

    for (auto [index, input] : enumerate(session.inputs))
      copy(input.bytes, context.input<char>(index).begin());
    pinned = timeOnHost(0.3, [&] {
      context.submit();
      context.wait();
    });
    for (auto [index, output] : enumerate(session.outputs))
      pathsAgree &= equal(output.bytes, context.output<char>(index));

    repeat(0.25, [&] { onDevice.push_back(context.timeRun()); });
    std::vector<std::vector<double>> samples(session.program->variant().dispatch_count);
    repeat(0.15, [&] {
      for (auto [each, microseconds] : zip(samples, context.timeDispatches()))
        each.push_back(microseconds);
    });
    append_range(dispatchTimes, map_range(samples, median));
    shares = findShares(dispatches(), dispatchTimes, median(onDevice));
  }

  ArrayRef<const format::Dispatch *> dispatches() const { return session.description().dispatches; }

  double loadMilliseconds() const {
    double total = 0;
    for (auto [name, milliseconds] : session.loadTimes)
      total += milliseconds;
    return total;
  }

  void writeJson(json::OStream &json) const {
    json.attribute("device", jsonText(session.device->info().name));
    json.attribute("profile", jsonText(session.program->variant().profile));
    json.attribute("variant", session.program->variant().index);
    writeRounded(json, "load_ms", loadMilliseconds());
    json.attributeObject("load_parts_ms", [&] {
      for (auto [name, milliseconds] : session.loadTimes)
        writeRounded(json, name, milliseconds);
    });
    writeRounded(json, "first_run_us", firstRun);
    writeRounded(json, "host_to_host_us", median(hostToHost));
    writeRounded(json, "pinned_us", median(pinned));
    writeRounded(json, "device_us", median(onDevice));
    json.attribute("runs", hostToHost.size());
    json.attribute("paths_agree", pathsAgree);
    json.attributeArray("dispatches", [&] {
      for (auto [dispatch, microseconds, share] : zip(dispatches(), dispatchTimes, shares))
        json.object([&] {
          writeRounded(json, "us", microseconds);
          writeRounded(json, "share_us", share);
          writeDispatch(json, *dispatch, *session.description().stored);
        });
    });
    if (!folder.empty())
      session.writeOutputs(json, saved);
  }

  void printText() const {
    outs() << "    #  share us  alone us  kernel                 nodes\n";
    double sum = 0;
    for (auto [index, dispatch, share, alone] : enumerate(dispatches(), shares, dispatchTimes)) {
      outs() << formatv("{0,5} {1,9:F1} {2,9:F1}  {3}\n", index, share, alone,
                        describeDispatch(*dispatch));
      sum += alone;
    }
    outs() << formatv("  sum {0,9:F1} {1,9:F1}  the shares allow for dispatches that overlap\n\n",
                      median(onDevice), sum)
           << formatv("{0}, profile {1}\n", describeDevice(session.device->info()),
                      printable(session.program->variant().profile))
           << formatv("load           {0,10:F1} ms\n", loadMilliseconds());
    auto printMedian = [](StringRef name, const std::vector<double> &samples) {
      outs() << formatv("{0,-14} {1,10:F1} us  median of {2}\n", name, median(samples),
                        samples.size());
    };
    printMedian("host to host", hostToHost);
    printMedian("pinned memory", pinned);
    printMedian("on the device", onDevice);
    if (!pathsAgree)
      outs() << "the runs from ordinary and from pinned memory gave different outputs\n";
  }

  Session session;
  double seconds = 1;
  uint64_t runs = 0;
  std::string folder, page;
  bool asJson = false;

  double firstRun = 0;
  std::vector<double> hostToHost, pinned, onDevice, dispatchTimes, shares;
  bool pathsAgree = true;
  std::vector<Session::SavedOutput> saved;
};

const Registration<Bench> registration("bench", "Time a program and its dispatches");

} // namespace
} // namespace nnc::cli

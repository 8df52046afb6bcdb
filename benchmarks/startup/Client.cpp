// A small application of the runtime, for benchmarks.startup and benchmarks.paths.
//
//   nnc-client first PROGRAM INPUT OUTPUT   prints a line at the first result, and then saves it
//   nnc-client overhead PROGRAM SECONDS     prints the median microseconds of a run in C and in C++
#include "nnc/nnc.hpp"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>

using Clock = std::chrono::steady_clock;

template <class Body>
static double microseconds(Body body) {
  Clock::time_point start = Clock::now();
  body();
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

static double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

int main(int argc, char **argv) try {
  std::string_view mode = argc > 1 ? argv[1] : "";
  if (!(mode == "first" && argc == 5) && !(mode == "overhead" && argc == 4))
    throw std::invalid_argument("usage: nnc-client first|overhead PROGRAM ...");
  nnc::Program program(nnc::Device(), argv[2]);
  nnc::Context context(program);
  std::vector<char> input(program.inputs()[0].bytes), output(program.outputs()[0].bytes);
  auto runInCpp = [&] { context.run({nnc::in(input)}, {nnc::out(output)}); };

  if (mode == "first") {
    std::ifstream(argv[3], std::ios::binary).read(input.data(), std::ssize(input));
    runInCpp();
    std::cout << "ready" << std::endl;
    std::ofstream(argv[4], std::ios::binary).write(output.data(), std::ssize(output));
    return 0;
  }

  nnc_input from = {input.data(), input.size()};
  nnc_output to = {output.data(), output.size()};
  nnc_context *handle = context.get();
  std::vector<double> c, cpp;
  runInCpp();
  // They take turns, so that the GPU's clocks treat both alike.
  for (double left = std::stod(argv[3]) * 1e6; c.empty() || left > 0;
       left -= c.back() + cpp.back()) {
    nnc_status status = NNC_OK;
    c.push_back(microseconds([&] { status = nnc_run(handle, &from, 1, &to, 1); }));
    nnc::check(status);
    cpp.push_back(microseconds(runInCpp));
  }
  std::cout << median(c) << ' ' << median(cpp) << '\n';
} catch (const std::exception &error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}

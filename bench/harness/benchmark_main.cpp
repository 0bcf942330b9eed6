#include "bench/harness/benchmark_main.hpp"

#include "bench/harness/libraries.hpp"
#include "qk/eig/blas.hpp"
#include "qk/support/build_info.hpp"
#include "qk/support/error.hpp"

namespace qkspec::bench {
namespace {

// Google Benchmark does not tell what its flags hold. Each defaults to a variable of its name.
std::string out_file = environment("BENCHMARK_OUT").value_or("");
std::string out_format = environment("BENCHMARK_OUT_FORMAT").value_or("json");

}  // namespace

int benchmark_main(int argc, char** argv, Command command) {
  std::vector<char*> theirs{argv[0]};
  std::vector<std::string> ours;
  for (int i = 1; i < argc; ++i) {
    const std::string_view word = argv[i];
    if (word.starts_with("--benchmark_") || word.starts_with("--v=")) {
      theirs.push_back(argv[i]);
      if (word.starts_with("--benchmark_out=")) out_file = word.substr(word.find('=') + 1);
      if (word.starts_with("--benchmark_out_format=")) out_format = word.substr(word.find('=') + 1);
    } else {
      ours.emplace_back(word);
    }
  }
  int left = static_cast<int>(theirs.size());
  benchmark::Initialize(&left, theirs.data());
  if (left > 1) fail("unknown flag '{}'; see Google Benchmark's user guide", theirs[1]);
  benchmark::AddCustomContext("commit", commit());
  benchmark::AddCustomContext("cpu", cpu_name());
  benchmark::AddCustomContext("blas_kernel", eig::blas_kernel());
  benchmark::AddCustomContext("libraries", library_versions());
  command.summary += "\nGoogle Benchmark's flags, such as --benchmark_format=json, work too.";
  const int status = run_command(command, ours);
  benchmark::Shutdown();
  return status;
}

benchmark::internal::Benchmark* register_benchmark(
    const std::string& name, const std::function<void(benchmark::State&)>& body) {
  return benchmark::RegisterBenchmark(name.c_str(), body);
}

void run_benchmarks(benchmark::BenchmarkReporter* reporter, const Summaries* summaries) {
  Reporter shown(*benchmark::CreateDefaultDisplayReporter(), summaries);
  const auto in_format = reporter_for(out_format);
  Reporter saved(*in_format, summaries);
  if (benchmark::RunSpecifiedBenchmarks(reporter != nullptr ? reporter : &shown,
                                        out_file.empty() ? nullptr : &saved) == 0) {
    fail("--benchmark_filter matches nothing; --benchmark_list_tests shows the names");
  }
}

}  // namespace qkspec::bench

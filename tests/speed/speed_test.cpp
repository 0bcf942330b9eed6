// The benchmarks of the solver and of the scan, run as a user runs them.
#include <cmath>

#include "qk/scan/scan.hpp"
#include "qk/table/csv.hpp"
#include "stats/random.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/checkpoints.hpp"
#include "tests/support/support.hpp"

namespace qkspec::test {
namespace {

using std::size_t;

struct Race {
  Scratch scratch;
  ScopedVariable no_python{"QKSPEC_PYTHON", std::nullopt};
  Path output = scratch / "race.csv";

  // Upper triangular matrices, but for the one that is `full`.
  [[nodiscard]] std::string batch(size_t order, size_t count = 3, size_t full = SIZE_MAX) const {
    std::vector<double> values(count * order * order);
    stats::Random(order).fill_normal(values);
    for (size_t k = 0; k < values.size(); ++k) {
      if (k / order % order > k % order && k / order / order != full) values[k] = 0;
    }
    const Path path = scratch / fmt::format("order{}.npy", order);
    write_file(path, npy_file("<f8", false, fmt::format("{0}, {1}, {1}", count, order),
                              {reinterpret_cast<const char*>(values.data()), 8 * values.size()}));
    return path;
  }
  [[nodiscard]] Outcome race(std::vector<std::string> words) const {
    words.insert(words.begin(), {"bench-eigen", "--benchmark_min_time=0"});
    return run(words);
  }
  [[nodiscard]] std::string cell(const std::string& column, const std::string& matrices,
                                 const std::string& solver, const char* file = "race.csv") const {
    const Table table = read_csv(scratch / file);
    for (size_t row = 0; row < table.rows(); ++row) {
      if (table.text("matrices", row) == matrices && table.text("solver", row) == solver)
        return table.text(column, row);
    }
    return "no such row";
  }
  [[nodiscard]] bool timed(const std::string& matrices, const std::string& solver) const {
    const std::string time = cell("us_per_matrix", matrices, solver);
    return !time.empty() && std::stod(time) > 0;
  }
  [[nodiscard]] std::string grade(const std::string& kind, const std::string& solver) const {
    return cell("grade", kind, solver, "race.accuracy.csv");
  }
};

void require_numpy() {
  if (std::system("python3 -c 'import numpy' 2>/dev/null") != 0)
    skip("the peers in Python, which need a python3 with NumPy; make test-python runs them");
}

TEST_CASE_METHOD(Race, "shared libraries enter the race, which grades their accuracy too") {
  std::filesystem::create_symlink(QKSPEC_LAPACK, scratch / "lapack.so.3");
  const Outcome result =
      race({batch(2, 3, 1), batch(5, 3, 1), "--peer", QKSPEC_EXAMPLE_PEER, "--peer",
            scratch / "lapack.so.3", "--table", "-o", output, "--plot", scratch / "race.svg"});
  REQUIRE(result.status == 0);
  CHECK(timed("order2", "closed_form"));
  CHECK(!timed("order5", "closed_form"));
  CHECK(cell("failure", "order5", "closed_form") == "no answer: qkspec_eigvals returned 1");
  CHECK(timed("order5", "lapack.so.3"));  // its stem is taken
  CHECK(cell("solver", "order5", "lapack-symmetric") == "no such row");
  CHECK(grade("stiff-2", "batched") == "solves");
  CHECK(grade("stiff-2", "closed_form") == "loses digits");
  CHECK(grade("stiff-6", "closed_form") == "fails");
  CHECK(grade("badly-scaled-8", "lapack.so.3") == "solves");
  CHECK(grade("tridiagonal-10", "eigen") == "loses digits");
  CHECK_HAS(result.out, "Accuracy on hard matrices");
  for (const char* plot : {"race.svg", "race.accuracy.svg"})
    CHECK_HAS(read_file(scratch / plot), ">closed_form</text>");
}

TEST_CASE_METHOD(Race, "a wrong answer gets no time, and a crash costs only its row") {
  // So many matrices of order 2 are checked in full only by sample, and the wrong one is not in it.
  const Outcome result = race({batch(3), batch(2, 30'000, 12'346), batch(4), batch(5), "--peer",
                               QKSPEC_FAULTY_PEER, "--peer-timeout", "1", "-o", output});
  REQUIRE(result.status == 0);
  CHECK_HAS(cell("failure", "order3", "faulty_peer"), "crashed");
  CHECK(cell("failure", "order2", "faulty_peer") == "wrong answer for matrix 12346");
  CHECK_HAS(cell("failure", "order4", "faulty_peer"), "took over 1 s");
  for (const char* matrices : {"order2", "order3", "order4"}) {
    CHECK(!timed(matrices, "faulty_peer"));
    CHECK(timed(matrices, "batched"));
  }
  CHECK(timed("order5", "faulty_peer"));
}

TEST_CASE_METHOD(Race, "a peer that crashes after some timed rounds keeps no time") {
  const ScopedVariable tires("FAULTY_PEER_TIRES", "1");
  const Outcome result = race({batch(1), "--peer", QKSPEC_FAULTY_PEER, "--peer-timeout", "1", "-o",
                               output, "--benchmark_repetitions=6"});
  REQUIRE(result.status == 0);
  CHECK(!timed("order1", "faulty_peer"));
  CHECK(timed("order1", "lapack-symmetric"));
}

TEST_CASE_METHOD(Race, "a peer that is right only in its first calls keeps no time") {
  const Outcome result = race({batch(6), "--peer", QKSPEC_FAULTY_PEER, "--peer-timeout", "1", "-o",
                               output, "--benchmark_repetitions=6"});
  REQUIRE(result.status == 0);
  CHECK(!timed("order6", "faulty_peer"));
  CHECK_HAS(cell("failure", "order6", "faulty_peer"), "wrong answer");
}

TEST_CASE_METHOD(Race, "no solver is timed under another's name") {
  const Outcome linked = race({batch(2), "--peer", QKSPEC_MISNAMED_PEER});
  CHECK(linked.status == 2);
  CHECK_HAS(linked.err, "itself exports neither qkspec_eigvals nor dgeev_");

  const ScopedVariable mkl("QKSPEC_MKL", QKSPEC_LAPACK);
  const Outcome other = race({batch(2), "--benchmark_format=json"});
  CHECK(other.out.find("/mkl") == std::string::npos);
}

TEST_CASE_METHOD(Race, "a Python that was named, and does not start, is refused") {
  const Outcome result = race({batch(2), "--python", scratch / "absent"});
  CHECK(result.status == 2);
  CHECK_HAS(result.err, "absent does not start");
}

TEST_CASE_METHOD(Race, "a file that offers no solver is refused") {
  write_file(scratch / "notes.txt", "no library");
  for (const auto& [file, cause] : {std::pair("absent.so", "absent.so: is not a file"),
                                    {"notes.txt", "neither a .py file nor a library"}}) {
    const Outcome result = race({batch(2), "--peer", scratch / file});
    CHECK(result.status == 2);
    CHECK_HAS(result.err, cause);
  }
}

TEST_CASE_METHOD(Race, "Python files enter the race", "[.numpy]") {
  require_numpy();
  write_file(scratch / "numpy.py",
             "import os, numpy\n"
             "def eigvals(stack):\n"
             "    print('chatter')\n"
             "    if stack.shape[1] == 3: os.kill(os.getpid(), 9)\n"
             "    values = numpy.linalg.eigvals(stack)\n"
             "    stack[:] = numpy.nan\n"
             "    return values[:, :4]\n");
  const Outcome result = race({batch(3, 3, 0), batch(4, 3, 0), batch(5), "--peer",
                               source_path("examples/peers/by_polynomial.py"), "--peer",
                               scratch / "numpy.py", "-o", output});
  REQUIRE(result.status == 0);
  CHECK(timed("order3", "by_polynomial"));
  CHECK(grade("tridiagonal-10", "by_polynomial") != "solves");
  CHECK_HAS(cell("failure", "order3", "numpy"), "crashed");
  CHECK(timed("order4", "numpy"));
  CHECK_HAS(cell("failure", "order5", "numpy"), "shape (3, 4), not (3, 5)");

  for (const char* source : {"", "from numpy.linalg import *\ndef eigenvalues(stack): pass\n"}) {
    write_file(scratch / "none.py", source);
    const Outcome refused = race({batch(2), "--peer", scratch / "none.py"});
    CHECK(refused.status == 2);
    CHECK_HAS(refused.err, "must define a function eigvals(stack)");
  }
}

TEST_CASE_METHOD(Race, "a Python peer's answer is made on the clock, and checked at every call",
                 "[.numpy]") {
  require_numpy();
  write_file(scratch / "lazy.py",
             "import time, numpy\n"
             "class Lazy:\n"
             "    def __init__(self, stack): self.stack = stack\n"
             "    def __array__(self, dtype=None, copy=None):\n"
             "        time.sleep(0.03)\n"
             "        return numpy.linalg.eigvals(self.stack)\n"
             "def eigvals(stack): return Lazy(stack)\n");
  write_file(scratch / "once.py",
             "import itertools, numpy\n"
             "calls = itertools.count()\n"
             "def eigvals(stack): return numpy.linalg.eigvals(stack) + min(next(calls), 1)\n");
  REQUIRE(
      race({batch(4), "--peer", scratch / "lazy.py", "--peer", scratch / "once.py", "-o", output})
          .status == 0);
  CHECK(std::stod(cell("us_per_matrix", "order4", "lazy")) >= 10'000);  // a third of its sleep
  CHECK(!timed("order4", "once"));
  CHECK_HAS(cell("failure", "order4", "once"), "wrong answer");
}

struct TinyScan {
  Scratch scratch;

  TinyScan() { TinyGpt2(16, 2, 2, 50).save(scratch / "tiny"); }
  [[nodiscard]] Outcome bench_scan(const std::string& python) const {
    return run({"bench-scan", "--model", scratch / "tiny", "--null", "30", "--python", python,
                "--benchmark_filter=scan/weights", "-o", scratch / "times.csv"});
  }
};

TEST_CASE_METHOD(TinyScan, "bench-scan gives a ratio only if the peer's table agrees with ours") {
  // It stands in for Python, whose words are -B, the script, the model, two counts and the output.
  write_file(scratch / "python",
             "#!/bin/sh\necho stand-in\n"
             "while read -r _; do cp \"$(dirname \"$0\")/theirs.csv\" \"$6\"; echo 1000; done\n");
  std::filesystem::permissions(scratch / "python", std::filesystem::perms::owner_all);
  std::vector<double> values =
      scan::run_scan({.models = {scratch / "tiny"}, .weights_only = true}, std::nullopt)
          .heads.numbers("D_head");
  const auto against = [&] {
    write_file(scratch / "theirs.csv", fmt::format("D_head\n{}\n{}\n{}\n{}\n", values.at(0),
                                                   values.at(1), values.at(2), values.at(3)));
    return bench_scan(scratch / "python");
  };
  REQUIRE(against().status == 0);
  const Table times = read_csv(scratch / "times.csv");
  CHECK(times.text("peer", 0) == "stand-in");
  CHECK_NEAR(times.numbers("speedup")[0] * times.numbers("seconds")[0], 1000, 1e-6);
  values[2] += 1e-6;
  const Outcome doctored = against();
  CHECK(doctored.status == 2);
  CHECK_HAS(doctored.err, "D_head differs from ours by 1e-06 in row 2");
}

TEST_CASE_METHOD(TinyScan, "check gets a ratio only to a script that gives its answer") {
  write_file(scratch / "python", "#!/bin/sh\ncat \"$(dirname \"$0\")/answer\"\n");
  std::filesystem::permissions(scratch / "python", std::filesystem::perms::owner_all);
  std::string answer = run({"qkspec", "check", scratch / "tiny", "--json"}).out;
  const auto against = [&] {
    write_file(scratch / "answer", answer);
    return run({"bench-scan", "--model", scratch / "tiny", "--python", scratch / "python",
                "--benchmark_filter=check/script", "-o", scratch / "times.csv"});
  };
  REQUIRE(against().status == 0);
  CHECK(read_csv(scratch / "times.csv").numbers("speedup")[0] > 0);
  answer.insert(answer.find('[') + 1, R"("9.9",)");
  CHECK_HAS(against().err, "not doing the same job");
}

TEST_CASE_METHOD(TinyScan, "bench-scan's NumPy peer does the same job as the scan", "[.numpy]") {
  require_numpy();
  REQUIRE(bench_scan("python3").status == 0);
  CHECK(read_csv(scratch / "times.csv").numbers("speedup")[0] > 0);
}

}  // namespace
}  // namespace qkspec::test

// What every command relies on: threads, files and progress.
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "qk/support/parallel.hpp"
#include "qk/support/progress.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace qkspec::test {
namespace {

TEST_CASE("a forked child can work in parallel, and so can its parent afterwards") {
  with_threads(2, [] {
    const auto sum = [] {
      std::atomic<std::size_t> total = 0;
      parallel_for(100, [&](std::size_t i, std::size_t) { total += i; });
      return total.load();
    };
    REQUIRE(sum() == 4950);
    const pid_t child = fork();
    if (child == 0) {
      alarm(20);
      _exit(sum() == 4950 && thread_count() == 2 ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
    CHECK(sum() == 4950);
  });
}

TEST_CASE("a link that leads nowhere, or round in a loop, is named as such") {
  const Scratch scratch;
  std::filesystem::create_symlink("gone.csv", scratch / "dangling");
  std::filesystem::create_symlink("loop", scratch / "loop");
  CHECK_FAILS(read_file(scratch / "dangling"), "is a link to gone.csv, which does not exist");
  CHECK_FAILS(read_file(scratch / "loop"), "in a loop");
}

TEST_CASE("work that runs side by side shares one line of progress") {
  struct Lines : Listener {
    void output(std::string_view) override {}
    void warning(std::string_view) override {}
    void status(std::string_view line) override { all.emplace_back(line); }
    void poll() override {}
    std::vector<std::string> all;
  } lines;
  Listener::current = &lines;
  Progress first("first", 4);
  Progress second("second", Progress::kUnknown);
  first.advance(1);
  std::this_thread::sleep_for(std::chrono::milliseconds(1050));
  second.advance(1);
  Listener::current = nullptr;
  REQUIRE(!lines.all.empty());
  CHECK_HAS(lines.all.back(), "first: 25%, ");
  CHECK_HAS(lines.all.back(), " left | second: ");
}

}  // namespace
}  // namespace qkspec::test

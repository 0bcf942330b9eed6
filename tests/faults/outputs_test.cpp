// No output costs the user a file, and no kept work is taken for another's.
#include <fmt/format.h>

#include <map>

#include "tests/support/catch.hpp"
#include "tests/support/checkpoints.hpp"
#include "tests/support/support.hpp"

namespace qkspec::test {
namespace {

namespace fs = std::filesystem;

// Runs a line of shell in a folder that has the models A and B, token ids and a matrix. $q is
// qkspec.
struct Desk {
  Desk() {
    TinyGpt2 tiny(4, 2, 2, 9);
    tiny.save(scratch / "A");
    tiny.arrays["h.0.attn.c_attn.weight"].values[0] += 1;
    tiny.save(scratch / "B");
    fs::last_write_time(scratch / "B/model.safetensors",
                        fs::last_write_time(scratch / "A/model.safetensors"));
    write_file(scratch / "t.csv", "1 5 6 5 6\n");
    write_file(scratch / "m.npy", npy_file("<f8", false, "2, 2", bytes_of<double>({0, -1, 1, 0})));
  }
  [[nodiscard]] Outcome shell(const std::string& line) const {
    return run_under({{"bash", "-c", "q=$1; cd \"$0\" && " + line, scratch.path}}, {"qkspec"});
  }

  Scratch scratch;
};

TEST_CASE_METHOD(Desk,
                 "two models with equal configs, sizes and times each get their own numbers") {
  for (const std::string command : {"scan", "ablate --remove head --heads 0.0 --loss induction"}) {
    REQUIRE(shell("$q " + command + " A B --tokens <(cat t.csv) -o both.csv").status == 0);
    const std::string alone = shell("$q " + command + " B --tokens - < t.csv").out;
    CHECK(read_file(scratch / "both.csv").ends_with(alone.substr(alone.find('\n'))));
    fs::remove(scratch / "both.csv");
  }
}

TEST_CASE_METHOD(Desk, "no output replaces an input, or a file that the user did not name") {
  REQUIRE(
      shell(
          "$q scan A --weights-only -o h.csv && mkdir own && cp h.csv own && ln -s m.npy link.npy && ln t.csv hard.csv && echo '{}' > notes.json && echo mine > x.kernels.csv")
          .status == 0);
  const std::string before = shell("find . -type f | sort | xargs -d '\\n' cksum").out;
  for (const char* line :
       {"report h.csv -o h.csv", "report h.csv -o h.eigenvalues.csv", "eig m.npy -o m.npy",
        "eig m.npy -o link.npy", "eig - -o m.npy < m.npy", "scan A --tokens t.csv -o t.csv",
        "ablate A --remove symmetric --corpus t.csv -o hard.csv", "scan A -o A/config",
        "scan A -o A/model.safetensors", "scan A -o notes", "scan A -o x.csv", "scan A -o h",
        "train --positions ape --penalty free --steps 0 -o notes",
        "reproduce --own-tables own --evidence own --write-expected own/h.csv"}) {
    const Outcome result = shell(std::string("$q ") + line);
    CAPTURE(line);
    CHECK(result.status == 2);
    CHECK_HAS(result.err, "choose another");
  }
  CHECK(shell("find . -type f | sort | xargs -d '\\n' cksum").out == before);
}

TEST_CASE_METHOD(Desk, "a table is replaced only by the command that made it") {
  const std::map<std::string, std::string> commands{
      {"scan", "A --weights-only"},
      {"ablate", "A --remove head --heads 0.0 --loss induction --tokens t.csv"},
      {"train", "--small --heads 1 --context 16 --batch 2 --steps 0"}};
  for (const auto& [maker, its_words] : commands) {
    REQUIRE(shell(fmt::format("$q {0} {1} -o {0}.csv", maker, its_words)).status == 0);
    const std::string table = read_file(scratch / (maker + ".csv"));
    for (const auto& [command, words] : commands) {
      const Outcome result = shell(fmt::format("$q {} {} -o {}.csv", command, words, maker));
      CHECK(result.status == (command == maker ? 0 : 2));
      if (command != maker) CHECK_HAS(result.err, "holds a table from qkspec " + maker + ';');
      CHECK(read_file(scratch / (maker + ".csv")) == table);
    }
  }
}

TEST_CASE_METHOD(Desk, "outputs that differ only after a dot keep their long tables apart") {
  for (const char* name : {"run-lr0.001", "run-lr0.003", "h.csv", "h.txt"})
    REQUIRE(shell(std::string("$q scan A --weights-only -o ") + name).status == 0);
  CHECK(shell("LC_ALL=C ls *eigenvalues.csv").out ==
        "h.eigenvalues.csv\n"
        "h.txt.eigenvalues.csv\n"
        "run-lr0.001.eigenvalues.csv\n"
        "run-lr0.003.eigenvalues.csv\n");
}

TEST_CASE_METHOD(Desk, "a file is written as the shell would write it, or not at all") {
  const std::string values = "matrix,re,im\n0,0,1\n0,0,-1\n";
  CHECK(shell("echo old > log; $q eig m.npy -o /dev/stdout >> log; cat log").out ==
        "old\n" + values);
  CHECK(shell("$q scan A --weights-only -o /dev/stdout > out; ls out*").out == "out\n");
  CHECK(shell("touch v; chmod 600 v; $q eig m.npy -o v; stat -c %a v; cat v").out ==
        "600\n" + values);
  CHECK_HAS(shell("chmod 444 v; $q eig m.npy -o v").err, "v: is read-only");
}

TEST_CASE_METHOD(Desk, "a scan's files are all new or all old") {
  REQUIRE(shell("$q scan A --weights-only -o h.csv").status == 0);
  const std::string before = shell("cat h.*csv*").out;
  // The long tables of weights fit in 9 KiB, and the kernels do not.
  CHECK(shell("ulimit -f 9; $q scan B --sequences 1 -o h.csv").status == 2);
  CHECK(shell("rm -rf h.csv.parts; cat h.*csv*").out == before);
}

TEST_CASE_METHOD(Desk, "eig writes an array when its name says so, from a file or a pipe") {
  REQUIRE(
      shell("$q eig m.npy -o a.npy && cat m.npy | $q eig - --precision single -o b.npy").status ==
      0);
  const std::string wide = read_file(scratch / "a.npy");
  CHECK_HAS(wide, "{'descr': '<c16', 'fortran_order': False, 'shape': (1, 2), }");
  CHECK(wide.substr(128) == bytes_of<double>({0, 1, 0, -1}));
  CHECK(read_file(scratch / "b.npy").substr(128) == bytes_of<float>({0, 1, 0, -1}));
  CHECK_HAS(shell("head -c -3 m.npy | $q eig - -o a.npy").err,
            "standard input: has 29 bytes of data");
  CHECK(read_file(scratch / "a.npy") == wide);
}

TEST_CASE_METHOD(Desk, "a name that promises another format is refused") {
  for (const char* line :
       {"eig m.npy -o x.npz", "scan A -o x.parquet", "scan A -o x.TSV",
        "train --positions ape --penalty free -o x.json", "report t.csv -o x.pdf"})
    CHECK_HAS(shell(std::string("$q ") + line).err, "choose another name, which ends in .");
  CHECK(shell("ls x.*").out.empty());
}

}  // namespace
}  // namespace qkspec::test

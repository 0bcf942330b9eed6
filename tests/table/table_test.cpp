#include <bit>
#include <cmath>
#include <thread>

#include "qk/support/digest.hpp"
#include "qk/table/csv.hpp"
#include "qk/table/journal.hpp"
#include "qk/table/parquet.hpp"
#include "qk/table/provenance.hpp"
#include "stats/random.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace qkspec::test {
namespace {

using Values = std::vector<double>;

Table csv(const std::string& text) { return parse_csv(text, "in.csv"); }

std::string fixture(const std::string& name) {
  return read_file(source_path("tests/fixtures/parquet/" + name + ".parquet"));
}

TEST_CASE("'none' is a missing number beside numbers, and otherwise a name") {
  Table copy;
  copy.append(parse_csv("positions,x\nnone,1\nnone,none\n", "t.csv"));
  CHECK(copy.text("positions", 1) == "none");
  CHECK(std::isnan(copy.numbers("x")[1]));
}

TEST_CASE("a CSV as people save it reads as the clean one does") {
  const std::string clean = "arm,ce_pred\na,1.5\nb,\nb,-1234.25\n";
  const std::string text = GENERATE_COPY(
      as<std::string>{}, clean, "\xEF\xBB\xBF" + clean,
      "arm,ce_pred\r\na,1.5\r\nb,NA\r\nb,-1234.25", "arm,ce_pred\ra,1.5\rb,NaN\rb,-1234.25\r",
      "arm;ce_pred\na;1,5\nb;\nb;-1.234,25\n", "sep=;\narm;ce_pred\na;1,5\nb;#N/A\nb;-1234,25\n",
      "arm\tce_pred\na\t1.5\nb\t\nb\t\u22121234.25\n",
      "arm,ce_pred\na,\"1,5\"\nb,\nb,\"-1234,25\"\n",
      "My results\n\narm,ce_pred\na,1.5\n\nb,\n,\nb,\"-1,234.25\"\n\n",
      "My results,,\n,,\narm,ce_pred,\na,1.5,\nb,,\nb,-1234.25,\n",
      " Arm , CE pred \n a , 1.5\nb, \nb,-1.23425e3\n",
      "arm,ce_pred\n1,a,1.5\n2,b,NA\n3,b,-1234.25\n", ",arm,ce_pred\n0,a,1.5\n1,b,\n2,b,-1234.25\n",
      "\"arm\",\"ce_pred\"\n\"1\",\"a\",1.5\n\"2\",\"b\",NA\n\"3\",\"b\",-1234.25\n",
      "arm;ce_pred\na;1,5\nb;\nb;-1\u00A0234,25\n", "# made, by me\n" + clean,
      clean + "# no more\n# again on Monday, then, stop\n");
  CAPTURE(text);
  const Table table = csv(text);
  REQUIRE(table.rows() == 3);
  CHECK(table.column("arm").texts == std::vector<std::string>{"a", "b", "b"});
  CHECK(table.numbers("ce_pred")[0] == 1.5);
  CHECK(std::isnan(table.numbers("ce_pred")[1]));
  CHECK(table.numbers("ce_pred")[2] == -1234.25);
}

TEST_CASE("one column") {
  CHECK(csv("p\n0,01\n0,5\n").numbers("p") == Values{0.01, 0.5});
  CHECK(csv("# by hand\np\n0.01\n").numbers("p") == Values{0.01});
}

TEST_CASE("a file that is not UTF-8 is refused with its line, and no encoding is guessed") {
  using namespace std::string_literals;
  // Windows-1252, Shift-JIS, a cut character, a surrogate, and a slash that is written too long.
  for (const std::string bytes :
       {"caf\xE9", "\x93\x8C\x8B\x9E", "\xC3", "\xED\xA0\x80", "\xC0\xAF"}) {
    CHECK_FAILS(csv("x,name\n1,é\n2," + bytes), "in.csv: line 3 is not UTF-8");
    CHECK_FAILS(csv("x,name\r1,é\r2," + bytes), "in.csv: line 3 is not UTF-8");
  }
  CHECK_FAILS(csv("\xFF\xFEx\0\n\0"s), "iconv -f ENCODING -t utf-8");
  CHECK_FAILS(csv("x\0\n\0"s), "iconv -f utf-16le -t utf-8");
  CHECK_FAILS(csv("x\n1\0\n"s), "line 2 has a zero byte");
}

TEST_CASE("a comment that has the cells of a row is refused, unless quotes make it data") {
  CHECK_FAILS(csv("name,x\na,1\n# of heads,4\n"), "line 3: starts with '# '");
  CHECK(csv("name,x\na,1\n\"# of heads\",4\n").numbers("x") == Values{1, 4});
}

TEST_CASE("a bad CSV is refused with its name, the place and the cause") {
  CHECK_FAILS(csv(""), "in.csv: is empty");
  CHECK_FAILS(csv("a,b\n1,2\n3,4\n5"), "in.csv: line 4: has 1 cells");
  CHECK_FAILS(csv("a,b\n1,2\n3,4\n5,6\n7,8,9\n"), "line 5: has 3 cells");
  CHECK_FAILS(csv("a,b\n1,\"2\n"), "quote is never closed");
  CHECK_FAILS(csv("a,b\n1,2\n3,x\n").numbers("b"), "column 'b': line 3: 'x' is not a number");
  CHECK_FAILS(csv("a;b\n1;1,234\n2;5\n").numbers("b"), "a fraction or a count of thousands");
  CHECK_FAILS(csv("a;b\n1;1,5\n2;2.5\n").numbers("b"), "decimal comma where a point is expected");
  CHECK_FAILS(csv("head;b\n5.1;4,085\n6.9;3,912\n").numbers("b"), "a fraction or a count");
  CHECK_FAILS(csv("layers,b\n\"5,6\",4.085\n").numbers("b"), "a fraction or a count");
  CHECK_FAILS(csv("a;b\n1;4.085\n2;3,91\n").numbers("b"), "a fraction or a count");
  CHECK_FAILS(csv("a,b\n1,1.234\n2,600\n").numbers("b"), "a fraction or a count");
  CHECK_FAILS(csv("seed,step\n1,1,200\n2,2,400\n"), "line 2: has 3 cells");
  CHECK_FAILS(csv("a,b\n1,2\n").numbers("c"), "in.csv: has no column 'c'");
  CHECK_FAILS(csv("a,a\n1,2\n").numbers("a"), "two columns are named");
  CHECK_FAILS(csv(std::string("PK\3\4\0", 5)), "save it as CSV");
  CHECK_FAILS(read_csv("/no/such/file.csv"), "/no/such/file.csv: cannot be read");
}

TEST_CASE("any number and any text survive a round trip, and text never becomes a formula") {
  const std::vector<std::string> texts{"=1+1",       "-x",         "@a",    "'=b",  "a,b",
                                       "say \"hi\"", "two\nlines", "a;b|c", "# no", "<b>&\"x"};
  stats::Random random(9);
  Table table;
  for (std::size_t i = 0; i < 500; ++i) {
    const auto number = std::bit_cast<double>(random.bits());
    table.append({{"text", texts[i % texts.size()]}, {"number", std::isnan(number) ? 0 : number}});
  }
  const std::string written = to_csv(table);
  CHECK_HAS(written, "\n'=1+1,");
  CHECK(csv(written).numbers("number") == table.numbers("number"));
  CHECK(csv(written).column("text").texts == table.column("text").texts);
  CHECK(format_number(at_float_precision(1.0 / 3)) == "0.33333334");
}

TEST_CASE("Parquet as pyarrow writes it") {
  const Table table = parse_parquet(fixture(GENERATE("default", "plain", "pages_v2")), "t");
  REQUIRE(table.rows() == 100);
  for (int i = 0; i < 100; ++i) {
    const int group = i / 40;
    CHECK(table.numbers("count")[i] == i - 3);
    CHECK(table.numbers("small")[i] == -group);
    CHECK((i % 7 == 0 ? std::isnan(table.numbers("value")[i])
                      : table.numbers("value")[i] == i / 3.0));
    CHECK(table.numbers("single")[i] == i / 4.0);
    CHECK(table.text("name", i) == (i == 5 ? "" : "é" + std::to_string(i % 3)));
    CHECK(std::isnan(table.numbers("absent")[i]));
  }
}

TEST_CASE("Parquet's unsigned integers do not turn negative") {
  const Table table = parse_parquet(fixture("unsigned"), "t");
  CHECK(table.numbers("u32") == Values{4e9});
  CHECK(table.numbers("u64") == Values{1e19});
}

TEST_CASE("other Parquet is refused by name, and damage never does more than throw") {
  CHECK_FAILS(parse_parquet(fixture("zstd"), "t"), "ZSTD compression");
  CHECK_FAILS(parse_parquet(fixture("delta"), "t"), "DELTA_BINARY_PACKED");
  CHECK_FAILS(parse_parquet(fixture("nested"), "t"), "nested values");
  CHECK_FAILS(parse_parquet("a,b\n", "t"), "t: is not a Parquet file");
  const std::string whole = fixture("default");
  CHECK_FAILS(parse_parquet(whole.substr(0, whole.size() / 2), "t"), "t: is cut off");
  stats::Random random(4);
  for (int trial = 0; trial < 2000; ++trial) {
    std::string bytes = whole;
    bytes[random.below(bytes.size())] = static_cast<char>(random.bits());
    try {
      const std::size_t rows = parse_parquet(bytes, "damaged").rows();
      CHECK(rows == 100);
    } catch (const std::runtime_error& error) {
      CHECK(std::string(error.what()).starts_with("damaged: "));
    }
  }
}

TEST_CASE("a saved table has its digest beside it, and a failed write names the file") {
  const Scratch scratch;
  save_table(scratch / "new/t.csv", csv("a,b\n1,2\n"), {{"command", "x"}});
  CHECK(read_provenance(scratch / "new/t.csv")->text("sha256", 0) == sha256("a,b\n1,2\n"));
  CHECK(std::distance(std::filesystem::directory_iterator(scratch / "new"), {}) == 2);
  CHECK_FAILS(write_file(scratch / "new/t.csv/under", "x"), "t.csv/under: cannot be written");
  CHECK_FAILS(write_file("/dev/full", "x"), "No space left");
}

TEST_CASE("a journal gives back finished parts, until it is discarded") {
  const Scratch scratch;
  int computed = 0;
  const auto part = [&](const std::string& key) {
    return Journal(scratch / "out.csv").part(key, [&] {
      return std::vector{Table(), csv("x,y\n0.1," + std::to_string(++computed))};
    });
  };
  CHECK(part("a")[1].numbers("y")[0] == 1);
  CHECK(part("b")[1].numbers("y")[0] == 2);
  CHECK(part("a")[1].numbers("y")[0] == 1);
  Journal(scratch / "out.csv").discard();
  CHECK(part("a")[1].numbers("y")[0] == 3);
  for (int pass = 0; pass < 2; ++pass)
    CHECK(Journal(scratch / "out.csv").numbers("c", [] {
      return Values{1.125, 2};
    }) == Values{1.125, 2});
}

TEST_CASE("a journal counts once the time of each part that it takes over") {
  const Scratch scratch;
  const auto inner = [](Journal& journal) {
    return journal.part("inner", [] {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      return std::vector{Table()};
    });
  };
  const auto taken_over = [&](bool nested) {
    Journal journal(scratch / "out.csv");
    for (int pass = 0; pass < 2; ++pass) {
      const auto tables =
          nested ? journal.part("outer", [&] { return inner(journal); }) : inner(journal);
      CHECK(tables.size() == 1);
    }
    return journal.earlier_seconds();
  };
  CHECK(taken_over(false) == 0);
  const double of_inner = taken_over(false);
  CHECK(of_inner >= 0.02);
  CHECK(taken_over(true) == of_inner);
  CHECK(taken_over(true) > of_inner);
}

TEST_CASE("an output is held by one run at a time, under any of its names") {
  const Scratch scratch;
  std::filesystem::create_symlink("out.csv", scratch / "link.csv");
  {
    const Journal first(scratch / "out.csv");
    CHECK_FAILS(Journal(scratch / "out.csv"), "out.csv: another run is writing it");
    CHECK_FAILS(Journal(scratch / "link.csv"), "link.csv: another run is writing it");
    CHECK_NOTHROW(Journal(scratch / "other.csv"));
  }
  CHECK_NOTHROW(Journal(scratch / "out.csv"));
  CHECK(std::distance(std::filesystem::directory_iterator(scratch.path), {}) == 1);
}

}  // namespace
}  // namespace qkspec::test

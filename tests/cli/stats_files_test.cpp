// qkspec stats on tables as people save them.
#include "tests/support/catch.hpp"
#include "tests/support/parquet_writer.hpp"
#include "tests/support/support.hpp"

namespace qkspec::test {
namespace {

// All that is printed for this file.
std::string stats_of(const std::string& content, std::vector<std::string> words) {
  const Scratch scratch;
  write_file(scratch / "table", content);
  words.insert(words.begin() + 1, scratch / "table");
  words.insert(words.begin(), {"qkspec", "stats"});
  const Outcome result = run(words);
  return result.err + result.out;
}

std::string compared(const std::string& content, const std::string& more = "--json") {
  return stats_of(content, {"mann-whitney", "--value", "v", "--group", "g", more});
}

TEST_CASE("a label is missing where a number would be, unless it is quoted") {
  const std::vector<std::string> by_cluster{"bootstrap", "--value", "v",
                                            "--cluster", "g",       "--json"};
  const std::string mean =
      stats_of("g,v\na,1\na,2\nb,3\nb,4\nNaN,100\n#N/A,200\nnull,300\n", by_cluster);
  CHECK_HAS(mean, "left out 3 of 7 rows");
  CHECK_HAS(mean, R"("statistic":2.5,)");
  CHECK_HAS(compared("g,v\n\"NA\",8\n\"NA\",7\nnone,4\nNA,3\n"),
            R"("groups":["NA","none"],"sizes":[2,1])");
  CHECK_HAS(stats_of("g,v\na,1\na,2\n", by_cluster), "has one cluster");
}

TEST_CASE("an accent is the same however it is stored, and a stray label is found by its row") {
  CHECK_HAS(stats_of("ge\u0301ne,v\n\u00E9,1\ne\u0301,2\nb,3\n",
                     {"permutation", "--value=v", "--group=g\u00E9ne"}),
            "sizes           2 against 1");
  CHECK_HAS(compared("g,v\na,1\nA,2\nb,3\n"),
            "has 3 groups: 'a' from data row 1, 'A' from data row 2");
  CHECK_HAS(compared("g,v\na,\nb,\n"), "column 'v' is empty");
  CHECK_HAS(compared("g,v\n"), "has a header but no data");
}

TEST_CASE("a rank test takes infinity") {
  CHECK_HAS(compared("g,v\na,9\na,11\na,Inf\na,Inf\na,Inf\nb,4\nb,5\nb,6\nb,7\nb,8\n"),
            R"("p":0.007936)");  // 2/252
  CHECK_HAS(stats_of("v\n1\ninf\n", {"bootstrap", "--value=v"}),
            "has no mean; use a test of ranks");
}

TEST_CASE("--pair matches rows by a column, in any order, and names what it cannot match") {
  const std::string runs =
      "g,seed,v\na,0,NA\nb,3,40\nb,1,20\nb,2,30\nb,0,9\na,1,21\na,2,32\na,3,43\n";
  const std::string ranked = compared(runs, "--pair=seed");
  CHECK_HAS(
      ranked,
      "left out 1 of 7 rows for having no partner in the other group; the first has seed '0'");
  CHECK_HAS(ranked, "statistic       6\np               0.25\n");
  CHECK_HAS(ranked, "hodges_lehmann  2\ngroups          a against b\n");
  CHECK_HAS(stats_of(runs, {"permutation", "--value=v", "--group=g", "--pair=seed",
                            "--alternative=greater", "--json"}),
            R"("statistic":2.0,"p":0.125,)");
  CHECK_HAS(compared(runs + "b,2,31\n", "--pair=seed"),
            "is '2' twice in the group 'b', in data rows 4 and 9");
  CHECK_HAS(compared(runs, "--pair=g"), "twice in the group");
  CHECK_HAS(compared("g,seed,v\na,0,1\nb,1,2\n", "--pair=seed"),
            "no value of column 'seed' is in both");
  CHECK_HAS(stats_of(runs, {"bootstrap", "--value=v", "--pair=seed"}), "--pair does not apply");
}

TEST_CASE("a cell that a double cannot hold is refused, since it could tie with another") {
  CHECK_HAS(compared("g,v\na,3e-412\nb,1e-400\n"), "line 2: '3e-412' is past the range");
  CHECK_HAS(compared("g,v\na,1\nb,1e400\n"), "line 3: '1e400' is past the range");
  CHECK_HAS(compared("g,v\na,9007199254740992\nb,9007199254740993\n"),
            "line 3: '9007199254740993' has more digits");
  CHECK(compared("g,v\na,0.0e-5\nb,Inf\n").starts_with('{'));
}

TEST_CASE("a number that could be meant two ways is named, with the flag that settles it") {
  const std::string dotted = "g;v\na;1.400\na;1.300\nb;600\nb;700\n";
  for (const std::string& table :
       {dotted, std::string("g,v,head\na,\"1,400\",\"5,2\"\nb,600,\"4,11\"\n")}) {
    CHECK_HAS(compared(table), "400' could be a fraction or a count of thousands");
    CHECK_HAS(compared(table), "--decimal");
  }
  CHECK_HAS(compared(dotted, "--decimal=comma"), "hodges_lehmann  700\n");
  CHECK_HAS(compared(dotted, "--decimal=point"), "hodges_lehmann  -648.65\n");
  CHECK(compared("g,v\na,1.400\nb,1.300\n").starts_with('{'));
  CHECK(compared("g;v;w\na;1,400;0,5\nb;1,300;0,25\n") == compared("g,v\na,1.4\nb,1.3\n"));
}

TEST_CASE("a row that sums up the others is refused") {
  const auto correlated = [](const std::string& table) {
    return stats_of(table, {"pearson", "--x=x", "--y=y", "--json"});
  };
  const std::string rows = "a,1,9\nb,2,7\nc,3,8\nd,4,2\n";
  for (const char* label : {"Total", "GRAND TOTAL", "Mean:", "All", "Total (n = 4)"}) {
    for (const char* header : {"g,x,y\n", ",x,y\n"})
      CHECK_HAS(correlated(header + rows + label + ",7,7\n"), "data row 5 is named");
  }
  CHECK_HAS(correlated("g,x,y\nSum,10,26\n" + rows), "data row 1 is named 'Sum'");
  for (const char* label : {"Gesamt", ""})
    CHECK_HAS(correlated("g,x,y\n" + rows + label + ",10,26\n"), "data row 5 is the sum");
  CHECK_HAS(correlated("g,x,y\n" + rows + "e,10,25\n"), R"("n":5)");
  CHECK_HAS(correlated("g,x,y\n" + rows + "d,5,5\nmean,5,1\nmean,6,3\n"), R"("n":7)");
}

TEST_CASE("few distinct values, or few rows, do not make a result look surer than it is") {
  // Five of six on each diagonal cell: Fisher's exact p is 74/924, where t gives 0.018.
  const std::string tied =
      stats_of("x,y\n0,0\n0,0\n0,0\n0,0\n0,0\n0,1\n1,0\n1,1\n1,1\n1,1\n1,1\n1,1\n",
               {"spearman", "--x=x", "--y=y", "--json"});
  CHECK_NEAR(std::stod(tied.substr(tied.find(R"("p":)") + 4)), 74.0 / 924, 0.004);
  // 1.5 ± 12.7062 / 2, for two values and for two clusters with those means.
  CHECK_HAS(stats_of("v\n1\n2\n", {"bootstrap", "--value=v"}), "high            7.8531023");
  CHECK_HAS(stats_of("g,v\na,0\na,2\nb,2\nb,2\n", {"bootstrap", "--value=v", "--cluster=g"}),
            "high            7.8531023");
  CHECK_HAS(stats_of("v\n1\n2\n", {"bootstrap", "--value=v", "--draws=9"}), "--draws 100 or more");
}

TEST_CASE("row names and unnamed notes neither shift nor lose a column") {
  const std::vector<std::string> adjust{"adjust", "--value", "p"};
  CHECK_HAS(
      stats_of("\"stat\"\t\"p\"\n\"g1\"\t0.9\t0.01\n\"g2\"\t0.2\t0.04\n\"g3\"\t0.5\t0.5\n", adjust),
      ",stat,p,q\ng1,0.9,0.01,0.03\ng2,0.2,0.04,0.06\ng3,0.5,0.5,0.5\n");
  CHECK_HAS(stats_of("\"\",\"p\"\n\"TP53\",0.25\n\"NA\",0.5\n", adjust),
            ",p,q\nTP53,0.25,0.5\n\"NA\",0.5,0.5\n");
  CHECK_HAS(stats_of("x,y,\n1,2,\n2,4,note\n3,5,note\n4,9,note\n",
                     {"pearson", "--x", "x", "--y", "y", "--json"}),
            R"("n":4)");
}

TEST_CASE("a run that never formed ranks last, even in the table of an earlier release") {
  const auto ranked = [](const std::string& never) {
    return stats_of("arm,formation_step,last_step\nfree,500,900\nfree,600,900\nsym,700,900\nsym," +
                        never + ",900\n",
                    {"mann-whitney", "--value", "formation_step", "--group", "arm", "--json"});
  };
  CHECK(ranked("") == ranked("inf"));
  CHECK(ranked("") != ranked("100"));
}

TEST_CASE(
    "totals of groups, a sum above a mean and a struck-out row are refused; look-alikes are not") {
  const std::vector<std::string> pearson{"pearson", "--x", "x", "--y", "y"};
  CHECK_HAS(stats_of("n,x,y\na,1,9\nb,2,7\nTotal,3,16\nc,4,4\nd,5,5\nTotal,9,9\n", pearson),
            "row 3 is named 'Total'");
  for (const std::string again : {"3", "1"})
    CHECK_HAS(stats_of("n,x,y\n1,1,9\n2,2,7\nMean,1.5,8\n" + again + ",4,4\nMean,4,4\n", pearson),
              "row 3 is named 'Mean'");
  CHECK_HAS(stats_of("x,y\n1,9\n2,7\n3,8\n4,4\n5,5\n15,33\n3,6.6\n", pearson), "row 6 is the sum");
  CHECK_HAS(stats_of("x,y,note\n1,9,a\n# 2,7\n3,8,c\n4,4,d\n", pearson),
            "line 3: starts with '# '");
  CHECK_HAS(stats_of("v\n1\n# 3\n2\n", {"bootstrap", "--value=v"}), "line 3: starts with '# '");
  std::string doubling = "x,y\n";
  for (int size = 1; size <= 2048; size *= 2)
    doubling += std::to_string(size) + ',' + std::to_string(size) + '\n';
  CHECK_HAS(stats_of(doubling, pearson), "statistic");
  CHECK_HAS(stats_of("test,p\nmedian,0.25\nrank,0.5\n", {"adjust", "--value", "p"}),
            "median,0.25,0.5");
  CHECK_HAS(compared("g,v\ntotal,1\ntotal,2\npartial,3\npartial,4\n"), "statistic");
}

TEST_CASE("Parquet is read, and a packed file is named") {
  Table table;
  table.set("p", std::vector{0.01, 0.5});
  CHECK_HAS(stats_of(to_parquet(table), {"adjust", "--value", "p"}), "0.01,0.02\n");
  CHECK_HAS(compared("\x1F\x8B\x08"), "compressed with gzip");
}

}  // namespace
}  // namespace qkspec::test

// Token files that a spreadsheet has been at.
#include "qk/scan/token_line.hpp"
#include "tests/support/catch.hpp"

namespace qkspec::test {
namespace {

TEST_CASE("an id with a separator of thousands is not read as two") {
  for (const char* text : {R"("50,256",15,"1,200")", "50,256\t15", "15;50 256;7", "15 50,256 7",
                           "15,50 256,7", "50256,0;15,0"})
    CHECK_FAILS(scan::parse_tokens(text, "t"), "could be one id or two");
  for (const char* text :
       {"50,256,100", "50, 256, 100", "[50,256,100]", "\"50,256,100\"", "\"50\",\"256\",\"100\"",
        "50 256 100", "50\t256\t100,", R"({"input_ids": [50.0, 256, 1e2]})"})
    CHECK(scan::parse_tokens(text, "t") == scan::Sequences{{50, 256, 100}});
}

TEST_CASE("a first sequence with a bad cell is not dropped as a heading") {
  CHECK_FAILS(scan::parse_tokens("a,b,c\ninf,7,9\n5,7,9\n", "t"), "line 2 has 'inf'");
  CHECK_FAILS(scan::parse_tokens("5 x 7 9\n5 6 7 9\n", "t"), "line 1 has 'x'");
  CHECK(scan::parse_tokens("Probes of run 7, 2024\n5,7,9\n", "t") == scan::Sequences{{5, 7, 9}});
}

TEST_CASE("what pandas writes beside the ids is not read as more of them") {
  const scan::Sequences two{{5, 9, 7}, {4, 8, 6}};
  for (const char* text :
       {"   0  1  2\n0  5  9  7\n1  4  8  6\n", ",ids\n0,\"[5, 9, 7]\"\n1,\"[4, 8, 6]\"\n"})
    CHECK(scan::parse_tokens(text, "t") == two);
  for (const char* text : {"ids,mask\n\"[5, 9]\",\"[1, 1]\"\n", "ids,length\n\"[5, 9]\",2\n"})
    CHECK_FAILS(scan::parse_tokens(text, "t"), "line 2 has numbers after its list");
  CHECK_FAILS(scan::parse_tokens("[5, 9]\t[1, 1]\n", "t"), "line 1 has numbers after its list");
  CHECK_FAILS(scan::parse_tokens("ids\n\"[ 5  9\n 7]\"\n", "t"), "line 2 opens a list");
}

TEST_CASE("a missing cell is noticed unless it only pads a short row") {
  for (const char* text : {"NaN,5,6", "5,,6", "5\t\t6", ";5;6", "[5, null, 6]"})
    CHECK(scan::parse_token_line(text).has_gap);
  for (const char* text : {"5,6,NaN", "5,6,,", ", [5, 6", "5  6"})
    CHECK(!scan::parse_token_line(text).has_gap);
  for (const char* line : {"5,,6", "5 NaN 6", "#N/A,5,6"})
    CHECK_FAILS(scan::parse_tokens(std::string("7,8,9\n") + line, "t"), "line 2 lacks an id");
  CHECK_FAILS(scan::parse_tokens("7,8,9\n#REF!,5,6\n", "t"), "line 2 has '#REF!'");
  CHECK(scan::parse_tokens("#ids\n7,8,9\n# 5,6\n", "t") == scan::Sequences{{7, 8, 9}});
}

TEST_CASE("a column that holds no tokens is refused") {
  for (const char* text : {"0 5 6\n1 9 3\n", "1,5,6\n2,9,3\n3,4,4\n", "70 5\n71 9\n72 4\n",
                           "2 5\n3 1\n7 1\n11 9\n12 4\n20 4\n31 8\n40 2\n"})
    CHECK_FAILS(scan::parse_tokens(text, "t"), "first column counts the rows");
  CHECK_FAILS(scan::parse_tokens("5 6 1\n9 3 2\n4 4 3\n", "t"), "last column counts the rows");
  CHECK_FAILS(scan::parse_tokens("id,t0,t1\n17,5,6\n4,9,3\n", "t"),
              "column 'id' is not named like");
  CHECK_FAILS(scan::parse_tokens("t0,t1,label\n5,6,1\n9,3,0\n", "t"), "column 'label'");
  CHECK_FAILS(scan::parse_tokens("id,ids\n17,\"[5, 6]\"\n", "t"), "numbers before its list");
  CHECK(scan::parse_tokens("[0 5]\n[1 9]\n", "t") == scan::Sequences{{0, 5}, {1, 9}});
}

TEST_CASE("a number beside a cell of ids is refused, and probes that look like an index are not") {
  for (const char* text : {"doc,ids\n4,\"1,5,6,7\"\n0,\"1,9,7,2\"\n", "4,1 5 6 7\n0,1 9 7 2\n"})
    CHECK_FAILS(scan::parse_tokens(text, "f"), "has numbers beside its list");
  CHECK_FAILS(scan::parse_tokens("1\t5\t\t7 \n", "f"), "lacks an id");
  CHECK(scan::parse_tokens("bos,t1,t2,t3,t4\n1,5,6,5,6\n1,9,7,9,7\n1,3,8,3,8\n", "f").size() == 3);
}

}  // namespace
}  // namespace qkspec::test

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
  for (const char* text : {"NaN,5,6", "5,,6", ";5;6", "[5, null, 6]"})
    CHECK(scan::parse_token_line(text).has_gap);
  for (const char* text : {"5,6,NaN", "5,6,,", ", [5, 6", "5  6"})
    CHECK(!scan::parse_token_line(text).has_gap);
}

}  // namespace
}  // namespace qkspec::test

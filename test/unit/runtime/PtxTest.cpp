// What specialisation does to PTX. test/runtime/specialize.cpp runs the results on a GPU.
#include "runtime/cuda/PtxConstants.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace cxo::rt::cuda::ptx {
namespace {

using testing::AllOf;
using testing::AnyOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr const char *Header = ".version 8.0\n.target sm_90\n.address_size 64\n";

/// `n` is 16. `s` has the byte -2 at 0, and 7 in the four bytes at 12.
Specialized rewrite(const std::string &Body, const std::string &Before = "",
                    const std::string &Directives = "") {
  const Module Original(Header + Before +
                        ".visible .entry k(.param .u32 n, .param .align 8 .b8 s[16],\n"
                        ".param .u64 .ptr .align 1 state, .param .u64 tag)\n" +
                        Directives + "{\n" + Body + "\nret;\n}\n");
  return specialize(
      Original, "k",
      {{{{0, 0, 4}, 16}, {{1, 0, 1}, 0xfe}, {{1, 12, 4}, 7}}, dim3{50, 6}, dim3{32, 8}, 96, 3});
}

std::string text(const std::string &Body) { return rewrite(Body).Text; }

std::string refusal(const std::string &Body, const std::string &Before = "") {
  try {
    rewrite(Body, Before);
    return "";
  } catch (const Unsuitable &Why) {
    return Why.what();
  }
}

TEST(Ptx, CopiesAnEntryWithOnlyWhatIsKnown) {
  const std::string Entry = ".visible .entry k(.param .u32 n, .param .u64 state, .param .u64 tag)\n"
                            "{ ld.param.b32 %r1, [n]; mov.u32 %r2, %ntid.x; mov.b64 %rd1, table;\n"
                            "ld.param.b64 %rd2, [tag]; shr.u64 %rd3, %rd2, 56; call f; }\n";
  const auto Copy = [&](const std::string &Callee) {
    const Module Original(Header + (".global .b64 table;\n.func f() {" + Callee + "}\n") + Entry);
    return copyEntry(Original, "k", "k$1", {{{{0, 0, 4}, 16}}, {}, {}, {}, {}});
  };
  EXPECT_THAT(Copy("ret;"),
              AllOf(testing::StartsWith(".visible .entry k$1("), HasSubstr("mov.b32 %r1, 16;"),
                    HasSubstr("%ntid.x"), HasSubstr("%rd1, table;"), HasSubstr("%rd3, %rd2, 56"),
                    Not(HasSubstr("reqntid"))));
  EXPECT_THROW(Copy("ld.param.b32 %r1, [x]; ex2.approx.f32 %r2, %r1;"), Unsuitable);
}

TEST(Ptx, FixesLoadsOfEveryWidth) {
  EXPECT_THAT(text("ld.param.b32 %r1, [n];"), HasSubstr("mov.b32 %r1, 16;"));
  EXPECT_THAT(text("ld.param.s32 %rd1, [n];"), HasSubstr("mov.b64 %rd1, 16;"));
  EXPECT_THAT(text("ld.param.b8 %rs1, [s];"), HasSubstr("mov.b16 %rs1, 254;"));
  EXPECT_THAT(text("ld.param.s8 %r1, [s];"), HasSubstr("mov.b32 %r1, 4294967294;"));
  EXPECT_THAT(text("ld.param.v2.b32 {%r1, %r2}, [s+8];"),
              AllOf(HasSubstr("mov.b32 %r2, 7;"), Not(HasSubstr("mov.b32 %r1"))));
  EXPECT_THAT(text("ld.param.b64 %rd1, [s+8];"),
              HasSubstr("and.b64 %rd1, %rd1, 4294967295; or.b64 %rd1, %rd1, 30064771072;"));
  EXPECT_THAT(text("mov.b64 %rd1, s; ld.param.b32 %r1, [%rd1+12];"), HasSubstr("mov.b32 %r1, 7;"));
}

TEST(Ptx, LeavesLoadsThatMayReadAnythingElse) {
  for (const char *Body : {
           "ld.param.b32 %r1, [s+4];",
           "ld.param.b32 %r1, [retval0];",
           "ld.global.b32 %r1, [n];",
           "@%p1 ld.param.b32 %r1, [n];",
           "ld.param.s16 %r1, [s];",
           "mov.b64 %rd1, s; add.s64 %rd1, %rd1, 4; ld.param.b32 %r1, [%rd1+12];",
           "mov.b64 %rd1, s; ld.param.b32 %r1, [%rd1+-12];",
           "// ld.param.b32 %r1, [n];\n/* ld.param.b32 %r1, [n]; */",
       })
    EXPECT_THAT(text(Body), Not(AnyOf(HasSubstr("and.b32"), HasSubstr("mov.b32")))) << Body;
}

TEST(Ptx, FixesTheShape) {
  EXPECT_THAT(rewrite("mov.u32 %r1, %ntid.y; mov.u32 %r2, %nctaid.x; mov.u32 %r3, %ctaid.x;"
                      "mov.u32 %r4, %dynamic_smem_size;",
                      "", ".maxntid 512, 1, 1\n.minnctapersm 2\n")
                  .Text,
              AllOf(HasSubstr("%r1, 8;"), HasSubstr("%r2, 50;"), HasSubstr("%r3, %ctaid.x;"),
                    HasSubstr("%r4, 96;"), HasSubstr(".minnctapersm 2\n.reqntid 32, 8, 1\n"),
                    Not(HasSubstr("maxntid"))));
}

TEST(Ptx, FixesOnlyTheHighBitsOfTheTag) {
  const auto Fixes = [](const std::string &Use) {
    return text("ld.param.b64 %rd1, [tag];" + Use).find("216172782113783808,") != std::string::npos;
  };
  EXPECT_TRUE(Fixes("and.b64 %rd2, %rd1, 72057594037927936;"));
  EXPECT_TRUE(Fixes("and.b64 %rd2, %rd1, -72057594037927936;"));
  EXPECT_TRUE(Fixes("shr.u64 %rd2, %rd1, 56;"));
  EXPECT_TRUE(Fixes("setp.gt.s64 %p1, %rd1, -1;"));
  EXPECT_TRUE(Fixes("setp.lt.u64 %p1, %rd1, 216172782113783808;"));
  EXPECT_FALSE(Fixes("setp.gt.u64 %p1, %rd1, 216172782113783808;"));
  EXPECT_FALSE(Fixes("and.b64 %rd2, %rd1, 1;"));
  EXPECT_FALSE(Fixes("shr.u64 %rd2, %rd1, 48;"));
  EXPECT_FALSE(Fixes("or.b64 %rd2, %rd1, 72057594037927936;"));
  EXPECT_FALSE(Fixes("add.s64 %rd1, %rd1, %rd3; shr.u64 %rd2, %rd1, 56;"));
}

TEST(Ptx, TakesWhatTheEntryReaches) {
  const Specialized Made =
      rewrite(".loc 1 2 3\ncall.uni (r), used, (p); ld.const.b32 %r1, [weights+4];", R"(
    .file 1 "a // {.cpp"
    .extern .func (.param .b32 r) vprintf(.param .b64 a);
    .global .align 8 .u64 table[2] = {unused, 1};
    .global .align 4 .b8 other[4];
    .const .align 4 .b8 weights[8];
    .func unused() { ret; }
    .func (.param .b32 r) used(.param .b32 n) { L: ld.param.b32 %r9, [n]; mov.b64 %rd1, table; }
    .section .debug_str { $L__name: .b8 0 }
  )");
  EXPECT_THAT(Made.Globals, ElementsAre("table"));
  EXPECT_THAT(Made.Constants, ElementsAre("weights"));
  EXPECT_THAT(Made.Text, AllOf(HasSubstr(Header), HasSubstr("__cxo_addresses[2];"),
                               HasSubstr("[__cxo_addresses+8]; mov.b64 %rd1, %cxo_address0;"),
                               HasSubstr(".b8 weights[8];"), HasSubstr("L:\n")));
  for (const char *Gone :
       {"unused", "table", "other", "vprintf", ".loc", ".file", "debug", "%r9, 16"})
    EXPECT_THAT(Made.Text, Not(HasSubstr(Gone)));
}

TEST(Ptx, HidesNewConstantsFromApproximations) {
  const auto Hides = [](const std::string &Source) {
    return text(Source + "ex2.approx.f32 %r9, %r8;").find("%r9, %cxo_hidden;") != std::string::npos;
  };
  const std::string Size = "ld.param.b32 %r1, [n]; cvt.rn.f32.s32 %r2, %r1;";
  const std::string Data = "ld.global.b32 %r3, [%rd1];";
  EXPECT_TRUE(Hides(Size + "mul.rn.f32 %r8, %r2, 0f3FB8AA3B;"));
  EXPECT_TRUE(Hides("mov.u32 %r1, %tid.z; cvt.rn.f32.s32 %r8, %r1;"));
  EXPECT_TRUE(Hides(Size + Data + "mul.lo.s32 %r4, %r1, %r3; cvt.rn.f32.s32 %r8, %r4;"));
  EXPECT_TRUE(Hides(Size + "setp.eq.s32 %p1, %r1, 0; selp.f32 %r8, 0f3F800000, 0f40400000, %p1;"));
  EXPECT_TRUE(Hides(Data + "mov.b32 %r8, 0f3F800000; L: add.rn.f32 %r8, %r8, %r3; @%p1 bra L;"));
  // These fold, or do not, just as in the original.
  EXPECT_FALSE(Hides(Size + Data + "mul.rn.f32 %r8, %r2, %r3;"));
  EXPECT_FALSE(Hides("ld.param.b32 %r8, [s+4];"));
  EXPECT_FALSE(Hides("mov.b32 %r1, 3; cvt.rn.f32.s32 %r8, %r1;"));
}

TEST(Ptx, RefusesWhatCouldChangeResults) {
  EXPECT_THAT(refusal("mul.f32 %r1, %r2, %r3; add.f32 %r4, %r1, %r2;"), HasSubstr("rounding"));
  EXPECT_EQ(refusal("mul.f32 %r1, %r2, %r3; add.rn.f32 %r4, %r1, %r2; add.s32 %r5, %r5, 1;"), "");
  EXPECT_THAT(refusal("mov.b32 %r1, 0; L: add.s32 %r1, %r1, 1; cvt.rn.f32.s32 %r2, %r1;"
                      "sin.approx.f32 %r3, %r2; @%p1 bra L;"),
              HasSubstr("approximates"));
  EXPECT_THAT(refusal("mov.b64 %rd1, f;", ".func f() { ret; }"),
              HasSubstr("address of a function"));
  EXPECT_THAT(refusal("{ .reg .b64 t; mov.b64 t, 1; }", ".global .b64 t;"), HasSubstr("hides"));
  EXPECT_THAT(refusal("setmaxnreg.inc.sync.aligned.u32 232;"), HasSubstr("registers"));
}

TEST(Ptx, SurvivesBeingCutAnywhere) {
  const std::string Whole =
      rewrite("L: @!%p1 ld.param.v2.b32 {%r1, %r2}, [s+8]; call f, (a);",
              ".func f(.param .b32 a) { ld.param.b32 %r2, [a]; rcp.approx.f32 %r1, %r2; }")
          .Text;
  EXPECT_NO_THROW(specialize(Module(Whole), "k", {}));
  for (std::size_t Size = 0; Size < Whole.rfind('}'); ++Size)
    EXPECT_THROW(specialize(Module(Whole.substr(0, Size)), "k", {}), Unsuitable) << Size;
}

} // namespace
} // namespace cxo::rt::cuda::ptx

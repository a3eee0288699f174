#include "ir/ExpectedLaunch.h"

#include "llvm/IR/Function.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr StringLiteral LaunchesMark = "cxo.launches";

} // namespace

// LLVM's JSON library finds these by argument-dependent lookup.

static json::Value toJSON(const KernelArgument &A) {
  return json::Object{
      {"param", A.Param}, {"offset", A.Offset}, {"size", A.Size}, {"value", A.Value}};
}

static bool fromJSON(const json::Value &Value, KernelArgument &A, json::Path Path) {
  json::ObjectMapper O(Value, Path);
  return O && O.map("param", A.Param) && O.map("offset", A.Offset) && O.map("size", A.Size) &&
         O.map("value", A.Value);
}

static json::Value toJSON(const ExpectedLaunch &L) {
  return json::Object{
      {"grid", json::Array(L.Grid)}, {"block", json::Array(L.Block)}, {"arguments", L.Arguments}};
}

static bool fromJSON(const json::Value &Value, ExpectedLaunch &L, json::Path Path) {
  json::ObjectMapper O(Value, Path);
  std::vector<unsigned> Grid, Block;
  if (!O || !O.map("grid", Grid) || !O.map("block", Block) || Grid.size() != 3 || Block.size() != 3)
    return false;
  copy(Grid, L.Grid.begin());
  copy(Block, L.Block.begin());
  return O.map("arguments", L.Arguments);
}

void storeLaunches(const std::vector<ExpectedLaunch> &Launches, Function &F) {
  if (!Launches.empty())
    F.addFnAttr(LaunchesMark, formatv("{0}", json::Value(Launches)).str());
}

std::vector<ExpectedLaunch> loadLaunches(const Function &F) {
  if (!F.hasFnAttribute(LaunchesMark))
    return {};
  return expectedToOptional(json::parse<std::vector<ExpectedLaunch>>(
                                F.getFnAttribute(LaunchesMark).getValueAsString()))
      .value_or(std::vector<ExpectedLaunch>());
}

} // namespace cxo

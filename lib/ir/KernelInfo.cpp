#include "ir/KernelInfo.h"

#include "ir/Marks.h"

#include "llvm/IR/Function.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace cxo {
namespace {

/// Paths and names need not be UTF-8, but JSON must.
std::string text(const std::string &Bytes) {
  return json::isUTF8(Bytes) ? Bytes : json::fixUTF8(Bytes);
}

} // namespace

// LLVM's JSON library finds these by argument-dependent lookup.

static json::Value toJSON(const KernelParam &P) {
  return json::Object{{"name", text(P.Name)},
                      {"size", P.Size},
                      {"align", P.Align},
                      {"scalar", P.Scalar},
                      {"in_place", P.InPlace}};
}

static bool fromJSON(const json::Value &Value, KernelParam &P, json::Path Path) {
  json::ObjectMapper O(Value, Path);
  return O && O.map("name", P.Name) && O.map("size", P.Size) && O.map("align", P.Align) &&
         O.mapOptional("scalar", P.Scalar) && O.mapOptional("in_place", P.InPlace);
}

static json::Value toJSON(const KernelSlice &S) {
  return json::Object{{"name", text(S.Name)},
                      {"param", S.Param},
                      {"offset", S.Offset},
                      {"element", S.ElementSize},
                      {"kind", static_cast<unsigned>(S.Kind)},
                      {"may_alias", S.MayAlias},
                      {"rank", S.Rank}};
}

static bool fromJSON(const json::Value &Value, KernelSlice &S, json::Path Path) {
  json::ObjectMapper O(Value, Path);
  unsigned Kind = 0;
  const bool Valid = O && O.map("name", S.Name) && O.map("param", S.Param) &&
                     O.map("offset", S.Offset) && O.map("element", S.ElementSize) &&
                     O.map("kind", Kind) && O.mapOptional("may_alias", S.MayAlias) &&
                     O.mapOptional("rank", S.Rank);
  S.Kind = static_cast<abi::SliceKind>(Kind);
  return Valid;
}

static json::Value toJSON(const KernelPiece &P) {
  return json::Object{{"param", P.Param}, {"offset", P.Offset}, {"indirect", P.Indirect}};
}

static bool fromJSON(const json::Value &Value, KernelPiece &P, json::Path Path) {
  json::ObjectMapper O(Value, Path);
  return O && O.map("param", P.Param) && O.mapOptional("offset", P.Offset) &&
         O.mapOptional("indirect", P.Indirect);
}

static json::Value toJSON(const TileHints &H) {
  return json::Object{{"occupancy", H.Occupancy},
                      {"cluster", H.Cluster},
                      {"warps", H.Warps},
                      {"aligned", H.Aligned}};
}

static bool fromJSON(const json::Value &Value, TileHints &H, json::Path Path) {
  json::ObjectMapper O(Value, Path);
  return O && O.mapOptional("occupancy", H.Occupancy) && O.mapOptional("cluster", H.Cluster) &&
         O.mapOptional("warps", H.Warps) && O.mapOptional("aligned", H.Aligned);
}

void storeKernelInfo(const KernelInfo &Info, Function &F) {
  const json::Value Stored = json::Object{{"index", Info.Index},
                                          {"name", text(Info.Name)},
                                          {"file", text(Info.Where.File)},
                                          {"line", Info.Where.Line},
                                          {"column", Info.Where.Column},
                                          {"extern_c", Info.ExternC},
                                          {"params", Info.Params},
                                          {"slices", Info.Slices},
                                          {"pieces", Info.Pieces},
                                          {"max_threads", Info.MaxThreads},
                                          {"min_blocks", Info.MinBlocks},
                                          {"cluster_x", Info.Cluster[0]},
                                          {"cluster_y", Info.Cluster[1]},
                                          {"cluster_z", Info.Cluster[2]},
                                          {"block_x", Info.Block[0]},
                                          {"block_y", Info.Block[1]},
                                          {"block_z", Info.Block[2]},
                                          {"unchecked", Info.UncheckedIndexing},
                                          {"no_checks_in_loops", Info.NoChecksInLoops},
                                          {"tile", Info.Tile}};
  F.addFnAttr(mark::Kernel, formatv("{0}", Stored).str());
}

std::optional<KernelInfo> loadKernelInfo(const Function &F) {
  if (!F.hasFnAttribute(mark::Kernel))
    return std::nullopt;
  const json::Value Stored =
      cantFail(json::parse(F.getFnAttribute(mark::Kernel).getValueAsString()));
  json::Path::Root Root;
  json::ObjectMapper O(Stored, Root);
  KernelInfo Info;
  O.mapOptional("index", Info.Index);
  O.mapOptional("name", Info.Name);
  O.mapOptional("file", Info.Where.File);
  O.mapOptional("line", Info.Where.Line);
  O.mapOptional("column", Info.Where.Column);
  O.mapOptional("extern_c", Info.ExternC);
  O.mapOptional("params", Info.Params);
  O.mapOptional("slices", Info.Slices);
  O.mapOptional("pieces", Info.Pieces);
  O.mapOptional("max_threads", Info.MaxThreads);
  O.mapOptional("min_blocks", Info.MinBlocks);
  O.mapOptional("cluster_x", Info.Cluster[0]);
  O.mapOptional("cluster_y", Info.Cluster[1]);
  O.mapOptional("cluster_z", Info.Cluster[2]);
  O.mapOptional("block_x", Info.Block[0]);
  O.mapOptional("block_y", Info.Block[1]);
  O.mapOptional("block_z", Info.Block[2]);
  O.mapOptional("unchecked", Info.UncheckedIndexing);
  O.mapOptional("no_checks_in_loops", Info.NoChecksInLoops);
  O.mapOptional("tile", Info.Tile);
  return Info;
}

} // namespace cxo

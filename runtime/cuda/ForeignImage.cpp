#include "runtime/cuda/ForeignImage.h"

#include "runtime/Error.h"
#include "runtime/Text.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <memory>

#include <cxxabi.h>
#include <elf.h>

namespace cxo::rt::cuda {
namespace {

using detail::argument_class;

struct FatbinHeader {
  static constexpr std::string_view Magic = "\x50\xed\x55\xba";
  std::uint32_t Signature;
  std::uint16_t Version, HeaderBytes;
  std::uint64_t BodyBytes;
};

class Reader {
public:
  Reader(std::string_view Image, std::string_view Name) : Image(Image), Name(Name) {}

  void require(std::uint64_t Offset, std::uint64_t Size) const {
    if (Offset > Image.size() || Size > Image.size() - Offset)
      fail(error_kind::invalid_argument, Name, " is cut short: it has only ", Bytes{Image.size()});
  }

  template <class T> T at(std::uint64_t Offset) const {
    require(Offset, sizeof(T));
    T Value;
    std::memcpy(&Value, Image.data() + Offset, sizeof Value);
    return Value;
  }

private:
  std::string_view Image, Name;
};

void checkCubin(const Reader &File, std::string_view Name) {
  const auto Header = File.at<Elf64_Ehdr>(0);
  if (Header.e_machine != EM_CUDA || Header.e_ident[EI_CLASS] != ELFCLASS64)
    fail(error_kind::invalid_argument, Name, " is an ELF file but no cubin; make one with nvcc ",
         "-cubin, -fatbin or -ptx");
  File.require(Header.e_phoff, std::uint64_t{Header.e_phnum} * Header.e_phentsize);
  File.require(Header.e_shoff, std::uint64_t{Header.e_shnum} * Header.e_shentsize);
  for (std::uint64_t Index = 0; Index < Header.e_shnum; ++Index)
    // NVIDIA's own types include some that take no room in the file.
    if (const auto Section = File.at<Elf64_Shdr>(Header.e_shoff + Index * Header.e_shentsize);
        Section.sh_type != SHT_NOBITS && Section.sh_type < SHT_LOPROC)
      File.require(Section.sh_offset, Section.sh_size);
}

/// Splits at the separators that no bracket encloses.
std::vector<std::string_view> split(std::string_view Text, char Separator) {
  std::vector<std::string_view> Parts;
  int Depth = 0;
  std::size_t Start = 0;
  for (std::size_t Index = 0; Index <= Text.size(); ++Index) {
    const char Next = Index < Text.size() ? Text[Index] : Separator;
    Depth += (Next == '(' || Next == '<') - (Next == ')' || Next == '>');
    if (Next == Separator && Depth == 0) {
      Parts.push_back(trim(Text.substr(Start, Index - Start)));
      Start = Index + 1;
    }
  }
  return Parts;
}

argument_class classOfCxxType(std::string_view Type) {
  constexpr std::array<std::string_view, 8> IntegerWords = {
      "bool", "char", "short", "int", "long", "signed", "unsigned", "__int128"};
  if (Type.ends_with('*'))
    return argument_class::pointer;
  if (Type == "float" || Type == "double")
    return argument_class::floating;
  const bool Integer = std::ranges::all_of(split(Type, ' '), [&](std::string_view Word) {
    return std::ranges::count(IntegerWords, Word) != 0;
  });
  return Integer ? argument_class::integer : argument_class::other;
}

/// "void blas::scale<float>(float*, int)". Only a template has the result type.
ForeignSignature readDemangled(std::string_view Text) {
  std::size_t Open = Text.size();
  for (int Depth = 0; Open-- > 0;)
    if ((Depth += (Text[Open] == ')') - (Text[Open] == '(')) == 0)
      break;
  if (!Text.ends_with(')') || Open > Text.size())
    return {std::string(Text), {}};

  std::string_view Name = Text.substr(0, Open);
  if (Name.starts_with("void "))
    Name.remove_prefix(5);
  ForeignSignature Found = {std::string(Name), {}};
  if (const std::string_view List = Text.substr(Open + 1, Text.size() - Open - 2); !List.empty())
    for (const std::string_view Type : split(List, ','))
      Found.Classes.push_back(classOfCxxType(Type));
  return Found;
}

/// ".param .u64 .ptr .align 1 name". Untyped bits may be anything.
argument_class classOfPtxParameter(std::string_view Declaration) {
  auto Has = [&](std::initializer_list<std::string_view> Words) {
    return std::ranges::any_of(
        Words, [&](std::string_view Word) { return Declaration.find(Word) != Declaration.npos; });
  };
  if (Has({"["}))
    return argument_class::other;
  if (Has({".ptr"}))
    return argument_class::pointer;
  if (Has({".f32", ".f64"}))
    return argument_class::floating;
  return Has({".u", ".s"}) ? argument_class::integer : argument_class::other;
}

std::string withoutComments(std::string_view Text) {
  std::string Kept;
  for (std::size_t Index = 0; Index < Text.size();) {
    const std::string_view Next = Text.substr(Index, 2);
    if (Next == "//")
      Index = Text.find('\n', Index);
    else if (Next == "/*")
      Index = std::min(Text.find("*/", Index + 2), Text.size()) + 2;
    else
      Kept += Text[Index++];
  }
  return Kept;
}

std::vector<argument_class> readPtxEntry(std::string_view Symbol, std::string_view Source) {
  const std::string Text = withoutComments(Source);
  const std::string_view Ptx = Text, Keyword = ".entry";
  std::vector<argument_class> Classes;
  for (std::size_t At = 0; (At = Ptx.find(Keyword, At)) != Ptx.npos;) {
    At += Keyword.size();
    const std::size_t Open = Ptx.find('(', At), Close = Ptx.find(')', Open);
    if (Close == Ptx.npos || trim(Ptx.substr(At, Open - At)) != Symbol)
      continue;
    for (const std::string_view Each : split(Ptx.substr(Open + 1, Close - Open - 1), ','))
      Classes.push_back(classOfPtxParameter(Each));
    break;
  }
  return Classes;
}

} // namespace

bool prepareImage(std::string &Image, std::string_view Name) {
  const Reader File(Image, Name);
  if (Image.starts_with(ELFMAG)) {
    checkCubin(File, Name);
    return false;
  }
  if (Image.starts_with(FatbinHeader::Magic)) {
    const auto Header = File.at<FatbinHeader>(0);
    File.require(Header.HeaderBytes, Header.BodyBytes);
    return false;
  }

  if (Image.starts_with(ByteOrderMark))
    Image.erase(0, ByteOrderMark.size());
  Image.resize(Image.find_last_not_of('\0') + 1);
  if (Image.find('\0') != Image.npos || Image.find(".version") == Image.npos)
    fail(error_kind::invalid_argument, Name, " is not PTX, a cubin or a fatbin");
  return true;
}

ForeignSignature signatureOf(const char *Symbol, std::string_view Ptx) {
  if (std::string_view(Symbol).starts_with("_Z")) {
    const std::unique_ptr<char, decltype(&std::free)> Text(
        ::abi::__cxa_demangle(Symbol, nullptr, nullptr, nullptr), std::free);
    if (Text)
      return readDemangled(Text.get());
  }
  return {Symbol, readPtxEntry(Symbol, Ptx), true};
}

} // namespace cxo::rt::cuda

// Numbers and strings, one after another, as bytes: for files that only this cxo reads back.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Endian.h"

#include <array>
#include <string>

namespace cxo {

class RecordWriter {
public:
  RecordWriter &number(std::uint64_t Value) {
    std::array<char, sizeof Value> Word;
    llvm::support::endian::write64le(Word.data(), Value);
    Bytes.append(Word.data(), Word.size());
    return *this;
  }
  RecordWriter &text(llvm::StringRef Value) {
    number(Value.size()).Bytes += Value;
    return *this;
  }

  const std::string &bytes() const { return Bytes; }
  std::string take() && { return std::move(Bytes); }

private:
  std::string Bytes;
};

/// Past the end, numbers are zero, texts are empty, and `failed` is true.
class RecordReader {
public:
  explicit RecordReader(llvm::StringRef Bytes) : Rest(Bytes) {}

  std::uint64_t number() {
    const llvm::StringRef Word = take(sizeof(std::uint64_t));
    return Failed ? 0 : llvm::support::endian::read64le(Word.data());
  }
  llvm::StringRef text() { return take(number()); }
  /// The length of a list, which cannot be more than the bytes that are left.
  std::size_t count() {
    const std::uint64_t Count = number();
    Failed |= Count > Rest.size();
    return Failed ? 0 : Count;
  }

  bool atEnd() const { return Failed || Rest.empty(); }
  bool failed() const { return Failed; }

private:
  llvm::StringRef take(std::uint64_t Size) {
    Failed |= Size > Rest.size();
    const llvm::StringRef Taken = Rest.take_front(Failed ? 0 : Size);
    Rest = Rest.drop_front(Taken.size());
    return Taken;
  }

  llvm::StringRef Rest;
  bool Failed = false;
};

} // namespace cxo

// `cxo::tuner`: the order in which it chooses, and the race that finds the fastest variant.
#include "runtime/Access.h"
#include "runtime/Stopwatch.h"
#include "runtime/TuningFile.h"

#include <cxo/tuning.hpp>

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <map>
#include <tuple>

namespace cxo {

using namespace rt;
using Filter = detail::function_ref<bool(std::size_t)>;

struct detail::tuner_state {
  std::string Family;
  std::vector<std::string> Variants;
  std::uint32_t Stamp = 0;
  timing_options Timing;

  /// Guards what follows. It is never held while the user's code runs.
  std::mutex Lock;
  /// The environment and the file are read at the first use, when an error can be caught.
  bool Loaded = false;
  std::filesystem::path File;
  std::optional<std::size_t> ForcedByCall, ForcedByEnvironment;
  /// By device and size.
  std::map<std::tuple<std::string, std::vector<std::size_t>>, std::size_t> Fastest;
};

namespace {

using State = detail::tuner_state;

//===--- Names ---===//

void checkName(std::string_view Name) {
  if (!isTuningName(Name))
    fail(error_kind::invalid_argument, "'", Name, "' cannot name a family or a variant: use 1 to ",
         "100 printable ASCII characters, with none of |#,= and no space at either end");
}

/// FNV-1a, which files depend on. The order of the variants does not count.
std::uint32_t stampOf(std::vector<std::string> Variants, unsigned Revision) {
  std::ranges::sort(Variants);
  Variants.push_back(std::to_string(Revision));
  std::uint32_t Hash = 2166136261U;
  for (const std::string &Name : Variants)
    for (const unsigned char Each : Name + '|')
      Hash = (Hash ^ Each) * 16777619U;
  return Hash;
}

std::size_t numberOf(const State &Self, std::string_view Variant, const char *Asker) {
  if (const auto Found = std::ranges::find(Self.Variants, Variant); Found != Self.Variants.end())
    return Found - Self.Variants.begin();
  std::string Known;
  for (const std::string &Name : Self.Variants)
    Known += concat(Known.empty() ? "'" : ", '", Name, "'");
  fail(error_kind::invalid_argument, Asker, " names the variant '", Variant, "', and the family '",
       Self.Family, "' has ", Known);
}

/// A slice of a GPU, or a CPU with other cores, may favour another variant.
std::string labelOf(device On) { return concat(On.name(), " (", On.multiprocessor_count(), ")"); }

std::vector<std::size_t> numbersOf(problem_size Size) { return {Size.begin(), Size.end()}; }

//===--- What is known without measuring ---===//

std::optional<std::size_t> readForced(const State &Self) {
  const char *const Whole = std::getenv("CXO_VARIANT");
  std::optional<std::size_t> Forced;
  for (std::string_view Rest = Whole ? Whole : ""; !Rest.empty();) {
    const std::string_view Pair = Rest.substr(0, Rest.find(','));
    Rest.remove_prefix(std::min(Pair.size() + 1, Rest.size()));
    const std::size_t Equals = Pair.find('=');
    if (Equals == Pair.npos || !isTuningName(Pair.substr(0, Equals)))
      fail(error_kind::invalid_argument, "CXO_VARIANT is '", Whole,
           "', and must be like 'family=variant' or 'one=variant,other=variant'");
    if (Pair.substr(0, Equals) == Self.Family)
      Forced = numberOf(Self, Pair.substr(Equals + 1), "CXO_VARIANT");
  }
  return Forced;
}

void readSaved(State &Self) {
  for (const TuningEntry &Entry : readTuningFile(Self.File)) {
    if (Entry.Family != Self.Family || Entry.Stamp != Self.Stamp)
      continue;
    if (const auto Found = std::ranges::find(Self.Variants, Entry.Variant);
        Found != Self.Variants.end())
      Self.Fastest[{Entry.Device, Entry.Size}] = Found - Self.Variants.begin();
    else
      std::fprintf(stderr, "cxo: %s: ignoring the variant '%s', which the family '%s' lacks\n",
                   Self.File.c_str(), Entry.Variant.c_str(), Self.Family.c_str());
  }
}

void load(State &Self) {
  Self.ForcedByEnvironment = readForced(Self);
  if (const char *Named = std::getenv("CXO_TUNING_FILE"); Self.File.empty())
    Self.File = Named && *Named ? Named : "cxo.tuning";
  std::error_code NoDirectory;
  if (std::filesystem::path Whole = absolute(Self.File, NoDirectory); !NoDirectory)
    Self.File = std::move(Whole);
  readSaved(Self);
  Self.Loaded = true;
}

/// The variant that is forced or saved. With `Reread`, others may have saved one since.
std::optional<std::size_t> known(State &Self, device On, problem_size Size, Filter Accepts,
                                 bool Reread = false) {
  std::unique_lock Guard(Self.Lock);
  if (!Self.Loaded)
    load(Self);
  else if (Reread)
    readSaved(Self);
  const auto Forced = Self.ForcedByCall ? Self.ForcedByCall : Self.ForcedByEnvironment;
  std::optional<std::size_t> Choice = Forced;
  if (!Forced && !Self.Fastest.empty())
    if (const auto Saved = Self.Fastest.find({labelOf(On), numbersOf(Size)});
        Saved != Self.Fastest.end())
      Choice = Saved->second;
  Guard.unlock();

  if (!Choice || !Accepts || Accepts(*Choice))
    return Choice;
  if (Forced)
    fail(error_kind::invalid_argument, "the variant '", Self.Variants[*Forced], "' of the family '",
         Self.Family, "' is forced, and does not accept the size ", spellSize(numbersOf(Size)));
  return {};
}

/// At least one.
std::vector<std::size_t> accepting(const State &Self, problem_size Size, Filter Accepts) {
  std::vector<std::size_t> Numbers;
  for (std::size_t Number = 0; Number < Self.Variants.size(); ++Number)
    if (!Accepts || Accepts(Number))
      Numbers.push_back(Number);
  if (Numbers.empty())
    fail(error_kind::invalid_argument, "no variant of the family '", Self.Family,
         "' accepts the size ", spellSize(numbersOf(Size)));
  return Numbers;
}

//===--- Measuring ---===//

/// Copies of the memory that the work writes.
class Backup {
public:
  Backup(stream &On, std::initializer_list<detail::written_memory> Writes) : On(On) {
    Device *const Owner = &detail::access::get(On).Owner;
    for (const auto [Data, RowBytes, Pitch, Rows] : Writes) {
      if (RowBytes == 0 || Rows == 0)
        continue;
      void *Copy = Copies.emplace_back(buffer<char>::uninitialized(On, RowBytes * Rows)).data();
      detail::access::get(On).copy({Copy, Data, RowBytes, Rows, RowBytes, Pitch, Owner, nullptr});
      Returns.push_back({Data, Copy, RowBytes, Rows, Pitch, RowBytes, nullptr, Owner});
    }
  }

  /// Copies run behind a fault too.
  void restore() {
    for (const Transfer &Each : Returns)
      detail::access::get(On).copy(Each);
  }

private:
  stream &On;
  std::vector<buffer<char>> Copies;
  std::vector<Transfer> Returns;
};

/// Runs each variant once, and drops those whose launch is refused. Throws if that is all.
void dropRefused(std::vector<std::size_t> &Numbers, detail::function_ref<void(std::size_t)> Run) {
  std::exception_ptr First;
  std::erase_if(Numbers, [&](std::size_t Number) {
    try {
      Run(Number);
      return false;
    } catch (const error &Thrown) {
      if (Thrown.kind() != error_kind::invalid_launch && Thrown.kind() != error_kind::unsupported)
        throw;
      First = First ? First : std::current_exception();
      return true;
    }
  });
  if (Numbers.empty())
    std::rethrow_exception(First);
}

struct Winner {
  std::size_t Number;
  double Seconds;
};

/// The variants take turns, so that a drift of the clocks slows them all alike.
Winner race(stream &On, const timing_options &Options, Backup &Saved,
            std::vector<std::size_t> Numbers, detail::function_ref<void(std::size_t)> Work) {
  Stopwatch Watch(On, Options);
  const auto Run = [&](std::size_t Number) {
    Saved.restore();
    return Watch.time([&] { Work(Number); });
  };
  dropRefused(Numbers, Run);
  On.sync();
  for (unsigned Round = 1; Round < Options.warm_up; ++Round)
    std::ranges::for_each(Numbers, Run);

  std::map<std::size_t, std::vector<Stopwatch::Lap>> Laps;
  for (unsigned Round = 0; Round < Options.runs; ++Round)
    for (const std::size_t Number : Numbers)
      Laps[Number].push_back(Run(Number));
  On.sync();

  std::optional<Winner> Best;
  for (const auto &[Number, Timed] : Laps)
    if (const double Seconds = summarise(Timed).median; !Best || Seconds < Best->Seconds)
      Best = {Number, Seconds};
  return *Best;
}

Winner raceAndRestore(stream &On, const timing_options &Options,
                      std::initializer_list<detail::written_memory> Writes,
                      std::vector<std::size_t> Numbers,
                      detail::function_ref<void(std::size_t)> Work) {
  // Behind a fault, kernels are skipped and would seem to take no time.
  On.sync();
  Backup Saved(On, Writes);
  std::optional<Winner> Best;
  std::exception_ptr Failure;
  try {
    Best = race(On, Options, Saved, std::move(Numbers), Work);
  } catch (const error &Thrown) {
    if (Thrown.kind() == error_kind::device_lost)
      throw;
    Failure = std::current_exception();
  } catch (...) {
    Failure = std::current_exception();
  }
  Saved.restore();
  On.sync();
  if (Failure)
    std::rethrow_exception(Failure);
  return *Best;
}

} // namespace

tuner::tuner(std::string_view family, std::span<const std::string_view> variants,
             const tuning_options &options) {
  auto Made = std::make_unique<State>();
  checkName(family);
  if (variants.empty())
    fail(error_kind::invalid_argument, "the family '", family, "' has no variants");
  for (const std::string_view Name : variants) {
    checkName(Name);
    if (std::ranges::count(Made->Variants, Name) != 0)
      fail(error_kind::invalid_argument, "the family '", family, "' has two variants named '", Name,
           "'");
    Made->Variants.emplace_back(Name);
  }
  Made->Family = family;
  Made->Stamp = stampOf(Made->Variants, options.revision);
  Made->Timing = options.timing;
  Made->File = options.file;
  state_ = Made.release();
}

tuner::~tuner() { delete state_; }

void tuner::force(std::string_view variant) {
  const std::scoped_lock Guard(state_->Lock);
  if (variant.empty())
    state_->ForcedByCall.reset();
  else
    state_->ForcedByCall = numberOf(*state_, variant, "force()");
}

std::size_t tuner::choose(device on, problem_size size, std::size_t preferred,
                          Filter accepts) const {
  if (preferred >= state_->Variants.size())
    fail(error_kind::invalid_argument, "the family '", state_->Family, "' has no variant number ",
         preferred);
  if (const auto Known = known(*state_, on, size, accepts))
    return *Known;
  return !accepts || accepts(preferred) ? preferred : accepting(*state_, size, accepts).front();
}

std::size_t tuner::tune(stream &s, problem_size size,
                        std::initializer_list<detail::written_memory> writes,
                        detail::function_ref<void(std::size_t)> work, Filter accepts) {
  State &Self = *state_;
  const device On = s.get_device();
  for (const bool Reread : {false, true})
    if (const auto Known = known(Self, On, size, accepts, Reread))
      return *Known;

  const auto [Number, Seconds] =
      raceAndRestore(s, Self.Timing, writes, accepting(Self, size, accepts), work);
  const TuningEntry Entry = {Self.Family, labelOf(On), numbersOf(size), Self.Variants[Number],
                             Self.Stamp};
  saveTuningEntry(Self.File, Entry, Seconds);
  const std::scoped_lock Guard(Self.Lock);
  Self.Fastest[{Entry.Device, Entry.Size}] = Number;
  return Number;
}

} // namespace cxo

// A libcuda.so.1 with one GPU, as far as cxo's own queries go. FAKE_INIT is what cuInit returns,
// FAKE_VERSION the driver's version and FAKE_ARCH the GPU's compute capability.
#include <cstdio>
#include <cstdlib>

static int setting(const char *Name, int Default) {
  const char *Value = std::getenv(Name);
  return Value ? static_cast<int>(std::strtol(Value, nullptr, 10)) : Default;
}

extern "C" {
int cuInit(unsigned) { return setting("FAKE_INIT", 0); }

int cuDriverGetVersion(int *Version) {
  *Version = setting("FAKE_VERSION", 13000);
  return 0;
}

int cuDeviceGetCount(int *Count) {
  *Count = 1;
  return 0;
}

int cuDeviceGet(int *Device, int Ordinal) {
  *Device = Ordinal;
  return 0;
}

int cuDeviceGetName(char *Name, int Size, int) {
  std::snprintf(Name, Size, "Paper GPU");
  return 0;
}

int cuDeviceGetAttribute(int *Value, int Attribute, int) {
  constexpr int CapabilityMajor = 75;
  const int Arch = setting("FAKE_ARCH", 90);
  *Value = Attribute == CapabilityMajor ? Arch / 10 : Arch % 10;
  return 0;
}
}

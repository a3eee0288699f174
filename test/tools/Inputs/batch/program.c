// Does what its first argument says. On the device "broken" it does something else.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef LIBRARY
int answer(void) { return 42; }
#else
int answer(void);

int main(int argc, char **argv) {
  const char *device = getenv("CXO_DEVICE");
  const int broken = device && !strcmp(device, "broken");
  char word[8] = "";
  switch (argc > 1 ? argv[1][0] : 0) {
  case 's':
    if (device && !strcmp(device, "unfit"))
      return 77;
    return printf("says %s %d\n", argv[2], answer() + broken) < 0;
  case 'w':
    return fprintf(stderr, "%s on stderr\n", getenv("GREETING")) < 0 || broken;
  case 'f':
    return !broken;
  case 'a':
    if (broken)
      pause();
    abort();
  case 'r':
    return fscanf(fopen(argv[2], "r"), "%7s", word) != 1 || printf("reads %s\n", word) < 0;
  default:
    return 2;
  }
}
#endif

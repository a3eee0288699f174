// A write that the compiler of the kernel does not see.
extern int watched;

void set_watched(int value) { watched = value; }

// Has functions for which GCC writes no mangled name, both inlined and out of line.

#include <algorithm>
#include <cstdlib>
#include <vector>

#define INLINE inline __attribute__ ((always_inline))

volatile long sink;

namespace
{
struct Grid {
  long cells[8];

  INLINE long at (const unsigned long row, const char *label, Grid &other) const
  {
    return sink = cells[row % 8] * other.cells[sink % 8] + *label;
  }
};

INLINE long
both_ways (long value)
{
  return sink = value * sink + 3;
}
}

namespace shapes
{
template <typename T> struct Box {
  T value;

  INLINE bool operator<(const Box &other) const
  {
    sink = sink + 1;
    return value < other.value;
  }
};
}

template <typename T> struct Wrap {
};

template <int N, typename T> struct Nest {
  __attribute__ ((noinline)) static void run ()
  {
    Nest<N - 1, Wrap<T>>::run ();
    sink = N;
  }
};

template <typename T> struct Nest<0, T> {
  __attribute__ ((noinline)) static void run ()
  {
    for (long i = 0; i < 100000000; i++)
      sink = sink + i;
  }
};

long (*volatile pointer) (long) = both_ways;

int
main (int argc, char **argv)
{
  Grid grid = { { argc, 2, 3 } };
  std::vector<shapes::Box<int>> boxes (100 * argc);
  auto apart = [](int n) __attribute__ ((noinline))
  {
    sink = both_ways (n);
  };
  auto within = [](int n) __attribute__ ((always_inline))
  {
    sink = sink * n;
  };

  for (auto &box : boxes)
    box.value = std::rand ();
  std::sort (boxes.begin (), boxes.end ());
  grid.at (argc, argv[0], grid);
  apart (argc);
  within (argc);
  Nest<14, int>::run ();
}

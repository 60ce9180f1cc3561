#include "cases.h"

#include <deque>
#include <map>
#include <unordered_map>
#include <vector>

APART static int
parse_or_throw (long token)
{
  if (token % 2)
    throw token; /* exceptions */
  return 1;
}

APART static int
parse (long token)
{
  return token % 2 ? -1 : 1;
}

static void
exceptions (int fixed)
{
  for (long i = 0; i < scaled (200000); i++)
    try {
      sink = fixed ? parse (i) : parse_or_throw (i);
    } catch (long) {
      sink = -1;
    }
}

static void
container_growth (int fixed)
{
  for (long round = 0; round < scaled (1500000); round++) {
    std::vector<long> values;

    if (fixed)
      values.reserve (17);
    for (long i = 0; i < 17; i++)
      values.push_back (i); /* container-growth */
    sink = values[round % 17];
  }
}

static void
front_erasing (int fixed)
{
  std::vector<long> vector (20000);
  std::deque<long> deque (20000);

  for (long i = 0; i < scaled (80000); i++)
    if (fixed) {
      deque.pop_front ();
      deque.push_back (i);
    } else {
      vector.erase (vector.begin ()); /* front-erasing */
      vector.push_back (i);
    }
  sink = vector[0] + deque[0];
}

static void
tree_lookups (int fixed)
{
  std::map<unsigned, long> ordered;
  std::unordered_map<unsigned, long> hashed;
  unsigned long seed = 1;

  for (long i = 0; i < scaled (2500000); i++)
    if (fixed)
      hashed[next_random (&seed) % 5000]++;
    else
      ordered[next_random (&seed) % 5000]++; /* tree-lookups */
  sink = ordered.size () + hashed.size ();
}

struct Shape {
  virtual bool is_round () const { return false; }
};
struct Polygon : Shape {};
struct Square : Polygon {};
struct Circle : Shape {
  bool is_round () const override { return true; }
};

APART static void
count_circles (const Shape *shape, int fixed)
{
  for (long i = 0; i < scaled (8000000); i++) {
    __asm__ volatile ("" : "+r"(shape));
    sink = fixed ? shape->is_round () : !!dynamic_cast<const Circle *> (shape); /* dynamic-casts */
  }
}

static void
dynamic_casts (int fixed)
{
  Square square;

  count_circles (&square, fixed);
}

int
main (int argc, char **argv)
{
  static const Case cases[] = {
    { "exceptions", exceptions },
    { "container-growth", container_growth },
    { "front-erasing", front_erasing },
    { "tree-lookups", tree_lookups },
    { "dynamic-casts", dynamic_casts },
    { NULL },
  };

  return run_case (cases, argc, argv);
}

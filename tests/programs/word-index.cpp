// Builds an index of made-up words on one thread, then ranks and scores them on two more. Most of
// its time is in templates of the standard library, inlined or not.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <pthread.h>
#include <regex>
#include <string>
#include <thread>
#include <vector>

namespace search
{

using Words = std::vector<std::string>;
using Index = std::map<std::string, std::vector<int>>;

__attribute__ ((noinline)) Words
make_words (int count)
{
  Words words;

  for (unsigned seed = 1; count-- > 0; seed = seed * 1103515245 + 12345)
    words.push_back ("word" + std::to_string (seed % 50021));
  return words;
}

__attribute__ ((noinline)) Index
build_index (const Words &words)
{
  Index index;

  for (size_t i = 0; i < words.size (); i++)
    index[words[i]].push_back (i);
  return index;
}

template <typename Hash, int Rounds>
__attribute__ ((noinline)) Hash
score (const std::string &word)
{
  Hash hash = 1;

  for (int round = 0; round < Rounds; round++)
    for (unsigned char letter : word)
      hash = (hash * 31 + letter) % 1000003; // the hottest line
  return hash;
}

__attribute__ ((noinline)) unsigned long
score_all (const Words &words, size_t from, size_t to)
{
  if (to - from > 1000) {
    size_t middle = from + (to - from) / 3;

    return score_all (words, from, middle) / 2 + score_all (words, middle, to) / 3;
  }

  unsigned long sum = 0;
  for (size_t i = from; i < to; i++)
    sum += score<unsigned long, 60> (words[i]);
  return sum;
}

__attribute__ ((noinline)) long
rank (Words words)
{
  const std::regex wanted ("word[0-9]*7");

  std::sort (words.begin (), words.end ());
  return std::count_if (words.begin (), words.end (),
                        [&] (const std::string &word) { return std::regex_match (word, wanted); });
}

} // namespace search

int
main (int argc, char **argv)
{
  search::Words words = search::make_words (argc > 1 ? atoi (argv[1]) : 200000);
  search::Index index = search::build_index (words);
  unsigned long total = 0;
  long matches = 0;

  std::thread scorer ([&] {
    pthread_setname_np (pthread_self (), "scorer");
    total = search::score_all (words, 0, words.size ());
  });
  std::thread ranker ([&] {
    pthread_setname_np (pthread_self (), "ranker");
    matches = search::rank (words);
  });

  scorer.join ();
  ranker.join ();
  printf ("%zu words, %ld matches, score %lu\n", index.size (), matches, total);
}

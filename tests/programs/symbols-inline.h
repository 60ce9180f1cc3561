#pragma once

static inline __attribute__ ((always_inline)) unsigned long
mix (unsigned long value)
{
  return (value ^ value >> 7) * 6364136223846793005UL + 1;
}

static inline __attribute__ ((always_inline)) unsigned long
stir (unsigned long value, long rounds)
{
  for (long i = 0; i < rounds; i++)
    value = mix (value);
  return value;
}

#include "pmu-formula.h"

#include <math.h>
#include <string.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_."
#define DEEPEST 32

typedef struct {
  const char *next;
  CalPmuLookup lookup;
  gpointer data;
  guint depth;
  gboolean failed;
} Parser;

static double read_sum (Parser *self);

/* The next character if it is one of CHOICES, which is then passed; otherwise 0. */
static char
accept (Parser *self, const char *choices)
{
  self->next += strspn (self->next, " ");
  return *self->next && strchr (choices, *self->next) ? *self->next++ : 0;
}

static double
read_operand (Parser *self)
{
  if (self->depth < DEEPEST && accept (self, "(")) {
    self->depth++;
    double value = read_sum (self);
    self->depth--;
    self->failed |= !accept (self, ")");
    return value;
  }
  if (g_ascii_isdigit (*self->next))
    return g_ascii_strtod (self->next, (char **)&self->next);
  if (!g_ascii_isalpha (*self->next)) {
    self->failed = TRUE;
    return NAN;
  }

  g_autofree char *name = g_strndup (self->next, strspn (self->next, NAME_CHARACTERS));
  self->next += strlen (name);
  return self->lookup (name, self->data);
}

static double
read_product (Parser *self)
{
  double value = read_operand (self);

  for (char sign; (sign = accept (self, "*/"));) {
    double other = read_operand (self);

    if (sign == '*')
      value *= other;
    else if (other != 0)
      value /= other;
    else if (value != 0)
      value = NAN;
  }
  return value;
}

static double
read_sum (Parser *self)
{
  double value = read_product (self);

  for (char sign; (sign = accept (self, "+-"));)
    value += sign == '+' ? read_product (self) : -read_product (self);
  return value;
}

static gboolean
parse (const char *formula, CalPmuLookup lookup, gpointer data, double *value)
{
  Parser parser = { formula, lookup, data };

  *value = read_sum (&parser);
  return !parser.failed && *parser.next == '\0';
}

double
cal_pmu_evaluate (const char *formula, CalPmuLookup lookup, gpointer data)
{
  double value;

  return parse (formula, lookup, data, &value) ? value : NAN;
}

static double
look_up_nothing (const char *name, gpointer data)
{
  return NAN;
}

gboolean
cal_pmu_formula_is_valid (const char *formula)
{
  return parse (formula, look_up_nothing, NULL, &(double){ 0 });
}

core_sources += files(
  'advice.c',
  'advisor.c',
  'choose-runs.c',
  'evaluate.c',
  'regression.c',
  'rule.c',
  'template.c',
)

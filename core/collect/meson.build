core_sources += files(
  'channel.c',
  'measurement.c',
  'option-values.c',
  'options.c',
  'settings.c',
  'spec.c',
)

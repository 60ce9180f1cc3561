unit_tests = [
  'analyze',
  'collect',
  'compare',
  'counters',
  'evidence',
  'import',
  'layouts',
  'model',
  'store',
  'symbols',
  'unwind',
  'waits',
]

sample_run = declare_dependency(
  link_with: static_library('sample-run', 'sample-run.c', dependencies: core),
  dependencies: core,
)

foreach name : unit_tests
  program = executable('test-' + name, 'test-' + name + '.c', dependencies: sample_run)
  test(name, program, protocol: 'tap', suite: 'unit')
endforeach

# tests/system/test_symbols.py compares what this prints with binutils.
executable('symbolize', 'symbolize.c', dependencies: core)

unit_tests = [
  'collect',
  'model',
  'symbols',
  'unwind',
]

foreach name : unit_tests
  program = executable('test-' + name, 'test-' + name + '.c', dependencies: core)
  test(name, program, protocol: 'tap', suite: 'unit')
endforeach

# tests/system/test_symbols.py compares what this prints with binutils.
executable('symbolize', 'symbolize.c', dependencies: core)

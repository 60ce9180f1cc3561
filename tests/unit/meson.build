unit_tests = [
  'collect',
  'model',
  'unwind',
]

foreach name : unit_tests
  program = executable('test-' + name, 'test-' + name + '.c', dependencies: core)
  test(name, program, protocol: 'tap', suite: 'unit')
endforeach

subdir('unit')
subdir('bench')
subdir('fuzz')

# The system and window tests are written for pytest.
pytest = find_program('pytest-3', 'pytest', required: false)
if pytest.found()
  foreach suite : get_option('gui') ? ['system', 'gui'] : ['system']
    test(
      suite,
      pytest,
      args: ['tests' / suite],
      workdir: meson.project_source_root(),
      env: {'CALIPER_BUILD': meson.project_build_root()},
      is_parallel: false,
      timeout: 900,
    )
  endforeach
endif

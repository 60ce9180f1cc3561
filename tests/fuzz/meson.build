# `./dev fuzz NAME` builds these with clang and the sanitizers. Other builds only compile the source.
foreach name : get_option('fuzz') ? ['callgrind', 'folded', 'perf', 'pprof'] : []
  executable(
    'fuzz-' + name,
    'fuzz-import.c',
    c_args: '-DPARSER=cal_read_' + name,
    link_args: '-fsanitize=fuzzer',
    dependencies: core,
  )
endforeach
static_library('fuzz-import', 'fuzz-import.c', c_args: '-DPARSER=cal_read_folded', dependencies: core)

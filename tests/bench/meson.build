executable('generate-run', 'generate-run.c', dependencies: core)
if get_option('gui')
  executable('drive-analyze', 'drive-analyze.c', dependencies: gui)
endif

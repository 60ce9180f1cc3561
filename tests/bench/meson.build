executable('generate-run', 'generate-run.c', dependencies: core)
if get_option('gui')
  executable('drive-analyze', 'drive-analyze.c', dependencies: gui)
  executable('drive-projects', 'drive-projects.c', dependencies: gui)
endif

core_sources += files('demangle.c', 'shorten.c')
core_private_dependencies += cc.find_library('iberty')

cmocka = dependency('cmocka', required: false)
if not cmocka.found()
  subdir_done()
endif

support = static_library('support', 'support.c', 'truth.c', 'same.c', dependencies: [simulator, cmocka])
foreach name : [
  'ageing',
  'base',
  'clock',
  'codec',
  'damage',
  'histogram',
  'patterns',
  'skips',
  'stalls',
  'states',
  'summaries',
  'timeline',
  'translator',
]
  test(name,
    executable('test_' + name, 'test_' + name + '.c',
      link_with: support,
      dependencies: [simulator, cmocka],
      build_by_default: false,
    ),
    timeout: 300,
  )
endforeach

sources += files(
  'bpf/backend.c',
  'bpf/description.c',
  'bpf/hooks.c',
  'bpf/kernel_traits.c',
  'bpf/loader.c',
  'bpf/merger.c',
  'bpf/note_reader.c',
  'bpf/patterns.c',
  'bpf/selection.c',
  'bpf/skips.c',
  'bpf/symbols.c',
  'bpf/translator.c',
  'capture.c',
  'choice.c',
  'cpu_readings.c',
  'follow/audit.c',
  'follow/choice.c',
  'follow/follower.c',
  'follow/hindsight.c',
  'follow/proc.c',
  'follow/search.c',
  'follow/targets.c',
  'ftrace/backend.c',
  'ftrace/extras.c',
  'ftrace/instance.c',
  'ftrace/page_ring.c',
  'ftrace/requests.c',
  'kernel_files.c',
  'perf/backend.c',
  'perf/event_ring.c',
  'rings.c',
  'unmatched.c',
)

bpf_architectures = {'x86_64': 'x86', 'aarch64': 'arm64'}
bpf_architecture = bpf_architectures.get(host_machine.cpu_family(), host_machine.cpu_family())
# The BPF target does not know Debian's folder for <asm/types.h>.
multiarch = run_command(cc.cmd_array(), '-print-multiarch', check: true).stdout().strip()

probe_object = custom_target('probe.bpf.o',
  input: 'bpf/probe/probe.bpf.c',
  output: 'probe.bpf.o',
  depfile: 'probe.bpf.d',
  command: [
    find_program('clang'), '-target', 'bpf', '-mcpu=v3', '-O2', '-g', '-ffreestanding',
    '-Wall', get_option('werror') ? ['-Werror'] : [],
    '-D__TARGET_ARCH_' + bpf_architecture,
    '-I' + meson.project_source_root() / 'src',
    '-idirafter', libbpf.get_variable('includedir'),
    '-idirafter', '/usr/include' / multiarch,
    '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@',
  ],
)

bpftool = find_program('bpftool', dirs: ['/usr/sbin'])
# Linking drops the DWARF, which would otherwise be most of the program's size.
probe_linked = custom_target('probe.o',
  input: probe_object,
  output: 'probe.o',
  command: [bpftool, 'gen', 'object', '@OUTPUT@', '@INPUT@'],
)
sources += custom_target('probe.skel.h',
  input: probe_linked,
  output: 'probe.skel.h',
  capture: true,
  command: [bpftool, 'gen', 'skeleton', '@INPUT@', 'name', 'probe_bpf'],
)

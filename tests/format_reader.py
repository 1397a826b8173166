"""Reads a log as docs/format.md says, and shares nothing with schedlog. It proves that page."""

import collections
import re
import struct
from types import SimpleNamespace as Record

import xxhash
import zstandard

RECORDING, BLOCK, SUMMARY, CLOCK, COST, MARK, PAUSE, END = range(1, 9)
SWITCH, WAKE, MIGRATE, TASK, GONE, EXEC = range(6)
FIELDS = ["cpu", "task", "other", "target", "occupant"]


def checksum(data):
    return xxhash.xxh64_intdigest(data) & 0xffffffff


class Bytes:
    def __init__(self, data):
        self.data, self.at = data, 0

    def __bool__(self):
        return self.at < len(self.data)

    def take(self, size):
        assert self.at + size <= len(self.data)
        self.at += size
        return self.data[self.at - size:self.at]

    def byte(self):
        return self.take(1)[0]

    def varint(self):
        byte = self.byte()
        return byte if byte < 0x80 else byte & 0x7f | self.varint() << 7

    def varints(self, count):
        return [self.varint() for _ in range(count)]

    def signed(self):
        value = self.varint()
        return -(value + 1) // 2 if value % 2 else value // 2

    def string(self):
        return self.take(self.data.index(0, self.at) + 1 - self.at)[:-1].decode(errors="replace")

    def sized(self):
        return self.take(self.varint())

    def packed(self):
        frame = self.sized()
        return Bytes(frame and zstandard.ZstdDecompressor().decompress(frame))

    def list(self, known):
        return (self.varints(self.varint()) + [0] * known)[:known]

    def fields(self, **types):
        return Record(**{name: getattr(self, type)() for name, type in types.items()})


def segment_chunks(data):
    at = 0
    if data[:8] == b"schedlog" and data[28:32] == struct.pack("<I", checksum(data[:28])):
        version, at, _, incompatible = struct.unpack_from("<4I", data, 8)
        assert version <= 1 and not incompatible, "too new"
    while 0 <= (at := data.find(b"\xc5SL\x8b", at)) <= len(data) - 36:
        type, flags, size, of_payload, start, end, of_header = struct.unpack_from(
            "<4xBB2xIIQQI", data, at)
        payload = data[at + 36:at + 36 + size]
        if of_header != checksum(data[at:at + 32]) or len(payload) < size:
            at += 1
            continue
        if of_payload == checksum(payload):
            yield Record(type=type, checkpoint=flags & 1, start=start, end=end, offset=at + 36,
                         payload=Bytes(payload))
        at += 36 + size


def segments(log, stream):
    return sorted(path for path in log.iterdir() if re.fullmatch(rf"\d{{19}}\.{stream}", path.name))


def chunks(log, stream, type):
    paths = segments(log, stream)
    if stream == "detail":
        paths[:0] = [kept for kept in segments(log, "kept")
                     if not paths or kept.stem < paths[0].stem]
    return [chunk for path in paths for chunk in segment_chunks(path.read_bytes())
            if chunk.type == type]


def read_recording(data):
    recording = data.fields(
        start="varint", axis_offset="signed", resolution="varint", cpus="varint", blind="varint",
        all_switches="varint", all_tasks="varint", max_size="varint", max_age="varint",
        keep_over="varint", after_pause="varint", host="string", kernel="string", machine="string",
        boot_id="string", backend="string", clock="string", selection="string")
    recording.sample = data.fields(time="varint", chosen="varint", wall="varint", drift="signed")
    return recording


def read_task(data):
    task = data.fields(
        id="varint", pid="varint", tid="signed", inner_pid="varint", inner_tid="varint",
        uid="varint", priority="signed", policy="varint", flags="varint", name="string",
        process="string", program="string", alias="string", cgroup="string", cpu_cgroup="string")
    task.tid += task.pid
    return task


def read_plain(data):
    event = data.fields(kind="varint", state="varint", flags="varint", cpu="varint",
                        target="varint", task="varint", other="varint", occupant="varint",
                        a="signed", b="signed", c="signed")
    event.text = read_task(data) if event.kind == TASK else data.string()
    return event


class Symbol:
    def __init__(self, shape=None):
        self.successors = []
        self.modes = {name: (shape or 0) >> 2 * i & 3 for i, name in enumerate(FIELDS)}
        self.role = 0
        if shape is None:
            return
        self.kind, self.state, self.flags = shape >> 10 & 3, shape >> 12 & 15, shape >> 16
        rules = [(self.kind == MIGRATE, 6), (self.kind == WAKE and self.flags & 32, 5),
                 (self.kind == WAKE, 4), (self.modes["task"] == 0, 1),
                 (self.modes["other"] == 0, 2), (True, 3)]
        self.role = next(role for applies, role in rules if applies)


class Guesses:
    """`guess(field, x, y, z)` sets that field of the event, and returns it."""

    def __init__(self):
        self.last_cpu = self.earlier_cpu = self.last_target = self.woken = 0
        self.cpus = collections.defaultdict(lambda: Record(running=0, before=0, queued=0))
        self.tasks = collections.defaultdict(lambda: Record(home=0, partner=0))

    def C(self, cpu):
        return self.cpus[cpu % 512]

    def T(self, task):
        return self.tasks[task % 2048]

    def where(self, guess):
        cpu = guess("cpu", self.last_cpu, self.earlier_cpu, self.last_target)
        if cpu != self.last_cpu:
            self.earlier_cpu = self.last_cpu
        self.last_cpu = cpu
        return cpu

    def arrive(self, guess, task, target):
        self.C(target).running = guess("occupant", 1, self.C(target).running, 0)
        self.C(target).queued = self.woken = task
        self.T(task).home = self.last_target = target

    def switch(self, guess):
        cpu = self.where(guess)
        task = guess("task", 1, self.C(cpu).running, self.C(cpu).before)
        self.C(cpu).running = guess("other", 1, self.C(cpu).queued, self.C(cpu).before)
        self.T(task).home = cpu
        if task != 1:
            self.C(cpu).before = task

    def wake(self, guess):
        cpu = self.where(guess)
        other = guess("other", 0, self.C(cpu).running, self.C(cpu).before)
        task = guess("task", self.T(other).partner, self.C(cpu).before, self.woken + 1)
        self.T(other).partner = task
        self.arrive(guess, task, guess("target", self.T(task).home, cpu, self.earlier_cpu))

    def migrate(self, guess):
        last, earlier = self.last_cpu, self.earlier_cpu
        task = guess("task", self.woken, self.C(last).before, self.C(earlier).before)
        cpu = guess("cpu", self.T(task).home, last, earlier)
        self.arrive(guess, task, guess("target", last, earlier, (cpu + 1) % 8192))


class Columns:
    def __init__(self, data, bits):
        self.resolution, self.count = data.varints(2)
        sizes = data.varints(106)
        order = sorted(range(106), key=lambda column: sizes[column] >= 128)
        self.columns = {column: Bytes(data.take(sizes[column])) for column in order}
        self.bits, self.bits_read = bits, 0
        self.symbols = [Symbol()]
        self.guesses = Guesses()

    def symbol(self, index, before):
        rank = self.columns[6].data[index // 2] >> index % 2 * 4 & 15
        entries = before.successors
        if rank < len(entries):
            entry = entries[rank]
            entry.count += 1
            if rank and entry.count > entries[rank - 1].count:
                entries[rank - 1], entries[rank] = entry, entries[rank - 1]
            return entry.symbol
        number = self.columns[7].byte()
        if number == len(self.symbols):
            self.symbols.append(Symbol(self.columns[7].varint()))
        entries[14:] = [Record(symbol=self.symbols[number], count=1)]
        return self.symbols[number]

    def delta(self, before, symbol):
        column = 8 + 2 * (7 * before.role + symbol.role) + (symbol.modes["cpu"] != 0)
        size_class = self.columns[column].byte()
        if size_class < 8:
            return size_class
        if size_class == 255:
            return self.columns[7].varint()
        count, (first, skipped) = size_class // 8 - 1, divmod(self.bits_read, 8)
        self.bits_read += count
        raw = int.from_bytes(self.bits[first:first + 8], "little") >> skipped
        return (8 + size_class % 8 << count) + raw % 2 ** count

    def event(self, symbol):
        def guess(field, *guesses):
            if symbol.role:
                mode = symbol.modes[field]
                setattr(event, field,
                        guesses[mode] if mode < 3 else self.columns[FIELDS.index(field)].varint())
            return getattr(event, field)

        event = read_plain(self.columns[5]) if not symbol.role else Record(
            kind=symbol.kind, state=symbol.state, flags=symbol.flags, **dict.fromkeys(FIELDS, 0))
        if event.kind <= MIGRATE:
            [self.guesses.switch, self.guesses.wake, self.guesses.migrate][event.kind](guess)
        return event

    def events(self, time):
        before = self.symbols[0]
        for index in range(self.count):
            symbol = self.symbol(index, before)
            time += self.delta(before, symbol) * self.resolution
            yield time, self.event(symbol)
            before = symbol


def events(log):
    """Yields each event's time, the event, and the tasks by slot as they were before it."""
    tasks, reached = {}, None
    for block in chunks(log, "detail", BLOCK):
        follows_lost_one = block.start - block.payload.varint() == reached
        opening, columns = block.payload.packed(), block.payload.packed()
        bits = block.payload.sized()
        if block.checkpoint:
            tasks.clear()
        elif block.start != reached and not follows_lost_one:
            continue
        while opening and (block.checkpoint or block.start != reached):
            follow(tasks, read_plain(opening))
        for time, event in Columns(columns, bits).events(block.start) if columns else ():
            yield time, event, tasks
            follow(tasks, event)
        reached = block.end


def follow(tasks, event):
    if event.kind == TASK:
        tasks[event.task] = event.text
    elif event.kind == GONE or (event.kind == SWITCH and event.state == 0):
        tasks.pop(event.task, None)


def read_histogram(data):
    count = data.varint()
    maximum = data.varint() if count else 0
    bucket, lowest = 0, []
    for step in data.varints(count):
        bucket += step
        lowest.append(bucket if bucket < 32 else 32 + bucket % 32 << bucket // 32 - 1)
    return Record(max=maximum, counts=dict(zip(lowest, data.varints(count))))


def read_blame(data, rows):
    tasks = [None, *(row.task for row in rows)]

    def reference():
        number = data.varint()
        if number == len(tasks):
            tasks.append(read_task(data))
        return tasks[number]

    def causes():
        return [Record(kind=data.varint(), flags=data.varint(), task=reference(),
                       text=data.string(), ns=data.varint()) for _ in range(data.varint())]

    for row in rows:
        row.longest, row.causes = data.varints(6)[::2], causes()
    while data:
        yield Record(task=reference(), **vars(data.fields(
            kind="varint", flags="varint", first_cpu="varint", last_cpu="varint",
            before_end="varint", length="varint")), causes=causes())


def read_summary(chunk):
    data, sections, rows = chunk.payload.packed(), collections.defaultdict(lambda: Bytes(b"")), []
    while data:
        number = data.varint()
        sections[number] = Bytes(data.sized())
    while sections[1]:
        row = Record(task=read_task(sections[1]), start=chunk.start + sections[2].varint(),
                     ns=sections[2].list(9), counts=sections[2].list(5), state=sections[2].varint())
        row.wait = sections[2].varints(2) if row.state in (3, 4) else None
        row.waits = [read_histogram(sections[3]) for _ in range(2)]
        row.threads = sections[7].varints(6)[0] if row.task.flags & 4 else 1
        rows.append(row)
    cpus = []
    while sections[4]:
        cpus.append(sections[4].list(12))
    return Record(start=chunk.start, end=chunk.end, rows=rows, cpus=cpus, gaps=sections[5].list(8),
                  stalls=list(read_blame(sections[6], rows)))


def summaries(log, stream):
    return [read_summary(chunk) for chunk in chunks(log, stream, SUMMARY)]

/* Turns the probe's notes into descriptions. */
#pragma once

#include "base/buffer.h"
#include "capture/bpf/abi.h"

/* Who the task is, without an id. Its strings point into the note. */
struct task draft_from_note(const struct note *note);

/* The path among a note's texts, which may be built in the empty buffer `text`. */
const char *spell_cgroup(struct buffer *text, const char *names);

/* With the program and the cgroup too. `read_alias` asks /proc for what the probe cannot read. */
struct task *task_from_long_note(const struct long_note *note, bool read_alias);

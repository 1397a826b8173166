/* The command loop, and what the commands share. */
#include "puppet.h"

#include <err.h>
#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define MAX_WORDS 8
#define NS_PER_S 1000000000L

static bool hogging;

void require(bool ok, const char *what)
{
	if (!ok)
		err(EXIT_FAILURE, "%s", what);
}

long number(const char *text)
{
	char *end;
	long value = strtol(text, &end, 10);

	if (end == text || *end)
		errx(EXIT_FAILURE, "not a number: %s", text);
	return value;
}

long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

void sleep_us(long us)
{
	struct timespec left = { .tv_sec = us / 1000000, .tv_nsec = us % 1000000 * 1000 };

	while (nanosleep(&left, &left) < 0)
		require(errno == EINTR, "nanosleep");
}

void pin(pid_t tid, long cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	require(sched_setaffinity(tid, sizeof(set), &set) == 0, "sched_setaffinity");
}

/* hog 1|0: whether to spin, rather than sleep, between commands. */
static long command_hog(char **args)
{
	hogging = number(args[0]) != 0;
	return 0;
}

/* setuid UID */
static long command_setuid(char **args)
{
	require(setuid((uid_t)number(args[0])) == 0, "setuid");
	return 0;
}

/* flicker: renames itself for ever, and so is mostly in a hook. Gives no answer. */
static long command_flicker(char **args)
{
	(void)args;
	while (prctl(PR_SET_NAME, "flick") == 0 && prctl(PR_SET_NAME, "flicker") == 0)
		;
	err(EXIT_FAILURE, "prctl");
}

/* exit STATUS: gives no answer. */
static long command_exit(char **args)
{
	_exit((int)number(args[0]));
}

static const struct command {
	const char *name;
	int arguments;
	long (*run)(char **args);
} commands[] = {
	{ "breed", 0, command_breed },     { "bursts", 6, command_bursts },
	{ "churn", 1, command_churn },     { "census", 0, command_census },
	{ "child", 2, command_child },     { "dither", 1, command_dither },
	{ "exec", 1, command_exec },       { "exit", 1, command_exit },
	{ "hog", 1, command_hog },         { "listen", 2, command_listen },
	{ "name", 1, command_name },       { "nap", 2, command_nap },
	{ "partner", 1, command_partner }, { "pingpong", 1, command_pingpong },
	{ "reap", 1, command_reap },       { "setuid", 1, command_setuid },
	{ "spin", 1, command_spin },       { "vfork", 1, command_vfork },
	{ "wake", 5, command_wake },       { "clock", 1, command_clock },
	{ "pile", 1, command_pile },       { "retire", 0, command_retire },
	{ "flicker", 0, command_flicker },
};

static const struct command *find_command(const char *name, int arguments)
{
	for (size_t i = 0; i < sizeof(commands) / sizeof(commands[0]); i++)
		if (strcmp(commands[i].name, name) == 0 && commands[i].arguments == arguments)
			return &commands[i];
	errx(EXIT_FAILURE, "no command %s with %d arguments", name, arguments);
}

static void obey(char *line)
{
	char *words[MAX_WORDS];
	int count = 0;

	while (line && count < MAX_WORDS)
		words[count++] = strsep(&line, " ");

	const struct command *command = find_command(words[0], count - 1);
	long start = now_ns();
	long value = command->run(words + 1);

	printf("{\"start\": %ld, \"end\": %ld, \"value\": %ld}\n", start, now_ns(), value);
}

static bool read_command(char *line, int size)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };

	require(fflush(stdout) == 0, "write");
	while (hogging && poll(&input, 1, 0) == 0)
		;
	if (!fgets(line, size, stdin))
		return false;
	line[strcspn(line, "\n")] = '\0';
	return true;
}

int main(void)
{
	char line[512];

	/* A page fault can block, which no test expects. Only the privileged may lock this much. */
	(void)mlockall(MCL_CURRENT);
	/* poll() cannot see a command that stdio has read ahead. */
	require(setvbuf(stdin, NULL, _IONBF, 0) == 0, "setvbuf");
	printf("{\"pid\": %d}\n", getpid());
	while (read_command(line, sizeof(line)))
		obey(line);
	return 0;
}

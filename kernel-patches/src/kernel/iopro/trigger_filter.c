// SPDX-License-Identifier: GPL-2.0
/*
 * Which calls may fire the trigger. The filter has a condition on each line,
 * such as "uid 1000", "type 74-75" or "comm postgres*". For every field that it
 * names, a call must meet one of the conditions on that field.
 */
#include <linux/cred.h>
#include <linux/glob.h>
#include <linux/slab.h>

#include "session.h"

#define MAX_CONDITIONS	128
#define MAX_PATTERN	64
#define MAX_TEXT	4000

enum field { FIELD_PID, FIELD_TID, FIELD_UID, FIELD_TYPE, FIELD_COMM };

static const char *const field_names[] = { "pid", "tid", "uid", "type", "comm" };

struct condition {
	enum field field;
	u32 low, high;
	char pattern[MAX_PATTERN];
};

/* It changes only while recording is off, and with it the trigger. */
static struct filter {
	unsigned int count;
	struct condition conditions[MAX_CONDITIONS];
	char text[MAX_TEXT];
} filter;

static bool is_within(const struct condition *condition, u32 value)
{
	return value >= condition->low && value <= condition->high;
}

static bool is_named(const struct condition *condition, const struct task_struct *task)
{
	char name[TASK_COMM_LEN];

	/* A rename at this moment may tear the name, but not overrun it. */
	data_race(strscpy(name, task->comm, sizeof(name)));
	return glob_match(condition->pattern, name);
}

static bool is_met(const struct condition *condition, const struct iopro_slow_call *call,
		   struct task_struct *task)
{
	switch (condition->field) {
	case FIELD_PID:
		return task && is_within(condition, task->tgid);
	case FIELD_TID:
		return is_within(condition, call->tid);
	case FIELD_UID:
		return task && is_within(condition,
					 from_kuid_munged(&init_user_ns, __task_cred(task)->uid));
	case FIELD_TYPE:
		return is_within(condition, call->call.type);
	case FIELD_COMM:
		/* A thread with a name of its own still belongs to its program. */
		return task && (is_named(condition, task) ||
				(pid_alive(task) && is_named(condition, task->group_leader)));
	}
	return false;
}

bool iopro_call_may_fire(const struct iopro_slow_call *call, struct task_struct *task)
{
	unsigned int named = 0, met = 0, i;

	for (i = 0; i < READ_ONCE(filter.count); i++) {
		const struct condition *condition = &filter.conditions[i];

		named |= BIT(condition->field);
		if (is_met(condition, call, task))
			met |= BIT(condition->field);
	}
	return met == named;
}

static int parse_condition(char *line, struct condition *condition)
{
	int field = match_string(field_names, ARRAY_SIZE(field_names), strsep(&line, " "));
	const char *low;

	if (field < 0 || !line)
		return -EINVAL;
	condition->field = field;
	if (field == FIELD_COMM)
		return strscpy(condition->pattern, line, MAX_PATTERN) < 0 ? -E2BIG : 0;
	low = strsep(&line, "-");
	return kstrtou32(low, 10, &condition->low) ?: kstrtou32(line ?: low, 10, &condition->high);
}

static int parse_filter(char *text, struct filter *new)
{
	int error = 0;

	if (!*text || !strcmp(text, "all"))
		return 0;
	if (strscpy(new->text, text, MAX_TEXT) < 0)
		return -E2BIG;
	while (!error && text) {
		if (new->count == MAX_CONDITIONS)
			return -E2BIG;
		error = parse_condition(strsep(&text, "\n"), &new->conditions[new->count++]);
	}
	return error;
}

int iopro_set_trigger_filter(char *text)
{
	struct filter *new = kvzalloc(sizeof(*new), GFP_KERNEL);
	int error = new ? parse_filter(text, new) : -ENOMEM;

	if (!error)
		filter = *new;
	kvfree(new);
	return error;
}

ssize_t iopro_show_trigger_filter(char *page)
{
	return sysfs_emit(page, "%s\n", filter.count ? filter.text : "all");
}

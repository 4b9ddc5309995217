// SPDX-License-Identifier: GPL-2.0
/* The files of /sys/kernel/iopro, and the switch in debugfs. */
#include <linux/capability.h>
#include <linux/debugfs.h>
#include <linux/kobject.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/sysfs.h>

#include "fingerprint.h"
#include "session.h"

#define MAX_MARK_BYTES	1024
#define MAX_TRIGGER_US	(3600 * USEC_PER_SEC)

/* Both run under iopro_mutex. @store gets its own copy, without the final newline. */
struct control {
	struct attribute attribute;
	ssize_t (*show)(char *page);
	int (*store)(char *text);
};

static const char *const layer_names[] = {
	[IOPRO_LAYER_SYSCALL]	= "syscall",
	[IOPRO_LAYER_VFS]	= "vfs",
	[IOPRO_LAYER_FS]	= "fs",
	[IOPRO_LAYER_CACHE]	= "cache",
	[IOPRO_LAYER_JOURNAL]	= "journal",
	[IOPRO_LAYER_BLOCK]	= "block",
	[IOPRO_LAYER_DRIVER]	= "driver",
};

static const char *const mode_names[] = { "hold", "ring" };

static ssize_t show_number(char *page, u64 number)
{
	return sysfs_emit(page, "%llu\n", number);
}

static ssize_t enable_show(char *page)
{
	return show_number(page, iopro_session.enabled);
}

static int set_enabled(bool on)
{
	if (on)
		return iopro_start();
	iopro_stop(IOPRO_GAP_STOPPED);
	return 0;
}

/* kstrtobool() would take "10" for 1. */
static int parse_switch(const char *text, bool *on)
{
	*on = sysfs_streq(text, "1");
	return *on || sysfs_streq(text, "0") ? 0 : -EINVAL;
}

static int enable_store(char *text)
{
	bool on;

	return parse_switch(text, &on) ?: set_enabled(on);
}

static ssize_t buffer_mb_show(char *page)
{
	return show_number(page, iopro_buffer_mb());
}

static int buffer_mb_store(char *text)
{
	u32 megabytes;

	return kstrtou32(text, 10, &megabytes) ?: iopro_set_buffer_mb(megabytes);
}

static ssize_t buffer_used_show(char *page)
{
	return show_number(page, iopro_session.read_to_end ?
				 0 : (u64)iopro_log_chunks() * IOPRO_CHUNK_BYTES);
}

static ssize_t mode_show(char *page)
{
	return sysfs_emit(page, "%s\n", mode_names[iopro_session.ring]);
}

static int mode_store(char *text)
{
	int mode = sysfs_match_string(mode_names, text);

	if (mode < 0)
		return mode;
	if (iopro_session.enabled && mode != iopro_session.ring)
		return -EBUSY;
	iopro_session.ring = mode;
	return 0;
}

static ssize_t devices_show(char *page)
{
	return iopro_show_devices(page);
}

static int devices_store(char *text)
{
	return iopro_session.enabled ? -EBUSY : iopro_set_devices(text);
}

static ssize_t layers_show(char *page)
{
	unsigned long layers = iopro_session.layers;
	int layer, length = 0;

	if (layers == IOPRO_ALL_LAYERS)
		return sysfs_emit(page, "all\n");
	for_each_set_bit(layer, &layers, ARRAY_SIZE(layer_names))
		length += sysfs_emit_at(page, length, "%s ", layer_names[layer]);
	page[length - 1] = '\n';
	return length;
}

static int layers_store(char *text)
{
	u32 layers = 0;
	char *word;

	if (iopro_session.enabled)
		return -EBUSY;
	while ((word = iopro_next_word(&text))) {
		int layer = sysfs_match_string(layer_names, word);

		if (layer < 0 && strcmp(word, "all"))
			return layer;
		layers |= layer < 0 ? IOPRO_ALL_LAYERS : BIT(layer);
	}
	iopro_session.layers = layers ?: IOPRO_ALL_LAYERS;
	return 0;
}

static ssize_t fingerprint_show(char *page)
{
	return show_number(page, iopro_fingerprint_get());
}

static int fingerprint_store(char *text)
{
	bool on;

	return parse_switch(text, &on) ?: iopro_fingerprint_set(on);
}

static ssize_t trigger_us_show(char *page)
{
	return show_number(page, iopro_session.trigger_us);
}

static int trigger_us_store(char *text)
{
	u64 microseconds;
	int error = kstrtou64(text, 10, &microseconds);

	if (error)
		return error;
	if (microseconds > MAX_TRIGGER_US)
		return -ERANGE;
	iopro_set_trigger(microseconds);
	return 0;
}

static ssize_t trigger_filter_show(char *page)
{
	return iopro_show_trigger_filter(page);
}

static int trigger_filter_store(char *text)
{
	return iopro_session.enabled ? -EBUSY : iopro_set_trigger_filter(text);
}

static ssize_t watchers_show(char *page)
{
	return show_number(page, iopro_session.watchers);
}

/* A mark is no error while recording is off, so that programs can always write theirs. */
static int mark_store(char *text)
{
	size_t bytes = strlen(text);

	if (bytes > MAX_MARK_BYTES)
		return -EMSGSIZE;
	if (iopro_session.capturing)
		iopro_mark(text, bytes);
	return 0;
}

static int clear_store(char *text)
{
	return strcmp(text, "0") ? iopro_clear() : 0;
}

static int trim_store(char *text)
{
	return strcmp(text, "0") ? iopro_trim() : 0;
}

static ssize_t events_recorded_show(char *page)
{
	return show_number(page, iopro_log_counts().written - iopro_session.overwritten);
}

static ssize_t events_lost_show(char *page)
{
	return show_number(page, iopro_log_counts().dropped + iopro_session.overwritten);
}

#define CONTROL(file, permissions, reads, writes)			\
	(&(&(struct control){						\
		.attribute = { .name = #file, .mode = (permissions) },	\
		.show = (reads), .store = (writes),			\
	})->attribute)
#define SETTING(file)	CONTROL(file, 0600, file##_show, file##_store)
#define COUNTER(file)	CONTROL(file, 0400, file##_show, NULL)
#define COMMAND(file)	CONTROL(file, 0200, NULL, file##_store)

static struct attribute *iopro_attrs[] = {
	SETTING(enable),
	SETTING(buffer_mb),
	SETTING(mode),
	SETTING(devices),
	SETTING(layers),
	SETTING(fingerprint),
	SETTING(trigger_us),
	SETTING(trigger_filter),
	COMMAND(mark),
	COMMAND(clear),
	COMMAND(trim),
	COUNTER(buffer_used),
	COUNTER(events_recorded),
	COUNTER(events_lost),
	COUNTER(watchers),
	NULL
};
ATTRIBUTE_GROUPS(iopro);

static ssize_t show_control(struct kobject *kobject, struct attribute *attribute, char *page)
{
	const struct control *control = container_of(attribute, struct control, attribute);
	ssize_t result;

	if (!control->show || !capable(CAP_SYS_ADMIN))
		return -EPERM;
	mutex_lock(&iopro_mutex);
	result = control->show(page);
	mutex_unlock(&iopro_mutex);
	return result;
}

static int run_store(int (*store)(char *text), char *text, size_t count)
{
	int error;

	if (!store || !capable(CAP_SYS_ADMIN))
		return -EPERM;
	if (count && text[count - 1] == '\n')
		text[count - 1] = '\0';
	mutex_lock(&iopro_mutex);
	error = store(text);
	mutex_unlock(&iopro_mutex);
	return error;
}

static ssize_t store_control(struct kobject *kobject, struct attribute *attribute,
			     const char *written, size_t count)
{
	char *text = kmemdup_nul(written, count, GFP_KERNEL);
	int error;

	if (!text)
		return -ENOMEM;
	error = run_store(container_of(attribute, struct control, attribute)->store, text, count);
	kfree(text);
	return error ?: count;
}

static const struct sysfs_ops iopro_sysfs_operations = {
	.show = show_control,
	.store = store_control,
};

static const struct kobj_type iopro_type = {
	.sysfs_ops = &iopro_sysfs_operations,
	.default_groups = iopro_groups,
};

static ssize_t switch_read(struct file *file, char __user *to, size_t count, loff_t *position)
{
	bool enabled;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	/* Waits for a start that is under way, so that 1 means events are being recorded. */
	mutex_lock(&iopro_mutex);
	enabled = iopro_session.enabled;
	mutex_unlock(&iopro_mutex);
	return simple_read_from_buffer(to, count, position, enabled ? "1\n" : "0\n", 2);
}

static ssize_t switch_write(struct file *file, const char __user *from, size_t count,
			    loff_t *position)
{
	char text[3] = "";

	if (count >= sizeof(text))
		return -EINVAL;
	if (copy_from_user(text, from, count))
		return -EFAULT;
	return run_store(enable_store, text, count) ?: count;
}

static const struct file_operations iopro_switch_operations = {
	.read = switch_read,
	.write = switch_write,
	.llseek = default_llseek,
};

static int __init iopro_control_init(void)
{
	static struct kobject folder;

	debugfs_create_file("iopro", 0600, NULL, NULL, &iopro_switch_operations);
	return kobject_init_and_add(&folder, &iopro_type, kernel_kobj, "iopro");
}
device_initcall(iopro_control_init);

#include "sampler/look/core_look.h"

#include <inttypes.h>

#include "sampler/look/look.h"

enum { COPY_SIZE = 8 << 10 };

// As "SIGSEGV (Segmentation fault) at address 0x10".
static str_id describe_signal(struct look *look, struct core_signal signal)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (signal.number)
		buffer_printf(&text, "SIG%s (%s)", sigabbrev_np(signal.number),
			      sigdescr_np(signal.number));
	if (signal.has_address)
		buffer_printf(&text, " at address 0x%" PRIx64, signal.address);
	return look_intern(look, buffer_span(&text));
}

static void add_thread(struct look *look, struct core *core, const struct core_thread *thread)
{
	const struct task_call *call = &thread->call;
	snapshot_take(look->snapshot, core_target(core, thread->tid), &call->registers, COPY_SIZE);
	struct seen_thread seen =
		look_read(look, look->snapshot, call->syscall == NO_SYSCALL ? NULL : call);
	AUTO_FREE char *name = memory_printf("thread %d", thread->tid);
	seen.name = look_intern(look, span_of(name));
	if (thread == core->dump.threads.items)
		seen.crash = describe_signal(look, core->dump.signal);
	look_add_thread(look, seen, look->stack.stop);
}

static void warn_of_files(const struct look *look, const struct core *core, struct diag *diag)
{
	CLEANUP(number_map_deinit) struct number_map named = {0};
	for (uint32_t i = 0; i < look->table.mapping_files.len; i++) {
		const struct code_file *code = look->table.mapping_files.items[i];
		const struct core_file *file = code ? core_file_of(core, code->inode) : NULL;
		if (!file || number_map_intern(&named, code->inode, i) != i)
			continue;
		if (file->problem)
			diag_warn(diag, "%.*s: %s; stacks through it may be cut or lack frames",
				  SPAN_ARG(file->path), file->problem);
		else if (!file->head.len)
			diag_warn(
				diag,
				"%.*s: the core lacks its first page, so nothing shows that this is the file that ran",
				SPAN_ARG(file->path));
	}
}

void look_at_core(struct core *core, bool is_native, struct profile *profile, struct diag *diag,
		  struct recording *recording)
{
	const struct core_dump *dump = &core->dump;
	if (dump->size < dump->whole_size)
		diag_warn(diag,
			  "the core is truncated to %" PRIu64 " of %" PRIu64
			  " bytes, so threads, frames and holders may be missing",
			  dump->size, dump->whole_size);
	CLEANUP(look_deinit) struct look look = {0};
	look_init(&look, core_target(core, dump->threads.items->tid), dump->pid, profile,
		  is_native);
	look.process = look_intern(&look, dump->name);
	vec_for_each (thread, &dump->threads)
		add_thread(&look, core, thread);
	look_add_goroutines(&look);
	look_settle_cycles(&look, NULL, NULL);
	warn_of_files(&look, core, diag);
	look_finish(&look, recording, diag);
}

#include "runtime/go/go.h"

#include "runtime/go/frame_rules.h"
#include "runtime/go/goroutines.h"
#include "runtime/go/state.h"
#include "runtime/go/threads.h"

static bool detect(struct elf_file *file)
{
	struct go_table *table = go_table_open(file);
	bool has_table = table != NULL;
	go_table_close(table);
	return has_table;
}

static void detach(void *state)
{
	struct go_state *go = state;
	go_table_close(go->table);
	buffer_deinit(&go->label_texts);
	buffer_deinit(&go->lock_name);
	vec_deinit(&go->symbols);
	vec_deinit(&go->slots);
	vec_deinit(&go->threads);
	number_map_deinit(&go->thread_by_tid);
	vec_deinit(&go->joined);
	free(go);
}

static struct error *attach(const struct runtime_image *image, void **state_out)
{
	struct go_state *go = NEW(struct go_state);
	go->file = image->file;
	go->bias = image->bias;
	go->table = go_table_open(image->file);
	struct error *err = go_layout_read(image->file, go->table, &go->layout);
	if (err)
		detach(go);
	else
		*state_out = go;
	return err;
}

const struct runtime go_runtime = {
	.name = "Go",
	.detect = detect,
	.open_tables = go_frame_rules_open,
	.attach = attach,
	.detach = detach,
	.walk = go_threads_walk,
	.count_goroutines = go_goroutines_count,
	.current_goroutine = go_threads_current_goroutine,
	.peek_goroutine = go_goroutines_peek,
	.read_goroutine = go_goroutines_read,
};

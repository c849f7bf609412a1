#include "store/clickhouse/block.h"

#include "codec/protobuf.h"

void block_deinit(struct block *block)
{
	for (size_t i = 0; i < BLOCK_MAX_COLUMNS; i++)
		buffer_deinit(&block->data[i]);
}

void block_start_row(struct block *block, int32_t day)
{
	buffer_add(&block->data[0], (struct span){(const char *)&day, sizeof(day)});
	block->row_count++;
	block->next_column = 1;
}

void block_add_number(struct block *block, uint64_t number)
{
	buffer_add(&block->data[block->next_column++],
		   (struct span){(const char *)&number, sizeof(number)});
}

static void put_text(struct buffer *out, struct span text)
{
	protobuf_add_varint(out, text.len);
	buffer_add(out, text);
}

void block_add_text(struct block *block, struct span text)
{
	put_text(&block->data[block->next_column++], text);
}

struct error *block_insert(struct client *client, struct block *block)
{
	if (block->row_count == 0)
		return NULL;
	CLEANUP(buffer_deinit) struct buffer names = {0};
	CLEANUP(buffer_deinit) struct buffer rows = {0};
	protobuf_add_varint(&rows, block->next_column);
	protobuf_add_varint(&rows, block->row_count);
	struct span columns = span_of(block->table->columns), column;
	for (size_t i = 0; span_next_field(&columns, ',', &column); i++) {
		struct span name, type;
		span_cut(span_trim(column), " ", &name, &type);
		buffer_printf(&names, "%s%.*s", i ? ", " : "", SPAN_ARG(name));
		put_text(&rows, name);
		put_text(&rows, type);
		buffer_add(&rows, buffer_span(&block->data[i]));
		buffer_deinit(&block->data[i]);
	}
	return client_send(client, &(struct statement){.rows = buffer_span(&rows)}, NULL,
			   "INSERT INTO %s (%s) FORMAT Native", block->table->name,
			   buffer_string(&names));
}

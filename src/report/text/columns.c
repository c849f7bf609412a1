#include "report/text/columns.h"

#include "base/utf8.h"
#include "base/vec.h"

// Takes text up to and including the next tab or line break, which it returns: 0 at the end.
static char next_cell(struct span *rest, struct span *cell_out)
{
	size_t len = 0;
	while (len < rest->len && (rest->data[len] < '\t' || rest->data[len] > '\f'))
		len++;
	char ending = len < rest->len ? rest->data[len] : '\0';
	*cell_out = span_head(*rest, len);
	*rest = span_skip(*rest, len + 1);
	return ending == '\v' ? '\t' : ending;
}

void columns_align_right(struct buffer *out, struct span text)
{
	CLEANUP(vec_deinit) u64_vec widths = {0};	 // Of each block of cells.
	CLEANUP(vec_deinit) index_vec blocks = {0};	 // Of each cell.
	CLEANUP(vec_deinit) index_vec open_blocks = {0}; // By column.
	struct span cell;
	size_t column = 0;
	for (struct span rest = text; rest.len;) {
		char ending = next_cell(&rest, &cell);
		if (ending != '\t') {
			open_blocks.len = ending == '\f' ? 0 : column;
			column = 0;
			continue;
		}
		if (column == open_blocks.len) {
			vec_push(&open_blocks, (uint32_t)widths.len);
			vec_push(&widths, 0);
		}
		uint32_t block = open_blocks.items[column++];
		widths.items[block] = MAX(widths.items[block], utf8_count(cell) + 1);
		vec_push(&blocks, block);
	}

	for (size_t cells = 0; text.len;) {
		char ending = next_cell(&text, &cell);
		utf8_add_right_aligned(out, cell,
				       ending == '\t' ? widths.items[blocks.items[cells++]] : 0);
		if (ending == '\n' || ending == '\f')
			buffer_add_char(out, '\n');
	}
}

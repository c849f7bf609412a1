#include "format/text/skipped_lines.h"

#include "base/utf8.h"

static void add_line(struct line_count *lines, struct span line)
{
	if (lines->count++ == 0 || line.data < lines->first.data)
		lines->first = line;
}

void skipped_lines_skip(struct skipped_lines *skipped, struct span line)
{
	add_line(&skipped->certain, line);
}

void skipped_lines_doubt(struct skipped_lines *skipped, struct span line)
{
	add_line(&skipped->doubtful, line);
}

void skipped_lines_report(const struct skipped_lines *skipped, struct diag *diag)
{
	enum { LONGEST_QUOTE = 80 };
	if (skipped->is_cut_off)
		diag_warn(diag, "the text is cut off; what follows the cut is missing");
	if (!skipped->certain.count)
		return;
	// The line is quoted, since its number may have changed in the clean-up.
	CLEANUP(buffer_deinit) struct buffer quote = {0};
	utf8_add_printable(&quote, span_head(span_trim(skipped->certain.first), LONGEST_QUOTE));
	if (skipped->certain.count == 1)
		diag_warn(diag, "skipped 1 line among the stacks: %s", buffer_string(&quote));
	else
		diag_warn(diag, "skipped %zu lines among the stacks, the first being: %s",
			  skipped->certain.count, buffer_string(&quote));
}

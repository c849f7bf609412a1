#include "format/losses.h"

#include "base/utf8.h"

static void add_line(struct skipped_lines *lines, struct span line)
{
	if (lines->count++ == 0 || line.data < lines->first.data)
		lines->first = line;
}

void losses_skip(struct losses *losses, struct span line)
{
	add_line(&losses->skipped, line);
}

void losses_doubt(struct losses *losses, struct span line)
{
	add_line(&losses->doubtful, line);
}

void losses_report(const struct losses *losses, struct diag *diag)
{
	enum { LONGEST_QUOTE = 80 };
	if (losses->is_cut_off)
		diag_warn(diag, "the text is cut off; only its whole stacks count");
	if (!losses->skipped.count)
		return;
	// The line is quoted, since its number may have changed in the clean-up.
	CLEANUP(buffer_deinit) struct buffer quote = {0};
	utf8_add_printable(&quote, span_head(span_trim(losses->skipped.first), LONGEST_QUOTE));
	if (losses->skipped.count == 1)
		diag_warn(diag, "skipped 1 line among the stacks: %s", buffer_string(&quote));
	else
		diag_warn(diag, "skipped %zu lines among the stacks, the first being: %s",
			  losses->skipped.count, buffer_string(&quote));
}

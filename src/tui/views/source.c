// The source lines of one function, with their values.
#include <inttypes.h>

#include "base/utf8.h"
#include "report/annotate/source_listing.h"
#include "report/registry.h"
#include "tui/state.h"

enum { MAX_ROUTINES = 20, TAB_CELLS = 4 };

struct source {
	struct scene scene;
	struct source_listing listing;
	struct subject subject;
};

static int compare_routines(const void *left, const void *right, UNUSED void *context)
{
	const struct source_routine *a = left, *b = right;
	int order = tally_compare(&a->tally, &b->tally);
	return order ? order : span_compare(a->file, b->file);
}

static struct error *build(struct view *view, struct tui *tui)
{
	struct source *source = view->own;
	TRY(tui_need_subject(tui, &source->subject));
	struct report *report = &source->scene.report;
	TRY(session_start_report(&tui->session, &tui->at, report_type_named(SPAN("list")),
				 source->subject.pattern, report));
	source->scene.shows_changes = tui->scene.shows_changes;
	struct error *err =
		source_listing_init(&source->listing, report, MATCH_FUNCTIONS_AND_FILES);
	vec_sort(&source->listing.routines, compare_routines, NULL);
	return error_wrap(err, "%s has no source to show", source->subject.name.data);
}

static void clear(struct view *view)
{
	struct source *source = view->own;
	source_listing_deinit(&source->listing);
	scene_deinit(&source->scene);
	*source = (struct source){0};
}

static void add_values(struct scene *scene, struct buffer *out, const struct tally *tally)
{
	const int64_t values[] = {weight_value(tally->flat), weight_value(tally->cum)};
	for (size_t i = 0; i < ARRAY_LEN(values); i++) {
		buffer_add_char(out, ' ');
		utf8_add_right_aligned(out, values[i] ? scene_value(scene, values[i]) : SPAN(""),
				       VALUE_CELLS);
	}
}

static void add_without_tabs(struct buffer *out, struct span text)
{
	for (size_t i = 0; i < text.len; i++)
		if (text.data[i] == '\t')
			buffer_add_repeated(out, ' ', TAB_CELLS - out->len % TAB_CELLS);
		else
			buffer_add_char(out, text.data[i]);
}

static void add_line(struct view *view, const struct source_routine *routine,
		     const struct source_line *line)
{
	struct scene *scene = &((struct source *)view->own)->scene;
	CLEANUP(buffer_deinit) struct buffer numbers = {0};
	CLEANUP(buffer_deinit) struct buffer text = {0};
	add_values(scene, &numbers, &line->tally);
	add_without_tabs(&text, line->text);
	AUTO_FREE char *number = line->number ? memory_printf("%4" PRId64 " ", line->number)
					      : memory_string("   ? ");
	int64_t cum = weight_value(line->tally.cum), whole = weight_value(routine->tally.cum);
	struct row row = {
		.numbers = buffer_span(&numbers),
		.mark = span_of(number),
		.text = buffer_span(&text),
		.number_look = scene_ink(scene, cum),
		.look = cum ? BOLD : INK_PLAIN,
		.has_bar = !scene->report.measure.is_mean,
		.bar = whole ? (double)magnitude(cum) / (double)magnitude(whole) : 0,
		.node = NO_INDEX,
		.id = hash_mix(hash_bytes(routine->file.data, routine->file.len),
			       (uint64_t)line->number),
		.item = (size_t)line->number,
	};
	sheet_add(&view->sheet, row);
}

static void add_routine(struct view *view, const struct source_routine *routine, int columns)
{
	CLEANUP(buffer_deinit) struct buffer numbers = {0};
	add_values(&((struct source *)view->own)->scene, &numbers, &routine->tally);
	struct row title = {
		.numbers = buffer_span(&numbers),
		.text = routine->function,
		.note = routine->found_at ? span_of(routine->found_at) : routine->file,
		.number_look = BOLD,
		.look = INK_ACCENT | BOLD,
		.is_name = true,
		.node = NO_INDEX,
	};
	sheet_add(&view->sheet, title);
	if (routine->problem) {
		AUTO_FREE char *text = memory_printf(
			"%s%s", routine->problem,
			routine->file.len ? "; :source_path=FOLDER says where to look" : "");
		sheet_add_wrapped(&view->sheet, INK_WARNING, span_of(text), columns);
	}
	vec_for_each (line, &routine->lines)
		add_line(view, routine, line);
}

static struct error *arrange(struct view *view, struct tui *tui)
{
	struct source *source = view->own;
	struct sheet *sheet = &view->sheet;
	sheet->heading = SPAN("      flat       cum");
	for (size_t i = 0; i < MIN(source->listing.routines.len, MAX_ROUTINES); i++) {
		if (i)
			sheet_add_line(sheet, INK_PLAIN, SPAN(""));
		add_routine(view, &source->listing.routines.items[i], tui->body.columns);
	}
	// The cursor starts at the line that was chosen, or else at the heaviest.
	size_t start = 0;
	for (size_t i = 0;
	     i < sheet->rows.len && (sheet->rows.items[i].text.len || sheet->rows.items[i].id);
	     i++) {
		const struct row *row = &sheet->rows.items[i];
		if (source->subject.line ? row->item == (size_t)source->subject.line
					 : row->bar > sheet->rows.items[start].bar)
			start = i;
	}
	sheet_finish(sheet, start);
	return NULL;
}

static void describe(struct view *view, UNUSED struct tui *tui, struct pen *pen)
{
	const struct source *source = view->own;
	pen_write_name(pen, FILL_BAR | BOLD, source->subject.name);
}

static bool press(struct view *view, struct tui *tui, int key)
{
	struct sheet *sheet = &view->sheet;
	for (size_t i = 1, count = sheet->rows.len; (key == 'n' || key == 'N') && i < count; i++) {
		size_t at = (sheet->scroll.cursor + (key == 'n' ? i : count - i)) % count;
		if (sheet->rows.items[at].look == BOLD) {
			sheet->scroll.cursor = at;
			sheet->scroll.id = sheet->rows.items[at].id;
			break;
		}
	}
	if (key == PRESS_BACKSPACE)
		tui_show(tui, tui->last_tab);
	return key == 'n' || key == 'N' || key == PRESS_BACKSPACE;
}

const struct view_type source_view = {
	"Source",
	"n next line with samples\tBackspace back\t4 calls",
	sizeof(struct source),
	.build = build,
	.arrange = arrange,
	.clear = clear,
	.describe = describe,
	.press = press,
};

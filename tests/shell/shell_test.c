// The shell's parsing and completion.
#include "unit.h"

#include "model/builder.h"
#include "shell/complete.h"
#include "shell/statement.h"

static struct profile *example(void)
{
	const char *names[] = {"main.main",	 "main.(*Tree).Insert", "main.(*Tree).Inspect",
			       "operator new[]", "-[View draw]",	"größe",
			       "grüße"};
	struct profile *profile = profile_create();
	profile_add_sample_type(profile, "samples", "count");
	profile_add_sample_type(profile, "cpu", "nanoseconds");
	CLEANUP(builder_deinit) struct builder builder = {.profile = profile};
	for (size_t i = 0; i < ARRAY_LEN(names); i++) {
		builder_named_frame(&builder, span_of(names[i]), SPAN("a.go"), 0);
		builder_named_frame(&builder, span_of(names[i]), SPAN("b.go"), 0);
	}
	return profile;
}

static struct error *parse(const char *line, struct statement *statement)
{
	CLEANUP(profile_destroyp) struct profile *profile = example();
	statement_deinit(statement);
	return statement_parse(span_of(line), profile, statement);
}

TEST(words_shape_one_report)
{
	CLEANUP(statement_deinit) struct statement statement = {0};
	const struct report_words *report = &statement.report;
	assert_succeeds(parse(" top10 a|b -c\t--cum d - -e > out\r\n", &statement));
	assert_string_equal(report->type->name, "top");
	assert_int_equal(report->count, 10);
	assert_true(report->sorts_by_cum);
	assert_string_equal(report->focus, "a|b|d");
	assert_string_equal(report->ignore, "c|e");
	assert_string_equal(report->output, "out");

	assert_succeeds(parse("peek 12 -3 4294967296 >a=b", &statement));
	assert_string_equal(report->pattern, "12");
	assert_int_equal(report->count, -3);
	assert_string_equal(report->focus, "4294967296");
	assert_string_equal(report->output, "a=b");
}

TEST(only_a_lone_bar_pipes)
{
	CLEANUP(statement_deinit) struct statement statement = {0};
	assert_succeeds(parse("top a| |b | grep 'x  y' | wc > n=1", &statement));
	assert_string_equal(statement.report.focus, "a|||b");
	assert_string_equal(statement.report.pipe_command, "grep 'x  y' | wc > n=1");
	assert_null(statement.report.output);
}

TEST(assignments_name_an_option_and_its_value)
{
	const char *cases[][3] = {
		{"focus = a | b=c ", "focus", "a | b=c"},
		{"focus=", "focus", ""},
		{"unit=ms //: a note", "unit", "ms"},
		{"noinlines", "noinlines", ""},
		{"cum", "sort", "cum"},
		{"lines=yes", "granularity", "lines"},
	};
	CLEANUP(statement_deinit) struct statement statement = {0};
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		assert_succeeds(parse(cases[i][0], &statement));
		assert_int_equal(statement.kind, STATEMENT_SET);
		assert_string_equal(statement.option->name, cases[i][1]);
		assert_string_equal(statement.text, cases[i][2]);
	}
}

TEST(mistakes_are_explained)
{
	const char *cases[][2] = {
		{"tpo", "unknown command \"tpo\""},
		{"10", "unknown command"},
		{"=", "unknown command"},
		{"focus", "needs a value"},
		{"focus x", "did you mean focus=x"},
		{"cum=false", "choose another sort"},
		{"cum=maybe", "cum"},
		{"base=old.pb.gz", "command line"},
		{"peek", "needs a pattern"},
		{"peek | cat", "needs a pattern"},
		{"top >", "file name"},
		{"top |", "a command after |"},
		{"top > a | cat", "not to both"},
	};
	CLEANUP(statement_deinit) struct statement statement = {0};
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_fails_with(parse(cases[i][0], &statement), cases[i][1]);
}

TEST(tab_completes_as_far_as_is_certain)
{
	const char *cases[][2] = {
		{"trac", "traces "},
		{"nodec", "nodecount="},
		{"help nodef", "help nodefraction"},
		{"sample_index=c", "sample_index=cpu"},
		{"granularity = fi", "granularity = file"},
		{"trim=f", "trim=false"},
		{"top 5 main.m", "top 5 main.main"},
		{"peek Tree", "peek main.\\(\\*Tree\\).Ins"},
		{"peek main.\\(\\*Tree\\).Inse", "peek main.\\(\\*Tree\\).Insert"},
		{"top -new", "top -operator\\x20new\\[\\]"},
		{"top operator\\x20n", "top operator\\x20new\\[\\]"},
		{"top View", "top \\-\\[View\\x20draw\\]"},
		{"hide=x|^main.m", "hide=x|^main.main"},
		{"top g", "top gr"}, // ö and ü start with the same byte.
		{"top > main.m", "top > main.m"},
		{"top | main.m", "top | main.m"},
		{"tags main.m", "tags main.m"},
		{"top nothing", "top nothing"},
	};
	CLEANUP(profile_destroyp) struct profile *profile = example();
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct span line = span_of(cases[i][0]);
		CLEANUP(completions_deinit)
		struct completions found = completions_find(profile, line);
		line.len -= found.replacement.len ? found.word_len : 0;
		AUTO_FREE char *after =
			memory_printf("%.*s%s", SPAN_ARG(line), buffer_string(&found.replacement));
		assert_string_equal(after, cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(words_shape_one_report),
		cmocka_unit_test(only_a_lone_bar_pipes),
		cmocka_unit_test(assignments_name_an_option_and_its_value),
		cmocka_unit_test(mistakes_are_explained),
		cmocka_unit_test(tab_completes_as_far_as_is_certain),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

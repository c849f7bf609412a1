#include "net/url.h"

#include "unit.h"

TEST(splits_and_joins)
{
	static const char *const cases[][7] = {
		{"http://a:b@h:80/p/q?x=1#f", "http", "a:b", "h", "80", "/p/q", "x=1"},
		{"h:6060", "", "", "h", "6060", "", ""},
		{"localhost:6060?seconds=1", "", "", "localhost", "6060", "", "seconds=1"},
		{"https+insecure://[::1]/a@b", "https+insecure", "", "[::1]", "", "/a@b", ""},
		{"[::1]:80/?to=http://x", "", "", "[::1]", "80", "/", "to=http://x"},
		{"http://a:/b@h/p", "http", "a:/b", "h", "", "/p", ""},
		{"http://[fe80::1%25lo]:1/", "http", "", "[fe80::1%25lo]", "1", "/", ""},
		{"http://a:b/c?d@h/p", "http", "a:b/c?d", "h", "", "/p", ""},
	};
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		CLEANUP(url_deinit) struct url url = {0};
		assert_null(url_parse(span_of(cases[i][0]), &url));
		struct span parts[] = {url.scheme, url.credentials, url.host,
				       url.port,   url.path,	    url.query};
		for (size_t k = 0; k < ARRAY_LEN(parts); k++)
			assert_span(parts[k], cases[i][k + 1]);
		AUTO_FREE char *joined = url_to_string(&url);
		assert_memory_equal(joined, cases[i][0], strcspn(cases[i][0], "#"));
	}
}

static bool is_same_server(const char *from, const char *to)
{
	CLEANUP(url_deinit) struct url a = {0};
	CLEANUP(url_deinit) struct url b = {0};
	assert_null(url_parse(span_of(from), &a));
	assert_null(url_parse(span_of(to), &b));
	return url_is_same_server(&a, &b);
}

TEST(tells_servers_apart)
{
	assert_true(is_same_server("http://Host/a", "HTTP://host:80/b"));
	assert_true(is_same_server("http://host/", "https://host/"));
	assert_false(is_same_server("https://host/", "http://host/"));
	assert_false(is_same_server("https://host:8443/", "http://host:8443/"));
	assert_false(is_same_server("http://host:1/", "http://host:2/"));
	assert_false(is_same_server("http://host/", "http://host@other/"));
	assert_false(is_same_server("http://host/", "http://other#@host/"));
}

TEST(hides_any_password)
{
	unsigned seed = 1;
	for (int round = 0; round < 2000; round++) {
		char password[8] = "x";
		for (size_t i = 1; i + 1 < sizeof(password); i++)
			password[i] = "xyz:/?#@%&="[rand_r(&seed) % 11];
		// Then the text is a valid URL of another host, and no rule could tell.
		if (strchr(password, '@') && strpbrk(strchr(password, '@'), "/?#"))
			continue;
		AUTO_FREE char *url = memory_printf(
			"http://u:%s@h:1/v1/hunter2/pprof/heap?gc=1&api_key=k", password);
		AUTO_FREE char *shown = url_without_secrets(url);
		assert_string_equal(shown, "http://h:1/v1/***/pprof/heap?gc=1&api_key=***");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(splits_and_joins),
		cmocka_unit_test(tells_servers_apart),
		cmocka_unit_test(hides_any_password),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

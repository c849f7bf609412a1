#include "object/demangle/java_name.h"
#include "object/demangle/js_name.h"
#include "object/demangle/python_name.h"
#include "unit.h"

TEST(python_modules)
{
	static const char *const cases[][2] = {
		{"/usr/lib/python3.11/threading.py", "threading:f"},
		{"/usr/lib/python3.13t/json/decoder.py", "json.decoder:f"},
		{"/v/lib/python3.12/site-packages/yaml/__init__.py", "yaml:f"},
		{"/usr/lib/python3/dist-packages/a/b/utils.py", "a.b.utils:f"},
		{"C:\\Python312\\Lib\\json\\decoder.py", "json.decoder:f"},
		{"/srv/shop/cart/utils.py", "shop.cart.utils:f"},
		{"/home/ann/src/cart/utils.py", "cart.utils:f"},
		{"/opt/shop-1.2/cart/utils.py", "cart.utils:f"},
		{"/srv/shop/cart/__init__.py", "shop.cart:f"},
		{"json/decoder.py", "json.decoder:f"},
		{"./app.py", "app:f"},
		{"/app.py", "app:f"},
		{"__init__.py", "__init__:f"},
		{"/usr/bin/gunicorn", "bin.gunicorn:f"},
		{"<frozen importlib._bootstrap>", "importlib._bootstrap:f"},
		{"<string>", "<string>:f"},
		{"", "f"},
	};
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		CLEANUP(buffer_deinit) struct buffer out = {0};
		python_name_add(&out, span_of(cases[i][0]), SPAN("f"));
		assert_string_equal(buffer_string(&out), cases[i][1]);
	}
}

TEST(java_classes)
{
	static const char *const cases[][2] = {
		{"java/util/HashMap$1", "java.util.HashMap$1.run"},
		{"a.B$$Lambda$14/0x0000000800c03000", "a.B$$Lambda.run"},
		{"a/B$$Lambda+0x00007f5c0c000a08", "a.B$$Lambda.run"},
		{"a.B$$Lambda$7+0x00007f5c0c000a08.1831932724", "a.B$$Lambda.run"},
		{"B$$Lambda$1/791452441", "B$$Lambda.run"},
		{"java.lang.invoke.LambdaForm$MH/0x0800", "java.lang.invoke.LambdaForm$MH.run"},
	};
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		CLEANUP(buffer_deinit) struct buffer out = {0};
		java_name_add(&out, span_of(cases[i][0]), SPAN("run"));
		assert_string_equal(buffer_string(&out), cases[i][1]);
	}
}

TEST(printed_java_frames)
{
	static const char *const cases[][2] = {
		{"app//Shop.main", "Shop.main"},
		{"java.base@17.0.2/java.lang.Thread.run", "java.lang.Thread.run"},
		{"my.loader/shop@1.0/a.B$$Lambda/0x0a08.get", "a.B$$Lambda.get"},
		{"a.B.lambda$main$0", "a.B.lambda$main$0"},
		{"a.B.adds 2 items", "a.B.adds 2 items"},
		{"main", "main"},
	};
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		CLEANUP(buffer_deinit) struct buffer out = {0};
		java_name_add_printed(&out, span_of(cases[i][0]));
		assert_string_equal(buffer_string(&out), cases[i][1]);
	}
}

TEST(script_urls)
{
	static const char *const cases[][2] = {
		{"file:///srv/my%20shop/caf%C3%A9.mjs?v=2", "/srv/my shop/café.mjs"},
		{"file://localhost/a%2", "/a%2"},
		{"/srv/100%25.js", "/srv/100%25.js"},
		{"node:fs", "node:fs"},
	};
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		CLEANUP(buffer_deinit) struct buffer out = {0};
		js_name_add_file(&out, span_of(cases[i][0]));
		assert_string_equal(buffer_string(&out), cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(python_modules),
		cmocka_unit_test(java_classes),
		cmocka_unit_test(printed_java_frames),
		cmocka_unit_test(script_urls),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

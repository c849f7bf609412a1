#include "object/demangle/printed_name.h"

#include "unit.h"

static void check(const char *name, const char *expected)
{
	CLEANUP(buffer_deinit) struct buffer out = {0};
	bool changed = printed_name_shorten(&out, span_of(name), DEMANGLE_SIMPLE);
	assert_string_equal(changed ? buffer_string(&out) : name, expected);
}

TEST(cxx)
{
	static const char *const cases[][2] = {
		{"A::get[abi:cxx11]() const &", "A::get[abi:cxx11]"},
		{"void A::put<int>(int) [clone .isra.0]", "A::put"},
		{"decltype ({parm#1}.size()) size<B>(B&)", "size"},
		{"A<((1)>(2)), (3)<(4)>::f()", "A::f"},
		{"A<B>::operator->", "A::operator->"},
		{"bool operator< <int>(A, A)", "operator<"},
		{"operator<<int>", "operator<"},
		{"A::operator new[](unsigned long)", "A::operator new[]"},
		{"A::operator B<int> const&() const", "A::operator B const&"},
		{"A::f(int) const::{lambda(B<char>)#1}::operator()(B<char>) const",
		 "A::f() const::{lambda(B)#1}::operator()"},
		{"main()::<lambda(int)>::operator()(int) const",
		 "main()::<lambda(int)>::operator()"},
		{"non-virtual thunk to A<int>::f(int)", "non-virtual thunk to A::f(int)"},
		{"A<int>::f(int)@plt", "A::f@plt"},
	};
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		check(cases[i][0], cases[i][1]);
}

TEST(rust)
{
	static const char *const cases[][2] = {
		{"a::_b::{{closure}}", "a::b::{{closure}}"},
		{"<alloc::vec::Vec<u8>>::push", "<alloc::vec::Vec<>>::push"},
		{"a::run::<u8>::{closure#0}", "a::run::<>::{closure#0}"},
		{"a::{impl#3}::run<u8, ()>", "a::{impl#3}::run"},
	};
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		check(cases[i][0], cases[i][1]);
}

TEST(names_that_stay)
{
	static const char *const names[] = {
		"alloc::vec::Vec<T,A>::push",
		"core::ptr::drop_in_place<a::A>",
		"<a::A as core::convert::From<u16>>::from",
		"Ljava/lang/String;::<init>",
		"Shop::<init>",
		"a::A<u8>::run::h0123456789abcdef",
		"java.util.List::add(int)",
		"py::A.f.<locals>.g:/a.py",
		"py::<listcomp>:<string>",
		"JS:*<anonymous> /a.js:1:2",
		"main.Map[go.shape.int]",
		"-[Shop pay:]",
		"<signal handler called>",
		"[unknown]",
		"operator()",
		"(",
	};
	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		check(names[i], names[i]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cxx),
		cmocka_unit_test(rust),
		cmocka_unit_test(names_that_stay),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

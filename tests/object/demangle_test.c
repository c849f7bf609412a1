#include "object/demangle/demangle.h"

#include "unit.h"

static void check(const char *name, enum demangle_mode mode, const char *expected)
{
	CLEANUP(buffer_deinit) struct buffer out = {0};
	bool changed = demangle(&out, span_of(name), mode);
	assert_string_equal(changed ? buffer_string(&out) : name, expected);
}

TEST(modes)
{
	const char *name = "_ZNK4shop4CartISt6vectorIiSaIiEEE5totalEi.cold";
	check(name, DEMANGLE_SIMPLE, "shop::Cart::total");
	check(name, DEMANGLE_TEMPLATES,
	      "shop::Cart<std::vector<int, std::allocator<int> > >::total");
	check(name, DEMANGLE_FULL,
	      "shop::Cart<std::vector<int, std::allocator<int> > >::total(int) const");
	check(name, DEMANGLE_NONE, name);
}

TEST(cxx)
{
	static const char *const cases[][2] = {
		{"__ZN1a1bEv", "a::b"},
		{"_ZlsIiEvR1AT_", "operator<<"},
		{"_ZN1AIiEgtERKS0_", "A::operator>"},
		{"_ZNSsC1Ev", "std::basic_string::basic_string"},
		{"_ZZN1A1fIiEEvT_ENKUl1BIcEE_clES3_", "A::f()::{lambda(B)#1}::operator()"},
		{"_ZThn8_N1AIiE1fEi", "non-virtual thunk to A::f(int)"},
		{"_ZN1AcvT_IiEEv", "A::operator int"},
		{"_Z1fIiENSt9enable_ifIXsr1AIT_EE1xEvE4typeEv", "f"},
		{"_GLOBAL__I__Z1fi", "global constructors keyed to f(int)"},
		{"_GLOBAL__sub_I_main", "_GLOBAL__sub_I_main"},
		{"___Z1fv_block_invoke_2", "invocation function for block in f"},
		{"_Z", "_Z"},
	};
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		check(cases[i][0], DEMANGLE_SIMPLE, cases[i][1]);
}

TEST(rust)
{
	check("_ZN3std2rt6_start17h0123456789abcdefE.llvm.7", DEMANGLE_SIMPLE, "std::rt::start");
	check("_ZN1a1_14_$LT$b.._c$GT$17h0123456789abcdefE", DEMANGLE_SIMPLE, "a::::<b::_c>");
	check("_RNCNkNvCs1_4SNks3KEY00B5_", DEMANGLE_SIMPLE, "SNks::KEY::::{closure#0}");
	check("_RINvCs1_4core4dropNtB2_3BoxE", DEMANGLE_SIMPLE, "core::drop::<>");
	check("_RINvCs1_4core4dropNtB2_3BoxE", DEMANGLE_TEMPLATES, "core::drop::<core::Box>");
	check("_RNvYINtCs1_1a3VechENtB5_5Clone5clone", DEMANGLE_SIMPLE,
	      "<a::Vec<> as a::Clone>::clone");
}

TEST(names_that_are_readable_already)
{
	check("a::b<c<d>>(int) const", DEMANGLE_SIMPLE, "a::b const");
	check("a::b<c>(int)", DEMANGLE_TEMPLATES, "a::b<c>");
	check("a::b<c>(int)", DEMANGLE_FULL, "a::b<c>(int)");
	check("a<b>::operator->", DEMANGLE_SIMPLE, "a::operator->");
	check("a<b>::operator<", DEMANGLE_SIMPLE, "a::operator<");
	check("main.(*T).Put", DEMANGLE_SIMPLE, "main.(*T).Put");
	check("main.(*List[...]).Push", DEMANGLE_SIMPLE, "main.(*List[...]).Push");
	check("java.lang.Object.<init>", DEMANGLE_SIMPLE, "java.lang.Object.<init>");
}

TEST(endless_names_stay_mangled)
{
	CLEANUP(buffer_deinit) struct buffer name = {0};
	buffer_add_string(&name, "_Z1f");
	buffer_add_repeated(&name, 'P', 1 << 20);
	buffer_add_char(&name, 'i');
	check(buffer_string(&name), DEMANGLE_FULL, name.data);

	// Each parameter holds the one before it twice.
	name.len = 0;
	buffer_add_string(&name, "_Z1f1AIiiE");
	for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
		buffer_printf(&name, "S_IS%c_S%c_E", *digit, *digit);
	check(buffer_string(&name), DEMANGLE_FULL, name.data);
	check(name.data, DEMANGLE_SIMPLE, "f");

	const char *endless_lifetimes = "_RMINvC1a1bFGZZZZZZZZZZ_EuEu";
	check(endless_lifetimes, DEMANGLE_FULL, endless_lifetimes);
	check("_RINvCs1FGabc_1a7FGColorFG_EuE", DEMANGLE_FULL, "a::FGColor::<for<'a> fn()>");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(modes),
		cmocka_unit_test(cxx),
		cmocka_unit_test(rust),
		cmocka_unit_test(names_that_are_readable_already),
		cmocka_unit_test(endless_names_stay_mangled),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

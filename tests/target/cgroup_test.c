// What /proc/PID/cgroup says of a process.
#include "unit.h"

#include "target/cgroup.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

TEST(owners_are_found_in_the_layouts_of_systemd_and_the_runtimes)
{
	static const struct {
		const char *text, *unit, *container;
	} cases[] = {
		{"0::/\n", "", ""},
		{"0::/system.slice/nginx.service\n", "nginx.service", ""},
		{"0::/system.slice/udev.service/udev\n", "udev.service", ""},
		{"0::/user.slice/user@1000.service/app.slice/a:b.scope\n", "a:b.scope", ""},
		{"2:cpu,cpuacct:/\n1:name=systemd:/system.slice/db.service\n", "db.service", ""},
		{"0::/system.slice/docker-" ID ".scope\n", "", "0123456789ab"},
		{"4:memory:/docker/" ID "\n0::/containerd.service\n", "", "0123456789ab"},
		{"0::/kubepods.slice/cri-containerd-" ID ".scope\n", "", "0123456789ab"},
		{"0::/machine.slice/libpod-" ID ".scope/container\n", "", "0123456789ab"},
		{"0::/../../pod1/" ID "\n", "", "0123456789ab"},
		{"0::/lxc.payload.mail/system.slice/cron.service\n", "", "mail"},
		{"0::/run-0123456789abcdef.scope\n", "run-0123456789abcdef.scope", ""},
	};
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct cgroup_owner owner = cgroup_find_owner(span_of(cases[i].text));
		assert_span(owner.unit, cases[i].unit);
		assert_span(owner.container, cases[i].container);
	}
}

TEST(a_cgroup_holds_those_below_it_in_any_hierarchy)
{
	struct span text = SPAN("4:memory:/jobs/nightly\n0::/system.slice/a.service\n");
	assert_true(cgroup_is_within(text, ""));
	assert_true(cgroup_is_within(text, "/jobs"));
	assert_true(cgroup_is_within(text, "/system.slice/a.service"));
	assert_false(cgroup_is_within(text, "/job"));
	assert_false(cgroup_is_within(text, "/nightly"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(owners_are_found_in_the_layouts_of_systemd_and_the_runtimes),
		cmocka_unit_test(a_cgroup_holds_those_below_it_in_any_hierarchy),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

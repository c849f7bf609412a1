#include "cgroups.h"

#include <stdlib.h>

#include "target/cgroup.h"

void fuzz_cgroup(struct span input)
{
	cgroup_is_within(input, "/system.slice");
	struct cgroup_owner owner = cgroup_find_owner(input);
	struct span name = owner.unit.len ? owner.unit : owner.container;
	if (name.len && span_find(input, name) == NOT_FOUND)
		abort();
}

// Taking profiles out of a recording that goes on.
#include "unit.h"

#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sampler/sampler.h"
#include "sampler/sink/handover.h"

struct taker {
	struct handover *handover;
	atomic_int stop;
	int64_t wall, duration;
	int taken;
};

static void add_up(struct taker *taker, const struct profile *profile)
{
	for (size_t i = 0; i < profile->samples.len; i++)
		taker->wall += profile_values(profile, i)[1];
	taker->duration += profile->duration_nanos;
}

static void *drain_until_the_end(void *context)
{
	struct taker *taker = context;
	for (;; taker->stop = ++taker->taken >= 5) {
		CLEANUP(profile_destroyp) struct profile *profile = profile_create();
		CLEANUP(diag_deinit) struct diag diag = {0};
		CLEANUP(recording_deinit) struct recording recording = {0};
		if (!handover_take(taker->handover, (struct handover_request){.drains = true},
				   profile, &diag, &recording))
			return NULL;
		add_up(taker, profile);
	}
}

TEST(drained_profiles_add_up_to_the_whole)
{
	pid_t child = fork();
	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (;;)
			pause();
	}
	CLEANUP(handover_destroyp) struct handover *handover = handover_create();
	struct taker taker = {handover};
	struct sampler_settings settings = {child, .hz = 200, .stop = &taker.stop,
					    .handover = handover};
	pthread_t thread;
	assert_int_equal(pthread_create(&thread, NULL, drain_until_the_end, &taker), 0);
	CLEANUP(profile_destroyp) struct profile *rest = profile_create();
	CLEANUP(diag_deinit) struct diag diag = {0};
	CLEANUP(recording_deinit) struct recording recording = {0};
	assert_succeeds(sampler_record(&settings, rest, &diag, &recording));
	pthread_join(thread, NULL);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);

	add_up(&taker, rest);
	assert_true(taker.taken >= 5);
	assert_int_equal(taker.wall, taker.duration);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
#ifdef __x86_64__
		cmocka_unit_test(drained_profiles_add_up_to_the_whole),
#endif
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

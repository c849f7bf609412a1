#include "sampler/sink/handover.h"

#include <pthread.h>

#include "sampler/sink/excerpt.h"

// It lives on the stack of a taker, who waits for it.
struct order {
	struct handover_request request;
	struct excerpt excerpt;
};

struct handover {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct order *_Atomic order; // One is served in each tick.
	bool is_closed;
};

struct handover *handover_create(void)
{
	struct handover *handover = NEW(struct handover);
	pthread_mutex_init(&handover->lock, NULL);
	pthread_cond_init(&handover->changed, NULL);
	return handover;
}

void handover_destroy(struct handover *handover)
{
	if (!handover)
		return;
	pthread_cond_destroy(&handover->changed);
	pthread_mutex_destroy(&handover->lock);
	free(handover);
}

bool handover_take(struct handover *handover, struct handover_request request,
		   struct profile *profile, struct diag *diag, struct recording *recording)
{
	struct order order = {request};
	pthread_mutex_lock(&handover->lock);
	while (!order.excerpt.profile && !handover->is_closed) {
		if (!handover->order)
			handover->order = &order;
		pthread_cond_wait(&handover->changed, &handover->lock);
	}
	pthread_mutex_unlock(&handover->lock);
	if (!order.excerpt.profile)
		return false;
	excerpt_finish(&order.excerpt, profile, diag, recording);
	return true;
}

const struct handover_request *handover_wanted(const struct handover *handover)
{
	const struct order *order = handover ? handover->order : NULL;
	return order ? &order->request : NULL;
}

void handover_serve(struct handover *handover, struct recorder *recorder)
{
	pthread_mutex_lock(&handover->lock);
	struct order *order = atomic_exchange(&handover->order, NULL);
	excerpt_take(&order->excerpt, recorder, order->request.last);
	if (order->request.drains)
		excerpt_drain(&order->excerpt, recorder);
	pthread_cond_broadcast(&handover->changed);
	pthread_mutex_unlock(&handover->lock);
}

void handover_close(struct handover *handover)
{
	if (!handover)
		return;
	pthread_mutex_lock(&handover->lock);
	handover->is_closed = true;
	handover->order = NULL;
	pthread_cond_broadcast(&handover->changed);
	pthread_mutex_unlock(&handover->lock);
}

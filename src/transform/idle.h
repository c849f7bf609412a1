// transform/idle.h: the label idle=true, for threads that wait for work in a well-known way.
#pragma once

#include "model/profile.h"

// Call it once the frames have names. It does nothing but to a new recording.
void idle_add_labels(struct profile *profile);

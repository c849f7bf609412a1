// format/json/speedscope.h: speedscope's JSON, sampled or evented.
#pragma once

#include "format/reader.h"

extern const struct reader speedscope_reader;

// format/top_table.h: a pasted `top` report. model/labels.h says how its rows are held.
#pragma once

#include "format/reader.h"

extern const struct reader top_table_reader;

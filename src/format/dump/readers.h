// format/dump/readers.h: the stacks of a program's threads or goroutines, as tools print them.
// Each thread counts once, and several dumps in one text add up.
#pragma once

#include "format/reader.h"

extern const struct reader goroutines_reader; // debug=2, panics, SIGQUIT and test time-outs.
extern const struct reader gdb_reader;	      // pstack too, which is a script around gdb.
extern const struct reader eu_stack_reader;
extern const struct reader lldb_reader;
extern const struct reader kernel_reader;
extern const struct reader leaks_reader;     // Its stacks count objects and bytes.
extern const struct reader sanitizer_reader; // It only names what it is given.
extern const struct reader jstack_reader, java_stacks_reader;
extern const struct reader spring_reader, hot_threads_reader;
extern const struct reader java_dump_text_reader, java_dump_json_reader; // Thread.dump_to_file.
extern const struct reader py_spy_reader;
extern const struct reader faulthandler_reader;
extern const struct reader pytest_timeout_reader;
extern const struct reader call_tree_reader; // A wall-clock profiler's sum of many dumps.

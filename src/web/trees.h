// web/trees.h: the flame graph that a URL asks for. It is kept, since each search needs it again.
#pragma once

#include "report/page/page.h"
#include "web/visit.h"

// The lease's value is a struct page_tree. The page must be that of the visit's report.
struct error *trees_get(const struct visit *visit, struct page *page, struct lease **lease_out);

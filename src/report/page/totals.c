#include "report/page/totals.h"

void page_totals_write(struct page *page, const char *key, const struct totals *totals)
{
	struct json_writer *json = &page->json;
	json_write_open(json_write_key(json, key), '{');
	json_write_integer(json_write_key(json, "value"), weight_value(totals->total));
	json_write_integer(json_write_key(json, "base"), totals->base);
	json_write_close(json, '}');
}

#include "format/text/go_labels.h"

#include "format/text/lines.h"
#include "format/text/quoted.h"

static bool is_in_bare_word(char c)
{
	return c != ':' && c != ',' && c != '}' && c != '"' && !char_is_space(c);
}

static bool take_string(struct span *rest, struct profile *profile, str_id *id_out)
{
	struct span content;
	if (!token_take(rest, "\"")) {
		token_take_space(rest);
		*id_out = profile_intern(profile, token_take_while(rest, is_in_bare_word));
		return *id_out != 0;
	}
	if (!quoted_take(rest, &content))
		return false;
	CLEANUP(buffer_deinit) struct buffer decoded = {0};
	quoted_decode(&decoded, content);
	*id_out = profile_intern(profile, buffer_span(&decoded));
	return true;
}

void go_labels_parse(struct span text, struct profile *profile, label_vec *labels)
{
	struct label label = {0};
	for (const char *mark = "{"; token_take(&text, mark); mark = ",") {
		if (!take_string(&text, profile, &label.key) || !token_take(&text, ":") ||
		    !take_string(&text, profile, &label.text))
			return;
		if (label.text)
			vec_push(labels, label);
	}
}

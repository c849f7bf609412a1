#include "report/page/document.h"

#include "base/path.h"
#include "codec/compression.h"
#include "report/page/assets.h"

static bool has_extension(const struct asset *asset, const char *extension)
{
	return span_ends_with(span_of(asset->name), extension);
}

// For a data: URL that stands between double quotes, in HTML or in JSON.
static void add_url_text(struct buffer *out, struct span text)
{
	static const bool is_special[128] = {['"'] = 1, ['#'] = 1, ['%'] = 1, ['&'] = 1,
					     ['<'] = 1, ['>'] = 1, ['?'] = 1, ['\\'] = 1};
	for (size_t i = 0; i < text.len; i++) {
		uint8_t c = (uint8_t)text.data[i];
		if (c >= ' ' && c <= '~' && !is_special[c]) {
			buffer_add_char(out, (char)c);
			continue;
		}
		char escape[] = {'%', "0123456789ABCDEF"[c >> 4], "0123456789ABCDEF"[c & 15]};
		buffer_add(out, (struct span){escape, sizeof(escape)});
	}
}

// A data: URL has no folder, so a relative import becomes a name in the import map.
static void add_code_line(struct buffer *out, const struct asset *module, struct span line)
{
	struct span code, path, rest;
	bool is_static = span_cut(line, " from '.", &code, &rest);
	if (!is_static && !span_cut(line, "import('.", &code, &rest)) {
		add_url_text(out, line);
		return;
	}
	span_cut(rest, "'", &path, &rest);
	AUTO_FREE char *joined = memory_printf(
		"ui/%.*s/.%.*s", SPAN_ARG(path_folder(span_of(module->name))), SPAN_ARG(path));
	CLEANUP(buffer_deinit) struct buffer name = {0};
	path_clean(&name, span_of(joined));
	add_url_text(out, code);
	buffer_printf(out, is_static ? " from '%s'" : "import('%s'", buffer_string(&name));
	add_url_text(out, rest);
}

// The formatter of ui/ sees to it that imports and comments are all spelled alike.
static bool is_comment(struct span line)
{
	return span_starts_with(line, "//") || span_starts_with(line, "* ") ||
	       span_is(line, "*/") || span_is(line, "/**") ||
	       (span_starts_with(line, "/**") && span_ends_with(line, "*/"));
}

// Comments and indents are half of the bytes. Lines keep their numbers.
static void add_module(struct buffer *out, const struct asset *module)
{
	struct span rest = span_of(module->text);
	for (struct span line; span_cut(rest, "\n", &line, &rest);) {
		line = span_trim(line);
		if (!is_comment(line))
			add_code_line(out, module, line);
		buffer_add_string(out, "%0A");
	}
	buffer_printf(out, "//%%23 sourceURL=ui/%s", module->name);
}

static void add_import_map(struct buffer *out, const char *nonce)
{
	buffer_printf(out, "<script type=\"importmap\" nonce=\"%s\">{\"imports\": {", nonce);
	const char *separator = "";
	for (const struct asset *asset = assets; asset->name; asset++) {
		if (!has_extension(asset, ".js"))
			continue;
		buffer_printf(out, "%s\n\"ui/%s\": \"data:text/javascript,", separator,
			      asset->name);
		add_module(out, asset);
		buffer_add_char(out, '"');
		separator = ",";
	}
	buffer_add_string(out, "\n}}</script>\n");
}

static void add_base64(struct buffer *out, struct span bytes)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	for (; bytes.len; bytes = span_skip(bytes, 3)) {
		uint32_t group = 0;
		for (size_t i = 0; i < 3; i++)
			group = group << 8 | (i < bytes.len ? (uint8_t)bytes.data[i] : 0);
		for (size_t i = 0; i < 4; i++)
			buffer_add_char(out,
					i <= bytes.len ? digits[group >> (18 - 6 * i) & 63] : '=');
	}
}

static void open_document(struct buffer *out)
{
	buffer_add_string(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n"
			       "<meta charset=\"utf-8\">\n"
			       "<meta name=\"viewport\" content=\"width=device-width\">\n"
			       "<title>stacktop</title>\n");
}

static void finish_document(struct buffer *out, const char *module, const char *nonce)
{
	for (const struct asset *asset = assets; asset->name; asset++) {
		if (has_extension(asset, ".css")) {
			buffer_printf(out, "<style nonce=\"%s\">\n%s</style>\n", nonce,
				      asset->text);
		} else if (has_extension(asset, ".svg")) {
			buffer_add_string(out, "<link rel=\"icon\" href=\"data:image/svg+xml,");
			add_url_text(out, span_of(asset->text));
			buffer_add_string(out, "\">\n");
		}
	}
	add_import_map(out, nonce);
	buffer_printf(out,
		      "<script type=\"module\" nonce=\"%s\">import 'ui/%s';</script>\n</head>\n"
		      "<body><noscript>This page needs JavaScript.</noscript></body>\n</html>\n",
		      nonce, module);
}

void document_write_served(struct buffer *out, const struct served_document *document)
{
	open_document(out);
	for (const char *const *url = document->preloads; url && *url; url++)
		buffer_printf(out, "<link rel=\"preload\" as=\"fetch\" crossorigin href=\"%s\">\n",
			      *url);
	buffer_printf(out, "<script type=\"application/json\" id=\"setup\">%.*s</script>\n",
		      SPAN_ARG(document->setup));
	finish_document(out, document->module, document->nonce);
}

void document_write_standalone(struct buffer *out, struct span report)
{
	// A file can keep no nonce secret, so its policy only keeps it off the network.
	open_document(out);
	buffer_add_string(out, "<meta http-equiv=\"Content-Security-Policy\" content=\""
			       "default-src 'none'; script-src 'unsafe-inline' data:; "
			       "style-src 'unsafe-inline'; img-src data:; base-uri 'none'; "
			       "form-action 'none'\">\n");
	CLEANUP(buffer_deinit) struct buffer packed = {0};
	compression_add_gzip(&packed, report);
	buffer_add_string(out, "<script type=\"application/gzip\" id=\"report\">");
	add_base64(out, buffer_span(&packed));
	buffer_add_string(out, "</script>\n");
	finish_document(out, "main.js", "");
}

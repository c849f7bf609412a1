// base/output.h: a buffer that drains into a stream, or into a file that appears whole or not at
// all.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct output {
	struct buffer buffer; // Write here. Do not move the struct once it is open.
	bool is_text;	      // If set, control characters are escaped on a terminal.
	bool has_colour;      // Styles are shown. For text that goes to a terminal or its pager.
	bool is_paged;	      // The descriptor leads to a terminal through a pager.
	// If set, it is called once, before the first bytes go out, and may change `fd`.
	void (*begin)(struct output *output, struct span first_bytes);

	struct buffer escaped; // Ready for the terminal, with its styles.
	int fd;
	bool owns_fd;
	int failure;	  // The errno of the first failed write.
	char *name;	  // For messages.
	char *final_path; // Set while a new file is waiting to take this place.
	char *draft_path; // Its name meanwhile, if it needs one.
};

// The descriptor stays the caller's. `name` is for messages.
void output_open_fd(struct output *output, int fd, const char *name);

// A regular file is replaced at output_commit(). A FIFO or a device is written through.
struct error *output_open_path(struct output *output, const char *path);

// Gives the error that opening the path would, and leaves no trace.
struct error *output_check_path(const char *path);

// Whether the user's terminal has colours, and NO_COLOR does not refuse them.
bool output_is_colour_wanted(void);

enum style { STYLE_PLAIN, STYLE_STRONG, STYLE_FAINT, STYLE_ALARM, STYLE_OWN_CODE };

// For the text that follows. It does nothing unless the buffer is that of an output with colour.
// Styles go past the escaping, so no text can pass for one.
void output_set_style(struct buffer *buffer, enum style style);

// Writes what is left, and reports the first failure of any write.
struct error *output_commit(struct output *output);

// Discards what was not committed. All zeros is safe to pass.
void output_deinit(struct output *output);

// All of the above in one call.
struct error *output_write_file(const char *path, struct span content);

// Claims the first free name among PREFIX001SUFFIX, PREFIX002SUFFIX and so on, by making an empty
// file. The caller frees the path.
struct error *output_claim_numbered(const char *prefix, const char *suffix, char **path_out);

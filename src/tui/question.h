// tui/question.h: the last row, while it asks for a search, an option, or what to do with a
// function.
#pragma once

#include "tui/state.h"

void question_ask(struct tui *tui, enum question question);
void question_press(struct tui *tui, int key);

// An empty text ends the search.
void question_set_search(struct tui *tui, struct span text);

#pragma once

#include <glib.h>
#include <locale.h>

/* People read their own language. What is stored or given to scripts is English with plain numbers,
 * so that it is the same for everybody, and is translated when it is shown. */

/* Has messages, numbers and dates follow the user's locale. Call it first. */
void cal_use_locale (void);

typedef struct {
  locale_t before;
  GError **error;
} CalEnglish;

/* Has this thread write as in the C locale, until the result leaves its g_auto() scope. An ERROR
 * that was set meanwhile is then translated. ERROR may be NULL. */
CalEnglish cal_write_english (GError **error);
void cal_english_end (CalEnglish *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CalEnglish, cal_english_end)

gboolean cal_writes_english (void);

/* g_thread_try_new(), for a thread that writes the language that this one writes now. */
GThread *cal_thread_start (const char *name, GThreadFunc function, gpointer data, GError **error);

/* TEXT, made of English messages with their blanks filled in, in this thread's language. What is no
 * known message stays as it is. Returns TEXT, which may be NULL, or a text that is never freed. */
const char *cal_translate (const char *text);

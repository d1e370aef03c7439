/* SIGINT, SIGTERM and SIGHUP cancel the run, so that it cleans up as after any failure. Only then
 * does the process die by the signal, as its parent expects. */
#pragma once

#include "base/context.h"

/* Also turns SIGPIPE and SIGXFSZ into the errors that the writes return. */
void tn_signals_catch(tn_context *cx);

/* For the shell: from now on, SIGINT cancels only the context that is lent, if any. */
void tn_signals_survive_interrupts(void);

/* Signals cancel `cx` too, until the result, which may be NULL, is lent in its place. */
tn_context *tn_signals_lend(tn_context *cx);

/* Ends the process if a signal was caught. After it returns, `cx` is no longer used. */
void tn_signals_reraise(void);

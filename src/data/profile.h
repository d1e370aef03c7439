/* The column profile: what is known of how a column of untyped text writes its values.
 *
 * The planner says how it uses each column. The first rows then give a verdict (data/evidence.h),
 * and every later row is checked against it as it is read, and gets its reading (data/reading.h).
 * Where the rows so far leave the verdict open, a survey reads ahead. Where a late row changes what
 * earlier rows meant, the run fails, and asks to be planned again with what is now known.
 *
 * A NULL profile is that of text which is read as typed. Calls that give no status record any
 * failure in the context. Calls for planning are for one thread; the others suit any. */
#pragma once

#include "base/journal.h"
#include "base/text.h"
#include "data/batch.h"
#include "data/notation.h"
#include "data/schema.h"

typedef struct tn_profile tn_profile;

/* The profiles of one plan. */
typedef struct tn_profiler tn_profiler;

/* `earlier` is that of the plan which asked for a restart, or NULL. It must outlive the new one. */
TN_MUST_USE tn_status tn_profiler_new(tn_arena *arena, const tn_profiler *earlier,
                                      tn_profiler **profiler);

/* Declares that the plan can be restarted, so that verdicts may be guessed from the first rows. */
void tn_profiler_allow_restart(tn_profiler *profiler);

/* For a run that may not read to the end, or cannot start again: has a column surveyed before
 * 1.200 is taken for a plain decimal. */
void tn_profiler_survey_guesses(tn_profiler *profiler);

/* Call when planning is done: reads the first rows, and surveys the columns that need it. It may
 * fail and ask for a restart, as a run does. A second call does nothing, unless more
 * profiles have come into use. */
TN_MUST_USE tn_status tn_profiler_settle(tn_profiler *profiler);

/* After a failed run: whether it should be planned and run again. */
bool tn_profiler_wants_restart(const tn_profiler *profiler);

/* Whether this run is only to survey computed text. Its rows are of no use, and a restart follows
 * however it ends. */
bool tn_profiler_is_trial(const tn_profiler *profiler);

/* A cluster's task records its findings, and the submitter adds them to its own. It then checks
 * that all tasks read their values as the whole columns demand. */
void tn_profiler_pool(tn_profiler *profiler, tn_journal *journal);
TN_MUST_USE tn_status tn_profiler_check_pooled(tn_profiler *profiler);

/* Takes the batches of a sample or a survey, from any thread. Gives false when it has enough. */
typedef struct tn_observer {
    bool (*observe)(struct tn_observer *observer, size_t file, const tn_batch *batch);
} tn_observer;

/* The callbacks through which the profiles of an input's columns read it. */
typedef struct tn_profile_source {
    const char *name;
    size_t file_count;
    /* Shows the observer the first values of a column, and says whether those were all. */
    tn_status (*sample)(struct tn_profile_source *source, size_t column, tn_observer *observer,
                        bool *is_whole);
    /* The same for as many rows as it wants, of several columns. It may show none: a pipe cannot be
     * surveyed once its scan has begun. */
    tn_status (*survey)(struct tn_profile_source *source, const size_t *columns, size_t count,
                        tn_observer *observer, bool *is_whole);
    /* What the user must type to set a read option. */
    tn_shown (*advise)(const struct tn_profile_source *source, const char *key, const char *value);
    const void *options; /* for `advise` */
    size_t number;       /* set by tn_profiler_add_source */
} tn_profile_source;

void tn_profiler_add_source(tn_profiler *profiler, tn_profile_source *source);

typedef struct tn_profiled_column {
    tn_profile_source *source;
    size_t number; /* for the source */
    const char *name;
    tn_notation_options options;
    bool has_nullstr;
} tn_profiled_column;

/* The three kinds of profile live as long as their profiler, and borrow their texts. This one is
 * for a column of an input. */
TN_MUST_USE tn_status tn_profile_new(tn_profiler *profiler, tn_profiled_column column,
                                     tn_profile **profile);

/* For text that a function computes. It has the read options of `like`, and `parent` is the
 * profile of its first argument. Either may be NULL.
 * `identity` finds it again after a restart. */
TN_MUST_USE tn_status tn_profile_derive(tn_profiler *profiler, const tn_profile *like,
                                        tn_profile *parent, uint64_t identity,
                                        tn_profile **profile);

/* Makes a profile for values that come from any of these profiles. */
TN_MUST_USE tn_status tn_profile_merge(tn_arena *arena, tn_profile *const *profiles, size_t count,
                                       tn_profile **profile);

/* Lets values from `more`, which may be NULL, come into a profile that was merged with NULL. The
 * new parts get the uses that the others have had so far. */
TN_MUST_USE tn_status tn_profile_extend(tn_arena *arena, tn_profile *merged,
                                        const tn_profile *more);

/* The profile of a column, if its values may be untyped text. */
static inline tn_profile *tn_untyped_profile(tn_type type, tn_text_traits traits) {
    return type.kind == TN_TEXT || type.kind == TN_ANY ? traits.profile : NULL;
}

/* Gives the name of a computed text, for messages. */
typedef tn_shown tn_profile_titler(const void *subject, tn_context *cx);
void tn_profile_set_title(tn_profile *profile, tn_profile_titler *title, const void *subject);

/* Whether a read option names its notation. */
bool tn_profile_has_options(const tn_profile *profile);

typedef enum tn_use {
    TN_USE_VALUE = 1, /* it is converted to a number, a date or a time */
    TN_USE_ORDER = 2,
    TN_USE_EQUALITY = 4,
    TN_USE_KEY = 8, /* of a join or a group, where 1.1 and 1.10 must not both occur */
} tn_use;

/* For planning. A profile that has no use costs nothing. */
void tn_profile_use(tn_profile *profile, tn_use use);
bool tn_profile_is_used(const tn_profile *profile);

/* For values that are read as numbers: fails the run if the parts of a merged profile show
 * different currencies, as it would fail for one column. */
TN_MUST_USE tn_status tn_profile_require_one_currency(tn_profile *profile);

/* The next five are for planning too. They answer from the first rows, and the run checks that. */

/* TN_DATE or TN_LOCAL_TIMESTAMP if it holds those, so that `+` and `-` count days; or TN_NULL. */
tn_kind tn_profile_instant_kind(tn_profile *profile);

/* Whether equal values also have the same bytes, ignoring surrounding spaces, and have no readings.
 * A group can then go by their bytes, and show its key. */
bool tn_profile_groups_as_typed(tn_profile *profile);

/* Whether the column has two spellings of one number, such as 1.1 and 1.10. A quoted literal then
 * matches only its own text. */
bool tn_profile_has_two_spellings(tn_profile *profile);

/* Whether some of its numbers can be read in two ways. */
bool tn_profile_has_ambiguous_numbers(tn_profile *profile);

/* Gives a quoted text the reading that it would have among these values. It becomes a TN_FAULT if
 * it is ambiguous and they are not. */
tn_value tn_profile_read_literal(tn_profile *profile, tn_value text, tn_arena *arena);

/* For planning: gives a value of the column its reading, without handing it on to the run. */
tn_value tn_profile_read(tn_profile *profile, tn_value value, tn_arena *arena);

/* Checks the values of a column or a function, and gives them their readings, in `arena`. Sets
 * `*read` to `values` if none needs any, and otherwise to `room`, which may be `values` itself. */
TN_MUST_USE tn_status tn_profile_apply(tn_profile *profile, size_t file, const tn_value *values,
                                       size_t count, tn_arena *arena, tn_value *room,
                                       const tn_value **read);

/* Gives a function's results the readings of the arguments that they repeat, but for outer spaces,
 * letter case, a currency or a time of day. So `trim(v)` means what `v` does, whichever rows reach
 * it. */
void tn_inherit_readings(const tn_value *arguments, tn_value *results, size_t count,
                         tn_arena *arena);

/* Whether every value so far is in canonical form already, and so can serve as its own key. */
bool tn_profile_needs_no_care(const tn_profile *profile);

/* Whether no value so far has a reading or outer spaces, or is a word for NULL. */
bool tn_profile_is_tidy(const tn_profile *profile);

/* Whether all values so far are plain integers. False for NULL. */
bool tn_profile_is_of_integers(const tn_profile *profile);

/* The sides of one equality of untyped texts, and what has been seen of them. */
typedef struct tn_pairing tn_pairing;

/* NULL if no side has a profile. */
TN_MUST_USE tn_status tn_pairing_new(tn_profile *const *sides, size_t count, tn_use use,
                                     tn_pairing **pairing);

/* Call for each batch. Says whether the sides' readings count: they do not where one side is a
 * column of codes, in which the same bytes have none. Fails if a side cannot be matched. */
TN_MUST_USE tn_status tn_pairing_check(tn_pairing *pairing, bool *uses_readings);

/* Fails once two sides of a join have shown the same one of tn_null_words. */
TN_MUST_USE tn_status tn_pairing_note_null_word(tn_pairing *pairing, size_t side, size_t word);

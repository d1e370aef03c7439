/* What the parts of a profile share.
 *
 * profile.c makes profiles and answers the planner. inspect.c gathers evidence from values, and
 * familiar.c and templates.c are its short cuts. apply.c gives a run's values their readings.
 * learn.c weighs new evidence, survey.c reads ahead, pairing.c
 * compares the sides of an equality, and messages.c words what goes wrong. */
#pragma once

#include "data/evidence.h"
#include "data/profile.h"

/* More uses, which the planner's questions imply. */
enum {
    TN_USE_NO_DATES = 16,      /* `+` was bound for numbers */
    TN_USE_AS_LABEL = 32,      /* a group shows its key */
    TN_USE_LITERAL = 64,       /* it is compared with a numeral in quotes */
    TN_USE_ONE_SPELLING = 128, /* and that was bound to match by value */
    TN_USE_NO_CLOCKS = 256,    /* `+` was bound for dates */
    TN_USE_AMONG_OTHERS = 512, /* the label of a group that other columns give values to */
    TN_USE_ONE_VALUE = 1024, /* a numeral in quotes was bound as text, which raises no objection */
    TN_USES_OF_SPELLING = TN_USE_KEY | TN_USE_AS_LABEL | TN_USE_LITERAL,
};

/* What others ask of a profile for each batch, without its lock. */
enum {
    TN_SUMMARY_IDLE = 1,       /* its values need no check and no reading */
    TN_SUMMARY_NEEDS_CARE = 2, /* some may not be their own keys */
    TN_SUMMARY_CODES = 4,      /* it is text, which may look like numbers or dates */
    TN_SUMMARY_PLAIN_FORMS = 8,
    TN_SUMMARY_INTEGERS = 16,
    TN_SUMMARY_NUMERAL_DATES = 32,
    TN_SUMMARY_SURE_NUMBERS = 64,
    TN_SUMMARY_SURE_DATES = 128,
    TN_SUMMARY_AMBIGUOUS_NUMBER = 256, /* one has been handed on, and is the state's `example` */
    TN_SUMMARY_AMBIGUOUS_DATE = 512,
    TN_SUMMARY_GROUPS_BY_POINTS = 1024, /* it has a value like 1.200, which is a thousand */
    TN_SUMMARY_ASSUMES_POINT = 2048,    /* it has one, and nothing shows what that is */
    TN_SUMMARY_ONLY_INTEGERS = 4096,
};

/* The numerals that were seen, by file and value, each with its style. It starts zeroed. */
typedef struct tn_spelling_set {
    tn_context *cx;
    uint64_t *slots;
    size_t capacity, count;
    bool is_full;
} tn_spelling_set;

/* What outlasts a restart, and what a cluster's tasks are told. */
typedef struct tn_knowledge {
    tn_evidence evidence;
    tn_evidence *files; /* for each, where they differ in notation; or NULL */
    bool is_sampled;
    bool is_whole;    /* the evidence is of every row */
    bool is_surveyed; /* as far as it can be */
    bool are_words;   /* its first values show that it is text; see tn_evidence_is_of_codes */
    bool are_spellings_checked;
    char twins[2][TN_PLAIN_FORM_ROOM]; /* two spellings of one number; or empty */
} tn_knowledge;

typedef struct tn_profile_state {
    tn_notation_rules rules;
    _Atomic unsigned summary;
    _Atomic int32_t currency; /* as in the evidence */

    pthread_mutex_t lock; /* guards the rest */
    tn_knowledge known;
    tn_verdict verdict;
    uint32_t handed;                /* the classes of the values that have been handed on */
    uint8_t met[TN_NOTATION_COUNT]; /* a bit for each treatment that those of a class got */
    bool tracks_spellings;          /* in `spellings`, as values pass */
    tn_spelling_set spellings;
    tn_evidence *own_files;           /* from the budget, for `known` */
    char example[TN_PLAIN_FORM_ROOM]; /* the first ambiguous value that was handed on */
} tn_profile_state;

struct tn_profile {
    tn_profiler *profiler;
    tn_profiled_column column; /* for computed text, that of an argument if any */
    uint64_t identity;
    bool is_computed;
    tn_profile *parent; /* of computed text: that of its argument, or NULL */
    tn_profile_titler *title;
    const void *subject;

    /* The profiles that values come from: this one alone, unless it is merged. */
    tn_profile **parts, *self;
    size_t part_count;
    bool has_other_parts; /* which have no profile */

    unsigned uses;
    tn_profile_state *state; /* NULL until it has a use */
};

struct tn_profiler {
    tn_arena *arena;
    const tn_profiler *earlier;
    size_t source_count;
    tn_profile **used;
    size_t used_count;
    tn_pairing **pairings;
    size_t pairing_count;
    tn_profile **amounts; /* merged profiles whose parts must have one currency */
    size_t amount_count;
    bool can_restart, is_trial, surveys_guesses;
    bool is_settled; /* planning is done */
    _Atomic bool wants_restart, wants_trial;
};

/* inspect.c */

/* What a pass over values needs to know beforehand. */
typedef struct tn_inspection {
    const tn_notation_rules *rules;
    uint32_t known; /* the classes that are no news, and get no reading */
    bool is_for_keys;
    bool are_words;     /* no class is of interest, but only what keys need */
    bool expects_words; /* so one that starts with a letter is taken for a word */
    tn_evidence seen;
} tn_inspection;

/* familiar.c: passes over the first values, as long as a quick look shows that they are of known
 * classes. Returns their count. */
size_t tn_skip_familiar(tn_inspection *self, const tn_value *values, size_t count);

/* Adds one TN_TEXT to what was seen. */
void tn_inspect(tn_inspection *self, const tn_value *value, tn_notated *notated);

/* The same for the first values, as long as they are usual numerals with a point. Returns their
 * count. */
size_t tn_inspect_decimals(tn_inspection *self, const tn_value *values, size_t count);

void tn_inspect_all(tn_inspection *self, const tn_value *values, size_t count);

/* The bit of a style in tn_evidence. */
static inline uint64_t tn_style_bit(size_t places, unsigned style) {
    return UINT64_C(1) << (8 * tn_min(places, 7) + style);
}

/* A numeral's style and the places of its canonical form. False if it is not a numeral, or a
 * code. */
bool tn_numeral_style(tn_bytes text, unsigned *style, size_t *places);

/* spellings.c */

/* Adds the numerals among some values, which have their readings. At the first number that has two
 * spellings in one file, it fills `twins`. */
void tn_spelling_set_add(tn_spelling_set *set, size_t file, const tn_value *values, size_t count,
                         char twins[2][TN_PLAIN_FORM_ROOM]);
void tn_spelling_set_release(void *self);

/* apply.c */

/* Inspects values and gives them readings by a verdict, as tn_profile_apply does. */
const tn_value *tn_read_values(const tn_profile *profile, const tn_verdict *verdict,
                               tn_inspection *inspection, const tn_value *values, size_t count,
                               tn_arena *arena, tn_value *room);

/* learn.c. The caller holds the lock, or is planning. */

/* Whether its values are only text, as far as its uses go. */
bool tn_profile_is_words(const tn_profile *profile);

/* The verdict on this evidence, less the readings that no use needs. */
tn_verdict tn_profile_judge(const tn_profile *profile, const tn_evidence *evidence);

bool tn_profile_must_check_spellings(const tn_profile *profile, const tn_evidence *evidence);
bool tn_profile_may_differ_by_file(const tn_profile *profile, const tn_verdict *verdict);
bool tn_profile_needs_survey(const tn_profile *profile, const tn_evidence *evidence);

/* The classes of its numbers that have two values, unless the column is text. */
uint32_t tn_profile_ambiguous_numbers(const tn_profile *profile);

/* Works out the verdict and the summary from what is known. Fails if that contradicts what the
 * planner was told, or how values were handed on. */
TN_MUST_USE tn_status tn_profile_reconsider(tn_profile *profile);

/* Adds what a run has seen. */
TN_MUST_USE tn_status tn_profile_learn(tn_profile *profile, size_t file, const tn_evidence *seen);

tn_kind tn_evidence_instant_kind(const tn_profile *profile);

/* Unless `is_alone`, its values share their groups with those of other columns. */
bool tn_evidence_groups_as_typed(const tn_profile *profile, bool is_alone);

/* survey.c */

/* Surveys those of one source's columns that need it. */
TN_MUST_USE tn_status tn_profiles_survey(tn_profile *const *profiles, size_t count);

/* For planning: samples and surveys, or takes their outcome from the journal. */
TN_MUST_USE tn_status tn_profiles_settle(tn_profile *const *profiles, size_t count);

/* pairing.c */

void tn_pairing_pool(tn_pairing *pairing, tn_journal *journal);

/* messages.c */

typedef struct {
    char text[4 * sizeof(tn_shown)];
} tn_sentence;

/* "t.csv, column 'v'", or "in trim(v)". */
tn_shown tn_profile_title(const tn_profile *profile);

/* Fails if the parts of one of its `amounts` differ in currency. It takes no lock. */
TN_MUST_USE tn_status tn_profiler_check_currencies(const tn_profiler *profiler);

/* Why a value that gets one of the last three treatments cannot be used, and what to do. */
tn_sentence tn_profile_objection(const tn_profile *profile, const tn_verdict *verdict,
                                 tn_bytes text, tn_notation notation);

/* What to do so that it is taken as a type, such as VARCHAR. */
tn_sentence tn_profile_advise_type(const tn_profile *profile, const char *type);
tn_shown tn_profile_advise(const tn_profile *profile, const char *key, const char *value);

/* What to do so that values of these classes are read by the state's verdict from the start. */
tn_sentence tn_profile_advise_classes(const tn_profile *profile, uint32_t classes);

/* Fails the run because its rows turn out to be `what`, and asks for a restart. */
TN_MUST_USE tn_status tn_profile_restart(const tn_profile *profile, const char *what,
                                         const char *advice);

/* Fails the run because 1.200 would not equal the 1.200 of another column. */
TN_MUST_USE tn_status tn_profile_refuse_points(const tn_profile *profile, const tn_profile *other);

/* Fails the run because a key has, or may have, two spellings of a number. */
TN_MUST_USE tn_status tn_profile_refuse_spellings(const tn_profile *profile, bool asks_restart);

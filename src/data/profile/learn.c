/* Weighs a profile's evidence, and checks the outcome against what was done before it came. */
#include "data/profile/state.h"

bool tn_profile_is_words(const tn_profile *profile) {
    return profile->state->known.are_words &&
           !(tn_profile_has_options(profile) && profile->uses & (TN_USE_VALUE | TN_USE_ORDER));
}

tn_verdict tn_profile_judge(const tn_profile *profile, const tn_evidence *evidence) {
    if (tn_profile_is_words(profile))
        return (tn_verdict){.is_text = true};
    const tn_profile_state *state = profile->state;
    tn_verdict verdict = tn_verdict_of(evidence, &state->rules, state->known.are_words);
    if (!(profile->uses & TN_USE_ORDER))
        verdict.treatments[TN_NOTATION_MARK] = TN_TREAT_AS_TYPED;
    if (!(profile->uses &
          ~(unsigned)(TN_USE_VALUE | TN_USE_NO_DATES | TN_USE_NO_CLOCKS))) /* a cast reads these */
        verdict.treatments[TN_NOTATION_BARE_EXPONENT] = verdict.treatments[TN_NOTATION_INFINITY] =
            TN_TREAT_AS_TYPED;
    /* A trial must get to the end of the column, so it objects to nothing. */
    for (size_t i = 0; profile->profiler->is_trial && i < TN_NOTATION_COUNT; i++)
        if (verdict.treatments[i] == TN_TREAT_AMBIGUOUS)
            verdict.treatments[i] = TN_TREAT_PLAIN;
    return verdict;
}

bool tn_profile_must_check_spellings(const tn_profile *profile, const tn_evidence *evidence) {
    return profile->uses & (TN_USE_KEY | TN_USE_LITERAL) &&
           !profile->state->known.are_spellings_checked &&
           tn_evidence_mixes_styles(evidence, false);
}

bool tn_profile_may_differ_by_file(const tn_profile *profile, const tn_verdict *verdict) {
    return verdict->is_mixed && !verdict->has_currencies && !profile->state->known.files &&
           profile->column.source->file_count > 1;
}

/* Whether 1.200 is taken for a plain decimal only for want of evidence. */
static bool assumes_point(const tn_profile *profile, const tn_evidence *evidence,
                          const tn_verdict *verdict) {
    const uint32_t decisive = TN_CLASS(DECIMAL) | TN_CLASSES(LOCAL_POINT, COMMA_OR_GROUP);
    return !profile->state->rules.point && !verdict->is_text && !(evidence->classes & decisive) &&
           evidence->classes & (TN_CLASS(POINT_OR_GROUP) | TN_CLASS(LOCAL_POINT_OR_GROUP));
}

bool tn_profile_needs_survey(const tn_profile *profile, const tn_evidence *evidence) {
    const tn_knowledge *known = &profile->state->known;
    if (known->is_surveyed)
        return false;
    const tn_verdict verdict = tn_profile_judge(profile, evidence);
    if (profile->is_computed)
        return verdict.may_be_settled;
    const bool has_marks = evidence->classes & TN_CLASS(MARK) &&
                           verdict.treatments[TN_NOTATION_MARK] == TN_TREAT_MISSING;
    const bool may_differ_by_file = tn_profile_may_differ_by_file(profile, &verdict);
    const bool may_miss_evidence =
        profile->profiler->surveys_guesses && assumes_point(profile, evidence, &verdict);
    return (!known->is_whole && (verdict.may_be_settled || has_marks || may_miss_evidence)) ||
           may_differ_by_file || tn_profile_must_check_spellings(profile, evidence);
}

tn_kind tn_evidence_instant_kind(const tn_profile *profile) {
    const tn_profile_state *state = profile->state;
    const uint32_t classes = state->known.evidence.classes;
    const uint32_t numerals =
        tn_verdict_classes(&state->verdict, classes, TN_TREAT_IF_DATE, TN_TREAT_IF_DATE);
    if (!(classes & TN_DATE_CLASSES & ~numerals) || classes & TN_NUMBER_CLASSES)
        return TN_NULL;
    return state->known.evidence.traits & TN_TRAIT_CLOCKS ? TN_LOCAL_TIMESTAMP : TN_DATE;
}

/* The planner may add uses later, so this goes by the readings that any use would get. */
bool tn_evidence_groups_as_typed(const tn_profile *profile, bool is_alone) {
    const tn_knowledge *known = &profile->state->known;
    const bool is_text = known->are_words && !tn_profile_has_options(profile);
    const tn_verdict verdict =
        tn_verdict_of(&known->evidence, &profile->state->rules, known->are_words);
    const bool has_one_style = is_alone ? !tn_evidence_mixes_styles(&known->evidence, false)
                                        : !(known->evidence.traits & TN_TRAIT_STYLED);
    return has_one_style && !(known->evidence.traits & TN_TRAIT_RESPELT) && !known->files &&
           (is_text || !tn_verdict_classes(&verdict, known->evidence.classes, TN_TREAT_PLAIN,
                                           TN_TREAT_AMBIGUOUS));
}

/* One verdict that stands for those of all the files. */
static tn_verdict judge_files(const tn_profile *profile) {
    tn_verdict all = {0};
    uint32_t judged = 0;
    for (size_t file = 0; file < profile->column.source->file_count; file++) {
        const tn_evidence *evidence = &profile->state->known.files[file];
        const tn_verdict own = tn_profile_judge(profile, evidence);
        all.is_mixed |= own.is_mixed;
        for (size_t i = 0; i < TN_NOTATION_COUNT; i++) {
            if (!(evidence->classes >> i & 1))
                continue;
            const bool differs = judged >> i & 1 && all.treatments[i] != own.treatments[i];
            all.treatments[i] = (uint8_t)tn_max(tn_max(all.treatments[i], own.treatments[i]),
                                                differs ? TN_TREAT_BY_FILE : 0);
        }
        judged |= evidence->classes;
    }
    return all;
}

static unsigned summarise(const tn_profile *profile) {
    const tn_profile_state *state = profile->state;
    const tn_verdict *verdict = &state->verdict;
    const tn_evidence *evidence = &state->known.evidence;
    const uint32_t classes = evidence->classes;
    const uint32_t plain_classes = TN_CLASSES(INTEGER, POINT_OR_GROUP) | TN_CLASS(ISO) |
                                   TN_CLASS(CLOCK) | TN_CLASSES(MARK, WORD);
    const uint32_t rewritten =
        tn_verdict_classes(verdict, classes, TN_TREAT_PLAIN, TN_TREAT_BY_FILE);
    const uint32_t ambiguous =
        tn_verdict_classes(verdict, classes, TN_TREAT_AMBIGUOUS, TN_TREAT_AMBIGUOUS);
    const bool has_readings =
        tn_verdict_classes(verdict, classes, TN_TREAT_PLAIN, TN_TREAT_AMBIGUOUS);
    const bool is_idle = tn_profile_is_words(profile) && !(profile->uses & TN_USES_OF_SPELLING);
    const bool is_sure = !verdict->is_text && !ambiguous;
    const uint32_t thousands = tn_verdict_classes(
        verdict, classes & (TN_CLASS(POINT_OR_GROUP) | TN_CLASS(LOCAL_POINT_OR_GROUP)),
        TN_TREAT_ALTERNATIVE, TN_TREAT_BY_FILE);
    return (is_idle ? TN_SUMMARY_IDLE : 0) | (thousands ? TN_SUMMARY_GROUPS_BY_POINTS : 0) |
           (assumes_point(profile, evidence, verdict) ? TN_SUMMARY_ASSUMES_POINT : 0) |
           (has_readings ||
                    evidence->traits & (TN_TRAIT_NEEDS_CARE | TN_TRAIT_STYLED | TN_TRAIT_RESPELT)
                ? TN_SUMMARY_NEEDS_CARE
                : 0) |
           (state->known.are_words || tn_evidence_is_of_words(evidence) ||
                    (verdict->is_text && classes & ~plain_classes)
                ? TN_SUMMARY_CODES
                : 0) |
           (rewritten ? TN_SUMMARY_PLAIN_FORMS : 0) |
           (classes & TN_CLASS(INTEGER) ? TN_SUMMARY_INTEGERS : 0) |
           (classes == TN_CLASS(INTEGER) && !evidence->traits ? TN_SUMMARY_ONLY_INTEGERS : 0) |
           (rewritten & TN_CLASS(NUMERAL_DATE) ? TN_SUMMARY_NUMERAL_DATES : 0) |
           (is_sure && classes & TN_NUMBER_CLASSES ? TN_SUMMARY_SURE_NUMBERS : 0) |
           (is_sure && classes & TN_DATE_CLASSES ? TN_SUMMARY_SURE_DATES : 0);
}

/* Whether values that got one treatment were misread, if they should have got another. A value
 * with an objection fails the run if it is used, so only an equality can have misread it. */
static bool is_misread(const tn_profile *profile, tn_treatment got, tn_treatment right) {
    const bool is_matched = profile->uses & (TN_USE_EQUALITY | TN_USE_KEY);
    return got != right && got != TN_TREAT_MISSING &&
           (got < TN_TREAT_MISSING || (is_matched && right < TN_TREAT_MISSING));
}

static tn_status refuse_misread(const tn_profile *profile, uint32_t classes) {
    const tn_verdict *verdict = &profile->state->verdict;
    return tn_profile_restart(profile,
                              verdict->is_mixed             ? "in two notations at once"
                              : verdict->is_text            ? "text"
                              : classes & TN_CLASS(MARK)    ? "values, among marks for missing ones"
                              : classes & TN_NUMBER_CLASSES ? "numbers in another notation"
                                                            : "dates in another notation",
                              tn_profile_advise_classes(profile, classes).text);
}

static tn_status check_spellings(tn_profile *profile) {
    tn_profile_state *state = profile->state;
    const bool is_key = profile->uses & TN_USE_KEY;
    if (*state->known.twins[0]) {
        state->tracks_spellings = false;
        return is_key || profile->uses & TN_USE_ONE_SPELLING
                   ? tn_profile_refuse_spellings(profile, !is_key)
                   : TN_OK;
    }
    if (!tn_profile_must_check_spellings(profile, &state->known.evidence))
        return TN_OK;
    /* No survey has settled it, so the values are checked as they pass, from the first. */
    const bool is_late = state->handed && !state->tracks_spellings;
    state->tracks_spellings = !is_late && !state->spellings.is_full;
    if (state->tracks_spellings || !is_key ||
        !tn_evidence_mixes_styles(&state->known.evidence, true))
        return TN_OK;
    return tn_profile_refuse_spellings(profile, is_late && profile->is_computed);
}

uint32_t tn_profile_ambiguous_numbers(const tn_profile *profile) {
    const tn_profile_state *state = profile->state;
    const uint32_t numbers = state->known.evidence.classes & TN_NUMBER_CLASSES;
    return state->verdict.is_text ? 0
                                  : tn_verdict_classes(&state->verdict, numbers, TN_TREAT_AMBIGUOUS,
                                                       TN_TREAT_AMBIGUOUS);
}

tn_status tn_profile_reconsider(tn_profile *profile) {
    tn_profile_state *state = profile->state;
    state->verdict = state->known.files ? judge_files(profile)
                                        : tn_profile_judge(profile, &state->known.evidence);
    state->currency = state->known.evidence.currency;
    state->summary = summarise(profile) |
                     (state->summary & (TN_SUMMARY_AMBIGUOUS_NUMBER | TN_SUMMARY_AMBIGUOUS_DATE));
    if (state->currency && !profile->profiler->is_trial)
        TN_TRY(tn_profiler_check_currencies(profile->profiler));
    if (profile->profiler->is_trial || !profile->profiler->is_settled)
        return TN_OK;
    uint32_t misread = 0;
    for (size_t i = 0; i < TN_NOTATION_COUNT; i++)
        for (unsigned met = state->met[i]; met; met &= met - 1)
            misread |=
                (uint32_t)is_misread(profile, __builtin_ctz(met), state->verdict.treatments[i])
                << i;
    if (profile->uses & TN_USE_ONE_VALUE)
        misread |= tn_profile_ambiguous_numbers(profile);
    if (misread)
        return refuse_misread(profile, misread);
    const tn_kind kind = tn_evidence_instant_kind(profile);
    if (profile->uses & (kind == TN_DATE ? TN_USE_NO_DATES
                         : kind          ? TN_USE_NO_DATES | TN_USE_NO_CLOCKS
                                         : 0))
        return tn_profile_restart(
            profile, kind == TN_DATE ? "dates" : "timestamps",
            tn_profile_advise_type(profile, kind == TN_DATE ? "DATE" : "TIMESTAMP").text);
    if (profile->uses & TN_USE_AS_LABEL &&
        !tn_evidence_groups_as_typed(profile, !(profile->uses & TN_USE_AMONG_OTHERS)))
        return tn_profile_restart(profile, "keys that can be written in several ways",
                                  tn_profile_advise_type(profile, "VARCHAR").text);
    return check_spellings(profile);
}

tn_status tn_profile_learn(tn_profile *profile, size_t file, const tn_evidence *seen) {
    tn_profiler *profiler = profile->profiler;
    tn_knowledge *known = &profile->state->known;
    if (!(known->evidence.classes & ~TN_CLASS(MARK)))
        known->are_words = tn_evidence_is_of_codes(seen);
    tn_evidence news = *seen;
    for (size_t i = 0; known->is_whole && i < TN_NOTATION_COUNT; i++)
        news.counts[i] = 0;
    tn_evidence_add(&known->evidence, &news);
    if (known->files)
        tn_evidence_add(&known->files[file], &news);
    if (!profile->is_computed) {
        TN_TRY(tn_profiles_survey(&profile, 1));
    } else if (profiler->can_restart && profiler->is_settled && !profiler->is_trial &&
               tn_profile_needs_survey(profile, &known->evidence)) {
        profiler->wants_trial = true;
        profile->state->verdict = tn_profile_judge(profile, &known->evidence);
        return tn_profile_restart(profile, "ambiguous",
                                  tn_profile_advise_classes(profile, known->evidence.classes).text);
    }
    return tn_profile_reconsider(profile);
}

static void pool_profile(tn_profile *profile, tn_journal *journal) {
    tn_profile_state *state = profile->state;
    const uint32_t handed = (uint32_t)tn_journal_number(journal, state->handed);
    if (!handed)
        return;
    tn_evidence evidence = state->known.evidence;
    tn_evidence_keep(&evidence, journal);
    for (size_t i = 0; i < TN_NOTATION_COUNT; i++) {
        if (handed >> i & 1)
            state->met[i] |= (uint8_t)tn_journal_number(journal, state->met[i]);
        evidence.counts[i] -= tn_min(evidence.counts[i], state->known.evidence.counts[i]);
    }
    const bool are_words = tn_journal_number(journal, state->known.are_words);
    if (journal->is_replay) {
        state->known.are_words |= are_words;
        tn_evidence_add(&state->known.evidence, &evidence);
    }
}

void tn_profiler_pool(tn_profiler *profiler, tn_journal *journal) {
    for (size_t i = 0; i < profiler->used_count; i++)
        pool_profile(profiler->used[i], journal);
    for (size_t i = 0; i < profiler->pairing_count; i++)
        tn_pairing_pool(profiler->pairings[i], journal);
}

static tn_status check_pooled(tn_profile *profile) {
    tn_profile_state *state = profile->state;
    state->handed = 0;
    if (!profile->is_computed && tn_profile_must_check_spellings(profile, &state->known.evidence))
        TN_TRY(tn_profiles_survey(&profile, 1));
    TN_TRY(tn_profile_reconsider(profile));
    /* Each task has checked only its own rows. */
    const bool is_unchecked = profile->uses & TN_USE_KEY && !state->known.are_spellings_checked &&
                              tn_evidence_mixes_styles(&state->known.evidence, true);
    return is_unchecked ? tn_profile_refuse_spellings(profile, false) : TN_OK;
}

tn_status tn_profiler_check_pooled(tn_profiler *profiler) {
    for (size_t i = 0; i < profiler->used_count; i++)
        TN_TRY(check_pooled(profiler->used[i]));
    bool uses_readings;
    for (size_t i = 0; i < profiler->pairing_count; i++)
        TN_TRY(tn_pairing_check(profiler->pairings[i], &uses_readings));
    return TN_OK;
}

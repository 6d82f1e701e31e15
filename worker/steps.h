/* The local steps, as steps.proto describes them. Each reads its input, fills step->output, and
 * returns false if it could not. */
#pragma once

#include "worker/session.h"

/* survey_steps.c */
bool survey_local(struct step *step, const Lloyd__Survey *input);
bool total_local(struct step *step, const Lloyd__Total *input);

/* init_steps.c */
bool lottery_local(struct step *step, const Lloyd__Lottery *input);
bool step1_local(struct step *step, const Lloyd__Step1Local *input);
bool step2_local(struct step *step, const Lloyd__Step2Local *input);
bool step4_local(struct step *step, const Lloyd__Step4Local *input);
bool fetch_rows(struct step *step, const Lloyd__FetchRows *input);

/* lloyd_steps.c */
bool lloyd_pass(struct step *step, const Lloyd__LloydPass *input);
bool measure_local(struct step *step, const Lloyd__Measure *input);
bool coreset_local(struct step *step, const Lloyd__Coreset *input);
bool fetch_labels(struct step *step, const Lloyd__FetchLabels *input);

#pragma once

/* Has messages, numbers and dates follow the user's locale. Call it first. */
void cal_use_locale (void);

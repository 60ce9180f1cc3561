#pragma once

/* Loads the style sheet, and from then on is light or dark as the setting color-scheme says. */
void cal_theme_init (void);

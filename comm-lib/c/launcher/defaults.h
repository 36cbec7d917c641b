#pragma once

// Sets the variable of each --default=NAME=VALUE word unless it is set, and puts its value in place of $(NAME) in the
// other words and variables. A pod's env would override its envFrom, so such a pod gets its defaults here.
void defaults_apply(char **words);

// Does the same with the variables of this attempt, if the sidecar has written any. PodDirectory.java describes the
// file.
void defaults_apply_place(const char *directory, char **command);

// horovodrun and deepspeed read no variable that names a hostfile, so links ahead of them on the PATH add the option.
#pragma once

_Noreturn void wrap_horovodrun(char **argv);
_Noreturn void wrap_deepspeed(char **argv);

// Runs the first other program of this one's name on the PATH. Returns only if there is none.
void exec_wrapped(char **argv);

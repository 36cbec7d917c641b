// The caller's end of a remote command.
#pragma once

// Passes on input and signals, and writes the command's output. Returns its exit code, or 255 as ssh does.
int agent_run(char **argv);

// Process-wide state, and its handling at fork().
#pragma once

// Guards the handles, the allocations and the file descriptors. No other lock is taken under it.
void process_lock(void);
void process_unlock(void);

// Increases in a forked child, so that the child can recognise inherited objects.
unsigned process_generation(void);

enum fd_kind { UNIX_SOCKET, EVENT_FD };

// A forked child closes these file descriptors. If it kept the socket open, a dead rank would look alive.
int process_open(enum fd_kind kind);
void process_close(int fd);

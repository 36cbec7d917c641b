// What the whole process shares, and what fork() does to it.
#pragma once

// Guards the handles, the allocations and the descriptors. No other lock is taken under it.
void process_lock(void);
void process_unlock(void);

// Differs from the parent's in a forked child, which so tells what it has only inherited.
unsigned process_generation(void);

// Descriptors that no child keeps: one that held the socket open would make a dead rank look alive.
int process_open_socket(void);
int process_open_event(void);
void process_close(int descriptor);

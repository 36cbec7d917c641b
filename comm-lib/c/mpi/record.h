// Writes this rank's record, which io.commjob.channel.RankRecord describes. Without one, every function does nothing.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "channel.h"

// What a call waits for.
struct awaited {
    int origin; // The function that started it.
    int kind;   // One of RANK_RECORD_KIND_.
    uint64_t group;
    int64_t sequence_or_tag;
    int64_t bytes;
    int peer; // Or -1.
};

struct peers {
    int count;
    int ranks[RANK_RECORD_MAX_PEERS];
};

// Takes the record of the rank that the environment names, unless another process has it. Returns whether it did.
bool record_claim(bool with_calls);

// Says that this process is none of the job's ranks after all.
void record_release(void);

// Each is -1 without a record.
int record_job_rank(void);
int record_job_size(void);

// Whether a world of this size is the job's own.
bool record_accepts_world(int size);

void record_set_rank(int rank);
void record_name_operation(int number, const char *name);

// Returns the group's slot, or -1 if there is none to spare.
int record_add_group(uint64_t id, int size, const char *name);
void record_name_group(int slot, const char *name);
void record_enter_collective(int slot, int64_t sequence);
void record_remove_group(int slot);

// Returns the call's slot, or NULL. With peers NULL, the call waits for the one that it names.
char *record_begin(int operation, const struct awaited *awaited, const struct peers *peers);
void record_end(char *slot, bool failed);

void record_count_bytes(int64_t bytes, bool through_sidecar);

// The algebra of groups.
#pragma once

#include "commjob.h"

int group_check(commjob_group group);
int group_copy(commjob_group group, commjob_group *result);

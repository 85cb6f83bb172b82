#include "support/crew.h"

_Thread_local struct crew *crew_of_caller;

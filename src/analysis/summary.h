#include "analysis/cost.h"

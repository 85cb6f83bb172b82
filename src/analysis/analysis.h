#include "analysis/affine.h"

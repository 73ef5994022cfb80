// An earlier path of the header below, which programs may still include.
#pragma once

#include "translator/estimate/random_tensors.h"

// An earlier path of the header below, which programs may still include.
#pragma once

#include "frontends/model/foreign_file.h"

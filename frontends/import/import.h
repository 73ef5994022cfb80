// An earlier path of the headers below, which programs may still include.
#pragma once

#include "frontends/import/import_model.h"
#include "frontends/load.h"
